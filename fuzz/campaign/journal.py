"""A campaign's record in its corpus: what the report shows, and what resuming needs."""

import fcntl
import math
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from backend.ir.errors import IRError
from fuzz.campaign.feedback import Feedback
from fuzz.campaign.plan import Plan, Tally
from fuzz.campaign.schedule import Schedule
from fuzz.corpus import RECORDS, Corpus, read_record
from oracles.errors import HarnessError
from oracles.roster import Panel

_MAX_SAMPLES = 400


class Limits(NamedTuple):
    """A campaign starts no new program once it has reached any of these."""

    seconds: float | None = None
    programs: int | None = None
    findings: int | None = None
    cpu_seconds: float | None = None


class Sample(NamedTuple):
    """The totals at one moment."""

    seconds: float
    cpu_seconds: float
    programs: int
    events: int
    buckets: int


@dataclass
class Journal:
    name: str
    plan: Plan
    fingerprint: str
    limits: Limits
    #: Dropped from a campaign that has finished, once a later one has too.
    schedule: Schedule | None
    started: float = field(default_factory=time.time)
    #: When it was last written.
    updated: float = 0
    is_finished: bool = False
    tally: Tally = field(default_factory=Tally)
    samples: list[Sample] = field(default_factory=lambda: [Sample(0, 0, 0, 0, 0)])
    reached: dict[str, int] = field(default_factory=dict)
    #: What is wrong in the table of instruction forms. None until it has been audited.
    form_problems: list[str] | None = None

    @classmethod
    def begin(cls, plan: Plan, limits: Limits) -> "Journal":
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        return cls(name, plan, plan.fingerprint, limits, Schedule(Feedback(plan.seed)))

    def add_sample(self, sample: Sample) -> None:
        """The last is always the present. The others thin out, so a night takes no more room."""
        spacing = max(sample.seconds / _MAX_SAMPLES, 1)
        if len(self.samples) > 1 and self.samples[-1].seconds - self.samples[-2].seconds < spacing:
            self.samples.pop()
        if len(self.samples) > _MAX_SAMPLES:
            del self.samples[1::2]
        self.samples.append(sample)

    def save(self, corpus: Corpus) -> None:
        self.updated = time.time()
        self.copy_to(corpus)

    def copy_to(self, corpus: Corpus) -> None:
        plan = self.plan._replace(seeds=(), operators=())._asdict()
        parts = {"plan": plan, "tally": vars(self.tally), "limits": self.limits._asdict()}
        fields = vars(self) | parts | {"schedule": self.schedule and self.schedule.as_json()}
        del fields["name"]
        corpus.write_record(_folder(corpus) / f"{self.name}.json", fields)

    @classmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> "Journal":
        # A new campaign reads no record, and need not wait for this to be imported.
        from fuzz.campaign.saved import validated

        fields = validated(fields)
        plan, tally = Plan(**fields["plan"]), Tally(**fields["tally"])
        tally.checked_by, tally.drivers = Counter(tally.checked_by), Counter(tally.drivers)
        parts: dict[str, Any] = {
            "plan": plan._replace(panel=Panel(*plan.panel)),
            "limits": Limits(**fields["limits"]),
            "schedule": fields["schedule"] and Schedule.from_json(fields["schedule"]),
            "tally": tally,
            "samples": [Sample(*each) for each in fields["samples"]],
        }
        return cls(name, **fields | parts)


def _folder(corpus: Corpus) -> Path:
    return corpus.folder / RECORDS / "campaigns"


def read_journals(corpus: Corpus) -> tuple[list[Journal], list[IRError]]:
    """The one that was written last comes last."""
    journals, errors = [], []
    for path in sorted(_folder(corpus).glob("*.json")):
        try:
            journals.append(read_record(path, partial(Journal.from_json, path.stem)))
        except IRError as error:
            errors.append(error)
    return sorted(journals, key=lambda each: each.updated), errors


def copy_journals(source: Corpus, target: Corpus) -> list[IRError]:
    journals, errors = read_journals(source)
    readable, unreadable = read_journals(target)
    ours = {each.name: each.updated for each in readable}
    ours |= {Path(error.path).stem: math.inf for error in unreadable}
    for journal in journals:
        if journal.updated > ours.get(journal.name, -math.inf):
            journal.copy_to(target)
    return errors + unreadable


def drop_old_schedules(corpus: Corpus, latest: Journal) -> None:
    """A schedule is most of a record's size."""
    with corpus.locked():
        for journal in read_journals(corpus)[0]:
            if journal.is_finished and journal.schedule and journal.updated < latest.started:
                journal.schedule = None
                journal.copy_to(corpus)


@contextmanager
def running(corpus: Corpus, journal: Journal) -> Iterator[None]:
    """Keeps a campaign from being resumed while it runs. The lock goes with the process."""
    path = _folder(corpus) / f"{journal.name}.lock"
    corpus.make_room(path)
    with path.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise HarnessError(f"the campaign {journal.name} is still running") from None
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
