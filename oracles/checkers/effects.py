"""What a form says that it reads and writes, against what it does on the real CPU.

One instruction runs on pairs of random states that agree only on what it claims to read. What it
claims to write must come out the same from both, and all else must be as it was.
"""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from backend.x86.encoder import encode
from backend.x86.insn import Field, Flags, Flow, Form, Insn, Mem
from backend.x86.properties import PROPERTIES
from backend.x86.registers import RAX, RCX, RDX, RSP, XMM, register_name
from oracles.machine import layout
from oracles.machine.oracle import MachineOracle

_PAIRS = 6
#: A condition can hold in three states of four, and both ways must be seen.
_PAIRS_WITH_FLAGS = 32
_MEMORY_BYTES = 32
_ADDRESS = layout.DATA.end - _MEMORY_BYTES
# The flags come from the word above the return address, and go back to it.
_BEFORE, _AFTER = bytes.fromhex("ff742408 9d"), bytes.fromhex("9c 8f442408 c3")
_STATUS_FLAGS, _ZERO_FLAG, _SIGN_FLAG = 0x8D5, 0x40, 0x80
_FREE = [reg for reg in range(16) if reg not in (RAX, RCX, RDX, RSP)]
_MEMORY, _FLAGS = "memory", "flags"


class _State(NamedTuple):
    """Each register by its number, and the memory and the flags by name."""

    values: dict[int | str, int]

    def low(self, place: int | str, bits: int) -> int:
        return self.values[place] & ((1 << bits) - 1)


def can_probe(form: Form) -> bool:
    """Jumps, calls, pushes and pops are checked by every program that runs."""
    return form.flow is Flow.NEXT and form.mnemonic not in ("push", "pop")


def _instance(form: Form, random: Random) -> Insn:
    general, sse = random.sample(_FREE, 4), random.sample(XMM, 3)
    operands: list[Any] = []
    for operand in form.operands:
        if operand.field is Field.MEM:
            operands.append(Mem(general.pop()))
        elif operand.field is Field.IMM:
            operands.append(random.randrange(1, 8))
        elif operand.field is Field.IMPLIED:
            operands.append(RCX)
        else:
            operands.append((sse if operand.bits == 128 else general).pop())
    return Insn(form, operands)


def _claims(insn: Insn) -> tuple[dict[int | str, int], dict[int | str, int]]:
    """The places read and the places written, each with the number of its low bits that count."""
    form = insn.form
    reads: dict[int | str, int] = dict.fromkeys(PROPERTIES.uses(insn), 64)
    writes: dict[int | str, int] = dict.fromkeys(PROPERTIES.defs(insn), form.width)
    reads |= dict.fromkeys(form.fixed_reads, form.width)
    for operand, value in zip(form.operands, insn.operands, strict=True):
        place = _MEMORY if operand.field is Field.MEM else value
        is_scalar = operand.bits == 128 and operand.field is not Field.MEM
        if operand.reads:
            reads[place] = 128 if is_scalar else operand.bits
        if operand.writes:
            writes[place] = form.width if is_scalar else operand.bits
    if form.flags is Flags.READS:
        reads[_FLAGS] = 64
    return reads, writes


def _random_state(insn: Insn, random: Random) -> _State:
    values: dict[int | str, int] = {reg: random.getrandbits(64) for reg in range(16)}
    values |= {reg: random.getrandbits(128) for reg in XMM}
    values[_MEMORY] = random.getrandbits(8 * _MEMORY_BYTES)
    values[_FLAGS] = random.getrandbits(12) & _STATUS_FLAGS
    values[RSP] = layout.STACK.end - 16
    form = insn.form
    if form.memory_at is not None:
        values[insn.operands[form.memory_at].base] = _ADDRESS
    if form.mnemonic in ("div", "idiv"):
        # Keep the quotient in range.
        values[RDX] &= ~((1 << form.width) - 16)
        values[insn.operands[0]] = values[insn.operands[0]] & ~(1 << form.width - 1) | 1 << 20
    return _State(values)


