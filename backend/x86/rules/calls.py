"""Function entry, calls and returns, by the convention in abi.py."""

from collections.abc import Callable, Iterable, Sequence

from backend.cfg.properties import Reg
from backend.ir.types import Signature
from backend.ssa import values as ssa
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.abi import RESULT_AREA_POINTER, Place, convention
from backend.x86.insn import Mem
from backend.x86.properties import slot_address
from backend.x86.registers import RAX
from backend.x86.rules.memory import load_into, store_value
from backend.x86.selector import Selector, rule

#: From an offset among the stack arguments, or in a result area, to its address.
Area = Callable[[int], Mem]


def _send(s: Selector, values: Sequence[Value], places: Sequence[Place], area: Area) -> list[Reg]:
    """Put values in their places, and return the registers filled.

    Memory goes first and floats next, since both may need a general register on the way.
    """
    pairs = list(zip(values, places, strict=True))
    for value, place in pairs:
        if place.reg is None:
            store_value(s, area(place.offset), value)
    pairs.sort(key=lambda pair: not pair[0].result_type.is_float)
    return [s.put(place.reg, value) for value, place in pairs if place.reg is not None]


def _receive(s: Selector, arrivals: Iterable[tuple[Value, Place]], area: Area) -> None:
    """Take the values that are used. Registers go first, so that loads may reuse them."""
    used = [(value, place) for value, place in arrivals if value in s.regs]
    for value, place in used:
        if place.reg is not None:
            s.copy(s.reg(value), place.reg)
    for value, place in used:
        if place.reg is None:
            load_into(s, s.reg(value), value.result_type, area(place.offset))


@rule(ssa.ENTRY)
def enter(s: Selector, v: Value) -> None:
    own = convention(s.source.signature)
    if own.result_area_bytes:
        s.copy(s.result_area_pointer, RESULT_AREA_POINTER)
    arrivals = zip(s.block.params, own.params, strict=True)
    _receive(s, arrivals, lambda offset: slot_address(s.function.incoming, offset))


@rule(ssa.RETURN)
def leave(s: Selector, v: Value) -> None:
    own = convention(s.source.signature)
    filled = _send(s, v.args, own.results, lambda offset: Mem(s.result_area_pointer, offset))
    if own.result_area_bytes:
        filled.append(s.copy(RAX, s.result_area_pointer))
    s.emit(f.RET).also_reads = filled


@rule(ssa.RESULT)
def call_result(s: Selector, v: Value) -> None:
    """The call, which is selected next, takes all its results at once."""
    s.call_results[v.args[0]].append(v)


@rule(ssa.CALL)
def call(s: Selector, v: Value) -> None:
    params = tuple(arg.result_type for arg in v.args)
    callee = convention(Signature(params, v.detail.results))
    outgoing = s.function.outgoing
    # The result area lies above the stack arguments.
    outgoing.size = max(outgoing.size, callee.stack_bytes + callee.result_area_bytes)

    def result_area(offset: int) -> Mem:
        return slot_address(outgoing, callee.stack_bytes + offset)

    filled = _send(s, v.args, callee.params, lambda offset: slot_address(outgoing, offset))
    if callee.result_area_bytes:
        s.emit(f.LEA, RESULT_AREA_POINTER, result_area(0))
        filled.append(RESULT_AREA_POINTER)
    s.emit(f.CALL, v.detail.callee).also_reads = filled
    results = s.call_results[v][::-1]
    _receive(s, [(result, callee.results[result.detail]) for result in results], result_area)
