"""Division. Narrow types are widened to 32 bits, and the CPU's divide error never happens."""

from backend.cfg.properties import Reg
from backend.ir.meaning import DIV_ZERO, OVERFLOW
from backend.ssa.values import CONST, Value
from backend.x86 import forms as f
from backend.x86.forms import Cond
from backend.x86.insn import Label
from backend.x86.registers import RAX, RDX
from backend.x86.selector import Selector, alu_width, immediate, rule

_SIGNED = "divs rems divf remf divt divft"
_REMAINDERS = ("rems", "remf", "remu")
_FLOORED = ("divf", "remf", "divft")
_CHECKED = ("divt", "divft")


def _nonzero_divisor(s: Selector, v: Value, *, signed: bool) -> Reg:
    width = alu_width(v.result_type)
    divisor = s.extended(v.args[1], width, signed=signed)
    if v.args[1].op is not CONST or v.args[1].detail == 0:
        s.emit(f.TEST_RR[width], divisor, divisor)
        s.trap(DIV_ZERO, Cond.E)
    return divisor


@rule("divu remu")
def divide_unsigned(s: Selector, v: Value) -> None:
    width = alu_width(v.result_type)
    divisor = _nonzero_divisor(s, v, signed=False)
    s.extend(RAX, v.args[0], width, signed=False)
    s.integer(0, RDX)
    s.emit(f.DIV[width], divisor)
    s.copy(s.reg(v), RDX if v.op.name in _REMAINDERS else RAX)


def _never_minus_one(s: Selector, v: Value) -> bool:
    return v.args[1].op is CONST and immediate(v.args[1]) != -1


@rule(_SIGNED, when=_never_minus_one)
def divide_signed_by_constant(s: Selector, v: Value) -> None:
    _idiv(s, v, _nonzero_divisor(s, v, signed=True))


@rule(_SIGNED)
def divide_signed(s: Selector, v: Value) -> None:
    """`idiv` faults on MIN / -1, so a divisor of -1 takes its own path."""
    by_minus_one, done = Label(), Label()
    divisor = _nonzero_divisor(s, v, signed=True)
    s.alu_immediate(f.CMP, alu_width(v.result_type), divisor, -1)
    s.jump(by_minus_one, Cond.E)
    _idiv(s, v, divisor)
    s.jump(done)

    s.place(by_minus_one)
    if v.op.name in _REMAINDERS:
        s.integer(0, s.reg(v))
    else:
        s.emit(f.NEG[v.result_type.bits], s.put(s.reg(v), v.args[0]))
        if v.op.name in _CHECKED:
            s.trap(OVERFLOW, Cond.O)
    s.place(done)


def _idiv(s: Selector, v: Value, divisor: Reg) -> None:
    width = alu_width(v.result_type)
    wants_remainder = v.op.name in _REMAINDERS
    s.extend(RAX, v.args[0], width, signed=True)
    s.emit(f.SIGN_TO_RDX[width])
    s.emit(f.IDIV[width], divisor)
    result = s.copy(s.reg(v), RDX if wants_remainder else RAX)
    if v.op.name not in _FLOORED:
        return

    # The correction is -1 if the remainder is nonzero and its sign is not the divisor's, else 0.
    remainder = result if wants_remainder else s.copy(s.temp(), RDX)
    correction = s.copy(s.temp(), remainder)
    s.emit(f.XOR.rr[width], correction, divisor)
    s.emit(f.SAR.ri[width], correction, width - 1)
    s.emit(f.TEST_RR[width], remainder, remainder)
    s.emit(f.CMOV[Cond.E][width], correction, remainder)
    if wants_remainder:
        s.emit(f.AND.rr[width], correction, divisor)
    s.emit(f.ADD.rr[width], result, correction)