def _states(insn: Insn, random: Random, memory: int) -> Iterator[_State]:
    reads, _ = _claims(insn)
    for _ in range(_PAIRS_WITH_FLAGS if _FLAGS in reads else _PAIRS):
        first, second = _random_state(insn, random), _random_state(insn, random)
        first.values[_MEMORY] = second.values[_MEMORY] = memory
        for place, bits in reads.items():
            second.values[place] ^= first.low(place, bits) ^ second.low(place, bits)
        yield from (first, second)


def _offset(reg: int) -> slice:
    start = 8 * reg if reg < 16 else layout.FIRST_XMM + 16 * (reg - 16)
    return slice(start, start + (8 if reg < 16 else 16))


def _run(cpu: MachineOracle, code: bytes, states: list[_State]) -> list[_State | str]:
    """All the states have the same memory."""
    calls = []
    for state in states:
        page = b"".join(state.values[r].to_bytes(8 if r < 16 else 16, "little") for r in range(32))
        stack = state.values[_FLAGS].to_bytes(16, "little")
        calls.append(layout.Call(page + layout.CODE.start.to_bytes(8, "little"), stack, b"", 1, 0))
    memory = states[0].values[_MEMORY].to_bytes(_MEMORY_BYTES, "little")
    results: list[_State | str] = []
    (replies,) = cpu.execute([layout.Job(_BEFORE + code + _AFTER, {layout.DATA: memory}, calls)])
    for reply in replies:
        if reply.status != layout.RETURNED:
            results.append(str(reply.detail))
            continue
        raw: dict[int | str, bytes] = {reg: reply.registers[_offset(reg)] for reg in range(32)}
        raw |= {_MEMORY: reply.data[0], _FLAGS: reply.stack[:8]}
        values = {place: int.from_bytes(each, "little") for place, each in raw.items()}
        results.append(_State(values | {_FLAGS: values[_FLAGS] & _STATUS_FLAGS}))
    return results


def _name(place: int | str) -> str:
    return place if isinstance(place, str) else register_name(place)


def check_effects(form: Form, cpu: MachineOracle, random: Random) -> str | None:
    insn = _instance(form, random)
    reads, writes = _claims(insn)
    code, memory = encode(insn)[0], random.getrandbits(8 * _MEMORY_BYTES)
    states = list(_states(insn, random, memory))
    firsts, seconds = states[::2], states[1::2]
    # The second of each pair also differs in the memory that is not claimed to be read.
    unread = random.getrandbits(8 * _MEMORY_BYTES) >> reads.get(_MEMORY, 0) << reads.get(_MEMORY, 0)
    for state in seconds:
        state.values[_MEMORY] ^= unread

    outcomes = _run(cpu, code, firsts), _run(cpu, code, seconds)
    for first, second, *afterwards in zip(firsts, seconds, *outcomes, strict=True):
        results = []
        for before, after in zip((first, second), afterwards, strict=True):
            if isinstance(after, str):
                return f"faults ({after})"
            if problem := _stray_write(form, writes, before, after):
                return problem
            results.append(after)
        for place, bits in writes.items():
            if results[0].low(place, bits) != results[1].low(place, bits):
                return f"what it writes to {_name(place)} depends on more than it claims to read"
    return None


def _stray_write(
    form: Form, writes: dict[int | str, int], before: _State, after: _State
) -> str | None:
    for place, value in before.values.items():
        changed = value ^ after.values[place]
        if place == _FLAGS:
            changed *= form.flags in (Flags.NONE, Flags.READS)
        elif place in writes:
            # Only memory must keep what lies beyond the bits written.
            changed = changed >> writes[place] if place == _MEMORY else 0
        if changed:
            return f"changes {_name(place)}, which it does not claim to"
    if form.flags is Flags.RESULT:
        ((place, bits),) = writes.items()
        result = after.low(place, bits)
        expected = _ZERO_FLAG * (result == 0) | _SIGN_FLAG * (result >> bits - 1)
        if after.values[_FLAGS] & (_ZERO_FLAG | _SIGN_FLAG) != expected:
            return "its zero and sign flags do not tell of its result"
    return None
