"""Buckets: reproducers with one cause. Each has a record of what is known about it.

There is no index. Buckets are formed whenever the records are read, so two corpora that are copied
into one folder are still right.
"""

import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from backend.ir.errors import IRError
from fuzz.blame.cause import EMULATOR, Cause
from fuzz.case import Finding
from fuzz.corpus import RECORDS, Corpus, digest_of, format_finding, read_record


class Status(Enum):
    """The most urgent first."""

    BACK_AGAIN = "back again"
    NEW = "new"
    FLAKY = "flaky"
    KNOWN = "known"
    FIXED = "fixed"


class Replay(Enum):
    FAILS = "fails"
    PASSES = "passes"
    VARIES = "varies"


@dataclass
class Record:
    #: None for a reproducer that has never been seen to fail.
    cause: Cause | None
    kind: str
    failure: str
    ops: int
    status: Status = Status.NEW
    #: What the user said on marking it as known.
    note: str = ""
    #: By campaign, so that merging twice counts nothing twice.
    hits: dict[str, int] = field(default_factory=dict)
    #: When the status last changed, which decides between two copies.
    changed: float = field(default_factory=time.time)
    #: Whether a smaller reproducer may take the file's place. A user's own file never gives way.
    is_replaceable: bool = False

    @property
    def is_failing(self) -> bool:
        return self.status not in (Status.FIXED, Status.FLAKY)

    def become(self, status: Status) -> None:
        if status is not self.status:
            self.status, self.changed = status, time.time()

    def replayed(self, replay: Replay) -> None:
        if replay is Replay.VARIES:
            self.become(Status.FLAKY)
        elif replay is Replay.PASSES:
            # One pass does not show that something which comes and goes has gone.
            self.become(Status.FLAKY if self.status is Status.FLAKY else Status.FIXED)
        elif not self.is_failing:
            self.become(Status.BACK_AGAIN if self.status is Status.FIXED else Status.NEW)

    def absorb(self, other: "Record") -> None:
        self.hits = dict(Counter(self.hits) | Counter(other.hits))
        if other.changed > self.changed:
            self.status, self.note, self.changed = other.status, other.note, other.changed

    def as_json(self) -> dict[str, Any]:
        cause = self.cause and [*self.cause[:3], sorted(self.cause.suspects)]
        return asdict(self) | {"cause": cause, "status": self.status.value}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Record":
        cause = None
        if fields["cause"] is not None:
            party, stage, rule, suspects = fields["cause"]
            cause = Cause(str(party), str(stage), str(rule), frozenset(map(str, suspects)))
        return cls(
            cause,
            str(fields["kind"]),
            str(fields["failure"]),
            int(fields["ops"]),
            Status(fields["status"]),
            str(fields["note"]),
            {campaign: int(count) for campaign, count in fields["hits"].items()},
            float(fields["changed"]),
            bool(fields["is_replaceable"]),
        )


class Member(NamedTuple):
    path: Path
    record: Record


class Bucket(NamedTuple):
    #: Those that still fail come first, and of those the smallest.
    members: list[Member]

    @property
    def path(self) -> Path:
        return self.members[0].path

    @property
    def record(self) -> Record:
        return self.members[0].record

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def status(self) -> Status:
        statuses = {member.record.status for member in self.members}
        if Status.KNOWN in statuses and Status.BACK_AGAIN not in statuses:
            return Status.KNOWN
        return min(statuses, key=list(Status).index)

    @property
    def findings(self) -> int:
        return sum(max(sum(member.record.hits.values()), 1) for member in self.members)

    @property
    def is_alarm(self) -> bool:
        cause = self.record.cause
        is_emulators = cause is not None and cause.party == EMULATOR
        return self.status in (Status.NEW, Status.BACK_AGAIN) and not is_emulators

    def holds(self, cause: Cause | None) -> bool:
        causes = [member.record.cause for member in self.members]
        return any(cause and own and own.is_same_bug(cause) for own in causes)


