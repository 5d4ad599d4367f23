"""What each operator computes.

Every function here takes the operator's types and returns a function from bit patterns to a bit
pattern. operators.py pairs them with names and signatures.
"""

import math
from collections.abc import Callable

from backend.ir.floats import ANY_NAN, DECODE, ENCODE, round_ratio
from backend.ir.types import I64, Type

Meaning = Callable[..., int]
MeaningAt = Callable[[Type], Meaning]
Conversion = Callable[[Type, Type], Meaning]

DIV_ZERO = "div_zero"
OVERFLOW = "overflow"
BAD_CONVERSION = "bad_conversion"
BOUNDS = "bounds"


class Trapped(Exception):
    """The run ends here with a trap."""

    def __init__(self, kind: str, line: int = 0):
        super().__init__(kind)
        self.kind = kind
        self.line = line


# Integers


def unsigned(function: Callable[[int, int], int]) -> MeaningAt:
    def at(type: Type) -> Meaning:
        mask = type.mask
        return lambda a, b: function(a, b) & mask

    return at


def signed(function: Callable[[int, int], int]) -> MeaningAt:
    def at(type: Type) -> Meaning:
        mask, sign = type.mask, type.sign
        return lambda a, b: function((a ^ sign) - sign, (b ^ sign) - sign) & mask

    return at


def checked(function: Callable[..., int]) -> MeaningAt:
    """Signed arithmetic that traps when the exact result does not fit."""

    def at(type: Type) -> Meaning:
        def evaluate(*operands: int) -> int:
            exact = function(*map(type.signed, operands))
            if not -type.sign <= exact < type.sign:
                raise Trapped(OVERFLOW)
            return exact & type.mask

        return evaluate

    return at


def floor_quotient(a: int, b: int) -> int:
    if b == 0:
        raise Trapped(DIV_ZERO)
    return a // b


def floor_remainder(a: int, b: int) -> int:
    return a - b * floor_quotient(a, b)


def quotient(a: int, b: int) -> int:
    magnitude = floor_quotient(abs(a), abs(b))
    return magnitude if (a < 0) == (b < 0) else -magnitude


def remainder(a: int, b: int) -> int:
    return a - b * quotient(a, b)


def negate(type: Type) -> Meaning:
    return lambda a: -a & type.mask


def complement(type: Type) -> Meaning:
    return lambda a: a ^ type.mask


def equivalence(type: Type) -> Meaning:
    return lambda a, b: a ^ b ^ type.mask


def signed_high_product(type: Type) -> Meaning:
    return lambda a, b: (type.signed(a) * type.signed(b) >> type.bits) & type.mask


def unsigned_high_product(type: Type) -> Meaning:
    return lambda a, b: a * b >> type.bits


def shift_left(type: Type) -> Meaning:
    return lambda a, count: (a << count % type.bits) & type.mask


def shift_right_signed(type: Type) -> Meaning:
    return lambda a, count: (type.signed(a) >> count % type.bits) & type.mask


def shift_right_unsigned(type: Type) -> Meaning:
    return lambda a, count: a >> count % type.bits


def rotate_right(type: Type) -> Meaning:
    return lambda a, count: ((a << type.bits | a) >> count % type.bits) & type.mask


def rotate_left(type: Type) -> Meaning:
    right = rotate_right(type)
    return lambda a, count: right(a, -count)


def leading_zeros(type: Type) -> Meaning:
    return lambda a: type.bits - a.bit_length()


def trailing_zeros(type: Type) -> Meaning:
    return lambda a: (a & -a).bit_length() - 1 if a else type.bits


def population(type: Type) -> Meaning:
    return int.bit_count


def swap_bytes(type: Type) -> Meaning:
    return lambda a: int.from_bytes(a.to_bytes(type.size, "little"), "big")


def bit_field(type: Type) -> Meaning:
    return lambda a, high, low: (a & ((2 << high) - 1)) >> low


# Floats. f32 arithmetic through f64 is exact: f64 has more than twice the precision.


