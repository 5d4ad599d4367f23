"""An instance's memory, globals and table: their first contents, and the code that reaches them."""

from collections.abc import Sequence

from backend.ir import tree
from backend.ir.builder import op
from backend.ir.module import Data
from backend.ir.tree import Const, Expr, Stmt
from backend.ir.types import I32, I64, Type
from backend.wasm.errors import TooLarge, Uninstantiable
from backend.wasm.limits import MAX_PAGES, PAGE_BITS, PAGE_BYTES
from backend.wasm.names import Names
from backend.wasm.structure import Expression, Limits, WasmModule

_GLOBAL_BYTES = 8


def _value(constant: Expression) -> int:
    """With no imported globals, a valid constant expression is one literal."""
    return int(constant[0].immediate)


def _start_within(start: Expression, length: int, size: int, what: str, offset: int) -> int:
    first = _value(start)
    if first + length > size:
        cause = f"a segment ends at {first + length}, but the {what} has a size of {size}"
        raise Uninstantiable(cause, offset)
    return first


def _displaced(pointer: Expr, distance: int) -> Expr:
    return op("offset.ptr", pointer, distance) if distance else pointer


def store(pointer: Expr, value: Expr) -> Stmt:
    return tree.Store(tree.STORE, value.type, [pointer, value])


class Memory:
    """One data object that has room for all the growth allowed, so it never moves.

    Most memories cannot grow, and their bounds are then literals.
    """

    def __init__(self, module: WasmModule, names: Names, spare_pages: int, *, has_grow: bool):
        """`has_grow` says whether the module has a `memory.grow` anywhere."""
        initial, maximum, offset = module.memories[0] if module.memories else Limits(0, 0, 0)
        if initial > MAX_PAGES:
            raise TooLarge(f"the memory has {initial} pages, and the limit is {MAX_PAGES}", offset)
        self.max_pages = min(initial + spare_pages, MAX_PAGES) if has_grow else initial
        if maximum is not None:
            self.max_pages = min(self.max_pages, maximum)
        self.can_grow = self.max_pages > initial
        self.name = names.own("memory")
        self.size_name = names.own("memory_size")
        self._segments = module.data
        self._exists = bool(module.memories)
        self._has_grow = has_grow
        self.initial_bytes = initial * PAGE_BYTES

    def objects(self) -> list[Data]:
        if not self._exists:
            return []
        objects = [Data(self.name, self.max_pages * PAGE_BYTES, self._image())]
        if self._has_grow:
            size = self.initial_bytes.to_bytes(I64.size, "little")
            objects.append(Data(self.size_name, I64.size, size))
        return objects

    def _image(self) -> bytes:
        image = bytearray()
        for placement, contents, offset in self._segments:
            if placement is None:
                continue
            size = self.initial_bytes
            start = _start_within(placement.start, len(contents), size, "memory", offset)
            if contents:
                image += bytes(max(start - len(image), 0))
                image[start : start + len(contents)] = contents
        return bytes(image)

    def size_in_bytes(self) -> Expr:
        if self.can_grow:
            return op("load.i64", tree.AddressOf(self.size_name))
        return Const(I64, self.initial_bytes)

    def size_in_pages(self) -> Expr:
        return op("narrow.i32.i64", op("shru.i64", self.size_in_bytes(), PAGE_BITS))

    def check(self, address: Expr, displacement: int, type: Type) -> Sequence[Stmt]:
        """What must come before an access. `address` is a variable or a literal."""
        reach = displacement + type.size
        if isinstance(address, Const) and address.bits + reach <= self.initial_bytes:
            return []
        if self.can_grow:
            last_byte = op("zx.i64.i32", address)
            if reach > 1:
                last_byte = op("add.i64", last_byte, reach - 1)
            return [tree.CheckBound(I64, last_byte, self.size_in_bytes())]
        limit = max(self.initial_bytes - reach + 1, 0)
        return [tree.CheckBound(I32, address, Const(I32, limit))]

    def pointer(self, address: Expr, displacement: int) -> Expr:
        base = tree.AddressOf(self.name)
        if isinstance(address, Const):
            return _displaced(base, address.bits + displacement)
        return _displaced(op("offset.ptr", base, op("zx.i64.i32", address)), displacement)


class Globals:
    """The mutable ones share a data object. The others are literals."""

    def __init__(self, module: WasmModule, names: Names):
        self._name = names.own("globals")
        self._initial = [
            Const(each.type, _value(each.initializer or ())) for each in module.globals
        ]
        mutable = [index for index, each in enumerate(module.globals) if each.is_mutable]
        self._offsets = {index: _GLOBAL_BYTES * place for place, index in enumerate(mutable)}

    def objects(self) -> list[Data]:
        values = [self._initial[index].bits for index in self._offsets]
        image = b"".join(value.to_bytes(_GLOBAL_BYTES, "little") for value in values)
        return [Data(self._name, len(image), image.rstrip(b"\0"))] if image else []

    def _pointer(self, index: int) -> Expr:
        return _displaced(tree.AddressOf(self._name), self._offsets[index])

    def read(self, index: int) -> Expr:
        initial = self._initial[index]
        if index not in self._offsets:
            return initial
        return op(f"load.{initial.type}", self._pointer(index))

    def write(self, index: int, value: Expr) -> Stmt:
        return store(self._pointer(index), value)


def table_contents(module: WasmModule) -> dict[int, int]:
    """The function in each slot that has one. No supported instruction changes that."""
    slots: dict[int, int | None] = {}
    for placement, functions, offset in module.elements:
        if placement is not None:
            size = module.tables[0].initial
            start = _start_within(placement.start, len(functions), size, "table", offset)
            slots.update(enumerate(functions, start))
    return {slot: function for slot, function in slots.items() if function is not None}
