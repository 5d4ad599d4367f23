"""The unit of testing, and the ways in which it can fail."""

from enum import Enum
from typing import NamedTuple

from backend.ir.module import Module
from backend.settings import Settings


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
    COMPILER_CRASH = "compiler-crash"
    COMPILER_HANG = "compiler-hang"
    # These are faults of the program or its `run` lines, and never findings.
    UNDEFINED = "undefined"
    INCONCLUSIVE = "inconclusive"
    EXPECTATION = "expectation"

    @property
    def is_finding(self) -> bool:
        return self not in (Kind.UNDEFINED, Kind.INCONCLUSIVE, Kind.EXPECTATION)


class Symptom(NamedTuple):
    """Two failures with equal symptoms count as the same failure."""

    kind: Kind
    #: An oracle's name, "capstone" or "compiler".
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
