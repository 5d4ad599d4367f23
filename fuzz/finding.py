"""From a failing case to what is kept of it: the program, its right answer and what went wrong."""

from backend.ir.errors import IRError
from backend.ir.module import Expectation, Module, Returns
from backend.ir.printer import format_module
from backend.ir.traverse import count_ops
from backend.settings import Settings
from fuzz.case import Case, Failure, Finding, Kind, Origin, Symptom, with_failing_run
from fuzz.corpus import Entry
from fuzz.referee import Referee
from fuzz.trial import Trial
from oracles.outcome import Aborted, Ending, PartlyFixed
from oracles.roster import MACHINES, UNICORN

_STATIC_WITNESSES = ("capstone", "verifier")
#: Those that are not oracles.
OWN_WITNESSES = (*_STATIC_WITNESSES, "compiler")


def make_finding(
    case: Case, failure: Failure, origin: Origin, referee: Referee | None = None
) -> Finding:
    """Keeps only the run that failed, and gives it the interpreter's answer."""
    case, failure = with_failing_run(case, failure)
    module = with_expectations(case.module)
    kind, witness, _ = failure.symptom
    is_outside = referee is not None and (witness in referee.others or kind is Kind.EMULATOR)
    tool = referee.version_of(witness) if referee and is_outside else ""
    return Finding(format_module(module), case.settings, failure, origin, count_ops(module), tool)


def can_replay(referee: Referee, entry: Entry) -> bool:
    """Whether a stored finding would be seen, if it is still there."""
    if entry.header.get("kind") == Kind.EMULATOR.value:
        return len(referee.machines) == len(MACHINES)
    if entry.witness in _STATIC_WITNESSES:
        return bool(referee.machines) and referee.checkers
    if entry.witness in (UNICORN, "compiler"):
        return bool(referee.machines)
    return entry.witness in referee.panel.names


def recurrence(
    referee: Referee, entry: Entry, symptom: Symptom | None = None
) -> tuple[Case, Failure] | None:
    """A stored finding's failure today, with the one run that shows it. Raises `IRError`."""
    if not can_replay(referee, entry):
        return None
    case = Case(entry.module, entry.settings or Settings())
    trial = Trial(case.module, profile=case.settings.profile)
    if not case.module.runs:
        raise IRError("there is no run line, so it cannot be replayed")
    for each in trial.failures:
        if each.symptom.kind is not Kind.EXPECTATION:
            raise IRError(each.message, case.module.runs[each.run or 0].at)
    if entry.witness in referee.others:
        referee.check_others([trial], entry.witness)
    else:
        referee.check_backend(trial, case.settings)
    is_alarm = entry.header.get("kind") != Kind.EMULATOR.value
    failures = [each for each in trial.findings if each.symptom.kind.is_alarm == is_alarm]
    failures.sort(key=lambda each: each.symptom != symptom)
    return with_failing_run(case, failures[0]) if failures else None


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
