"""Buckets: reproducers with one cause. Each has a record of what is known about it.

There is no index. Buckets are formed whenever the records are read, so two corpora that are copied
into one folder are still right.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from backend.ir.errors import IRError
from fuzz.blame.cause import BACKEND, EMULATOR, Cause
from fuzz.case import Finding
from fuzz.corpus import (
    RECORDS,
    Corpus,
    NewerFormat,
    digest_of,
    format_finding,
    read_leniently,
    read_record,
)
from fuzz.triage.record import Record, Replay, Status

_MAX_FLAKY = 5
_MAX_NAME_BYTES = 255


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
        # A new finding of a bug that is marked as known is no news.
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

    def as_json(self) -> dict[str, Any]:
        record = self.record
        party, stage, rule, _ = record.cause or (None,) * 4
        return {
            "name": self.name,
            "status": self.status.value,
            "count": self.findings,
            "path": str(self.path),
            "kind": record.kind,
            "ops": record.ops,
            "failure": record.failure,
            "cause": {"party": party, "stage": stage, "rule": rule},
            "note": record.note,
            "files": [str(member.path) for member in self.members],
        }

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
        path = self._records / f"{reproducer.relative_to(self.corpus.folder)}.json"
        if len(os.fsencode(path.name)) > _MAX_NAME_BYTES:
            raise IRError("its name is too long for it to have a record").locate(
                str(reproducer), ""
            )
        return path

    def _read(self, file: Path) -> Member | None:
        path = self.corpus.folder / file.relative_to(self._records).with_suffix("")
        try:
            return Member(path, read_record(file, Record.from_json))
        except IRError as error:
            if path.exists() and file.exists():
                self.errors[path] = error
            return None

    def _every_record(self) -> list[Member]:
        return list(filter(None, map(self._read, sorted(self._records.rglob("*.json")))))

    def members(self) -> list[Member]:
        return [each for each in self._every_record() if each.path.is_file()]

    def all(self) -> list[Bucket]:
        return group(self.members())

    def save(self, member: Member) -> None:
        """A damaged record is moved aside. Raises `NewerFormat` rather than replace one such."""
        file = self._record_path(member.path)
        with self.corpus.locked():
            self.corpus.make_room(file)
            if file.exists() and self._read(file) is None:
                if isinstance(error := self.errors.get(member.path), NewerFormat):
                    raise error
                file.replace(file.with_suffix(".bad"))
            member.record.digest = digest_of(read_leniently(member.path))
            self.corpus.write_record(file, member.record.as_json())

    @contextmanager
    def changing(self, path: Path) -> Iterator[Record | None]:
        """Gives a reproducer's record, if it still has one, and saves it afterwards."""
        with self.corpus.locked():
            member = self._read(self._record_path(path)) if path.exists() else None
            yield member.record if member else None
            if member:
                self.save(member)

    def note_replay(self, path: Path, replay: Replay) -> bool:
        """Says whether the bug has just come back."""
        with self.changing(path) as record:
            if record is None:
                return False
            was_fixed = record.replay is Replay.PASSES
            record.see(replay)
        return was_fixed and replay is Replay.FAILS

    def mark(self, bucket: Bucket, *, is_known: bool, note: str = "") -> None:
        for member in bucket.members:
            with self.changing(member.path) as record:
                if record is not None:
                    record.mark(is_known=is_known, note=note)

    def follow_renamed_files(self) -> None:
        with self.corpus.locked():
            orphans = {m.record.digest: m for m in self._every_record() if not m.path.exists()}
            for path in self.corpus.programs() if orphans else ():
                orphan = orphans.get(digest_of(read_leniently(path)))
                if orphan and not self._record_path(path).exists():
                    # A file that the user has named is the user's.
                    orphan.record.is_replaceable = False
                    self.save(Member(path, orphan.record))
                    self._record_path(orphan.path).unlink(missing_ok=True)

    def file(self, finding: Finding, cause: Cause, *, is_flaky: bool = False) -> tuple[Path, bool]:
        """Put a reduced finding in its bucket. Returns the reproducer, and whether that is it."""
        record = Record(
            cause, finding.kind.value, finding.summary, finding.ops, is_replaceable=True
        )
        record.replay = Replay.VARIES if is_flaky else Replay.FAILS
        return self.add(format_finding(finding, str(cause)), record)

    def add(self, text: str, record: Record) -> tuple[Path, bool]:
        """The reproducer is written before its record, since only the record can be made again."""
        assert record.cause is not None
        with self.corpus.locked():
            kin = [
                m
                for m in self.members()
                if m.record.cause and m.record.cause.is_same_bug(record.cause)
            ]
            rivals = [each for each in kin if each.record.digest == digest_of(text)]
            # One that passes does not stand for one that fails, and one that varies for no other.
            alike = [each for each in kin if each.record.replay is record.replay]
            rivals += alike if record.replay is not Replay.VARIES else alike[_MAX_FLAKY - 1 :]
            if rivals:
                return self._compete(rivals[0], text, record)
            fixes = [each.record.seen_at for each in kin if each.record.replay is Replay.PASSES]
            if fixes and record.replay is Replay.FAILS and record.seen_at > max(fixes):
                record.returned_at = record.seen_at
            words = re.findall("[a-z0-9]+", str(record.cause).removeprefix(BACKEND).lower())
            stem = "-".join(words)[:48].rstrip("-")
            path = self.corpus.folder / f"{stem}-{digest_of(text)[:6]}.ir"
            while isinstance(self.errors.get(path), NewerFormat):
                path = path.with_stem(f"{path.stem}-again")
            self.corpus.write(path, text.encode())
            self.save(Member(path, record))
            return path, True

    def _compete(self, rival: Member, text: str, record: Record) -> tuple[Path, bool]:
        kept = rival.record
        assert kept.cause is not None and record.cause is not None
        is_better = kept.is_replaceable and record.ops < kept.ops
        if is_better:
            self.corpus.write(rival.path, text.encode())
            kept.kind, kept.failure, kept.ops = record.kind, record.failure, record.ops
        best, other = (record.cause, kept.cause) if is_better else (kept.cause, record.cause)
        kept.cause = best.narrowed_by(other)
        kept.absorb(record)
        self.save(rival)
        return rival.path, is_better


def group(members: Iterable[Member]) -> list[Bucket]:
    """The most urgent first. A reproducer that fits two buckets shows that they are one."""
    by_stage: dict[object, list[Bucket]] = defaultdict(list)
    for member in members:
        cause = member.record.cause
        buckets = by_stage[cause[:2] if cause else member.path]
        homes = [bucket for bucket in buckets if bucket.holds(cause)]
        joined = [member, *(each for home in homes for each in home.members)]
        joined.sort(
            key=lambda each: (each.record.replay is not Replay.FAILS, each.record.ops, each.path)
        )
        buckets[:] = [*(bucket for bucket in buckets if bucket not in homes), Bucket(joined)]

    def urgency(bucket: Bucket) -> tuple[int, int, str]:
        return list(Status).index(bucket.status), -bucket.findings, bucket.name

    return sorted(chain.from_iterable(by_stage.values()), key=urgency)
