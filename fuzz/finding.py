"""A failing case as it is kept: the program, the right answers, and what went wrong."""

from typing import NamedTuple

from backend.ir.module import Expectation, Module, Returns
from backend.ir.printer import format_module
from backend.ir.traverse import count_ops
from backend.settings import Settings
from fuzz.case import Case, Failure, Kind
from fuzz.referee import Trial
from oracles.outcome import Aborted, Ending, PartlyFixed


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

    @classmethod
    def of(cls, case: Case, failure: Failure, origin: Origin) -> "Finding":
        """Keeps only the run that failed, and gives it the interpreter's answer."""
        runs = case.module.runs[failure.run or 0 :][:1]
        module = with_expectations(case.module._replace(runs=runs))
        failure = failure if failure.run is None else failure._replace(run=0)
        return cls(format_module(module), case.settings, failure, origin, count_ops(module))

    @property
    def kind(self) -> Kind:
        return self.failure.symptom.kind

    @property
    def summary(self) -> str:
        return f"{self.failure.symptom.witness}: {self.failure.message}"


def with_expectations(module: Module) -> Module:
    """Each run that is defined expects what the interpreter gives."""
    endings = [reference.ending for reference in Trial(module).references]
    runs = [
        run._replace(expected=_as_expectation(ending))
        for run, ending in zip(module.runs, endings, strict=True)
    ]
    return module._replace(runs=tuple(runs))


def _as_expectation(ending: Ending) -> Expectation | None:
    """No literal says that some of a vector's bytes may be anything."""
    if isinstance(ending, Returns) and any(isinstance(each, PartlyFixed) for each in ending.values):
        return None
    return None if isinstance(ending, Aborted) else ending
