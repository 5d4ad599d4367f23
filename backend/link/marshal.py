"""Between Python values and arrays of words."""

import struct
from collections.abc import Callable, Sequence
from typing import Any

from backend.ir import floats
from backend.ir.types import CC, F32, F64, I8, I16, I32, I64, PTR, REF, Type

_FORMATS = {I8: "b7x", I16: "h6x", I32: "i4x", I64: "q", F32: "f4x", F64: "d", CC: "?7x"}
_FORMATS |= {PTR: "Q", REF: "Q"}


class Layout:
    """Integers go in signed or unsigned, and come out signed. A vector is its bytes."""

    def __init__(self, types: Sequence[Type]):
        self._types = types
        self._struct = struct.Struct("<" + "".join(_FORMATS.get(t, f"{t.size}s") for t in types))
        self.unpack: Callable[[Any], tuple[Any, ...]] = self._struct.unpack_from
        self._needs_checks = any(type.is_vector or type is REF for type in types)

    def pack(self, words: Any, values: Sequence[Any], what: str) -> None:
        if not self._needs_checks:
            try:
                return self._struct.pack_into(words, 0, *values)
            except (struct.error, OverflowError):
                pass
        if len(values) != len(self._types):
            raise TypeError(f"{what} must be {len(self._types)} values, not {len(values)}")
        return self._struct.pack_into(words, 0, *map(_converted, values, self._types))


def _converted(value: Any, type: Type) -> Any:
    if type is CC:
        return value
    if type.is_float and isinstance(value, (int, float)):
        return floats.DECODE[type](floats.ENCODE[type](float(value)))
    if value is None and type in (PTR, REF):
        return 0
    if isinstance(value, bytes) and type.is_vector and len(value) == type.size:
        return value
    if not isinstance(value, int) or type is REF or type.is_float:
        raise TypeError(f"{value!r} cannot be passed as {type}")
    if not -type.sign <= value <= type.mask:
        raise OverflowError(f"{value} does not fit in {type}")
    bits = value & type.mask
    if type.is_vector:
        return bits.to_bytes(type.size, "little")
    return bits if type is PTR else type.signed(bits)