def float_binary(function: Callable[[float, float], float]) -> MeaningAt:
    def at(type: Type) -> Meaning:
        decode, encode = DECODE[type], ENCODE[type]
        return lambda a, b: encode(function(decode(a), decode(b)))

    return at


def float_unary(function: Callable[[float], float]) -> MeaningAt:
    def at(type: Type) -> Meaning:
        decode, encode = DECODE[type], ENCODE[type]
        return lambda a: encode(function(decode(a)))

    return at


def rounding(to_integer: Callable[[float], int]) -> MeaningAt:
    def keep_sign(x: float) -> float:
        return math.copysign(to_integer(x), x) if math.isfinite(x) else x

    return float_unary(keep_sign)


def divide(x: float, y: float) -> float:
    if y == 0:
        return x * math.copysign(math.inf, y)
    return x / y


def square_root(x: float) -> float:
    return math.nan if x < 0 else math.sqrt(x)


def minimum(x: float, y: float) -> float:
    if math.isnan(x) or math.isnan(y):
        return math.nan
    if x == y:
        return x if math.copysign(1, x) < 0 else y
    return min(x, y)


def maximum(x: float, y: float) -> float:
    return -minimum(-x, -y)


def flip_sign(type: Type) -> Meaning:
    return lambda a: a if a == ANY_NAN else a ^ type.sign


def clear_sign(type: Type) -> Meaning:
    return lambda a: a if a == ANY_NAN else a & ~type.sign


def copy_sign(type: Type) -> Meaning:
    return lambda a, b: a if a == ANY_NAN else (a & ~type.sign) | (b & type.sign)


def float_test(test: Callable[[float, float], bool], *, if_unordered: int) -> MeaningAt:
    def at(type: Type) -> Meaning:
        decode = DECODE[type]

        def evaluate(a: int, b: int) -> int:
            x, y = decode(a), decode(b)
            if math.isnan(x) or math.isnan(y):
                return if_unordered
            return int(test(x, y))

        return evaluate

    return at


# Any type, and pointers


def select(type: Type) -> Meaning:
    return lambda condition, a, b: a if condition else b


def offset(type: Type) -> Meaning:
    # Bits above the 64th pass through: the interpreter keeps the pointer's object there.
    return lambda pointer, distance: (pointer & ~I64.mask) | ((pointer + distance) & I64.mask)


# Conversions


def sign_extend(to: Type, source: Type) -> Meaning:
    return lambda a: source.signed(a) & to.mask


def keep_bits(to: Type, source: Type) -> Meaning:
    return lambda a: a & to.mask


def signed_to_float(to: Type, source: Type) -> Meaning:
    return lambda a: round_ratio(to, source.signed(a))


def unsigned_to_float(to: Type, source: Type) -> Meaning:
    return lambda a: round_ratio(to, a)


def float_to_float(to: Type, source: Type) -> Meaning:
    decode, encode = DECODE[source], ENCODE[to]
    return lambda a: encode(decode(a))


def _integer_range(type: Type, is_signed: bool) -> tuple[int, int]:
    return (-type.sign, type.sign - 1) if is_signed else (0, type.mask)


def float_to_integer(to_integer: Callable[[float], int], *, is_signed: bool) -> Conversion:
    def at(to: Type, source: Type) -> Meaning:
        decode = DECODE[source]
        lowest, highest = _integer_range(to, is_signed)

        def evaluate(a: int) -> int:
            x = decode(a)
            if math.isfinite(x) and lowest <= (whole := to_integer(x)) <= highest:
                return whole & to.mask
            raise Trapped(BAD_CONVERSION)

        return evaluate

    return at


def saturating(*, is_signed: bool) -> Conversion:
    def at(to: Type, source: Type) -> Meaning:
        decode = DECODE[source]
        lowest, highest = _integer_range(to, is_signed)

        def evaluate(a: int) -> int:
            x = decode(a)
            if math.isnan(x):
                return 0
            return int(min(max(x, lowest), highest)) & to.mask

        return evaluate

    return at
