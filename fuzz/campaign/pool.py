"""Where a campaign's tasks run."""

from typing import Any, Protocol

from fuzz.campaign.plan import WORKER, Plan, Task
from fuzz.workers import Workers


class Pool(Protocol):
    #: The CPU time used in processes that are not this one's descendants.
    remote_cpu_seconds: float

    def has_room(self) -> bool: ...

    def submit(self, task: Task) -> None: ...

    def collect(self, seconds: float) -> list[tuple[Task, Any]]:
        """Wait up to that long for answers. A `ChildDied` or a `HarnessError` may stand for one."""

    def close(self) -> None:
        """Tasks in progress are abandoned."""


class LocalPool(Workers[Task]):
    remote_cpu_seconds = 0.0

    def __init__(self, plan: Plan, jobs: int):
        super().__init__(jobs, WORKER, plan)
