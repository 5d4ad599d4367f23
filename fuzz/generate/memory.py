"""Objects, and addresses that stay inside them.

There are three kinds of object. *Raw* ones hold only fixed bits, and are accessed at any width
and alignment. `cells` has a few places for each type that may have no fixed bits. `out` is never
read, so anything can be stored anywhere in it.

Every value of type `ptr` points into a raw object, with at least `REACH` bytes after it. Every
`ref` variable holds an object that has the program's number of ref fields, then `REACH` raw bytes.
Each object, and each part of an allocated one, is a region of its own.
"""

from collections.abc import Callable
from typing import NamedTuple

from backend.ir import tree
from backend.ir.module import CONTEXT_BYTES, Data, StackSlot
from backend.ir.tree import Expr
from backend.ir.types import F32, F64, I64, PTR, REF, Type
from fuzz.generate.scope import Program, Scope
from fuzz.generate.values import interesting

REACH = 32
CELL_TYPES = (F32, F64, PTR)
_CELLS_PER_TYPE = 2

#: From a type to some expression of that type.
Operand = Callable[[Type], Expr]


class Place(NamedTuple):
    """A pointer, or a ref and an offset; and a region that it is true to name."""

    operands: tuple[Expr, ...]
    region: str | None = None

    def load(self, scope: Scope, type: Type) -> Expr:
        name = "load" if len(self.operands) == 1 else "field"
        return scope.apply(f"{name}.{type}", *self.operands, region=self._named(scope))

    def store(self, scope: Scope, value: Expr, *, is_first: bool = False) -> tree.Store:
        """`is_first` says that nothing in the run can have touched these bytes."""
        kinds = (
            (tree.STORE, tree.INIT)
            if len(self.operands) == 1
            else (tree.SET_FIELD, tree.INIT_FIELD)
        )
        kind = kinds[is_first and scope.profile.promises]
        scope.spend()
        return tree.Store(kind, value.type, [*self.operands, value], region=self._named(scope))

    def _named(self, scope: Scope) -> str | None:
        return self.region if scope.profile.promises and scope.choices.percent(75) else None


def raw_data(program: Program) -> Data:
    name = program.choices.pick(("raw", "raw", "bytes"))
    if name not in program.data:
        size = REACH + program.choices.pick((16, 0, 5, 32, 114))
        initial = program.choices.bits(8 * size).to_bytes(size, "little")
        program.data[name] = Data(name, size, initial)
    return program.data[name]


def _raw_object(scope: Scope, *, lasting: bool) -> tuple[Expr, int, str]:
    """An address, the object's size and its region."""
    choices = scope.choices
    target: Data | StackSlot
    if scope.profile.uses_environment and choices.percent(20):
        return scope.apply("context.ptr"), CONTEXT_BYTES, "context"
    if lasting or choices.percent(70):
        target = raw_data(scope.program)
    else:
        if not scope.slots or (len(scope.slots) < 3 and choices.percent(15)):
            size = REACH + choices.pick((0, 3, 16, 48, 200))
            scope.slots.append(StackSlot(scope.program.fresh_name("slot"), size))
        target = choices.pick(scope.slots)
    return tree.AddressOf(target.name), target.size, target.name


def _offset(scope: Scope, base: Expr, distance: int) -> Expr:
    return scope.apply("offset.ptr", base, distance) if distance else base


def _overlapping_offset(scope: Scope, room: int) -> int:
    """One of a few, so that accesses meet."""
    return min(scope.choices.pick((0, 0, 8, 1, 4, room, room, room)), room)


def raw_place(scope: Scope, size: int, operand: Operand, *, lasting: bool = False) -> Place:
    """A pointer good for `size` bytes. A lasting one does not point into the stack."""
    choices = scope.choices
    pointers = [each for each in scope.recent(PTR) if scope.is_strict(each) or not lasting]
    base: Expr
    if pointers and choices.percent(50):
        base, extent, region = scope.read(choices.pick(pointers)), REACH, None
    else:
        base, extent, region = _raw_object(scope, lasting=lasting)
    room = extent - size

    shape = choices.below(10)
    if shape < 6 or room == 0:
        pointer = _offset(scope, base, _overlapping_offset(scope, room))
    elif shape < 9:
        index, highest = _index(scope, room, operand)
        indexed = scope.apply("offset.ptr", base, index)
        pointer = _offset(scope, indexed, choices.pick((0, room - highest)))
    else:
        detour = interesting(choices, I64)
        pointer = _offset(scope, _offset(scope, base, detour), choices.below(room + 1) - detour)
    return Place((pointer,), region)


