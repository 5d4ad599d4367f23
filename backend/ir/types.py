"""The value types. Each exists once, so they are compared with `is`."""

from __future__ import annotations

from typing import NamedTuple


class Type:
    """A value of a type is held as its bit pattern: an int from 0 to `mask`."""

    __slots__ = ("name", "bits", "size", "words", "mask", "sign", "is_int", "is_float", "is_vector")

    def __init__(self, name: str, bits: int):
        self.name = name
        self.bits = bits
        self.size = (bits + 7) // 8
        self.words = (bits + 63) // 64
        self.mask = (1 << bits) - 1
        self.sign = 1 << (bits - 1)
        self.is_int = name.startswith("i")
        self.is_float = name.startswith("f")
        self.is_vector = name.startswith("v")

    def signed(self, value: int) -> int:
        """Read a bit pattern as two's complement."""
        return (value ^ self.sign) - self.sign

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        # Copies and pickles must give back this module's own object.
        return self.name.upper()


I8 = Type("i8", 8)
I16 = Type("i16", 16)
I32 = Type("i32", 32)
I64 = Type("i64", 64)
F32 = Type("f32", 32)
F64 = Type("f64", 64)
PTR = Type("ptr", 64)
REF = Type("ref", 64)
CC = Type("cc", 1)
V64 = Type("v64", 64)
V128 = Type("v128", 128)
V256 = Type("v256", 256)

INTS = (I8, I16, I32, I64)
FLOATS = (F32, F64)
VECTORS = (V64, V128, V256)
#: What memory can hold. A `ref` may be kept only where the collector finds it: in a field.
STORABLE = (*INTS, *FLOATS, PTR, *VECTORS)
FIELD_TYPES = (*STORABLE, REF)
ALL_TYPES = (*FIELD_TYPES, CC)
TYPES = {each.name: each for each in ALL_TYPES}


class Signature(NamedTuple):
    params: tuple[Type, ...]
    results: tuple[Type, ...]
