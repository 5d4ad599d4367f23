"""Addresses, loads and stores."""

from collections.abc import Iterator, Sequence

from backend.cfg.properties import Reg
from backend.ir.operators import OPS
from backend.ssa import values as ssa
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.abi import round_up
from backend.x86.forms import Cond
from backend.x86.insn import Label, Mem
from backend.x86.properties import LOADS, STORES, slot_address
from backend.x86.registers import class_of
from backend.x86.selector import Selector, immediate, rule

_OFFSET = OPS["offset.ptr"]
# A displacement must still fit in 32 bits when a symbol's distance or a slot's offset is added.
_MAX_DISPLACEMENT = 1 << 27
_MAX_UNROLLED_CLEAR = 64


def address(s: Selector, pointer: Value) -> Mem:
    """The addressing mode that does the most of a pointer's arithmetic."""
    displacement = 0
    index: Value | None = None
    while pointer.op is _OFFSET:
        base, distance = pointer.args
        step = immediate(distance)
        if step is not None and abs(displacement + step) < _MAX_DISPLACEMENT:
            displacement += step
        elif index is None:
            index = distance
        else:
            break
        pointer = base
        if not s.can_fold(pointer):
            break

    index_reg = None if index is None else s.reg(index)
    if pointer.op is ssa.SLOT:
        return slot_address(s.slots[pointer.detail], displacement)._replace(index_reg=index_reg)
    if pointer.op is ssa.SYMBOL and index is None:
        return Mem(None, displacement, pointer.detail)
    return Mem(s.reg(pointer), displacement, None, index_reg)


def place_address(s: Selector, place: Sequence[Value]) -> Mem:
    """The address for a pointer, or for a ref and an offset.

    A pointer into an object never gets a register, so none can be live when the object moves.
    """
    if len(place) == 1:
        return address(s, place[0])
    ref, offset = place
    step = immediate(offset)
    if step is not None and abs(step) < _MAX_DISPLACEMENT:
        return Mem(s.reg(ref), step)
    return Mem(s.reg(ref), 0, None, s.reg(offset))


def _pieces(s: Selector, value: Value, start: Mem) -> Iterator[tuple[tuple[int, int], Reg, Mem]]:
    """For each register of a value: its bank and size, itself, and its place in memory."""
    type = value.result_type
    shape = class_of(type).bank, min(type.size, 16)
    for index, reg in enumerate(s.parts(value)):
        yield shape, reg, start._replace(displacement=start.displacement + 16) if index else start


def load_value(s: Selector, value: Value, source: Mem) -> None:
    for shape, reg, piece in _pieces(s, value, source):
        s.emit(LOADS[shape], reg, piece)


def store_value(s: Selector, destination: Mem, value: Value) -> None:
    number = immediate(value)
    if number is not None:
        s.emit(f.MOV_MI[8 * value.result_type.size], destination, number)
        return
    for shape, reg, piece in _pieces(s, value, destination):
        s.emit(STORES[shape], piece, reg)


@rule(ssa.DISTANCE)
def distance(s: Selector, v: Value) -> None:
    s.emit(f.SUB.rr[64], s.put(s.reg(v), v.args[0]), s.reg(v.args[1]))


@rule("offset")
def pointer_arithmetic(s: Selector, v: Value) -> None:
    s.emit(f.LEA, s.reg(v), address(s, v))


@rule("load field")
def load(s: Selector, v: Value) -> None:
    load_value(s, v, place_address(s, v.args))


@rule(ssa.STORE)
def store(s: Selector, v: Value) -> None:
    store_value(s, place_address(s, v.args[:-1]), v.args[-1])


@rule(ssa.CLEAR, when=lambda s, v: v.detail.size <= _MAX_UNROLLED_CLEAR)
def clear_small_slot(s: Selector, v: Value) -> None:
    for offset in range(0, v.detail.size, 8):
        s.emit(f.MOV_MI[64], slot_address(s.slots[v.detail], offset), 0)


@rule(ssa.CLEAR)
def clear_large_slot(s: Selector, v: Value) -> None:
    """Downwards, so that a slot larger than the stack's guard page cannot step over it."""
    again = Label()
    remaining = s.integer(round_up(v.detail.size, 8))
    s.place(again)
    s.emit(f.MOV_MI[64], slot_address(s.slots[v.detail], -8)._replace(index_reg=remaining), 0)
    s.alu_immediate(f.SUB, 64, remaining, 8)
    s.jump(again, Cond.NE)
