"""Which pass first makes the SSA wrong. The interpreter runs it after each, so a pass that only
exposes a later stage's bug is not blamed."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from backend.ssa.passes.apply_algebra import Rule, apply_algebra
from fuzz.blame.divergence import Divergence, may_be_equal, wrong_value
from fuzz.blame.lift import Lifted, lift
from fuzz.blame.recorder import Snapshot
from fuzz.blame.replica import Event, Replica, run_lifted
from oracles.outcome import Aborted
from oracles.subject import Subject


class WrongPass(NamedTuple):
    #: None if the SSA was wrong from the start.
    before: Snapshot | None
    after: Snapshot
    rule: str = ""
    divergence: Divergence | None = None


def state_after(snapshots: Sequence[Snapshot], count: int) -> dict[str, Lifted]:
    """Each function as the first `count` snapshots leave it, or else as it was first built."""
    functions: dict[str, Lifted] = {}
    for index, snapshot in enumerate(snapshots):
        if snapshot.lifted is not None and (index < count or snapshot.function not in functions):
            functions[snapshot.function] = snapshot.lifted
    return functions


def find_wrong_pass(
    subject: Subject, snapshots: Sequence[Snapshot], is_needed: Callable[[str], bool]
) -> WrongPass | None:
    """`is_needed` says whether the failure goes when a pass is off.

    A pass may rightly move a look at a NaN's bits to where the interpreter calls it undefined. So
    an undefined run counts against a pass only if the failure needs that pass.
    """
    ssa = [each for each in snapshots if each.lifted is not None]

    def replica(count: int) -> Replica:
        return run_lifted(subject, state_after(ssa, count))

    if not ssa or replica(len(ssa)).problem is None:
        return None
    count = bisect_left(range(len(ssa)), True, key=lambda each: replica(each).problem is not None)
    if count == 0:
        entry = subject.module.runs[0].function
        return WrongPass(None, next((each for each in ssa if each.function == entry), ssa[0]))
    after, wrong = ssa[count - 1], replica(count)
    if isinstance(wrong.outcome.ending, Aborted) and not is_needed(after.stage):
        return None
    before = next(each for each in reversed(ssa[: count - 1]) if each.function == after.function)
    rule = ""
    if after.stage == apply_algebra.__name__:
        rule = _wrong_rewrite(subject, state_after(ssa, count - 1), before)
    return WrongPass(
        before, after, rule, _first_difference(replica(count - 1).events, wrong.events)
    )


def _wrong_rewrite(subject: Subject, state: Mapping[str, Lifted], before: Snapshot) -> str:
    def attempts_up_to(limit: float) -> tuple[list[Rule], bool]:
        assert before.copy is not None
        function = before.copy.copy()
        attempts: list[Rule] = []

        def may_try(rule: Rule) -> bool:
            attempts.append(rule)
            return len(attempts) <= limit

        apply_algebra(function, may_try)
        replica = run_lifted(subject, {**state, function.name: lift(function)})
        return attempts, replica.problem is not None

    attempts, is_wrong = attempts_up_to(float("inf"))
    if not is_wrong:
        return ""
    limit = bisect_left(range(len(attempts)), True, key=lambda each: attempts_up_to(each)[1])
    return attempts[limit - 1].__name__


def _first_difference(right: Sequence[Event], wrong: Sequence[Event]) -> Divergence | None:
    """Instructions keep their numbers from pass to pass, so each turn of one is held to its own."""
    turns: dict[tuple[str, int], deque[Event]] = defaultdict(deque)
    for event in right:
        turns[event.instruction.place].append(event)
    known = set(turns)
    for user, values in wrong:
        key = user.place
        if key not in known:
            continue
        if not turns[key]:
            return Divergence(user, "runs more often than it did before the pass")
        earlier = turns[key].popleft()
        pairs = zip(user.operands[: user.argument_count], earlier.values, values, strict=False)
        for operand, expected, actual in pairs:
            if not may_be_equal(operand.type, expected, actual):
                return wrong_value(user, operand, expected, actual)
    left = {id(event) for events in turns.values() for event in events}
    if right and wrong and id(right[-1]) in left:
        return Divergence(
            wrong[-1].instruction,
            f"ends the run, which should end at `{right[-1].instruction.text}`",
        )
    return None
