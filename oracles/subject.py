"""What an oracle is asked about."""

from collections.abc import Sequence
from typing import NamedTuple

from backend.ir.module import Module
from backend.ir.survey import Survey
from oracles.outcome import Outcome


class Subject(NamedTuple):
    """A module whose runs the interpreter has all judged defined."""

    module: Module
    #: The interpreter's outcome for each run.
    references: Sequence[Outcome]
    survey: Survey
    #: An oracle that has several ways to compile may choose one by this. With None, it tries all.
    variant: int | None = None
