"""Comparisons, and the selects that consume them."""

from backend.ir.types import CC, FLOATS, I32, I64, INTS, PTR, REF, VECTORS
from backend.ssa.values import CONST, PARAM, Value
from backend.x86 import forms as f
from backend.x86.addressing import alu, float_operand, is_foldable_load, place_address
from backend.x86.form_rows import MEM
from backend.x86.forms import Cond
from backend.x86.insn import Label
from backend.x86.selector import Selector, alu_width, flags_rule, immediate, rule

# The condition after `cmp a, b`, then the one after `cmp b, a`.
_INTEGER = {
    "eq": (Cond.E, Cond.E),
    "ne": (Cond.NE, Cond.NE),
    "lts": (Cond.L, Cond.G),
    "les": (Cond.LE, Cond.GE),
    "gts": (Cond.G, Cond.L),
    "ges": (Cond.GE, Cond.LE),
    "ltu": (Cond.B, Cond.A),
    "leu": (Cond.BE, Cond.AE),
    "gtu": (Cond.A, Cond.B),
    "geu": (Cond.AE, Cond.BE),
}

# A NaN sets the zero, parity and carry flags, so it looks "below" and "equal". Swapping the
# operands gives each ordering the side of that which it needs.
_FLOAT = {
    "ogt": Cond.A,
    "oge": Cond.AE,
    "one": Cond.NE,
    "ord": Cond.NP,
    "ult": Cond.B,
    "ule": Cond.BE,
    "ueq": Cond.E,
    "uno": Cond.P,
}
_FLOAT_SWAPPED = {"olt": Cond.A, "ole": Cond.AE, "ugt": Cond.B, "uge": Cond.BE}


def _is_against_zero(s: Selector, v: Value) -> bool:
    return immediate(v.args[1]) == 0


def _tested_mask(s: Selector, v: Value) -> bool:
    return _is_against_zero(s, v) and v.args[0].op.name == "and" and s.is_near(v.args[0])


def _tested_bit(s: Selector, v: Value) -> tuple[Value, Value] | None:
    """x and n, if the comparison is of x >> n & 1, or of x & 1 << n, with zero."""
    if not _tested_mask(s, v):
        return None
    masked = v.args[0].args
    for a, b in masked, masked[::-1]:
        if a.op.name == "shru" and immediate(b) == 1:
            return a.args[0], a.args[1]
        if b.op.name == "shl" and immediate(b.args[0]) == 1:
            return a, b.args[1]
    return None


@flags_rule("eq ne", [I32, I64], when=lambda s, v: _tested_bit(s, v) is not None)
def bit_test(s: Selector, v: Value) -> Cond:
    number, position = _tested_bit(s, v) or v.args
    s.emit(f.BT_RR[number.result_type.bits], s.reg(number), s.reg(position))
    return Cond.B if v.op.name == "ne" else Cond.AE


@flags_rule("eq ne", INTS, when=_tested_mask)
def mask_test(s: Selector, v: Value) -> Cond:
    number, mask = v.args[0].args
    bits, small = number.result_type.bits, immediate(mask)
    if small is not None:
        s.emit(f.TEST_RI[8 if 0 <= small < 128 else bits], s.reg(number), small)
    elif mask.op is CONST and mask.detail.bit_count() == 1:
        s.emit(f.BT_RI, s.reg(number), mask.detail.bit_length() - 1)
        return Cond.B if v.op.name == "ne" else Cond.AE
    else:
        s.emit(f.TEST_RR[bits], s.reg(number), s.reg(mask))
    return _INTEGER[v.op.name][0]


def _in_memory(s: Selector, operand: Value) -> bool:
    return is_foldable_load(s, operand, operand.result_type.bits)


@flags_rule(" ".join(_INTEGER), when=lambda s, v: _in_memory(s, v.args[0]))
def compare_memory(s: Selector, v: Value) -> Cond:
    a, b = v.args
    bits, number = a.result_type.bits, immediate(b)
    if number is None:
        s.emit(f.CMP.mr[bits], place_address(s, a.args), s.reg(b))
    else:
        s.emit(f.CMP.with_immediate(bits, number, MEM), place_address(s, a.args), number)
    return _INTEGER[v.op.name][0]


