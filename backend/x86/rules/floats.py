"""Floating-point arithmetic."""

from backend.ir.types import FLOATS
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.forms import Cond
from backend.x86.insn import Label
from backend.x86.selector import Selector, rule

_ARITHMETIC = {"add": f.ADDS, "sub": f.SUBS, "mul": f.MULS, "div": f.DIVS}
# The immediate of roundss and roundsd. Bit 3 keeps the inexact flag quiet.
ROUNDING_MODE = {"nearest": 8, "floor": 9, "ceil": 10, "trunc": 11}


@rule("add sub mul div", FLOATS)
def float_arithmetic(s: Selector, v: Value) -> None:
    a, b = v.args
    s.emit(_ARITHMETIC[v.op.name][v.result_type.bits], s.put(s.reg(v), a), s.reg(b))


@rule("sqrt")
def square_root(s: Selector, v: Value) -> None:
    s.emit(f.SQRTS[v.result_type.bits], s.reg(v), s.reg(v.args[0]))


@rule("nearest floor ceil trunc")
def round_to_integral(s: Selector, v: Value) -> None:
    s.emit(f.ROUNDS[v.result_type.bits], s.reg(v), s.reg(v.args[0]), ROUNDING_MODE[v.op.name])


@rule("min max")
def float_extreme(s: Selector, v: Value) -> None:
    """minsd and maxsd just give their second operand for a NaN, or for two zeros."""
    bits, is_min = v.result_type.bits, v.op.name == "min"
    different, unordered, done = Label(), Label(), Label()
    result, other = s.put(s.reg(v), v.args[0]), s.reg(v.args[1])
    s.emit(f.UCOMIS[bits], result, other)
    s.jump(different, Cond.NE)
    s.jump(unordered, Cond.P)
    s.emit(f.ORPS if is_min else f.ANDPS, result, other)
    s.jump(done)
    s.place(unordered)
    s.emit(f.ADDS[bits], result, other)
    s.jump(done)
    s.place(different)
    s.emit((f.MINS if is_min else f.MAXS)[bits], result, other)
    s.place(done)


@rule("neg", FLOATS)
def flip_sign(s: Selector, v: Value) -> None:
    type = v.result_type
    s.emit(f.XORPS, s.put(s.reg(v), v.args[0]), s.float_bits(type, type.sign))


@rule("abs")
def clear_sign(s: Selector, v: Value) -> None:
    type = v.result_type
    s.emit(f.ANDPS, s.put(s.reg(v), v.args[0]), s.float_bits(type, type.sign - 1))


@rule("copysign")
def copy_sign(s: Selector, v: Value) -> None:
    type = v.result_type
    sign = s.float_bits(type, type.sign)
    s.emit(f.ANDPS, sign, s.reg(v.args[1]))
    clear_sign(s, v)
    s.emit(f.ORPS, s.reg(v), sign)
