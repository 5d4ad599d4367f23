"""Addresses, loads and stores."""

from collections.abc import Iterator

from backend.cfg.properties import Reg
from backend.ssa import values as ssa
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.abi import round_up
from backend.x86.addressing import address, is_foldable_load, place_address
from backend.x86.form_rows import MEM
from backend.x86.forms import Cond
from backend.x86.insn import Label, Mem
from backend.x86.properties import LOADS, STORES, slot_address
from backend.x86.registers import class_of
from backend.x86.selector import Selector, immediate, rule

_MAX_UNROLLED_CLEAR = 64
_IN_PLACE = {"add": f.ADD, "sub": f.SUB, "and": f.AND, "or": f.OR, "xor": f.XOR}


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


@rule(ssa.HOLD)
def hold(s: Selector, v: Value) -> None:
    s.hold(s.reg(v), v.args[0])


@rule(ssa.DISTANCE)
def distance(s: Selector, v: Value) -> None:
    s.emit(f.SUB.rr[64], s.put(s.reg(v), v.args[0]), s.reg(v.args[1]))


@rule("offset")
def pointer_arithmetic(s: Selector, v: Value) -> None:
    s.emit(f.LEA[64], s.reg(v), address(s, v))


@rule("load field")
def load(s: Selector, v: Value) -> None:
    load_value(s, v, place_address(s, v.args))


def _updated_with(s: Selector, v: Value) -> Value | None:
    """x, if a store is of the form `*p = *p OP x`."""
    *place, value = v.args
    type = value.result_type
    if value.op.name not in _IN_PLACE or not type.is_int or not s.can_fold(value):
        return None
    for old, other in [value.args, value.args[::-1]][: 1 if value.op.name == "sub" else 2]:
        if is_foldable_load(s, old, type.bits) and old.args == place:
            return other
    return None


@rule(ssa.STORE, when=lambda s, v: _updated_with(s, v) is not None)
def update_in_place(s: Selector, v: Value) -> None:
    *place, value = v.args
    operation, bits, operand = _IN_PLACE[value.op.name], value.result_type.bits, _updated_with(s, v)
    assert operand is not None
    number = immediate(operand)
    if number is None:
        s.emit(operation.mr[bits], place_address(s, place), s.reg(operand))
    else:
        s.emit(operation.with_immediate(bits, number, MEM), place_address(s, place), number)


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
