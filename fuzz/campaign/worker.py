"""The worker process: it generates, checks and reduces, and never touches the corpus."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random

from backend.ir.checker import check_module
from backend.ir.errors import IRError
from fuzz.campaign.plan import (
    AuditTask,
    Checked,
    CheckTask,
    Plan,
    Reach,
    Recipe,
    ReplayTask,
    SortTask,
    Tally,
    Task,
)
from fuzz.campaign.supply import Supplied, supply
from fuzz.case import Failure, Finding, Symptom
from fuzz.corpus import parse_entry
from fuzz.extensions import define_operators
from fuzz.finding import make_finding
from fuzz.referee import Referee
from fuzz.trial import Trial
from oracles.checkers.forms import audit_forms
from oracles.child import cpu_seconds
from oracles.errors import HarnessError
from oracles.interp.engine import Budget
from oracles.roster import NATIVE

# With large programs, a batch is cut short at this many operators.
_BATCH_OPS = 8000
# Programs go through each stage in groups, which is quicker. A user's own may be of any size.
_MAX_GROUP, _GROUP_OPS, _GROUP_RUNS = 16, 2000, 1000
_GROUP_GROWTH = 16
_USUAL_OPS = 100
_GENERATED_BUDGET = Budget(steps=5_000_000)


@contextmanager
def serve(plan: Plan) -> Iterator[Callable[[Task], object]]:
    def handle(task: Task) -> object:
        if isinstance(task, CheckTask):
            return check(referee, plan, task, reported)
        if isinstance(task, AuditTask):
            return audit_forms(referee.machines.get(NATIVE), plan.seed)
        return _triage(referee, task)

    reported: set[Symptom] = set()
    define_operators(plan.operators)
    with Referee(*plan.panel, checkers=plan.checkers) as referee:
        yield handle


def _triage(referee: Referee, task: SortTask | ReplayTask) -> object:
    # Most campaigns find nothing, and none needs these to make its first finding.
    from fuzz.triage.review import replay_finding
    from fuzz.triage.sorting import sort_finding

    try:
        entry = parse_entry(task.text, str(task.path))
        if isinstance(task, ReplayTask):
            return replay_finding(referee, entry, task.cause)
        return sort_finding(referee, entry, task.known, task.seen)
    except IRError as error:
        raise HarnessError(str(error)) from None


def _supply_group(plan: Plan, numbers: range, seeds: Sequence[Recipe]) -> list[Supplied]:
    """Groups grow with the campaign, so that they hardly delay its first finding."""
    count = min(numbers.start // _GROUP_GROWTH, _GROUP_OPS // (plan.size or _USUAL_OPS))
    count = min(count, _GROUP_RUNS // plan.inputs, 1 if plan.seeds else _MAX_GROUP)
    return [supply(plan, number, seeds) for number in numbers[: max(count, 1)]]


def _interpret(plan: Plan, supplied: Supplied) -> Trial:
    module, settings = supplied.case
    check_module(module)
    variant = Random(plan.seed << 32 | supplied.number).getrandbits(16)
    return Trial(module, _GENERATED_BUDGET, profile=settings.profile, variant=variant)


def check(referee: Referee, plan: Plan, task: CheckTask, reported: set[Symptom]) -> Checked:
    """Stops after a group that has a symptom not yet `reported`, so that is stored at once."""
    deadline = time.monotonic() + task.seconds
    tally, reach = Tally(), Reach.nothing()
    tried: list[tuple[Supplied, Trial]] = []
    found_at = None
    left = task.numbers
    while left and found_at is None and tally.ops < _BATCH_OPS and time.monotonic() < deadline:
        group = _supply_group(plan, left, task.seeds)
        left = left[len(group) :]
        trials = [_interpret(plan, each) for each in group]
        defined = [pair for pair in zip(group, trials, strict=True) if pair[1].is_defined]
        orders = [(trial, each.case.settings) for each, trial in defined]
        referee.check_backends(orders, runs_misencoded=False)
        tally.discarded += len(group) - len(defined)
        tried += defined
        for supplied, trial in defined:
            tally.ops += trial.ops
            reach.counts.update(trial.events)
            if supplied.recipe is not None and supplied.recipe.size == plan.size:
                reach.offer(trial.events, (trial.ops, supplied.number), supplied.recipe)
            if not reported.issuperset(each.symptom for each in trial.failures):
                found_at = cpu_seconds()
    referee.check_others([trial for _, trial in tried])

    findings: list[Finding] = []
    for (_, case, driver, origin, _), trial in tried:
        tally.programs += 1
        tally.executed_ops += trial.executed_ops
        tally.executions += len(case.module.runs)
        tally.checked_by.update(trial.outcomes.keys())
        tally.drivers[driver] += 1
        reported.update(each.symptom for each in trial.failures)
        # The backend's failure must not hide an outside compiler's, nor one of those another's.
        firsts: dict[str | None, Failure] = {}
        for failure in trial.findings:
            witness = failure.symptom.witness
            firsts.setdefault(witness if witness in referee.others else None, failure)
        findings += [make_finding(case, each, origin, referee) for each in firsts.values()]
    return Checked(
        tally, reach, findings, left, 0.0 if found_at is None else cpu_seconds() - found_at
    )
