"""IEEE 754 numbers as bit patterns.

Python's own floats lose what a compiler must keep: `struct` quiets signalling NaNs, and
`float(n)` rounds twice on the way to f32. So values stay bits, and become floats only inside one
operation.
"""

import math
from collections.abc import Callable
from struct import Struct

from backend.ir.types import F32, F64, Type

#: A NaN made by arithmetic, whose sign and payload are not fixed. It is no type's bit pattern,
#: yet masked to either float type it is a quiet NaN.
ANY_NAN = -1

FRACTION_BITS = {F32: 23, F64: 52}

_F32, _U32, _F64, _U64 = Struct("<f"), Struct("<I"), Struct("<d"), Struct("<Q")


def infinity(type: Type) -> int:
    return type.sign - (1 << FRACTION_BITS[type])


def quiet_nan(type: Type) -> int:
    return infinity(type) | 1 << (FRACTION_BITS[type] - 1)


def is_nan(type: Type, bits: int) -> bool:
    return bits & (type.sign - 1) > infinity(type)


def _decode_f32(bits: int) -> float:
    number: float = _F32.unpack(_U32.pack(bits & 0xFFFF_FFFF))[0]
    return number


def _decode_f64(bits: int) -> float:
    number: float = _F64.unpack(_U64.pack(bits & 0xFFFF_FFFF_FFFF_FFFF))[0]
    return number


def _encode_f32(number: float) -> int:
    if math.isnan(number):
        return ANY_NAN
    try:
        return int.from_bytes(_F32.pack(number), "little")
    except OverflowError:
        return infinity(F32) | (F32.sign if number < 0 else 0)


def _encode_f64(number: float) -> int:
    if math.isnan(number):
        return ANY_NAN
    return int.from_bytes(_F64.pack(number), "little")


DECODE: dict[Type, Callable[[int], float]] = {F32: _decode_f32, F64: _decode_f64}
ENCODE: dict[Type, Callable[[float], int]] = {F32: _encode_f32, F64: _encode_f64}


def round_ratio(type: Type, numerator: int, denominator: int = 1) -> int:
    """The float nearest to an exact ratio, ties to even. The denominator is positive."""
    if numerator < 0:
        return type.sign | round_ratio(type, -numerator, denominator)
    if numerator == 0:
        return 0
    fraction_bits = FRACTION_BITS[type]
    bias = (1 << (type.bits - fraction_bits - 2)) - 1

    exponent = numerator.bit_length() - denominator.bit_length()
    if numerator << max(-exponent, 0) < denominator << max(exponent, 0):
        exponent -= 1
    exponent = max(exponent, 1 - bias)

    last_place = exponent - fraction_bits
    numerator <<= max(-last_place, 0)
    denominator <<= max(last_place, 0)
    significand, remainder = divmod(numerator, denominator)
    if 2 * remainder + (significand & 1) > denominator:
        significand += 1
    # The leading bit adds one to the exponent field, which also covers subnormals and carries.
    bits = ((exponent + bias - 1) << fraction_bits) + significand
    return min(bits, infinity(type))
