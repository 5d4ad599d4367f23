"""Which programs a campaign has still to check."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from fuzz.bounds import MAX_SIZE
from fuzz.campaign.feedback import SEEDS_PER_BATCH, Feedback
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
        """The fields have the right types. Raises `ValueError` if they do not fit together."""
        saved = fields["feedback"]
        arrived = {start: (n, _reach(*each)) for start, (n, each) in saved["arrived"].items()}
        counts, guide = Counter(saved["counts"]), _reach(*saved["guide"])
        feedback = Feedback(saved["seed"], counts, guide, saved["settled"], arrived)
        pending = {}
        for start, stop, seeds in fields["pending"]:
            if not 0 < stop - start <= BATCH or len(seeds) not in (0, SEEDS_PER_BATCH):
                raise ValueError(f"the task at program {start} is not a part of a batch")
            pending[start] = CheckTask(range(start, stop), _usable(seeds), 0)
        return cls(feedback, fields["frontier"], pending)


def _usable(recipes: list[Recipe]) -> list[Recipe]:
    if not all(0 <= (each.size or 0) <= MAX_SIZE for each in recipes):
        raise ValueError("a seed's size is out of range")
    return recipes


def _reach(counts: dict[str, int], smallest: dict[str, tuple[tuple[int, int], Recipe]]) -> Reach:
    if not smallest.keys() <= counts.keys():
        raise ValueError("an event has a seed and no count")
    _usable([recipe for _, recipe in smallest.values()])
    return Reach(Counter(counts), smallest)
