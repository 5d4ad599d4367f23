"""Child processes that each take one task at a time."""

from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

from oracles.child import Child, ChildDied
from oracles.errors import HarnessError

Task = TypeVar("Task")

# By this CPU time a worker's caches are full, and its start has cost little in comparison.
_SETTLED_SECONDS = 30
_MAX_SWELLING = 1.1


class Workers(Generic[Task]):
    def __init__(self, count: int, service: str, *args: object):
        self._workers = [Child(service, *args) for _ in range(count)]
        self._busy: dict[Child, Task] = {}
        self._usual_memory = 0

    def has_room(self) -> bool:
        return len(self._busy) < len(self._workers)

    def submit(self, task: Task) -> None:
        worker = next(each for each in self._workers if each not in self._busy)
        worker.send(task)
        self._busy[worker] = task

    def collect(self, seconds: float | None) -> list[tuple[Task, Any]]:
        """A `ChildDied` or a `HarnessError` may stand for an answer."""
        ready = wait([worker.connection for worker in self._busy], seconds)
        answers = []
        for worker in [each for each in self._busy if each.connection in ready]:
            try:
                answer = worker.receive()
            except (ChildDied, HarnessError) as error:
                answer = error
            answers.append((self._busy.pop(worker), answer))
            self._renew_if_swollen(worker)
        return answers

    def _renew_if_swollen(self, worker: Child) -> None:
        """Python keeps the memory that its largest program took, so a night's would only rise."""
        if worker.cpu_seconds >= _SETTLED_SECONDS:
            self._usual_memory = self._usual_memory or worker.peak_memory
            if worker.peak_memory > _MAX_SWELLING * self._usual_memory:
                worker.close()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
