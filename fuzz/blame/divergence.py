"""The first point at which a wrong run parts from a right one."""

from typing import NamedTuple

from backend.ir.floats import ANY_NAN, is_nan
from backend.ir.module import Address, Datum
from backend.ir.printer import format_datum
from backend.ir.types import REF, Type
from fuzz.blame.lift import Instruction, Operand
from oracles.outcome import PartlyFixed


class Divergence(NamedTuple):
    #: The SSA instruction that is given a wrong value, or that goes the wrong way.
    user: Instruction
    #: In words that follow the instruction, if it is not a value that is wrong.
    event: str = ""
    operand: Operand | None = None
    expected: str = ""
    actual: str = ""
    #: The machine instruction, and the register in which it finds the value.
    machine: str = ""
    register: str = ""
    #: The machine instructions that computed the value.
    maker: str = ""

    @property
    def line(self) -> int:
        return (self.operand and self.operand.line) or self.user.line

    @property
    def value(self) -> int:
        return self.user.id if self.operand is None else self.operand.id


def wrong_value(user: Instruction, operand: Operand, expected: Datum, actual: Datum) -> Divergence:
    right, wrong = (format_datum(each, operand.type) for each in (expected, actual))
    return Divergence(user, "", operand, right, wrong)


def may_be_equal(type: Type, expected: Datum, actual: Datum) -> bool:
    """It errs on the side of yes, for a value that has no fixed bits."""
    if type is REF or isinstance(expected, PartlyFixed) or isinstance(actual, PartlyFixed):
        return True
    if isinstance(expected, Address) and expected.symbol is None:
        return True
    if isinstance(expected, int) and isinstance(actual, int) and ANY_NAN in (expected, actual):
        return is_nan(type, expected) and is_nan(type, actual)
    return expected == actual
