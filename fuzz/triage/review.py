"""Bringing a corpus's records up to date with what its reproducers do today."""

from collections.abc import Iterator
from pathlib import Path

from backend.ir.errors import IRError
from backend.ir.traverse import count_ops
from fuzz import corpus
from fuzz.blame.diagnose import diagnose
from fuzz.corpus import Entry
from fuzz.finding import can_replay, recurrence
from fuzz.referee import Referee
from fuzz.triage.buckets import Buckets, Member, Record, Replay, Status
from fuzz.triage.filing import Filing
from fuzz.triage.sorting import sort_finding

_REPLAYS = 3


def replay_finding(referee: Referee, entry: Entry) -> Replay | None:
    """None if the oracle that saw it fail is not among the referee's."""
    if not can_replay(referee, entry):
        return None
    failures = sum(recurrence(referee, entry) is not None for _ in range(_REPLAYS))
    return {0: Replay.PASSES, _REPLAYS: Replay.FAILS}.get(failures, Replay.VARIES)


class Review:
    def __init__(self, referee: Referee, buckets: Buckets):
        self._referee = referee
        self._buckets = buckets
        self.errors: list[IRError] = []
        #: The findings that need an oracle which was not asked for, each with that oracle.
        self.unchecked: dict[Path, str] = {}

    def run(self) -> None:
        """Replay every finding, and then reduce those that a campaign had no time for."""
        records = dict(self._buckets.members())
        drafts = self._buckets.corpus.drafts()
        others = sorted(set(self._buckets.corpus.programs()).difference(drafts))
        for path, entry in self._findings(others):
            self._replay(path, entry, records.get(path))
        filing = Filing(self._buckets, "triage")
        filing.learn()
        for path, entry in self._findings(drafts):
            answer = sort_finding(self._referee, entry, filing.known())
            if answer is None:
                self._replay(path, entry, records.get(path))
            else:
                filing.take(path, answer)
        filing.save()
        self.errors += self._buckets.errors.values()

    def _findings(self, paths: list[Path]) -> Iterator[tuple[Path, Entry]]:
        for path in paths:
            try:
                entry = corpus.load(path)
            except IRError as error:
                if path.exists():
                    self.errors.append(error)
                continue
            if entry.witness and not can_replay(self._referee, entry):
                self.unchecked[path] = entry.witness
            elif entry.witness and path not in self._buckets.errors:
                yield path, entry

    def _replay(self, path: Path, entry: Entry, record: Record | None) -> None:
        replay = replay_finding(self._referee, entry)
        assert replay is not None
        if record is not None and (record.cause is not None or replay is Replay.PASSES):
            self._buckets.note_replay(path, replay)
            return
        kind, failure = entry.header.get("kind", ""), entry.header["failure"]
        record = record or Record(None, kind, failure, count_ops(entry.module))
        record.replayed(replay)
        if found := recurrence(self._referee, entry):
            record.cause = diagnose(self._referee, *found, is_reduced=True).cause
        if entry.header.get("expected") == "failure" and record.status is Status.NEW:
            record.become(Status.KNOWN)
        self._buckets.save(Member(path, record))