@flags_rule("eq ne lts ges", when=_is_against_zero)
def compare_with_zero(s: Selector, v: Value) -> Cond:
    """In terms of the zero and sign flags, which the operand's own instruction may have set."""
    reg = s.reg(v.args[0])
    s.emit(f.TEST_RR[v.args[0].result_type.bits], reg, reg)
    return {"eq": Cond.E, "ne": Cond.NE, "lts": Cond.S, "ges": Cond.NS}[v.op.name]


@flags_rule(" ".join(_INTEGER))
def compare_integers(s: Selector, v: Value) -> Cond:
    a, b = v.args
    holds, holds_swapped = _INTEGER[v.op.name]
    if a.op is CONST:
        a, b, holds = b, a, holds_swapped
    alu(s, f.CMP, a.result_type.bits, s.reg(a), b)
    return holds


def _ucomis(s: Selector, a: Value, b: Value) -> None:
    in_memory = float_operand(s, b)
    if in_memory is None:
        s.emit(f.UCOMIS_XX[a.result_type.bits], s.reg(a), s.reg(b))
    else:
        s.emit(f.UCOMIS_XM[a.result_type.bits], s.reg(a), in_memory)


@flags_rule(" ".join(_FLOAT))
def compare_floats(s: Selector, v: Value) -> Cond:
    _ucomis(s, v.args[0], v.args[1])
    return _FLOAT[v.op.name]


@flags_rule(" ".join(_FLOAT_SWAPPED))
def compare_floats_swapped(s: Selector, v: Value) -> Cond:
    _ucomis(s, v.args[1], v.args[0])
    return _FLOAT_SWAPPED[v.op.name]


@flags_rule("oeq une")
def compare_floats_equal(s: Selector, v: Value) -> Cond:
    """No one condition says "equal and ordered"."""
    equal, ordered = s.temp(), s.temp()
    _ucomis(s, v.args[0], v.args[1])
    s.emit(f.SETCC[Cond.E], equal)
    s.emit(f.SETCC[Cond.NP], ordered)
    s.emit(f.TEST_RR[8], equal, ordered)
    return Cond.NE if v.op.name == "oeq" else Cond.E


@flags_rule("not", [CC])
def negate_condition(s: Selector, v: Value) -> Cond:
    is_negated = False
    while v.op.name == "not":
        is_negated, v = not is_negated, v.args[0]
    holds = s.flags(v)
    return holds.negated if is_negated else holds


@rule(" ".join([*_INTEGER, *_FLOAT, *_FLOAT_SWAPPED, "oeq", "une"]))
def comparison_as_value(s: Selector, v: Value) -> None:
    s.emit(f.SETCC[flags_rule.apply(s, v)], s.reg(v))


@rule("select", [*INTS, PTR, REF, CC])
def select_by_cmov(s: Selector, v: Value) -> None:
    condition, if_true, if_false = v.args
    # The flags come first, so that an operand of the comparison can lend the result its register.
    holds = s.flags(condition)
    if if_true.is_floating or (if_true.op is PARAM and not if_false.is_floating):
        holds, if_true, if_false = holds.negated, if_false, if_true
    s.emit(f.CMOV[holds][alu_width(v.result_type)], s.put(s.reg(v), if_false), s.reg(if_true))


def _is_float_extreme(s: Selector, v: Value) -> bool:
    test = v.args[0]
    return test.op.name in ("olt", "ogt") and test.args in (v.args[1:], v.args[:0:-1])


@rule("select", FLOATS, when=_is_float_extreme)
def select_by_min_or_max(s: Selector, v: Value) -> None:
    """minsd is exactly `a < b ? a : b`, and maxsd `a > b ? a : b`, NaNs included."""
    test, if_true, if_false = v.args
    picks_less = (test.op.name == "olt") == (test.args[0] is if_true)
    forms = f.MINS if picks_less else f.MAXS
    s.emit(forms[v.result_type.bits], s.put(s.reg(v), if_true), s.reg(if_false))


@rule("select", [*FLOATS, *VECTORS])
def select_by_branch(s: Selector, v: Value) -> None:
    condition, if_true, if_false = v.args
    done = Label()
    s.put(s.reg(v), if_true)
    s.jump(done, s.flags(condition))
    s.put(s.reg(v), if_false)
    s.place(done)