class Buckets:
    def __init__(self, corpus: Corpus):
        self.corpus = corpus
        self._records = corpus.folder / RECORDS / "reproducers"
        #: The records that could not be read, which are otherwise treated as missing.
        self.errors: dict[Path, IRError] = {}

    def _record_path(self, reproducer: Path) -> Path:
        return self._records / f"{reproducer.relative_to(self.corpus.folder)}.json"

    def members(self) -> list[Member]:
        found = []
        for file in sorted(self._records.rglob("*.json")):
            path = self.corpus.folder / file.relative_to(self._records).with_suffix("")
            try:
                if path.exists():
                    found.append(Member(path, read_record(file, Record.from_json)))
            except IRError as error:
                self.errors[path] = error
        return found

    def all(self) -> list[Bucket]:
        return group(self.members())

    def save(self, member: Member) -> None:
        self.corpus.write_record(self._record_path(member.path), member.record.as_json())

    def bucket_for(self, cause: Cause | None) -> Bucket | None:
        return next((bucket for bucket in self.all() if bucket.holds(cause)), None)

    def file(self, finding: Finding, cause: Cause, *, is_flaky: bool = False) -> tuple[Path, bool]:
        """Put a reduced finding in its bucket. Returns the reproducer, and whether that is it."""
        record = Record(
            cause, finding.kind.value, finding.summary, finding.ops, is_replaceable=True
        )
        record.become(Status.FLAKY if is_flaky else Status.NEW)
        return self.add(format_finding(finding, str(cause)).encode(), record)

    def add(self, contents: bytes, record: Record) -> tuple[Path, bool]:
        """The reproducer is written before its record, since only the record can be made again."""
        assert record.cause is not None
        with self.corpus.locked():
            bucket = self.bucket_for(record.cause)
            rival = bucket and next(
                (m for m in bucket.members if _are_alike(m.record, record)), None
            )
            if rival is not None:
                return self._compete(rival, contents, record)
            if bucket is not None and bucket.status is Status.FIXED and record.status is Status.NEW:
                record.become(Status.BACK_AGAIN)
            words = re.findall("[a-z0-9]+", str(record.cause).removeprefix("backend").lower())
            stem = "-".join(words)[:48].rstrip("-")
            path = (
                self.corpus.folder / f"{stem}-{digest_of(contents.decode(errors='replace'))[:6]}.ir"
            )
            self.corpus.write(path, contents)
            self.save(Member(path, record))
            return path, True

    def _compete(self, rival: Member, contents: bytes, record: Record) -> tuple[Path, bool]:
        kept = rival.record
        assert kept.cause is not None and record.cause is not None
        is_better = kept.is_replaceable and record.ops < kept.ops
        if is_better:
            self.corpus.write(rival.path, contents)
            kept.kind, kept.failure, kept.ops = record.kind, record.failure, record.ops
        best, other = (record.cause, kept.cause) if is_better else (kept.cause, record.cause)
        kept.cause = best.narrowed_by(other)
        if record.hits:
            # It comes from another corpus, and has a history of its own.
            kept.absorb(record)
        self.save(rival)
        return rival.path, is_better

    def count_hits(self, campaign: str, hits: Mapping[Path, int]) -> None:
        """Add to what this campaign has counted."""
        with self.corpus.locked():
            for path, record in self.members():
                if hits.get(path):
                    record.hits[campaign] = record.hits.get(campaign, 0) + hits[path]
                    self.save(Member(path, record))

    def note_replay(self, path: Path, replay: Replay) -> None:
        with self.corpus.locked():
            for member in [each for each in self.members() if each.path == path]:
                before = member.record.status
                member.record.replayed(replay)
                if member.record.status is not before:
                    self.save(member)

    def mark(self, bucket: Bucket, status: Status, note: str = "") -> None:
        paths = {member.path for member in bucket.members}
        with self.corpus.locked():
            for member in self.members():
                if member.path in paths and member.record.status is not Status.FIXED:
                    member.record.become(status)
                    member.record.note = note
                    self.save(member)


def _are_alike(kept: Record, new: Record) -> bool:
    """A reproducer that has been fixed does not stand for one that fails, nor the reverse."""
    is_same_bug = (
        kept.cause is not None and new.cause is not None and kept.cause.is_same_bug(new.cause)
    )
    return is_same_bug and (kept.status is Status.FIXED) == (new.status is Status.FIXED)


def group(members: Iterable[Member]) -> list[Bucket]:
    """The most urgent first."""
    buckets: list[Bucket] = []
    for member in sorted(members, key=lambda each: (not each.record.is_failing, each.record.ops)):
        home = next((bucket for bucket in buckets if bucket.holds(member.record.cause)), None)
        if home is None:
            buckets.append(Bucket([member]))
        else:
            home.members.append(member)
    return sorted(
        buckets, key=lambda each: (list(Status).index(each.status), -each.findings, each.name)
    )
