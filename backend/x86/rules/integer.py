"""Integer and `cc` arithmetic, apart from division."""

from backend.ir.meaning import OVERFLOW
from backend.ir.operators import Op
from backend.ir.types import CC, I8, I16, I32, I64, INTS
from backend.ssa.values import CONST, PARAM, Value
from backend.x86 import forms as f
from backend.x86.addressing import alu, is_foldable_load, place_address, scaled
from backend.x86.forms import Cond
from backend.x86.insn import Form, Mem
from backend.x86.registers import RAX, RDX
from backend.x86.selector import Selector, alu_width, immediate, rule

_ALU = {"add": f.ADD, "sub": f.SUB, "and": f.AND, "or": f.OR, "xor": f.XOR, "eqv": f.XOR}
_CHECKED = {"addt": f.ADD, "subt": f.SUB}
# The condition, after `cmp a, b`, under which b is the result.
_PICKS_SECOND = {"mins": Cond.G, "maxs": Cond.L, "minu": Cond.A, "maxu": Cond.B}


def best_order(s: Selector, v: Value) -> list[Value]:
    """The operands, swapped if that is allowed and the first is the worse one to overwrite."""
    assert isinstance(v.op, Op)

    def merit(value: Value) -> int:
        if value.op is CONST:
            return 0
        if is_foldable_load(s, value, value.result_type.bits):
            return 1
        if not s.is_last_use(value):
            return 2
        # A value that goes round a loop should stay in its register.
        return 4 if value.op is PARAM else 3

    a, b = v.args
    return [b, a] if v.op.commutative and merit(a) < merit(b) else v.args


def _has_immediate(s: Selector, v: Value) -> bool:
    return immediate(best_order(s, v)[1]) is not None


def has_bmi(s: Selector, v: Value) -> bool:
    return s.settings.has("v3")


def in_place(s: Selector, form: Form, v: Value, operand: Value) -> None:
    """For an instruction that, on some CPUs, waits for whatever last wrote its destination."""
    result = s.extend(s.reg(v), operand, alu_width(v.result_type), signed=False)
    s.emit(form, result, result)


def _invert(s: Selector, v: Value) -> None:
    if v.type is CC:
        s.alu_immediate(f.XOR, 32, s.reg(v), 1)
    else:
        s.emit(f.NOT[alu_width(v.result_type)], s.reg(v))


def _as_address(s: Selector, v: Value) -> tuple[Value, Value | None, int, int] | None:
    """A sum as base, index, scale and displacement, if `lea` would save an instruction."""
    a, b = best_order(s, v)
    displacement = immediate(b)
    if displacement is not None:
        if not (a.op is v.op and s.can_fold(a) and not any(arg.is_floating for arg in a.args)):
            return None if s.is_last_use(a) else (a, None, 1, displacement)
        a, b = a.args
    for base, index in (a, b), (b, a):
        if scaled(index)[1] > 1 and s.is_near(index) and not base.is_floating:
            return base, *scaled(index), displacement or 0
    is_simple = s.is_last_use(a) or b.is_floating or is_foldable_load(s, b, v.result_type.bits)
    return None if is_simple and displacement is None else (a, b, 1, displacement or 0)


@rule("add", INTS, when=lambda s, v: _as_address(s, v) is not None)
def add_by_lea(s: Selector, v: Value) -> None:
    parts = _as_address(s, v)
    assert parts is not None
    base, index, scale, displacement = parts
    address = Mem(s.reg(base), displacement, None, None if index is None else s.reg(index), scale)
    s.emit(f.LEA[alu_width(v.result_type)], s.reg(v), address)


def _lowest_bit_cleared(s: Selector, v: Value) -> Value | None:
    """x, if the value is x & (x - 1)."""
    for x, less in v.args, v.args[::-1]:
        if less.op.name == "add" and less.args[0] is x and immediate(less.args[1]) == -1:
            return x
    return None


@rule("and", INTS, when=lambda s, v: has_bmi(s, v) and _lowest_bit_cleared(s, v) is not None)
def clear_lowest_bit(s: Selector, v: Value) -> None:
    in_place(s, f.BLSR[alu_width(v.result_type)], v, _lowest_bit_cleared(s, v) or v)


@rule("and", INTS, when=lambda s, v: has_bmi(s, v) and any(a.op.name == "not" for a in v.args))
def and_not(s: Selector, v: Value) -> None:
    inverted, other = v.args if v.args[0].op.name == "not" else v.args[::-1]
    s.emit(f.ANDN[alu_width(v.result_type)], s.reg(v), s.reg(inverted.args[0]), s.reg(other))


_LOW_MASKS = {0xFF: 8, 0xFFFF: 16, 0xFFFF_FFFF: 32}


@rule("and", INTS, when=lambda s, v: v.args[1].op is CONST and v.args[1].detail in _LOW_MASKS)
def mask_by_extension(s: Selector, v: Value) -> None:
    s.emit(f.MOVZX_RR[_LOW_MASKS[v.args[1].detail]], s.reg(v), s.reg(v.args[0]))


@rule("add sub and or xor", [*INTS, CC])
def two_address(s: Selector, v: Value) -> None:
    a, b = best_order(s, v)
    alu(s, _ALU[v.op.name], alu_width(v.result_type), s.put(s.reg(v), a), b)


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


@rule("mul", INTS, when=lambda s, v: immediate(v.args[1]) in (3, 5, 9))
def multiply_by_lea(s: Selector, v: Value) -> None:
    x = s.reg(v.args[0])
    s.emit(f.LEA[alu_width(v.result_type)], s.reg(v), Mem(x, 0, None, x, v.args[1].detail - 1))


@rule("mul", INTS, when=_has_immediate)
def multiply_immediate(s: Selector, v: Value) -> None:
    a, b = best_order(s, v)
    width = alu_width(v.result_type)
    if is_foldable_load(s, a, width):
        s.emit(f.IMUL_RMI[width], s.reg(v), place_address(s, a.args), immediate(b))
    else:
        s.emit(f.IMUL_RRI[width], s.reg(v), s.reg(a), immediate(b))


@rule("mul", INTS)
def multiply(s: Selector, v: Value) -> None:
    a, b = best_order(s, v)
    width, result = alu_width(v.result_type), s.put(s.reg(v), a)
    if is_foldable_load(s, b, width):
        s.emit(f.IMUL_RM[width], result, place_address(s, b.args))
    else:
        s.emit(f.IMUL_RR[width], result, s.reg(b))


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
    a, b = best_order(s, v)
    alu(s, _CHECKED[v.op.name], v.result_type.bits, s.put(s.reg(v), a), b)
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
