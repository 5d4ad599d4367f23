"""Shifts, rotations and counts of bits."""

from backend.ir.types import I8, I16, I32, I64
from backend.ssa.values import CONST, Value
from backend.x86 import forms as f
from backend.x86.forms import Cond
from backend.x86.registers import RCX
from backend.x86.rules.integer import has_bmi, in_place
from backend.x86.selector import Selector, alu_width, rule

_SHIFTS = {"shl": f.SHL, "shrs": f.SAR, "shru": f.SHR, "rotl": f.ROL, "rotr": f.ROR}


def _has_constant_count(s: Selector, v: Value) -> bool:
    return v.args[1].op is CONST


@rule("rotl rotr", [I32, I64], when=lambda s, v: has_bmi(s, v) and _has_constant_count(s, v))
def rotate_without_copy(s: Selector, v: Value) -> None:
    bits, count = v.result_type.bits, v.args[1].detail
    s.emit(
        f.RORX[bits], s.reg(v), s.reg(v.args[0]), (count if v.op.name == "rotr" else -count) % bits
    )


@rule("shl shrs shru rotl rotr", when=_has_constant_count)
def shift_immediate(s: Selector, v: Value) -> None:
    bits = v.result_type.bits
    result = s.put(s.reg(v), v.args[0])
    if count := v.args[1].detail % bits:
        s.emit(_SHIFTS[v.op.name].ri[bits], result, count)


@rule("shl shrs shru", [I32, I64], when=has_bmi)
def shift_by_any_register(s: Selector, v: Value) -> None:
    forms = {"shl": f.SHLX, "shrs": f.SARX, "shru": f.SHRX}[v.op.name]
    s.emit(forms[v.result_type.bits], s.reg(v), s.reg(v.args[0]), s.reg(v.args[1]))


@rule("shl shrs shru rotl rotr")
def shift_by_cl(s: Selector, v: Value) -> None:
    bits = v.result_type.bits
    result = s.put(s.reg(v), v.args[0])
    s.put(RCX, v.args[1])
    # The CPU reduces a narrow count modulo 32, not modulo the width.
    if bits < 32:
        s.alu_immediate(f.AND, 32, RCX, bits - 1)
    s.emit(_SHIFTS[v.op.name].cl[bits], result, RCX)


@rule("bits")
def bit_field(s: Selector, v: Value) -> None:
    width = alu_width(v.result_type)
    high, low = v.args[1].detail, v.args[2].detail
    result = s.put(s.reg(v), v.args[0])
    above = width - 1 - high
    if above:
        s.emit(f.SHL.ri[width], result, above)
    if above + low:
        s.emit(f.SHR.ri[width], result, above + low)


@rule("clz ctz", [I32, I64], when=has_bmi)
def count_zeros(s: Selector, v: Value) -> None:
    forms = f.LZCNT if v.op.name == "clz" else f.TZCNT
    in_place(s, forms[v.result_type.bits], v, v.args[0])


@rule("clz")
def leading_zeros(s: Selector, v: Value) -> None:
    width = alu_width(v.result_type)
    top = s.temp()
    s.emit(f.BSR[width], top, s.extended(v.args[0], width, signed=False))
    s.emit(f.CMOV[Cond.E][width], top, s.integer(-1))
    s.emit(f.SUB.rr[width], s.integer(v.result_type.bits - 1, s.reg(v)), top)


@rule("ctz")
def trailing_zeros(s: Selector, v: Value) -> None:
    width = alu_width(v.result_type)
    s.emit(f.BSF[width], s.reg(v), s.extended(v.args[0], width, signed=False))
    s.emit(f.CMOV[Cond.E][width], s.reg(v), s.integer(v.result_type.bits))


@rule("popcnt")
def population(s: Selector, v: Value) -> None:
    in_place(s, f.POPCNT[alu_width(v.result_type)], v, v.args[0])


@rule("bswap")
def swap_bytes(s: Selector, v: Value) -> None:
    result = s.put(s.reg(v), v.args[0])
    if v.type is I16:
        s.emit(f.ROL.ri[16], result, 8)
    elif v.type is not I8:
        s.emit(f.BSWAP[v.result_type.bits], result)
