"""Where a campaign's tasks run."""

from multiprocessing.connection import wait
from typing import Any, Protocol

from fuzz.campaign.plan import WORKER, Plan, Task
from oracles.child import Child, ChildDied
from oracles.errors import HarnessError


class Pool(Protocol):
    #: The CPU time used in processes that are not this one's descendants.
    remote_cpu_seconds: float

    def has_room(self) -> bool: ...

    def submit(self, task: Task) -> None: ...

    def collect(self, seconds: float) -> list[tuple[Task, Any]]:
        """Wait up to that long for answers. A `ChildDied` or a `HarnessError` may stand for one."""

    def close(self) -> None:
        """Tasks in progress are abandoned."""


class LocalPool:
    remote_cpu_seconds = 0.0

    def __init__(self, plan: Plan, jobs: int):
        self._workers = [Child(WORKER, plan) for _ in range(jobs)]
        self._busy: dict[Child, Task] = {}

    def has_room(self) -> bool:
        return len(self._busy) < len(self._workers)

    def submit(self, task: Task) -> None:
        worker = next(each for each in self._workers if each not in self._busy)
        worker.send(task)
        self._busy[worker] = task

    def collect(self, seconds: float) -> list[tuple[Task, Any]]:
        ready = wait([worker.connection for worker in self._busy], seconds)
        answers = []
        for worker in [each for each in self._busy if each.connection in ready]:
            try:
                answer = worker.receive()
            except (ChildDied, HarnessError) as error:
                answer = error
            answers.append((self._busy.pop(worker), answer))
        return answers

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
