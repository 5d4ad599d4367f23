"""The coordinator: it hands out tasks and stores findings. No generated code runs in it."""

import math
import time
from collections import deque
from multiprocessing.connection import wait
from pathlib import Path
from typing import NamedTuple, Protocol

from fuzz.campaign.feedback import Feedback
from fuzz.campaign.plan import (
    BATCH,
    AuditTask,
    Checked,
    CheckTask,
    Plan,
    Reduced,
    ReduceTask,
    Tally,
    Task,
)
from fuzz.case import Finding
from fuzz.corpus import Corpus
from oracles.child import Child, ChildDied, cpu_seconds
from oracles.errors import HarnessError
from oracles.roster import MACHINES

_TICK_SECONDS = 0.25
_MAX_DEATHS_IN_A_ROW = 3
# The audit takes as long as dozens of programs, and most bugs are found before this many.
_AUDIT_AFTER = 12 * BATCH


class Limits(NamedTuple):
    """A campaign starts no new program once it has reached any of these."""

    seconds: float = math.inf
    programs: int | None = None
    findings: int | None = None
    cpu_seconds: float = math.inf


class Stored(NamedTuple):
    path: Path
    finding: Finding
    #: None until it has been reduced.
    reduce_seconds: float | None = None


class Watcher(Protocol):
    def tick(self, campaign: "Campaign") -> None: ...

    def found(self, stored: Stored) -> None: ...

    def reduced(self, stored: Stored, is_repeat: bool) -> None: ...


class Campaign:
    def __init__(self, plan: Plan, limits: Limits, corpus: Corpus, watcher: Watcher):
        self.plan = plan
        self.limits = limits
        self.tally = Tally()
        self.feedback = Feedback(plan.seed)
        self.findings: dict[Path, Stored] = {}
        #: From the start of this process to the first finding, children included.
        self.cpu_seconds_to_finding: float | None = None
        self._corpus = corpus
        self._watcher = watcher
        self._start = time.monotonic()
        self._failures = 0
        self._next_number = 0
        self._leftovers: deque[CheckTask] = deque()
        self._unreduced: deque[Finding] = deque()
        #: The files that this campaign wrote for findings not yet reduced.
        self._drafts: dict[Finding, Path] = {}
        self._deaths = 0
        #: What is wrong in the table of instruction forms. None until it has been audited.
        self.form_problems: list[str] | None = None
        self._wants_audit = plan.checkers and any(name in MACHINES for name in plan.oracles)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def run(self, jobs: int) -> None:
        """Every finding is on disk from the moment it is reported, whatever ends this."""
        workers = [Child("fuzz.campaign.worker:serve", self.plan) for _ in range(jobs)]
        busy: dict[Child, Task] = {}
        try:
            while True:
                for worker in workers:
                    if worker not in busy and (task := self._next_task()) is not None:
                        worker.send(task)
                        busy[worker] = task
                if not busy:
                    return
                ready = wait([worker.connection for worker in busy], _TICK_SECONDS)
                for worker in [worker for worker in busy if worker.connection in ready]:
                    self._collect(worker, busy.pop(worker))
                self._watcher.tick(self)
        finally:
            for worker in workers:
                worker.close()

    def _next_task(self) -> Task | None:
        if self._unreduced:
            return ReduceTask(self._unreduced.popleft())
        seconds = min(self.limits.seconds - self.seconds, self.limits.cpu_seconds - cpu_seconds())
        if seconds <= 0 or self._failures >= (self.limits.findings or math.inf):
            return None
        if self._wants_audit and self._next_number >= _AUDIT_AFTER:
            self._wants_audit = False
            return AuditTask()
        if self._leftovers:
            return self._leftovers.popleft()._replace(seconds=seconds)
        start = self._next_number
        numbers = range(start, min(start + BATCH, self.limits.programs or start + BATCH))
        seeds = self.feedback.seeds_for(start // BATCH) if numbers else None
        if seeds is None:
            return None
        self._next_number = numbers.stop
        return CheckTask(numbers, seeds, seconds)

    def _collect(self, worker: Child, task: Task) -> None:
        try:
            answer = worker.receive()
        except ChildDied as death:
            self._deaths += 1
            if self._deaths >= _MAX_DEATHS_IN_A_ROW:
                raise HarnessError(f"workers keep dying: {death}") from None
            if isinstance(task, ReduceTask):
                self._unreduced.append(task.finding)
            elif isinstance(task, AuditTask):
                self._wants_audit = True
            else:
                self._leftovers.append(task)
            return
        self._deaths = 0
        if isinstance(task, ReduceTask):
            self._take_reduced(task.finding, answer)
        elif isinstance(task, AuditTask):
            self.form_problems = answer.problems
        else:
            self._take_checked(task, answer)

    def _take_checked(self, task: CheckTask, checked: Checked) -> None:
        self.tally.add(checked.tally)
        done = len(task.numbers) - len(checked.left)
        self.feedback.record(task.numbers.start // BATCH, done, checked.reach)
        if checked.left:
            self._leftovers.append(task._replace(numbers=checked.left))
        alarms = sum(finding.kind.is_alarm for finding in checked.findings)
        self._failures += alarms
        if alarms and self.cpu_seconds_to_finding is None:
            self.cpu_seconds_to_finding = cpu_seconds() - checked.cpu_after_finding
        for finding in checked.findings:
            path, is_new = self._corpus.store(finding)
            if is_new:
                self._drafts[finding] = path
            self._unreduced.append(finding)
            self._watcher.found(self.findings.setdefault(path, Stored(path, finding)))

    def _take_reduced(self, original: Finding, reduced: Reduced) -> None:
        path, _ = self._corpus.store(reduced.finding)
        draft = self._drafts.pop(original, path)
        if draft != path:
            draft.unlink(missing_ok=True)
            del self.findings[draft]
        earlier = self.findings.get(path)
        is_repeat = earlier is not None and earlier.reduce_seconds is not None
        if not is_repeat:
            self.findings[path] = Stored(path, reduced.finding, reduced.seconds)
        self._watcher.reduced(self.findings[path], is_repeat)
