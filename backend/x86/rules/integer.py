"""Integer and `cc` arithmetic, apart from division."""

from backend.ir.meaning import OVERFLOW
from backend.ir.operators import Op
from backend.ir.types import CC, I8, I16, I32, I64, INTS
from backend.ssa.values import CONST, Value
from backend.x86 import forms as f
from backend.x86.forms import Cond
from backend.x86.registers import RAX, RCX, RDX
from backend.x86.selector import Selector, alu_width, immediate, rule

_ALU = {"add": f.ADD, "sub": f.SUB, "and": f.AND, "or": f.OR, "xor": f.XOR, "eqv": f.XOR}
_CHECKED = {"addt": f.ADD, "subt": f.SUB}
_SHIFTS = {"shl": f.SHL, "shrs": f.SAR, "shru": f.SHR, "rotl": f.ROL, "rotr": f.ROR}
# The condition, after `cmp a, b`, under which b is the result.
_PICKS_SECOND = {"mins": Cond.G, "maxs": Cond.L, "minu": Cond.A, "maxu": Cond.B}


def constant_last(v: Value) -> list[Value]:
    """The operands, swapped if that is allowed and puts a constant second."""
    assert isinstance(v.op, Op)
    return v.args[::-1] if v.op.commutative and v.args[0].op is CONST else v.args


def _has_immediate(s: Selector, v: Value) -> bool:
    return immediate(constant_last(v)[1]) is not None


def _has_constant_count(s: Selector, v: Value) -> bool:
    return v.args[1].op is CONST


def _invert(s: Selector, v: Value) -> None:
    if v.type is CC:
        s.alu_immediate(f.XOR, 32, s.reg(v), 1)
    else:
        s.emit(f.NOT[alu_width(v.result_type)], s.reg(v))


@rule("add sub and or xor", [*INTS, CC])
def two_address(s: Selector, v: Value) -> None:
    a, b = constant_last(v)
    s.alu(_ALU[v.op.name], alu_width(v.result_type), s.put(s.reg(v), a), b)


@rule("eqv")
def equivalence(s: Selector, v: Value) -> None:
    two_address(s, v)
    _invert(s, v)


@rule("not")
def complement(s: Selector, v: Value) -> None:
    s.put(s.reg(v), v.args[0])
    _invert(s, v)


@rule("neg", INTS)
def negate(s: Selector, v: Value) -> None:
    s.emit(f.NEG[alu_width(v.result_type)], s.put(s.reg(v), v.args[0]))


@rule("mul", INTS, when=_has_immediate)
def multiply_immediate(s: Selector, v: Value) -> None:
    a, b = constant_last(v)
    s.emit(f.IMUL_RRI[alu_width(v.result_type)], s.reg(v), s.reg(a), immediate(b))


@rule("mul", INTS)
def multiply(s: Selector, v: Value) -> None:
    a, b = v.args
    s.emit(f.IMUL_RR[alu_width(v.result_type)], s.put(s.reg(v), a), s.reg(b))


@rule("mulhs mulhu", [I64])
def high_product(s: Selector, v: Value) -> None:
    factor = s.reg(v.args[1])
    s.put(RAX, v.args[0])
    s.emit(f.IMUL_RAX if v.op.name == "mulhs" else f.MUL_RAX, factor)
    s.copy(s.reg(v), RDX)


@rule("mulhs mulhu", [I8, I16, I32])
def high_product_narrow(s: Selector, v: Value) -> None:
    """The whole product fits in one register."""
    signed = v.op.name == "mulhs"
    product = s.extend(s.reg(v), v.args[0], 64, signed=signed)
    s.emit(f.IMUL_RR[64], product, s.extended(v.args[1], 64, signed=signed))
    s.emit(f.SHR.ri[64], product, v.result_type.bits)


@rule("mins maxs minu maxu")
def extreme(s: Selector, v: Value) -> None:
    result, other = s.put(s.reg(v), v.args[0]), s.reg(v.args[1])
    s.emit(f.CMP.rr[v.result_type.bits], result, other)
    s.emit(f.CMOV[_PICKS_SECOND[v.op.name]][alu_width(v.result_type)], result, other)


# The overflow flag is right only at the type's exact width.


@rule("addt subt")
def checked_add(s: Selector, v: Value) -> None:
    a, b = constant_last(v)
    s.alu(_CHECKED[v.op.name], v.result_type.bits, s.put(s.reg(v), a), b)
    s.trap(OVERFLOW, Cond.O)


@rule("negt")
def checked_negate(s: Selector, v: Value) -> None:
    s.emit(f.NEG[v.result_type.bits], s.put(s.reg(v), v.args[0]))
    s.trap(OVERFLOW, Cond.O)


@rule("mult", [I8])
def checked_multiply_byte(s: Selector, v: Value) -> None:
    factor = s.reg(v.args[1])
    s.put(RAX, v.args[0])
    s.emit(f.IMUL_AL, factor)
    s.trap(OVERFLOW, Cond.O)
    s.copy(s.reg(v), RAX)


@rule("mult", [I16, I32, I64])
def checked_multiply(s: Selector, v: Value) -> None:
    a, b = v.args
    s.emit(f.IMUL_RR[v.result_type.bits], s.put(s.reg(v), a), s.reg(b))
    s.trap(OVERFLOW, Cond.O)


@rule("shl shrs shru rotl rotr", when=_has_constant_count)
def shift_immediate(s: Selector, v: Value) -> None:
    bits = v.result_type.bits
    result = s.put(s.reg(v), v.args[0])
    if count := v.args[1].detail % bits:
        s.emit(_SHIFTS[v.op.name].ri[bits], result, count)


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
    width = alu_width(v.result_type)
    s.emit(f.POPCNT[width], s.reg(v), s.extended(v.args[0], width, signed=False))


@rule("bswap")
def swap_bytes(s: Selector, v: Value) -> None:
    result = s.put(s.reg(v), v.args[0])
    if v.type is I16:
        s.emit(f.ROL.ri[16], result, 8)
    elif v.type is not I8:
        s.emit(f.BSWAP[v.result_type.bits], result)
