"""Function entry, calls, returns and raises, by the convention in abi.py."""

from collections.abc import Callable, Iterable, Sequence

from backend.cfg.properties import Reg, Slot
from backend.ir.types import CC, Signature
from backend.runtime import layout
from backend.ssa import values as ssa
from backend.ssa.values import CallSite, Value
from backend.x86 import forms as f
from backend.x86.abi import RESULT_AREA_POINTER, Convention, Place, convention, round_up
from backend.x86.forms import Cond
from backend.x86.insn import CallPoint, Label, Mem
from backend.x86.properties import slot_address
from backend.x86.registers import R11, RAX, XMM
from backend.x86.rules.control import follow
from backend.x86.rules.heap import pop_link, push_link
from backend.x86.rules.memory import load_value, store_value
from backend.x86.selector import Selector, rule
from backend.x86.stubs import EXCEPTION_IN, EXCEPTION_OUT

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
    pairs.sort(key=lambda pair: pair[1].reg not in XMM)
    return [s.put(place.reg, value) for value, place in pairs if place.reg is not None]


def _receive(s: Selector, arrivals: Iterable[tuple[Value, Place]], area: Area) -> None:
    """Take the values that are used. Registers go first, so that loads may reuse them."""
    used = [(value, place) for value, place in arrivals if value in s.regs]
    for value, place in used:
        if place.reg is not None:
            s.copy(s.reg(value), place.reg)
    for value, place in used:
        if place.reg is None:
            load_value(s, value, area(place.offset))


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


def _callee_convention(v: Value) -> Convention:
    args = v.args[v.detail.callee is None :]
    return convention(Signature(tuple(arg.result_type for arg in args), v.detail.results))


def _tail_call_room(s: Selector) -> int:
    """Every call in a module leaves room for the stack arguments of any of its tail calls."""
    signatures = s.source.survey.tail_signatures
    return max([convention(signature).stack_bytes for signature in signatures], default=0)


def _pass_arguments(
    s: Selector, v: Value, callee: Convention, stack: Slot
) -> tuple[str | Reg, list[Reg]]:
    """Returns the target and the registers filled. The result area's pointer is left to do."""
    site: CallSite = v.detail
    args = v.args[site.callee is None :]
    filled = _send(s, args, callee.params, lambda offset: slot_address(stack, offset))
    if site.is_extern or site.callee is None:
        # Code from clang takes a _Bool to have been extended.
        for arg, place in zip(args, callee.params, strict=True):
            if arg.type is CC and place.reg is not None:
                s.emit(f.MOVZX_RR[8], place.reg, place.reg)
        # A variadic C function needs the number of xmm registers that hold arguments.
        filled.append(s.integer(sum(reg in XMM for reg in filled), RAX))
    return s.put(R11, v.args[0]) if site.callee is None else site.callee, filled


@rule(ssa.CALL)
def call(s: Selector, v: Value) -> None:
    callee = _callee_convention(v)
    outgoing = s.function.outgoing
    area_start = round_up(max(callee.stack_bytes, _tail_call_room(s)), 16)
    outgoing.size = max(outgoing.size, area_start + callee.result_area_bytes)

    def result_area(offset: int) -> Mem:
        return slot_address(outgoing, area_start + offset)

    link = push_link(s) if _may_hide_roots(s, v.detail) else None
    target, filled = _pass_arguments(s, v, callee, outgoing)
    if callee.result_area_bytes:
        s.emit(f.LEA[64], RESULT_AREA_POINTER, result_area(0))
        filled.append(RESULT_AREA_POINTER)
    point = CallPoint()
    s.call(target, filled, point)
    results = s.call_results[v][::-1]
    returned = [
        (each, callee.results[each.detail]) for each in results if each.detail != ssa.CAUGHT
    ]
    _receive(s, returned, result_area)
    if link is not None:
        pop_link(s, link)

    if v is s.block.insns[-1]:
        follow(s, s.block.succs[0])
        point.handler = Label()
        s.place(point.handler)
        for caught in results:
            if caught.detail == ssa.CAUGHT:
                s.copy(s.reg(caught), EXCEPTION_IN)
        follow(s, s.block.succs[1])


def _may_hide_roots(s: Selector, site: CallSite) -> bool:
    """Whether foreign frames may come between this one and a collection."""
    survey = s.source.survey
    may_be_foreign = site.callee is None or site.is_extern or site.callee in survey.tail_callers
    return survey.allocates and may_be_foreign


def _pass_own_arguments(
    s: Selector, v: Value, callee: Convention, stack: Slot
) -> tuple[str | Reg, list[Reg]]:
    target, filled = _pass_arguments(s, v, callee, stack)
    if callee.result_area_bytes:
        filled.append(s.copy(RESULT_AREA_POINTER, s.result_area_pointer))
    return target, filled


def _arguments_fit(s: Selector, v: Value) -> bool:
    return _callee_convention(v).stack_bytes <= convention(s.source.signature).stack_bytes


@rule(ssa.TAIL_CALL, when=_arguments_fit)
def tail_call(s: Selector, v: Value) -> None:
    """The function read all its stack arguments on entry, so it may overwrite them in any order."""
    target, filled = _pass_own_arguments(s, v, _callee_convention(v), s.function.incoming)
    s.emit(f.TAIL if isinstance(target, str) else f.TAIL_R, target).also_reads = filled


@rule(ssa.TAIL_CALL)
def tail_call_with_more_arguments(s: Selector, v: Value) -> None:
    """A caller in this module left room for them, and a foreign one did not.

    For that one, make an ordinary call that leaves room, and pops it. This happens once in a chain
    of tail calls, since the return address is then in this module.
    """
    foreign_caller = Label()
    return_address, bound = s.temp(), s.temp()
    s.emit(f.MOV_RM[64], return_address, slot_address(s.function.incoming, -8))
    for symbol, outside in (layout.CODE_START, Cond.B), (layout.FRAMES, Cond.A):
        s.emit(f.LEA[64], bound, Mem(None, 0, symbol))
        s.emit(f.CMP.rr[64], return_address, bound)
        s.jump(foreign_caller, outside)
    tail_call(s, v)

    s.place(foreign_caller)
    callee, outgoing = _callee_convention(v), s.function.outgoing
    outgoing.size = max(outgoing.size, _tail_call_room(s))
    s.call(*_pass_own_arguments(s, v, callee, outgoing), CallPoint(is_traced=False))
    in_registers = [place.reg for place in callee.results if place.reg is not None]
    s.emit(f.RET).also_reads = [RAX] if callee.result_area_bytes else in_registers


@rule(ssa.RAISE)
def raise_to_caller(s: Selector, v: Value) -> None:
    routine = layout.RAISE if v.detail else layout.RAISE_NOTRACE
    s.call(routine, [s.put(EXCEPTION_OUT, v.args[0])], CallPoint())
    s.emit(f.NO_RETURN)
