"""The value types. Each exists once, so they are compared with `is`."""

from __future__ import annotations

from typing import NamedTuple


class Type:
    """A value of a type is held as its bit pattern: an int from 0 to `mask`."""

    __slots__ = ("name", "bits", "size", "mask", "sign", "is_int", "is_float")

    def __init__(self, name: str, bits: int, *, is_int: bool = False, is_float: bool = False):
        self.name = name
        self.bits = bits
        self.size = (bits + 7) // 8
        self.mask = (1 << bits) - 1
        self.sign = 1 << (bits - 1)
        self.is_int = is_int
        self.is_float = is_float

    def signed(self, value: int) -> int:
        """Read a bit pattern as two's complement."""
        return (value ^ self.sign) - self.sign

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        # Copies and pickles must give back this module's own object.
        return self.name.upper()


I8 = Type("i8", 8, is_int=True)
I16 = Type("i16", 16, is_int=True)
I32 = Type("i32", 32, is_int=True)
I64 = Type("i64", 64, is_int=True)
F32 = Type("f32", 32, is_float=True)
F64 = Type("f64", 64, is_float=True)
PTR = Type("ptr", 64)
CC = Type("cc", 1)

INTS = (I8, I16, I32, I64)
FLOATS = (F32, F64)
STORABLE = (*INTS, *FLOATS, PTR)
ALL_TYPES = (*STORABLE, CC)
TYPES = {each.name: each for each in ALL_TYPES}


class Signature(NamedTuple):
    params: tuple[Type, ...]
    results: tuple[Type, ...]
