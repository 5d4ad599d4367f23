"""Comparisons, and the selects that consume them."""

from backend.ir.types import CC, FLOATS, INTS, PTR, REF, VECTORS
from backend.ssa.values import CONST, Value
from backend.x86 import forms as f
from backend.x86.forms import Cond
from backend.x86.insn import Label
from backend.x86.selector import Selector, alu_width, flags_rule, rule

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


@flags_rule(" ".join(_INTEGER))
def compare_integers(s: Selector, v: Value) -> Cond:
    a, b = v.args
    holds, holds_swapped = _INTEGER[v.op.name]
    if a.op is CONST:
        a, b, holds = b, a, holds_swapped
    s.alu(f.CMP, a.result_type.bits, s.reg(a), b)
    return holds


def _ucomis(s: Selector, a: Value, b: Value) -> None:
    s.emit(f.UCOMIS[a.result_type.bits], s.reg(a), s.reg(b))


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
    return s.flags(v.args[0]).negated


@rule(" ".join([*_INTEGER, *_FLOAT, *_FLOAT_SWAPPED, "oeq", "une"]))
def comparison_as_value(s: Selector, v: Value) -> None:
    s.emit(f.SETCC[flags_rule.apply(s, v)], s.reg(v))


@rule("select", [*INTS, PTR, REF, CC])
def select_by_cmov(s: Selector, v: Value) -> None:
    condition, if_true, if_false = v.args
    result, other = s.put(s.reg(v), if_false), s.reg(if_true)
    s.emit(f.CMOV[s.flags(condition)][alu_width(v.result_type)], result, other)


@rule("select", [*FLOATS, *VECTORS])
def select_by_branch(s: Selector, v: Value) -> None:
    condition, if_true, if_false = v.args
    done = Label()
    s.put(s.reg(v), if_true)
    s.jump(done, s.flags(condition))
    s.put(s.reg(v), if_false)
    s.place(done)
