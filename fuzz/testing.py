"""Differential property tests: `cases` draws programs, and `assert_agreement` judges one."""

import atexit
from collections.abc import Sequence
from functools import cache

import hypothesis

from backend.ir.module import Module
from backend.settings import Settings
from fuzz.blame.diagnose import rough_cause
from fuzz.case import Case, Origin
from fuzz.corpus import format_finding
from fuzz.finding import make_finding
from fuzz.reduce.reducer import Reducer
from fuzz.referee import Referee
from fuzz.replay import check_everywhere
from fuzz.strategies import cases, programs

__all__ = ["assert_agreement", "cases", "differential", "programs"]

#: Hypothesis's settings for such a test. An example takes longer than its usual deadline, and the
#: assertion reduces a failure further and sooner than its shrinker can.
differential = hypothesis.settings(
    deadline=None,
    phases=[hypothesis.Phase.explicit, hypothesis.Phase.reuse, hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
    report_multiple_bugs=False,
)


@cache
def _referee(oracles: tuple[str, ...] | None, compilers: tuple[str, ...]) -> Referee:
    referee = Referee(oracles, compilers)
    atexit.register(referee.close)
    return referee


def assert_agreement(
    program: Case | Module, oracles: Sequence[str] | None = None, compilers: Sequence[str] = ()
) -> None:
    """Raises `AssertionError` with a reduced reproducer and its cause.

    A case is compiled with its own settings, and a module under all that `trine check` uses.
    """
    __tracebackhide__ = True
    referee = _referee(None if oracles is None else tuple(oracles), tuple(compilers))
    module = program.module if isinstance(program, Case) else program
    if not module.runs:
        raise ValueError("the module has no run, so nothing can be checked")
    if isinstance(program, Case):
        trial = referee.examine(module, [program.settings])
    else:
        trial = check_everywhere(referee, module, None)
        referee.check_others([trial])
    alarms = [each for each in trial.findings or trial.failures if each.symptom.kind.is_alarm]
    if not alarms:
        return
    if not trial.findings:
        raise AssertionError(alarms[0].message)
    case = Case(module, alarms[0].settings or Settings())
    reducer = Reducer(referee, case, alarms[0])
    smallest = reducer.run()
    cause = rough_cause(referee, smallest, reducer.failure)
    finding = make_finding(smallest, reducer.failure, Origin(), referee)
    raise AssertionError(f"the oracles disagree on:\n\n{format_finding(finding, str(cause))}")
