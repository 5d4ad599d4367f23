"""The unit of testing, the ways in which it can fail, and the record of a failure."""

from enum import Enum
from typing import NamedTuple

from backend.ir.module import Module
from backend.settings import Settings
from fuzz.wording import one_line


class Case(NamedTuple):
    """A program with its runs, and how to compile it."""

    module: Module
    settings: Settings


class Kind(Enum):
    MISMATCH = "mismatch"
    FAULT = "fault"
    HANG = "hang"
    ABI = "abi"
    BAD_ENCODING = "bad-encoding"
    INVARIANT = "invariant"  # a checker objects to what a stage of the compiler left
    COMPILER_CRASH = "compiler-crash"
    COMPILER_HANG = "compiler-hang"
    #: Unicorn is wrong where the real CPU, on the same bytes, is right. It raises no alarm.
    EMULATOR = "emulator"
    # These are faults of the program or its `run` lines, and never findings.
    UNDEFINED = "undefined"
    INCONCLUSIVE = "inconclusive"
    EXPECTATION = "expectation"

    @property
    def is_alarm(self) -> bool:
        return self is not Kind.EMULATOR

    @property
    def is_objection(self) -> bool:
        """Whether only a static checker makes such a finding."""
        return self in (Kind.INVARIANT, Kind.BAD_ENCODING)

    @property
    def is_finding(self) -> bool:
        return self not in (Kind.UNDEFINED, Kind.INCONCLUSIVE, Kind.EXPECTATION)


class Symptom(NamedTuple):
    """Two failures with equal symptoms count as the same failure."""

    kind: Kind
    #: An oracle's name, "capstone", "verifier" or "compiler".
    witness: str
    #: Tells failures of one kind apart: the place of a crash, or the instruction misencoded.
    key: str = ""


class Failure(NamedTuple):
    symptom: Symptom
    message: str
    #: The index of the run, or None if the failure came before any run.
    run: int | None = None
    #: None if the backend had no part in it.
    settings: Settings | None = None
    #: The stage of the backend that crashed, or that a checker objects to.
    stage: str = ""


def with_failing_run(case: Case, failure: Failure) -> tuple[Case, Failure]:
    module = case.module._replace(runs=case.module.runs[failure.run or 0 :][:1])
    return case._replace(module=module), failure if failure.run is None else failure._replace(run=0)


class Origin(NamedTuple):
    seed: int | None = None
    #: How to make the unreduced program again, in words or as a command.
    description: str = ""


class Finding(NamedTuple):
    """It holds text and no tree, so it crosses between processes at any depth of nesting."""

    source: str
    settings: Settings
    failure: Failure
    origin: Origin
    ops: int
    #: The version of the outside tool that failed.
    tool: str = ""

    @property
    def kind(self) -> Kind:
        return self.failure.symptom.kind

    @property
    def summary(self) -> str:
        return one_line(f"{self.failure.symptom.witness}: {self.failure.message}")
