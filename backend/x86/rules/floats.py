"""Floating-point arithmetic."""

from backend.ir.types import FLOATS
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.addressing import float_operand
from backend.x86.forms import Cond
from backend.x86.insn import Label
from backend.x86.registers import SCALAR
from backend.x86.rules.integer import best_order
from backend.x86.selector import Selector, rule

_ARITHMETIC = {"add": f.ADDS, "sub": f.SUBS, "mul": f.MULS, "div": f.DIVS}
# The immediate of roundss and roundsd. Bit 3 keeps the inexact flag quiet.
ROUNDING_MODE = {"nearest": 8, "floor": 9, "ceil": 10, "trunc": 11}


@rule("add sub mul div", FLOATS)
def float_arithmetic(s: Selector, v: Value) -> None:
    a, b = best_order(s, v)
    operation, bits = _ARITHMETIC[v.op.name], v.result_type.bits
    result, in_memory = s.put(s.reg(v), a), float_operand(s, b)
    if in_memory is None:
        s.emit(operation.xx[bits], result, s.reg(b))
    else:
        s.emit(operation.xm[bits], result, in_memory)


# These work in place, or they would wait for whatever last wrote their destination.


@rule("sqrt")
def square_root(s: Selector, v: Value) -> None:
    s.emit(f.SQRTS[v.result_type.bits], s.put(s.reg(v), v.args[0]))


@rule("nearest floor ceil trunc")
def round_to_integral(s: Selector, v: Value) -> None:
    s.emit(f.ROUNDS[v.result_type.bits], s.put(s.reg(v), v.args[0]), ROUNDING_MODE[v.op.name])


@rule("min max")
def float_extreme(s: Selector, v: Value) -> None:
    """minsd and maxsd just give their second operand for a NaN, or for two zeros."""
    bits, is_min = v.result_type.bits, v.op.name == "min"
    equal_or_unordered, unordered, done = Label(), Label(), Label()
    result, other = s.put(s.reg(v), v.args[0]), s.reg(v.args[1])
    s.emit(f.UCOMIS_XX[bits], result, other)
    s.jump(equal_or_unordered, Cond.E)
    s.emit((f.MINS if is_min else f.MAXS)[bits], result, other)
    s.place(done)
    with s.out_of_line(equal_or_unordered):
        s.jump(unordered, Cond.P)
        s.emit(f.ORPS_XX if is_min else f.ANDPS_XX, result, other)
        s.jump(done)
        s.place(unordered)
        s.emit(f.ADDS.xx[bits], result, other)
        s.jump(done)


@rule("neg", FLOATS)
def flip_sign(s: Selector, v: Value) -> None:
    s.emit(f.XORPS_XM, s.put(s.reg(v), v.args[0]), s.pooled(v.result_type.sign, 16))


@rule("abs")
def clear_sign(s: Selector, v: Value) -> None:
    s.emit(f.ANDPS_XM, s.put(s.reg(v), v.args[0]), s.pooled(v.result_type.sign - 1, 16))


@rule("copysign")
def copy_sign(s: Selector, v: Value) -> None:
    sign = s.put(s.temp(SCALAR), v.args[1])
    s.emit(f.ANDPS_XM, sign, s.pooled(v.result_type.sign, 16))
    clear_sign(s, v)
    s.emit(f.ORPS_XX, s.reg(v), sign)
