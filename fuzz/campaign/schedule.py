"""Which programs a campaign has still to check."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from fuzz.campaign.feedback import Feedback
from fuzz.campaign.plan import BATCH, Checked, CheckTask, Reach, Recipe


@dataclass
class Schedule:
    feedback: Feedback
    #: No program from this one on has been handed out.
    frontier: int = 0
    #: The tasks before the frontier that are not done, by their first program.
    pending: dict[int, CheckTask] = field(default_factory=dict)
    _running: set[int] = field(default_factory=set)

    def take(self, limit: int | None, seconds: float) -> CheckTask | None:
        """None if there is nothing to do, or nothing until other tasks are done."""
        start = min(self.pending.keys() - self._running, default=self.frontier)
        if limit is not None and start >= limit:
            return None
        if start == self.frontier:
            batch = start // BATCH
            seeds = self.feedback.seeds_for(batch)
            if seeds is None:
                return None
            self.frontier = (batch + 1) * BATCH
            self.pending[start] = CheckTask(range(start, self.frontier), seeds, seconds)
        self._running.add(start)
        task = self.pending[start]
        return CheckTask(task.numbers[: limit and limit - start], task.seeds, seconds)

    def give_back(self, task: CheckTask) -> None:
        self._running.remove(task.numbers.start)

    def finish(self, task: CheckTask, checked: Checked) -> None:
        self.give_back(task)
        done = len(task.numbers) - len(checked.left)
        self.feedback.record(task.numbers.start // BATCH, done, checked.reach)
        if left := self.pending.pop(task.numbers.start).numbers[done:]:
            self.pending[left.start] = task._replace(numbers=left)

    def as_json(self) -> dict[str, Any]:
        tasks = [
            [each.numbers.start, each.numbers.stop, each.seeds] for each in self.pending.values()
        ]
        return {"feedback": vars(self.feedback), "frontier": self.frontier, "pending": tasks}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Schedule":
        saved = fields["feedback"]
        arrived = {int(start): (n, _reach(each)) for start, (n, each) in saved["arrived"].items()}
        counts, guide = Counter(saved["counts"]), _reach(saved["guide"])
        feedback = Feedback(int(saved["seed"]), counts, guide, int(saved["settled"]), arrived)
        pending = {
            start: CheckTask(range(start, stop), list(map(_recipe, seeds)), 0)
            for start, stop, seeds in fields["pending"]
        }
        return cls(feedback, int(fields["frontier"]), pending)


def _recipe(fields: list[Any]) -> Recipe:
    recipe = Recipe(*fields)
    return recipe._replace(mutations=tuple(recipe.mutations))


def _reach(fields: list[Any]) -> Reach:
    counts, smallest = fields
    seeds = {event: ((ops, n), _recipe(recipe)) for event, ((ops, n), recipe) in smallest.items()}
    return Reach(Counter(counts), seeds)
