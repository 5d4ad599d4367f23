"""Addressing modes, and loads that can become part of the instruction that uses them."""

from collections.abc import Sequence

from backend.ir.operators import LOADS, OPS
from backend.ssa import values as ssa
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.insn import Mem
from backend.x86.properties import slot_address
from backend.x86.selector import Selector, immediate

_OFFSET, _SHL = OPS["offset.ptr"], OPS["shl.i64"]
# A displacement must still fit in 32 bits when a symbol's distance or a slot's offset is added.
_MAX_DISPLACEMENT = 1 << 27
_MAX_FOLDED = 4


def scaled(value: Value) -> tuple[Value, int]:
    """An index and its scale. The shift must be as wide as the sum, or it would not wrap alike."""
    if value.op.name == "shl" and value.args[1].op is ssa.CONST and 1 <= value.args[1].detail <= 3:
        return value.args[0], 1 << value.args[1].detail
    return value, 1


def _with_index(s: Selector, address: Mem, index: Value | None) -> Mem:
    if index is None:
        return address
    index, scale = scaled(index) if index.op is _SHL else (index, 1)
    return address._replace(index_reg=s.reg(index), scale=scale)


def address(s: Selector, pointer: Value) -> Mem:
    """The addressing mode that does the most of a pointer's arithmetic, within this loop."""
    displacement = 0
    index: Value | None = None
    for _ in range(_MAX_FOLDED):
        if pointer.op is not _OFFSET:
            break
        base, distance = pointer.args
        step = immediate(distance)
        if step is not None and abs(displacement + step) < _MAX_DISPLACEMENT:
            displacement += step
        elif index is None and s.is_near(pointer):
            index = distance
        else:
            break
        pointer = base

    if pointer.op is ssa.SLOT:
        return _with_index(s, slot_address(s.slots[pointer.detail], displacement), index)
    if pointer.op is ssa.SYMBOL and index is None:
        return Mem(None, displacement, pointer.detail)
    return _with_index(s, Mem(s.reg(pointer), displacement), index)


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
    return _with_index(s, Mem(s.reg(ref)), offset)


def is_foldable_load(s: Selector, value: Value, width: int) -> bool:
    """Whether an instruction of this width may read the value from memory itself."""
    if value.op.name not in LOADS or value.result_type.bits != width:
        return False
    return s.can_fold(value) and s.sees_same_memory(value)


def alu(s: Selector, operation: f.Alu, width: int, reg: int, operand: Value) -> None:
    """`reg = reg OP operand`, with the operand as an immediate or in memory if it can be."""
    number = immediate(operand)
    if number is not None:
        s.alu_immediate(operation, width, reg, number)
    elif is_foldable_load(s, operand, width):
        s.emit(operation.rm[width], reg, place_address(s, operand.args))
    else:
        s.emit(operation.rr[width], reg, s.reg(operand))


def float_operand(s: Selector, value: Value) -> Mem | None:
    """Where in memory an instruction may read a float itself: the pool, or a load's address."""
    if value.op is ssa.CONST:
        return s.pooled(value.detail, value.result_type.size)
    if is_foldable_load(s, value, value.result_type.bits):
        return place_address(s, value.args)
    return None
