"""Operators that the baseline CPU has no instruction for, in terms of ones that it has."""

from backend.ir.floats import FRACTION_BITS, round_ratio
from backend.ssa.sweep import Sweep
from backend.ssa.values import SsaFunction, Value

_ROUNDINGS = ("nearest", "floor", "ceil", "trunc")


def legalize_for_baseline(function: SsaFunction) -> bool:
    return Sweep(function, _expand).run()


def _expand(w: Sweep, v: Value) -> Value | None:
    name = v.op.name
    if name == "popcnt":
        return _population(w, v.args[0])
    if name in _ROUNDINGS:
        return _rounded(w, name, v.args[0])
    if name.startswith("ftoi_") and name != "ftoi_sat":
        whole = _rounded(w, name.removeprefix("ftoi_"), v.args[0])
        return w.make(f"ftoi.{v.type}.{whole.type}", whole)
    return None


def _population(w: Sweep, x: Value) -> Value:
    """Add neighbouring fields of 1, 2 and 4 bits, and then all the bytes."""
    type = x.result_type
    every_byte = type.mask // 255
    for width, pattern in (1, 0x55), (2, 0x33), (4, 0x0F):
        low = w.make(f"and.{type}", x, pattern * every_byte)
        high = w.make(f"and.{type}", w.make(f"shru.{type}", x, width), pattern * every_byte)
        x = w.make(f"add.{type}", low, high)
    return w.make(f"shru.{type}", w.make(f"mul.{type}", x, every_byte), type.bits - 8)


def _rounded(w: Sweep, mode: str, x: Value) -> Value:
    """Adding and taking away a number so large that it has no fraction rounds to nearest."""
    type = x.result_type
    large, one = round_ratio(type, 1 << FRACTION_BITS[type]), round_ratio(type, 1)
    magnitude = w.make(f"abs.{type}", x)
    # A NaN is not large, and so comes out of the arithmetic quiet.
    shift = w.make(f"select.{type}", w.make(f"oge.{type}", magnitude, large), 0, large)
    whole = w.make(f"sub.{type}", w.make(f"add.{type}", magnitude, shift), shift)
    if mode != "nearest":
        exact = magnitude if mode == "trunc" else x
        if mode != "trunc":
            whole = w.make(f"copysign.{type}", whole, x)
        test, step = ("olt", one) if mode == "ceil" else ("ogt", type.sign | one)
        went_wrong_way = w.make(f"{test}.{type}", whole, exact)
        whole = w.make(f"add.{type}", whole, w.make(f"select.{type}", went_wrong_way, step, 0))
    return w.make(f"copysign.{type}", whole, x)
