"""A campaign's findings on their way from drafts into buckets."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fuzz.blame.cause import Cause
from fuzz.case import Finding
from fuzz.triage.buckets import Buckets
from fuzz.triage.record import Replay

#: A known bug is still reduced at its 2nd hit, its 8th, its 32nd and so on. That shrinks its
#: reproducer, sharpens its cause, and brings out another bug that it may have been taken for.
_FIRST_DUE, _BACKOFF = 2, 4


class Known(NamedTuple):
    cause: Cause
    #: Whether it is time to reduce one of its findings again.
    is_due: bool


class Sorted(NamedTuple):
    cause: Cause
    #: None if the cause was known, so that nothing was reduced.
    reproducer: Finding | None = None
    seconds: float | None = None
    #: The reproducer as a C file, if a C compiler is to blame.
    c_source: str = ""


class Filed(NamedTuple):
    draft: Path
    #: The reproducer of its bucket.
    path: Path
    sorted: Sorted
    #: Whether the bucket's reproducer is now this one.
    is_kept: bool


class Filing:
    def __init__(self, buckets: Buckets, campaign: str):
        self._buckets = buckets
        self._campaign = campaign
        #: By reproducer: this campaign's hits, and how long it took to make.
        self.hits = +Counter({path: r.hits.get(campaign, 0) for path, r in buckets.members()})
        self._unsaved: set[Path] = set()
        self.reduce_seconds: dict[Path, float | None] = {}
        self._due: dict[Path, int] = {}
        self._causes: dict[Path, Cause] = {}
        #: The reproducers that have not been seen to be still failing.
        self.doubted: set[Path] = set()
        self.learn()

    def learn(self) -> None:
        """Read which bugs are alive, as other campaigns may have added to them."""
        members = self._buckets.members()
        self._causes = {
            path: r.cause for path, r in members if r.cause and r.replay is Replay.FAILS
        }

    def known(self) -> list[Known]:
        return [
            Known(cause, self.hits[path] + 1 >= self._due.get(path, _FIRST_DUE * _BACKOFF))
            for path, cause in self._causes.items()
            if path not in self.doubted
        ]

    def take(self, draft: Path, answer: Sorted, *, is_flaky: bool = False) -> Filed | None:
        """None if the bucket that it was counted for has gone, so that it must be sorted again."""
        if answer.reproducer is None:
            same = (path for path, cause in self._causes.items() if cause.is_same_bug(answer.cause))
            path, is_kept = next(same, None), False
            if path is None or not path.exists():
                self.learn()
                return None
        else:
            path, is_kept = self._buckets.file(answer.reproducer, answer.cause, is_flaky=is_flaky)
            self._due[path] = _BACKOFF * (self.hits[path] + 1) if self.hits[path] else _FIRST_DUE
            self.doubted.discard(path)
            if is_kept:
                self.reduce_seconds[path] = answer.seconds
            if is_kept and answer.c_source:
                self._buckets.corpus.write(path.with_suffix(".c"), answer.c_source.encode())
            self.learn()
        self.hits[path] += 1
        self._unsaved.add(path)
        if answer.reproducer is not None:
            self.save()
        draft.unlink(missing_ok=True)
        return Filed(draft, path, answer, is_kept)

    def save(self) -> None:
        while self._unsaved:
            path = self._unsaved.pop()
            with self._buckets.changing(path) as record:
                if record is not None:
                    record.hits[self._campaign] = self.hits[path]
