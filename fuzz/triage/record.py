"""What is known about one reproducer."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import Any

from fuzz.blame.cause import Cause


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
    """What was seen and what the user said are kept apart, each with its time for merging."""

    #: None for a reproducer that has never been seen to fail.
    cause: Cause | None
    kind: str
    failure: str
    ops: int
    #: Of the file's contents, by which the record is found again after a renaming.
    digest: str = ""
    #: Whether a smaller reproducer may take the file's place. A user's own file never gives way.
    is_replaceable: bool = False
    #: By campaign, so that merging twice counts nothing twice.
    hits: dict[str, int] = field(default_factory=dict)

    replay: Replay = Replay.FAILS
    seen_at: float = field(default_factory=time.time)
    #: When it last failed after it had been fixed.
    returned_at: float = 0

    is_known: bool = False
    note: str = ""
    marked_at: float = 0

    @property
    def status(self) -> Status:
        if self.replay is not Replay.FAILS:
            return Status.FIXED if self.replay is Replay.PASSES else Status.FLAKY
        if self.returned_at > self.marked_at:
            return Status.BACK_AGAIN
        return Status.KNOWN if self.is_known else Status.NEW

    def see(self, replay: Replay, at: float | None = None) -> None:
        self.seen_at = at or time.time()
        if self.replay is Replay.PASSES and replay is Replay.FAILS:
            self.returned_at = self.seen_at
        # One pass does not show that something which comes and goes has gone.
        if not (self.replay is Replay.VARIES and replay is Replay.PASSES):
            self.replay = replay

    def mark(self, *, is_known: bool, note: str = "") -> None:
        self.is_known, self.note, self.marked_at = is_known, note, time.time()

    def absorb(self, other: "Record") -> None:
        self.hits = dict(Counter(self.hits) | Counter(other.hits))
        self.returned_at = max(self.returned_at, other.returned_at)
        if other.seen_at > self.seen_at:
            self.see(other.replay, other.seen_at)
        if other.marked_at > self.marked_at:
            self.is_known, self.note, self.marked_at = other.is_known, other.note, other.marked_at

    def as_json(self) -> dict[str, Any]:
        cause = self.cause and [*self.cause[:3], sorted(self.cause.suspects)]
        return asdict(self) | {"cause": cause, "replay": self.replay.value}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Record":
        # Most campaigns read no record, and need not wait for this to be imported.
        from msgspec import convert

        return convert(fields, cls)
