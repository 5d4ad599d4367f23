"""The worker process: it generates, checks and reduces, and never touches the corpus."""

import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from backend.ir.checker import check_module
from backend.ir.parser import parse
from fuzz.campaign.plan import (
    Audited,
    AuditTask,
    Checked,
    CheckTask,
    Plan,
    Reach,
    Reduced,
    ReduceTask,
    Tally,
    Task,
)
from fuzz.campaign.supply import Supplied, supply
from fuzz.case import Case, Finding
from fuzz.extensions import load_operators
from fuzz.finding import make_finding
from fuzz.reduce.reducer import Reducer
from fuzz.referee import Referee, Trial
from oracles.checkers.forms import audit_forms
from oracles.child import cpu_seconds
from oracles.interp.engine import Budget
from oracles.roster import NATIVE

# With large programs, a batch is cut short at this many operators.
_BATCH_OPS = 8000
_REDUCE_SECONDS = 60
_GENERATED_BUDGET = Budget(steps=5_000_000)


@contextmanager
def serve(plan: Plan) -> Iterator[Callable[[Task], Checked | Reduced | Audited]]:
    def handle(task: Task) -> Checked | Reduced | Audited:
        if isinstance(task, AuditTask):
            return Audited(audit_forms(referee.machines.get(NATIVE), plan.seed))
        if isinstance(task, ReduceTask):
            return reduce(referee, task.finding)
        return check(referee, plan, task)

    load_operators()
    with (
        Referee(plan.oracles, checkers=plan.checkers) as referee,
        tempfile.TemporaryDirectory(prefix="trine-") as scratch,
    ):
        # Or Hypothesis would leave its caches in the user's folder.
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = scratch
        yield handle


def check(referee: Referee, plan: Plan, task: CheckTask) -> Checked:
    """Stops at the first finding, so that it is stored at once."""
    deadline = time.monotonic() + task.seconds
    tally, reach = Tally(), Reach(Counter(), {})
    tried: list[tuple[Supplied, Trial]] = []
    found_at = None
    left = task.numbers
    while left and found_at is None and tally.ops < _BATCH_OPS and time.monotonic() < deadline:
        number, left = left[0], left[1:]
        supplied = supply(plan, number, task.seeds)
        check_module(supplied.case.module)
        trial = Trial(
            supplied.case.module, _GENERATED_BUDGET, profile=supplied.case.settings.profile
        )
        if not trial.is_defined:
            tally.discarded += 1
            continue
        referee.check_backend(trial, supplied.case.settings)
        tried.append((supplied, trial))
        tally.ops += trial.ops
        seeds = {}
        if supplied.recipe is not None and supplied.recipe.size == plan.size:
            seeds = dict.fromkeys(trial.events, ((trial.ops, number), supplied.recipe))
        reach.add(Reach(Counter(trial.events), seeds))
        if trial.failures:
            found_at = cpu_seconds()
    referee.check_c([trial for _, trial in tried])

    findings = []
    for (case, driver, origin, _), trial in tried:
        tally.programs += 1
        tally.executed_ops += trial.executed_ops
        tally.executions += len(case.module.runs)
        tally.checked_by.update(trial.outcomes.keys())
        tally.drivers[driver] += 1
        if trial.failures:
            findings.append(make_finding(case, trial.findings[0], origin))
    return Checked(
        tally, reach, findings, left, 0.0 if found_at is None else cpu_seconds() - found_at
    )


def reduce(referee: Referee, finding: Finding) -> Reduced:
    start = time.monotonic()
    case = Case(parse(finding.source), finding.settings)
    reducer = Reducer(referee, case, finding.failure, _REDUCE_SECONDS)
    smallest = make_finding(reducer.run(), reducer.failure, finding.origin)
    return Reduced(smallest, time.monotonic() - start)
