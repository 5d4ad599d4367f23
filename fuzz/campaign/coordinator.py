"""The coordinator: it hands out tasks and stores findings. No generated code runs in it."""

import math
import signal
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from fuzz.blame.cause import Cause
from fuzz.campaign.journal import Journal, Sample, drop_old_schedules, running
from fuzz.campaign.plan import BATCH, AuditTask, Checked, CheckTask, ReplayTask, SortTask, Task
from fuzz.campaign.pool import Pool
from fuzz.case import Finding
from fuzz.corpus import Corpus, format_finding, read_leniently
from fuzz.triage.buckets import Buckets
from fuzz.triage.filing import Filed, Filing, Sorted
from fuzz.triage.record import Replay
from oracles.child import ChildDied, cpu_seconds
from oracles.errors import HarnessError
from oracles.roster import MACHINES

_TICK_SECONDS = 0.25
_CHECKPOINT_SECONDS = 5
_MAX_ATTEMPTS = 3
# The audit takes as long as dozens of programs, and most bugs are found before this many.
_AUDIT_AFTER = 12 * BATCH


class Watcher(Protocol):
    def tick(self, campaign: "Campaign") -> None: ...

    def filed(self, filed: Filed) -> None: ...

    def say(self, text: str) -> None: ...


class Campaign:
    def __init__(self, journal: Journal, corpus: Corpus, pool: Pool, watcher: Watcher):
        assert journal.schedule is not None
        self.journal = journal
        self.schedule = journal.schedule
        self.buckets = Buckets(corpus)
        self.filing = Filing(self.buckets, journal.name)
        #: The findings that are stored, and not yet in a bucket.
        self.drafts: dict[Path, Finding] = {}
        #: From the start of this process to the first finding, children included.
        self.cpu_seconds_to_finding: float | None = None
        self.was_interrupted = False
        self._corpus = corpus
        self._pool = pool
        self._watcher = watcher
        self._before = journal.samples[-1]
        self._start = self._saved_at = time.monotonic()
        self._failures = 0
        #: Work that comes before any new program.
        self._urgent: deque[Task] = deque()
        self._in_flight: Counter[type] = Counter()
        self._attempts: Counter[object] = Counter()
        has_machine = any(name in MACHINES for name in journal.plan.panel.oracles)
        self._wants_audit = journal.plan.checkers and has_machine and journal.form_problems is None

    @property
    def seconds(self) -> float:
        return self._before.seconds + time.monotonic() - self._start

    @property
    def cpu_seconds(self) -> float:
        return self._before.cpu_seconds + cpu_seconds() + self._pool.remote_cpu_seconds

    def run(self) -> None:
        """Every finding is on disk from the moment it is reported, whatever ends this."""
        self.journal.is_finished = False
        with running(self._corpus, self.journal), self._stopping_on_signals():
            try:
                self._checkpoint()
                self._take_up_the_corpus()
                while not self.was_interrupted and self._step():
                    pass
            except HarnessError:
                self._pool.close()
                with suppress(HarnessError):
                    self._checkpoint()
                raise
            finally:
                self._pool.close()
            self.journal.is_finished = not self.was_interrupted
            self._checkpoint()
            drop_old_schedules(self._corpus, self.journal)

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        """An exception could come in the middle of a change, and leave a state unfit to resume."""

        def stop(number: int, frame: object) -> None:
            self.was_interrupted = True

        numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        wanted = [each for each in numbers if signal.getsignal(each) is not signal.SIG_IGN]
        previous = {each: signal.signal(each, stop) for each in wanted}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _take_up_the_corpus(self) -> None:
        """A known bug may account for a finding only once it has been seen to be still there."""
        members = self.buckets.members()
        for error in self.buckets.errors.values():
            self._watcher.say(str(error))
        self._urgent += [ReplayTask(path, _text_of(path), record.cause) for path, record in members]
        recorded = {each.path for each in members}
        self.filing.doubted.update(recorded)
        drafts = [path for path in self._corpus.drafts() if path not in recorded]
        self._urgent += [SortTask(path, _text_of(path)) for path in drafts]

    def _step(self) -> bool:
        while self._pool.has_room() and (task := self._next_task()) is not None:
            self._pool.submit(task)
            self._in_flight[type(task)] += 1
        if not self._in_flight.total():
            return False
        answers = self._pool.collect(_TICK_SECONDS)
        # A failure ends the campaign, and must not take the others' findings with it.
        for task, answer in sorted(answers, key=lambda each: isinstance(each[1], Exception)):
            self._in_flight[type(task)] -= 1
            self._take(task, answer)
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self._checkpoint()
        self._sample()
        self._watcher.tick(self)
        return True

    def _next_task(self) -> Task | None:
        if self._urgent and isinstance(self._urgent[0], ReplayTask):
            return self._urgent.popleft()
        if self._urgent and not self._in_flight[ReplayTask]:
            task = self._urgent.popleft()
            return task._replace(known=self.filing.known()) if isinstance(task, SortTask) else task
        limits = self.journal.limits
        seconds = (limits.seconds or math.inf) - self.seconds
        seconds = min(seconds, (limits.cpu_seconds or math.inf) - self.cpu_seconds)
        if seconds <= 0 or self._failures >= (limits.findings or math.inf):
            return None
        if self._wants_audit and self.schedule.frontier >= _AUDIT_AFTER:
            self._wants_audit = False
            return AuditTask()
        return self.schedule.take(limits.programs, seconds)

    def _take(self, task: Task, answer: Any) -> None:
        if isinstance(answer, Exception):
            self._take_failure(task, answer)
        elif isinstance(task, CheckTask):
            self._take_checked(task, answer)
        elif isinstance(task, SortTask):
            self._take_sorted(task, answer)
        elif isinstance(task, ReplayTask):
            self._take_replayed(task.path, answer)
        else:
            self.journal.form_problems = answer

    def _take_replayed(self, path: Path, replay: Replay | None) -> None:
        if replay is Replay.FAILS:
            self.filing.doubted.remove(path)
        if replay is not None and self.buckets.note_replay(path, replay):
            self._watcher.say(f"back again: {path}")
            self.filing.hits[path] += 1
            self.filing.learn()

    def _take_failure(self, task: Task, error: Exception) -> None:
        subject = task.numbers if isinstance(task, CheckTask) else getattr(task, "path", None)
        self._attempts[subject] += 1
        if isinstance(error, ChildDied) and self._attempts[subject] < _MAX_ATTEMPTS:
            self._watcher.say(f"a worker died ({error}); its task goes to another")
            if isinstance(task, CheckTask):
                self.schedule.give_back(task)
            else:
                self._urgent.append(task)
        elif isinstance(task, (SortTask, ReplayTask)):
            # The file stays as it is, and one bad file must not end the night.
            self._watcher.say(f"{task.path} is left as it is: {error}")
        elif isinstance(error, ChildDied):
            raise HarnessError(f"workers keep dying: {error}")
        else:
            raise error

    def _take_checked(self, task: CheckTask, checked: Checked) -> None:
        alarms = sum(finding.kind.is_alarm for finding in checked.findings)
        self._failures += alarms
        if alarms and self.cpu_seconds_to_finding is None:
            self.cpu_seconds_to_finding = self.cpu_seconds - checked.cpu_after_finding
        for index, finding in enumerate(checked.findings):
            try:
                path = self._corpus.store_draft(finding)
            except HarnessError:
                for each in checked.findings[index:]:
                    self._watcher.say(f"this finding could not be stored:\n{format_finding(each)}")
                raise
            self.drafts[path] = finding
            self._urgent.append(SortTask(path, format_finding(finding), finding.failure))
        self.journal.tally.add(checked.tally)
        self.schedule.finish(task, checked)

    def _take_sorted(self, task: SortTask, answer: Sorted | None) -> None:
        finding = self.drafts.get(task.path)
        if answer is not None:
            filed = self.filing.take(task.path, answer)
        elif finding is not None:
            cause = Cause(
                finding.failure.symptom.witness, finding.kind.value, "did not happen again"
            )
            filed = self.filing.take(task.path, Sorted(cause, finding), is_flaky=True)
        else:
            # An earlier campaign's, which has been fixed since or needs another oracle.
            return
        if filed is None:
            self._urgent.append(task)
        else:
            self.drafts.pop(task.path, None)
            self._watcher.filed(filed)

    def _sample(self) -> None:
        journal, counts = self.journal, self.schedule.feedback.counts
        buckets = max(len(self.filing.hits), self._before.buckets)
        totals = round(self.seconds, 2), round(self.cpu_seconds, 2), journal.tally.programs
        journal.add_sample(Sample(*totals, len(counts), buckets))

    def _checkpoint(self) -> None:
        self._sample()
        self.journal.reached = dict(sorted(self.schedule.feedback.counts.items()))
        self.filing.save()
        self.journal.save(self._corpus)
        self._saved_at = time.monotonic()


def _text_of(path: Path) -> str:
    try:
        return read_leniently(path)
    except FileNotFoundError:
        # Another campaign has just dealt with it.
        return ""
