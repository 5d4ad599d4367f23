"""The interpreter's memory, in which no object has an address.

A pointer is an int with its offset in the low 64 bits and its object's number above them. Null is
offset 0 of object 0, which has no bytes.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from backend.ir.floats import ANY_NAN
from backend.ir.module import ANY_ADDRESS, Address, Data, Datum
from backend.ir.types import I64, PTR, Type
from oracles.outcome import Unfixed

_OFFSET = I64.mask
#: The object of a pointer that was loaded from bytes that were not a pointer's.
_FORGED = 1
_FIRST_DATA = 2


class Undefined(Exception):
    """The run has no defined meaning. Whoever knows the source line fills it in."""

    def __init__(self, reason: str, line: int = 0):
        super().__init__(reason)
        self.reason = reason
        self.line = line


class _Mark(NamedTuple):
    """Says that a byte is one of a stored NaN or address."""

    type: Type
    value: int
    position: int  # which of the value's bytes
    store: int  # tells the bytes of one store from those of an equal one


class _Object:
    __slots__ = ("name", "contents", "marks")

    def __init__(self, name: str, contents: bytearray):
        self.name = name
        self.contents = contents
        self.marks: dict[int, _Mark] = {}

    def whole_at(self, offset: int) -> _Mark | None:
        """The unfixed value that begins here, if none of its bytes was overwritten."""
        first = self.marks.get(offset)
        if first is None:
            return None
        for position in range(first.type.size):
            mark = self.marks.get(offset + position)
            if mark is None or mark.position != position or mark.store != first.store:
                return None
        return first


class Memory:
    def __init__(self, data: Mapping[str, Data]):
        self._data = data
        self._numbers = {name: _FIRST_DATA + index for index, name in enumerate(data)}
        self._objects: dict[int, _Object] = {}
        self._next_number = 0
        self._stores = 0

    def reset(self) -> None:
        self._objects = {
            self._numbers[name]: _Object(name, bytearray(data.image))
            for name, data in self._data.items()
        }
        self._next_number = _FIRST_DATA + len(self._data)

    def pointer_to(self, symbol: str) -> int:
        return self._numbers[symbol] << 64

    def new_slot(self, name: str, size: int) -> int:
        self._objects[self._next_number] = _Object(name, bytearray(size))
        self._next_number += 1
        return (self._next_number - 1) << 64

    def free_slot(self, pointer: int) -> None:
        del self._objects[pointer >> 64]

    def _refuse(self, pointer: int, size: int) -> Undefined:
        number, offset = pointer >> 64, I64.signed(pointer & _OFFSET)
        _require_genuine(pointer)
        if number == 0:
            return Undefined("accesses memory through null")
        if number not in self._objects:
            return Undefined("accesses a dead stack slot")
        target = self._objects[number]
        bounds = f"{target.name!r}, which has {len(target.contents)}"
        return Undefined(f"accesses {size} bytes at offset {offset} of {bounds}")

    def load(self, type: Type, pointer: int) -> int:
        target = self._objects.get(pointer >> 64)
        offset = pointer & _OFFSET
        end = offset + type.size
        if target is None or end > len(target.contents):
            raise self._refuse(pointer, type.size)
        if target.marks and not target.marks.keys().isdisjoint(range(offset, end)):
            mark = target.whole_at(offset)
            if mark is None or mark.type is not type:
                raise Undefined(f"reads bytes of an address or a computed NaN as {type}")
            return mark.value
        bits = int.from_bytes(target.contents[offset:end], "little")
        return _FORGED << 64 if type is PTR and bits else bits

    def store(self, type: Type, pointer: int, value: int) -> None:
        target = self._objects.get(pointer >> 64)
        offset = pointer & _OFFSET
        end = offset + type.size
        if target is None or end > len(target.contents):
            raise self._refuse(pointer, type.size)
        target.contents[offset:end] = (value & type.mask).to_bytes(type.size, "little")
        if value == ANY_NAN or (type is PTR and value):
            _require_genuine(value)
            self._stores += 1
            for position in range(type.size):
                target.marks[offset + position] = _Mark(type, value, position, self._stores)
        elif target.marks:
            for at in range(offset, end):
                target.marks.pop(at, None)

    def same_address(self, a: int, b: int) -> bool:
        """Undefined wherever the answer would depend on where the objects lie."""
        for pointer in (a, b):
            _require_genuine(pointer)
            if pointer >> 64 and pointer >> 64 not in self._objects:
                raise Undefined("compares a pointer to a dead stack slot")
        if a >> 64 != b >> 64 and not (self._in_range(a) and self._in_range(b)):
            raise Undefined("compares an out-of-range pointer with one into another object")
        return a == b

    def _in_range(self, pointer: int) -> bool:
        if pointer >> 64 == 0:
            return pointer == 0
        return pointer & _OFFSET < len(self._objects[pointer >> 64].contents)

    # The view from outside

    def value_of(self, datum: Datum) -> int:
        if isinstance(datum, Address):
            assert datum.symbol is not None
            return self.pointer_to(datum.symbol) | datum.offset
        return datum

    def datum_of(self, value: int) -> Datum:
        number = value >> 64
        if number <= 0:
            return value
        _require_genuine(value)
        if number >= _FIRST_DATA + len(self._data):
            return ANY_ADDRESS
        return Address(self._objects[number].name, value & _OFFSET)

    def data(self) -> dict[str, bytes]:
        return {name: bytes(self._objects[at].contents) for name, at in self._numbers.items()}

    def unfixed(self) -> Iterator[Unfixed]:
        for name, number in self._numbers.items():
            target = self._objects[number]
            covered = 0
            for offset in sorted(target.marks):
                if offset < covered:
                    continue
                mark = target.whole_at(offset)
                if mark is None:
                    yield Unfixed(name, offset, None, 0)
                else:
                    yield Unfixed(name, offset, mark.type, self.datum_of(mark.value))
                    covered = offset + mark.type.size


def _require_genuine(pointer: int) -> None:
    if pointer >> 64 == _FORGED:
        raise Undefined("uses a pointer that was loaded from other bytes than a pointer's")
