"""Conversions between types."""

from backend.cfg.properties import Reg
from backend.ir.floats import round_ratio
from backend.ir.meaning import BAD_CONVERSION
from backend.ir.operators import LOADS
from backend.ir.types import FLOATS, I8, I16, I32, I64, INTS, Type
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.addressing import is_foldable_load, place_address
from backend.x86.forms import Cond
from backend.x86.insn import Label
from backend.x86.registers import SCALAR
from backend.x86.rules.floats import ROUNDING_MODE
from backend.x86.selector import Selector, alu_width, rule

_TRAPPING = "ftoi ftou ftoi_nearest ftoi_floor ftoi_ceil"


@rule("sx zx", when=lambda s, v: is_foldable_load(s, v.args[0], v.args[0].result_type.bits))
def extending_load(s: Selector, v: Value) -> None:
    load = v.args[0]
    bits, width = load.result_type.bits, alu_width(v.result_type)
    form = f.MOVSX_RM[bits][width] if v.op.name == "sx" else f.MOVZX_RM[bits]
    s.emit(form, s.reg(v), place_address(s, load.args))


# Every rule for these ends with an instruction that writes 32 bits, and so clears the rest.
_CLEARS_UPPER_HALF = frozenset({"add", "sub", "mul", "and", "or", "xor", "neg", "not", "select"})


def _is_extended_already(s: Selector, v: Value) -> bool:
    source = v.args[0]
    return source.op.name in LOADS or (source.type is I32 and source.op.name in _CLEARS_UPPER_HALF)


@rule("zx", when=_is_extended_already)
def elided_extension(s: Selector, v: Value) -> None:
    s.put(s.reg(v), v.args[0])


@rule("sx zx")
def extend(s: Selector, v: Value) -> None:
    s.extend(s.reg(v), v.args[0], alu_width(v.result_type), signed=v.op.name == "sx")


@rule("narrow")
def narrow(s: Selector, v: Value) -> None:
    s.put(s.reg(v), v.args[0])


@rule("bitcast", FLOATS)
def bits_to_float(s: Selector, v: Value) -> None:
    s.emit(f.MOVD_XR[v.result_type.bits], s.reg(v), s.reg(v.args[0]))


@rule("bitcast", INTS)
def float_to_bits(s: Selector, v: Value) -> None:
    s.emit(f.MOVD_RX[v.result_type.bits], s.reg(v), s.reg(v.args[0]))


@rule("fconv")
def change_precision(s: Selector, v: Value) -> None:
    s.emit(f.CVT_FLOAT[v.result_type.bits], s.put(s.reg(v), v.args[0]))


def _convert_signed(s: Selector, v: Value, number: Reg) -> None:
    """Clearing the destination first saves waiting for whatever last wrote it."""
    s.emit(f.ZERO_X, s.reg(v))
    s.emit(f.CVT_FROM_INT[v.result_type.bits], s.reg(v), number)


@rule("utof", when=lambda s, v: v.args[0].type is I64)
def unsigned_64_to_float(s: Selector, v: Value) -> None:
    """From 2^63 up, convert half the number. Its lost bit must stay, to break ties."""
    bits, result = v.result_type.bits, s.reg(v)
    done = Label()
    number = s.reg(v.args[0])
    _convert_signed(s, v, number)
    s.emit(f.TEST_RR[64], number, number)
    s.jump(done, Cond.NS)
    half, lost_bit = s.copy(s.temp(), number), s.copy(s.temp(), number)
    s.emit(f.SHR.ri[64], half, 1)
    s.alu_immediate(f.AND, 32, lost_bit, 1)
    s.emit(f.OR.rr[64], half, lost_bit)
    s.emit(f.CVT_FROM_INT[bits], result, half)
    s.emit(f.ADDS.xx[bits], result, result)
    s.place(done)


@rule("itof utof")
def integer_to_float(s: Selector, v: Value) -> None:
    number = s.extended(v.args[0], 64, signed=v.op.name == "itof")
    _convert_signed(s, v, number)


