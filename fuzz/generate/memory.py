"""Objects, and addresses that stay inside them.

There are three kinds of object. *Raw* ones hold only fixed bits, and are accessed at any width
and alignment. `cells` has a few places for each type that may have no fixed bits. `out` is never
read, so anything can be stored anywhere in it.

Every value of type `ptr` points into a raw object, with at least `REACH` bytes after it.
"""

from collections.abc import Callable

from backend.ir import tree
from backend.ir.module import Data, StackSlot
from backend.ir.tree import Expr
from backend.ir.types import F32, F64, I64, PTR, Type
from fuzz.generate.scope import Program, Scope
from fuzz.generate.values import interesting

REACH = 16
_CELL_TYPES = (F32, F64, PTR)
_CELLS_PER_TYPE = 2

#: From a type to some expression of that type.
Operand = Callable[[Type], Expr]


def raw_data(program: Program) -> Data:
    name = program.choices.pick(("raw", "raw", "bytes"))
    if name not in program.data:
        size = REACH + program.choices.pick((16, 0, 21, 48, 130))
        initial = program.choices.bits(8 * size).to_bytes(size, "little")
        program.data[name] = Data(name, size, initial)
    return program.data[name]


def _raw_object(scope: Scope, *, lasting: bool) -> Data | StackSlot:
    choices = scope.choices
    if lasting or choices.percent(70):
        return raw_data(scope.program)
    if not scope.slots or (len(scope.slots) < 3 and choices.percent(15)):
        size = REACH + choices.pick((0, 3, 16, 48, 200))
        scope.slots.append(StackSlot(scope.program.fresh_name("slot"), size))
    return choices.pick(scope.slots)


def _offset(scope: Scope, base: Expr, distance: int) -> Expr:
    return scope.apply("offset.ptr", base, distance) if distance else base


def raw_address(scope: Scope, size: int, operand: Operand, *, lasting: bool = False) -> Expr:
    """An address good for `size` bytes. A lasting one does not point into the stack."""
    choices = scope.choices
    pointers = [each for each in scope.recent(PTR) if scope.is_strict(each) or not lasting]
    base: Expr
    if pointers and choices.percent(50):
        base, room = scope.read(choices.pick(pointers)), REACH - size
    else:
        target = _raw_object(scope, lasting=lasting)
        base, room = tree.AddressOf(target.name), target.size - size

    shape = choices.below(10)
    if shape < 6 or room == 0:
        # Few distinct offsets, so that accesses overlap.
        return _offset(scope, base, min(choices.pick((0, 0, 8, 1, 4, room, room)), room))
    if shape < 9:
        index, highest = _index(scope, room, operand)
        indexed = scope.apply("offset.ptr", base, index)
        return _offset(scope, indexed, choices.pick((0, room - highest)))
    detour = interesting(choices, I64)
    return _offset(scope, _offset(scope, base, detour), choices.below(room + 1) - detour)


def _index(scope: Scope, room: int, operand: Operand) -> tuple[Expr, int]:
    """A run-time distance of at most `room`, and the most that it can be."""
    type = scope.choices.pick(scope.profile.ints)
    highest = min((1 << (room + 1).bit_length() - 1) - 1, 127)
    shift = scope.choices.below(min(highest.bit_length(), 4))
    index = scope.apply(f"and.{type}", operand(type), highest >> shift)
    if type is not I64:
        index = scope.apply(f"{scope.choices.pick(('zx', 'sx'))}.i64.{type}", index)
    if shift:
        index = scope.apply("shl.i64", index, shift)
    return index, highest >> shift << shift


def cell_address(scope: Scope, type: Type) -> Expr:
    size = 8 * _CELLS_PER_TYPE * len(_CELL_TYPES)
    scope.program.data.setdefault("cells", Data("cells", size))
    cell = _CELL_TYPES.index(type) * _CELLS_PER_TYPE + scope.choices.below(_CELLS_PER_TYPE)
    return _offset(scope, tree.AddressOf("cells"), 8 * cell)


def out_address(scope: Scope, type: Type) -> Expr:
    """A place of its own in `out`, or now and then one that overlaps the place before."""
    data = scope.program.data
    end = data["out"].size if "out" in data else 0
    start = end - 1 if end and scope.choices.percent(3) else end
    data["out"] = Data("out", start + type.size)
    return _offset(scope, tree.AddressOf("out"), start)
