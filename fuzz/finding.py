"""From a failing case to what is kept of it: the program, its right answer and what went wrong."""

from backend.ir.module import Expectation, Module, Returns
from backend.ir.printer import format_module
from backend.ir.traverse import count_ops
from fuzz.case import Case, Failure, Finding, Origin
from fuzz.referee import Trial
from oracles.outcome import Aborted, Ending, PartlyFixed


def make_finding(case: Case, failure: Failure, origin: Origin) -> Finding:
    """Keeps only the run that failed, and gives it the interpreter's answer."""
    runs = case.module.runs[failure.run or 0 :][:1]
    module = with_expectations(case.module._replace(runs=runs))
    failure = failure if failure.run is None else failure._replace(run=0)
    return Finding(format_module(module), case.settings, failure, origin, count_ops(module))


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
