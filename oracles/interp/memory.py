"""The interpreter's memory, in which no object has an address.

A pointer or a ref is an int with its offset in the low 64 bits and its object's number above them.
Null is offset 0 of object 0, which has no bytes. A vector that holds marked bytes has, above its
256 low bits, the number under which its marks are kept.
"""

from collections.abc import Iterable

from backend.ir.floats import ANY_NAN
from backend.ir.module import (
    ANY_ADDRESS,
    ANY_REF,
    MODULE_INFO,
    Address,
    Datum,
    LabelName,
    Module,
    Symbol,
)
from backend.ir.printer import format_symbol
from backend.ir.survey import Survey
from backend.ir.types import I64, PTR, REF, Type
from oracles.interp.objects import Mark, Marks, Object, Undefined, marked_values, whole_at
from oracles.outcome import PartlyFixed, Unfixed

_OFFSET = I64.mask
#: The object of a pointer that was loaded from bytes that were not a pointer's.
_FORGED = 1
_FIRST_SYMBOL = 2
_VECTOR_BITS = 256


class Memory:
    def __init__(self, module: Module, survey: Survey):
        self._images = {name: data.image for name, data in module.objects().items()}
        symbols: list[Symbol] = [*self._images, *survey.addressed, *survey.labels]
        self._numbers = {symbol: _FIRST_SYMBOL + index for index, symbol in enumerate(symbols)}
        #: Functions and labels have an identity, and no bytes.
        self._code = {
            self._numbers[symbol]: Object(format_symbol(symbol), bytearray(), symbol)
            for symbol in symbols[len(self._images) :]
        }
        self._read_only = self._numbers[MODULE_INFO]
        self._tracks_touches = survey.initializes
        self._objects: dict[int, Object] = {}
        self._vector_marks: list[Marks] = []
        self._next_number = self._stores = 0
        self.reset()

    def reset(self) -> None:
        self._objects = dict(self._code)
        for name, image in self._images.items():
            self._objects[self._numbers[name]] = Object(repr(name), bytearray(image), name)
        self._next_number = _FIRST_SYMBOL + len(self._numbers)
        self._vector_marks = [{}]

    def pointer_to(self, symbol: Symbol) -> int:
        return self._numbers[symbol] << 64

    def new_object(self, name: str, size: int, refs: int = 0) -> int:
        made = self._objects[self._next_number] = Object(name, bytearray(8 * refs + size))
        made.ref_bytes = 8 * refs
        self._next_number += 1
        return (self._next_number - 1) << 64

    def free_slot(self, pointer: int) -> None:
        del self._objects[pointer >> 64]

    def field_address(self, type: Type, ref: int, offset: int) -> int:
        ref_bytes = self._objects[ref >> 64].ref_bytes if ref else 0
        if ref and type is REF and (offset >= ref_bytes or offset % 8):
            raise Undefined(
                f"accesses offset {I64.signed(offset)}, which is no ref field, as a ref"
            )
        if type is not REF and offset < ref_bytes:
            raise Undefined(f"accesses a ref field as {type}")
        return ref | offset

    def _target(self, pointer: int, size: int, region: str | None, initializes: bool) -> Object:
        target = self._objects.get(pointer >> 64)
        offset = pointer & _OFFSET
        if target is None:
            _require_genuine(pointer)
            raise Undefined(f"accesses {'a dead stack slot' if pointer >> 64 else 'through null'}")
        if offset + size > len(target.contents):
            bounds = f"{target.name}, which has {len(target.contents)}"
            raise Undefined(f"accesses {size} bytes at offset {I64.signed(offset)} of {bounds}")
        if region is not None:
            target.claim(offset, offset + size, region)
        if self._tracks_touches:
            target.touch(offset, offset + size, initializes)
        return target

    def load(self, type: Type, region: str | None, pointer: int) -> int:
        target = self._target(pointer, type.size, region, False)
        offset, marks = pointer & _OFFSET, target.marks
        end = offset + type.size
        bits = int.from_bytes(target.contents[offset:end], "little")
        if not marks or marks.keys().isdisjoint(range(offset, end)):
            return _FORGED << 64 if type is PTR and bits else bits
        if type.is_vector:
            own = {at - offset: marks[at] for at in range(offset, end) if at in marks}
            self._vector_marks.append(own)
            return bits | (len(self._vector_marks) - 1) << _VECTOR_BITS
        mark = whole_at(marks, offset)
        if mark is None or mark.type is not type:
            raise Undefined(f"reads bytes of an address or a computed NaN as {type}")
        return mark.value

    def store(
        self, type: Type, region: str | None, initializes: bool, pointer: int, value: int
    ) -> None:
        target = self._target(pointer, type.size, region, initializes)
        if pointer >> 64 == self._read_only:
            raise Undefined("writes the module's information")
        offset, marks = pointer & _OFFSET, target.marks
        end = offset + type.size
        target.contents[offset:end] = (value & type.mask).to_bytes(type.size, "little")
        if marks:
            for at in range(offset, end):
                marks.pop(at, None)
        if type.is_vector:
            for at, mark in self._vector_marks[value >> _VECTOR_BITS].items():
                marks[offset + at] = mark
        elif value == ANY_NAN or (value and (type is PTR or type is REF)):
            _require_genuine(value)
            self._stores += 1
            for position in range(type.size):
                marks[offset + position] = Mark(type, value, position, self._stores)

    def same_address(self, a: int, b: int) -> bool:
        """Undefined wherever the answer would depend on where things lie."""
        for pointer in (a, b):
            _require_genuine(pointer)
            if pointer >> 64 and pointer >> 64 not in self._objects:
                raise Undefined("compares a pointer to a dead stack slot")
        if a >> 64 == b >> 64:
            return a == b
        if not (self._in_range(a) and self._in_range(b)):
            raise Undefined("compares an out-of-range pointer with one into another object")
        code = [self.code_at(a), self.code_at(b)]
        if None not in code and any(isinstance(symbol, LabelName) for symbol in code):
            raise Undefined("compares a label with another place in the code")
        return False

    def _in_range(self, pointer: int) -> bool:
        if pointer >> 64 == 0 or pointer >> 64 in self._code:
            return pointer & _OFFSET == 0
        return pointer & _OFFSET < len(self._objects[pointer >> 64].contents)

    def code_at(self, pointer: int) -> Symbol | None:
        """The function, extern or label that a pointer is exactly."""
        target = self._code.get(pointer >> 64)
        return target.symbol if target and not pointer & _OFFSET else None

    # The view from outside

    def value_of(self, datum: Datum) -> int:
        if isinstance(datum, Address):
            assert datum.symbol is not None
            return self.pointer_to(datum.symbol) | datum.offset
        return datum

    def datum_of(self, value: int, type: Type) -> Datum:
        if value <= type.mask:
            return value
        if type is REF:
            return ANY_REF
        if type.is_vector:
            vector = PartlyFixed(value & type.mask)
            vector.unfixed = self._unfixed(self._vector_marks[value >> _VECTOR_BITS])
            return vector
        _require_genuine(value)
        target = self._objects.get(value >> 64)
        if target is None or target.symbol is None:
            return ANY_ADDRESS
        return Address(target.symbol, value & _OFFSET)

    def _unfixed(self, marks: Marks) -> list[Unfixed]:
        return [
            Unfixed(offset, mark.type, self.datum_of(mark.value, mark.type))
            if mark
            else Unfixed(offset, None, 0)
            for offset, mark in marked_values(marks)
        ]

    def _data(self) -> Iterable[tuple[str, Object]]:
        return [(name, self._objects[self._numbers[name]]) for name in self._images]

    def contents(self, name: str) -> bytes:
        return bytes(self._objects[self._numbers[name]].contents)

    def data(self) -> dict[str, bytes]:
        return {name: bytes(each.contents) for name, each in self._data()}

    def unfixed(self) -> dict[str, list[Unfixed]]:
        return {name: self._unfixed(each.marks) for name, each in self._data() if each.marks}


def _require_genuine(pointer: int) -> None:
    if pointer >> 64 == _FORGED:
        raise Undefined("uses a pointer that was loaded from other bytes than a pointer's")
