"""Division by a constant as multiplication, after Granlund and Montgomery."""

from backend.ssa.sweep import Sweep, constant
from backend.ssa.values import SsaFunction, Value

_QUOTIENTS = {"divu": "divu", "divs": "divs", "divt": "divs", "divf": "divf", "divft": "divf"}
_REMAINDERS = {"remu": "divu", "rems": "divs", "remf": "divf"}


def divide_by_constants(function: SsaFunction) -> bool:
    """A divisor of 0 stays, to trap, and so does a signed one of -1."""
    return Sweep(function, _rewrite).run()


def _rewrite(w: Sweep, v: Value) -> Value | None:
    name = v.op.name
    kind = _QUOTIENTS.get(name) or _REMAINDERS.get(name)
    if kind is None or not (bits := constant(v.args[1])):
        return None
    type, x = v.result_type, v.args[0]
    divisor = bits if kind == "divu" else type.signed(bits)
    is_power = divisor > 0 and divisor.bit_count() == 1
    if is_power and kind != "divs":
        if name in _REMAINDERS:
            return w.make(f"and.{type}", x, divisor - 1)
        return w.make(f"{'shru' if kind == 'divu' else 'shrs'}.{type}", x, divisor.bit_length() - 1)
    if w.function.for_size or divisor == -1 or (kind == "divf" and divisor < 0):
        return None

    quotient = {"divu": _unsigned, "divs": _signed, "divf": _floored}[kind](w, x, divisor)
    if name in _QUOTIENTS:
        return quotient
    return w.make(f"sub.{type}", x, w.make(f"mul.{type}", quotient, divisor))


def _magic(divisor: int, width: int, precision: int) -> tuple[int, int]:
    """The least m and s for which x * m >> (width + s) is x // divisor, for x up to 2^precision."""
    shift = 0
    while True:
        multiplier = (1 << width + shift) // divisor + 1
        if multiplier * divisor - (1 << width + shift) <= 1 << width + shift - precision:
            return multiplier, shift
        shift += 1


def _unsigned(w: Sweep, x: Value, divisor: int, *, spare_bits: int = 0) -> Value:
    type = x.result_type
    multiplier, shift = _magic(divisor, type.bits, type.bits - spare_bits)
    high = w.make(f"mulhu.{type}", x, multiplier)
    if multiplier <= type.mask:
        return w.make(f"shru.{type}", high, shift)
    # The multiplier has one bit too many, which adds x. Halving first keeps that from overflowing.
    half_gap = w.make(f"shru.{type}", w.make(f"sub.{type}", x, high), 1)
    return w.make(f"shru.{type}", w.make(f"add.{type}", half_gap, high), shift - 1)


def _signed(w: Sweep, x: Value, divisor: int) -> Value:
    type, magnitude = x.result_type, abs(divisor)
    if magnitude == 1:
        return x
    sign = w.make(f"shrs.{type}", x, type.bits - 1)
    if magnitude.bit_count() == 1:
        shift = magnitude.bit_length() - 1
        bias = w.make(f"shru.{type}", sign, type.bits - shift)
        quotient = w.make(f"shrs.{type}", w.make(f"add.{type}", x, bias), shift)
    else:
        multiplier, shift = _magic(magnitude, type.bits, type.bits - 1)
        high = w.make(f"mulhs.{type}", x, multiplier)
        if multiplier >= type.sign:
            high = w.make(f"add.{type}", high, x)
        quotient = w.make(f"sub.{type}", w.make(f"shrs.{type}", high, shift), sign)
    return w.make(f"neg.{type}", quotient) if divisor < 0 else quotient


def _floored(w: Sweep, x: Value, divisor: int) -> Value:
    """For a negative x, the quotient is the complement of that of its complement."""
    type = x.result_type
    sign = w.make(f"shrs.{type}", x, type.bits - 1)
    quotient = _unsigned(w, w.make(f"xor.{type}", x, sign), divisor, spare_bits=1)
    return w.make(f"xor.{type}", quotient, sign)
