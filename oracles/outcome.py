"""What a run shows."""

from collections.abc import Mapping, Sequence
from enum import Enum
from types import MappingProxyType
from typing import NamedTuple

from backend.ir.module import Datum, Expectation, Symbol
from backend.ir.types import Type
from backend.runtime.layout import Frame
from backend.runtime.profile import Profile


class Problem(Enum):
    """The ways in which a run can fail to end as a program may."""

    UNDEFINED = "undefined"  # the interpreter's verdicts on the program
    INCONCLUSIVE = "inconclusive"
    FAULT = "fault"  # what compiled code did
    HANG = "hang"
    ABI = "abi"
    COMPILER_CRASH = "compiler-crash"  # what an outside compiler did
    COMPILER_HANG = "compiler-hang"
    WRONG_CALL = "mismatch"  # an external call that the interpreter did not make


#: The breaches of the calling convention that only a frame's code can commit.
STACK_ALIGNMENT, SAVED_REGISTER = "the stack's alignment", "a saved register"


class Aborted(NamedTuple):
    problem: Problem
    detail: str
    #: Tells endings with one problem apart, in words that do not depend on the program.
    key: str = ""


Ending = Expectation | Aborted


class Unfixed(NamedTuple):
    """Bytes that have no fixed bits: a NaN, an address, or a leftover byte of either."""

    offset: int
    type: Type | None  # None for a leftover byte
    value: Datum

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + (self.type.size if self.type else 1))


class PartlyFixed(int):
    """From the interpreter: a vector, some of whose bytes have no fixed bits."""

    unfixed: Sequence[Unfixed]


class ExternCall(NamedTuple):
    name: str
    args: tuple[Datum, ...]


class Outcome(NamedTuple):
    ending: Ending
    #: Every object of `Module.objects`, as the run left it.
    data: Mapping[str, bytes] = MappingProxyType({})
    calls: Sequence[ExternCall] = ()
    #: The site of a trap; or that of an uncaught `raise`, and then each call that it left.
    trace: Sequence[Frame] = ()
    profile: Profile | None = None

    #: From the interpreter: the parts of `data` that cannot be compared bit for bit.
    unfixed: Mapping[str, Sequence[Unfixed]] = MappingProxyType({})
    #: From the interpreter: the work done, and what collecting at every allocation would add.
    #: Other oracles get their time limits from these.
    steps: int = 0
    collector_steps: int = 0

    #: From other oracles: where things lay, which gives their pointers a meaning.
    addresses: Mapping[Symbol, int] = MappingProxyType({})
