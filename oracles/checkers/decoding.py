"""Capstone's reading of the emitted bytes, against the instructions that were meant."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

import capstone

from backend.cfg.properties import Slot
from backend.settings import CPUS, Settings
from backend.x86.insn import Field, Form, Insn, Label, Mem, Operand
from backend.x86.object import CodeObject
from backend.x86.syntax import format_insn

_LAST_NUMBER = re.compile(r"-?(?:0x[0-9a-f]+|\b[0-9]+)$")

MISALIGNED = "an operand that must be aligned"

_ANY_ALIGNMENT = ("movups", "movupd", "movdqu")
_sound_parts: set[CodeObject] = set()


class Misencoding(NamedTuple):
    #: What kind of thing is wrong, in words that do not depend on the instruction.
    part: str
    message: str


@cache
def _disassembler() -> Any:
    return capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)


def check_encoding(
    compiled: CodeObject, linked: bytes, base: int, addresses: Mapping[str, int]
) -> Misencoding | None:
    """The first instruction whose bytes, linked at `base`, say something else or may fault."""
    for offset, part in compiled.parts.items():
        # The run-time support is the same in every program, and once is enough.
        if part not in _sound_parts:
            wrong = check_bytes(part, linked[offset:], base + offset, addresses)
            if wrong is not None:
                return wrong
            _sound_parts.add(part)
    if insn := find_misaligned(compiled, addresses):
        message = f"`{format_insn(insn)}` faults unless its operand is aligned to 16"
        return Misencoding(MISALIGNED, message)
    return check_bytes(compiled, linked, base, addresses)


def find_too_new(compiled: CodeObject, settings: Settings) -> Insn | None:
    """Both machines may have an instruction that the CPU which was asked for does not."""
    lacking = {cpu for cpu in CPUS if not settings.has(cpu)}
    for _, _, item in compiled.listing if lacking else ():
        if isinstance(item, Insn) and item.form.cpu in lacking:
            return item
    return None


def find_misaligned(compiled: CodeObject, addresses: Mapping[str, int]) -> Insn | None:
    for _, _, item in compiled.listing:
        if isinstance(item, Label) or not _needs_alignment(item.form):
            continue
        if not _is_aligned(item, addresses):
            return item
    return None


def check_bytes(
    compiled: CodeObject, linked: bytes, base: int, addresses: Mapping[str, int]
) -> Misencoding | None:
    end = compiled.listing[-1].offset + compiled.listing[-1].size if compiled.listing else 0
    decoded = _disassembler().disasm_lite(linked[:end], base)
    for offset, size, item in compiled.listing:
        if isinstance(item, Label):
            while size > 0:
                _, decoded_size, mnemonic, _ = next(decoded, (0, size, "nothing", ""))
                size -= decoded_size
                if mnemonic != "nop" or size < 0:
                    return Misencoding("padding", f"padding decodes as `{mnemonic}`")
            continue
        if not item.form.opcode:
            continue
        meant = _text_of(item.form, *_resolved(item, base, base + offset + size, addresses))
        # At bytes that it cannot decode, Capstone just stops.
        _, decoded_size, mnemonic, operands = next(decoded, (0, 0, "nothing", ""))
        text = f"{mnemonic} {operands}" if operands else mnemonic
        if decoded_size != size or (text != meant and not _same_immediate(item.form, meant, text)):
            code = linked[offset : offset + size].hex()
            part = _wrong_part(item, meant, text)
            if decoded_size not in (0, size):
                text += f" ({decoded_size} bytes)"
            message = f"`{meant}` was encoded as {code}, which decodes as `{text}`"
            return Misencoding(part, message)
    return None


def _wrong_part(insn: Insn, meant: str, text: str) -> str:
    form = insn.form
    (mnemonic, _, ours), (decoded, _, theirs) = meant.partition(" "), text.partition(" ")
    if decoded == mnemonic:
        parts = zip(
            form.operands, insn.operands, ours.split(", "), theirs.split(", "), strict=False
        )
        for operand, value, wanted, got in parts:
            if wanted != got:
                return _operand_class(operand, value)
    elif decoded == "nothing" and form.memory_at is not None:
        return _operand_class(form.operands[form.memory_at], insn.operands[form.memory_at])
    return f"the opcode of {mnemonic}"


def _operand_class(operand: Operand, value: Any) -> str:
    if isinstance(value, Mem):
        if value.base is None:
            return "an address relative to rip"
        return "an address with a base" + " and an index" * (value.index_reg is not None)
    if operand.field in (Field.IMM, Field.TARGET):
        return "an immediate" if operand.field is Field.IMM else "a jump's target"
    return "a byte register" if operand.bits == 8 else "a register"


@lru_cache(maxsize=1 << 15)
def _text_of(form: Form, *operands: Any) -> str:
    return format_insn(Insn(form, list(operands)))


def _resolved(insn: Insn, base: int, end: int, addresses: Mapping[str, int]) -> list[Any]:
    """Its operands, with numbers in the place of names. It ends at address `end`."""
    operands = insn.operands
    at = insn.form.memory_at
    if at is not None and operands[at].anchor is not None:
        address: Mem = operands[at]
        anchor = address.anchor
        distance = anchor.offset if isinstance(anchor, Slot) else addresses[str(anchor)] - end
        plain = Mem(address.base, address.displacement + distance, None, *address[3:])
        return [*operands[:at], plain, *operands[at + 1 :]]
    if operands and isinstance(operands[0], Label):
        return [base + operands[0].offset]
    if operands and isinstance(operands[0], str):
        return [addresses[operands[0]]]
    return operands


@cache
def _needs_alignment(form: Form) -> bool:
    is_wide = form.memory_at is not None and form.operands[form.memory_at].bits == 128
    return is_wide and form.mnemonic not in _ANY_ALIGNMENT


def _is_aligned(insn: Insn, addresses: Mapping[str, int]) -> bool:
    """Unicorn does not fault on a misaligned SSE operand, so this must be known before any run."""
    address: Mem = insn.operands[insn.form.memory_at or 0]
    if not isinstance(address.anchor, str):
        return False
    return (addresses[address.anchor] + address.displacement) % 16 == 0


@lru_cache(maxsize=1 << 12)
def _same_immediate(form: Form, meant: str, text: str) -> bool:
    """Capstone prints an immediate signed or unsigned, as the form pleases it."""
    ours, theirs = _LAST_NUMBER.search(meant), _LAST_NUMBER.search(text)
    if not (ours and theirs and form.operands[-1].field is Field.IMM):
        return False
    same_rest = meant[: ours.start()] == text[: theirs.start()]
    number = int(ours[0], 0)
    readings = (number % (1 << form.width), number % (1 << form.operands[-1].bits))
    return same_rest and int(theirs[0], 0) in readings