def _index(scope: Scope, room: int, operand: Operand) -> tuple[Expr, int]:
    """A run-time distance of at most `room`, and the most that it can be."""
    type = scope.choices.pick(scope.profile.ints)
    highest = min((1 << (room + 1).bit_length() - 1) - 1, 127)
    shift = scope.choices.below(min(highest.bit_length(), 4))
    index = scope.apply(f"and.{type}", operand(type), highest >> shift)
    if shift and scope.choices.percent(40):
        # Scaled at its own width, with top bits that the shift drops.
        top_bits = scope.choices.between(1, (1 << shift) - 1) << type.bits - shift
        scaled = scope.apply(f"shl.{type}", scope.apply(f"or.{type}", index, top_bits), shift)
        if type is not I64:
            scaled = scope.apply(f"zx.i64.{type}", scaled)
        return scaled, highest >> shift << shift
    if type is not I64:
        index = scope.apply(f"{scope.choices.pick(('zx', 'sx'))}.i64.{type}", index)
    if shift:
        if scope.choices.percent(30):
            # The same index, by way of a sum whose constant can become a displacement.
            step = scope.choices.pick((1, -1, 5, 1 << 40))
            index = scope.apply("add.i64", scope.apply("sub.i64", index, step), step)
        index = scope.apply("shl.i64", index, shift)
    return index, highest >> shift << shift


def allocation(scope: Scope) -> Expr:
    raw_bytes = REACH + scope.choices.pick((0, 0, 3, 8, 200))
    return scope.apply("alloc.ref", scope.profile.ref_fields, raw_bytes)


def field_place(scope: Scope, ref: Expr, type: Type, operand: Operand | None = None) -> Place:
    """A field of an object. With `operand`, its offset may be computed."""
    refs = scope.profile.ref_fields
    if type is REF:
        return Place((ref, tree.Const(I64, 8 * scope.choices.below(refs))), "links")
    room = REACH - type.size
    offset: Expr = tree.Const(I64, 8 * refs + _overlapping_offset(scope, room))
    if operand and room and scope.choices.percent(20):
        offset = scope.apply("add.i64", _index(scope, room, operand)[0], 8 * refs)
    return Place((ref, offset), "payload")


def cell_place(scope: Scope, type: Type) -> Place:
    size = 8 * _CELLS_PER_TYPE * len(CELL_TYPES)
    scope.program.data.setdefault("cells", Data("cells", size))
    cell = CELL_TYPES.index(type) * _CELLS_PER_TYPE + scope.choices.below(_CELLS_PER_TYPE)
    return Place((_offset(scope, tree.AddressOf("cells"), 8 * cell),), "cells")


def cells_window(scope: Scope, size: int) -> Place:
    """Any bytes of `cells`. Only a vector may be loaded from there."""
    cell_place(scope, F32)
    start = scope.choices.below(scope.program.data["cells"].size - size + 1)
    return Place((_offset(scope, tree.AddressOf("cells"), start),), "cells")


def module_place(scope: Scope, size: int) -> Place:
    start = scope.choices.pick((0, 16, 24, 8))
    return Place((_offset(scope, scope.apply("module.ptr"), min(start, REACH - size)),), "module")


def output(scope: Scope, value: Expr) -> tree.Store:
    """Store to a place of its own in `out`, or now and then to one that overlaps the one before."""
    data = scope.program.data
    end = data["out"].size if "out" in data else 0
    start = end - 1 if end and scope.choices.percent(3) else end
    data["out"] = Data("out", start + value.type.size)
    place = Place((_offset(scope, tree.AddressOf("out"), start),), "out")
    return place.store(scope, value, is_first=start == end and scope.runs_once)