def _rounded(s: Selector, v: Value) -> Reg:
    """The operand, such that truncation gives the rounding that the operator asks for."""
    number = s.reg(v.args[0])
    mode = ROUNDING_MODE.get(v.op.name.removeprefix("ftoi_"))
    if mode is None:
        return number
    rounded = s.copy(s.temp(SCALAR), number)
    s.emit(f.ROUNDS[v.args[0].result_type.bits], rounded, mode)
    return rounded


def _compare_with(s: Selector, type: Type, number: Reg, bound: int) -> None:
    """A NaN compares as below and as equal."""
    s.emit(f.UCOMIS_XM[type.bits], number, s.pooled(round_ratio(type, bound), type.size))


def _truncate_unsigned_64(s: Selector, result: Reg, type: Type, number: Reg) -> None:
    """From 2^63 up, the CPU gives just the top bit. The rest come from number - 2^63."""
    s.emit(f.CVT_TO_INT[type.bits], result, number)
    excess = s.copy(s.temp(SCALAR), number)
    s.emit(f.SUBS.xm[type.bits], excess, s.pooled(round_ratio(type, 1 << 63), type.size))
    low_bits = s.temp()
    s.emit(f.CVT_TO_INT[type.bits], low_bits, excess)
    is_large = s.copy(s.temp(), result)
    s.emit(f.SAR.ri[64], is_large, 63)
    s.emit(f.AND.rr[64], low_bits, is_large)
    s.emit(f.OR.rr[64], result, low_bits)


@rule(_TRAPPING, [I8, I16, I32])
def float_to_narrow_integer(s: Selector, v: Value) -> None:
    """Convert to 64 bits, and see whether that fits. A NaN gives -2^63, which does not."""
    bits, result, refitted = v.result_type.bits, s.reg(v), s.temp()
    s.emit(f.CVT_TO_INT[v.args[0].result_type.bits], result, _rounded(s, v))
    s.emit(f.MOVZX_RR[bits] if v.op.name == "ftou" else f.MOVSX_RR[bits][64], refitted, result)
    s.emit(f.CMP.rr[64], refitted, result)
    s.trap(BAD_CONVERSION, Cond.NE)


@rule("ftou", [I64])
def float_to_unsigned_64(s: Selector, v: Value) -> None:
    source, number = v.args[0].result_type, s.reg(v.args[0])
    _compare_with(s, source, number, -1)
    s.trap(BAD_CONVERSION, Cond.BE)
    _compare_with(s, source, number, 1 << 64)
    s.trap(BAD_CONVERSION, Cond.AE)
    _truncate_unsigned_64(s, s.reg(v), source, number)


@rule("ftoi ftoi_nearest ftoi_floor ftoi_ceil", [I64])
def float_to_signed_64(s: Selector, v: Value) -> None:
    source, number = v.args[0].result_type, _rounded(s, v)
    _compare_with(s, source, number, -(1 << 63))
    s.trap(BAD_CONVERSION, Cond.B)
    _compare_with(s, source, number, 1 << 63)
    s.trap(BAD_CONVERSION, Cond.AE)
    s.emit(f.CVT_TO_INT[source.bits], s.reg(v), number)


@rule("ftoi_sat")
def saturate_signed(s: Selector, v: Value) -> None:
    source, number = v.args[0].result_type, s.reg(v.args[0])
    limit, result = v.result_type.sign, s.reg(v)
    s.emit(f.CVT_TO_INT[source.bits], result, number)
    _compare_with(s, source, number, limit)
    s.emit(f.CMOV[Cond.AE][64], result, s.integer(limit - 1))
    _compare_with(s, source, number, -limit)
    s.emit(f.CMOV[Cond.B][64], result, s.integer(-limit))
    s.emit(f.CMOV[Cond.P][64], result, s.integer(0))


@rule("ftou_sat")
def saturate_unsigned(s: Selector, v: Value) -> None:
    source, number = v.args[0].result_type, s.reg(v.args[0])
    highest, result = v.result_type.mask, s.reg(v)
    if v.type is I64:
        _truncate_unsigned_64(s, result, source, number)
    else:
        s.emit(f.CVT_TO_INT[source.bits], result, number)
    _compare_with(s, source, number, highest + 1)
    s.emit(f.CMOV[Cond.AE][64], result, s.integer(highest))
    _compare_with(s, source, number, 0)
    s.emit(f.CMOV[Cond.B][64], result, s.integer(0))
