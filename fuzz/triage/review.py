"""Bringing a corpus's records up to date with what its reproducers do today."""

from collections.abc import Callable, Iterator
from pathlib import Path

from backend.ir.errors import IRError
from backend.ir.traverse import count_ops
from fuzz import corpus
from fuzz.blame.cause import BACKEND, Cause
from fuzz.blame.diagnose import diagnose, rough_cause
from fuzz.case import Case, Failure, Origin
from fuzz.corpus import Entry, NewerFormat
from fuzz.finding import can_replay, make_finding, recurrence
from fuzz.referee import Referee
from fuzz.replay import first_failure
from fuzz.triage.buckets import Buckets, Member
from fuzz.triage.filing import Filing
from fuzz.triage.record import Record, Replay
from fuzz.triage.sorting import sort_finding
from oracles.checkers.forms import audit_forms
from oracles.roster import NATIVE

_REPLAYS = 3


def replay_finding(referee: Referee, entry: Entry, cause: Cause | None) -> Replay | None:
    """None if the oracle that saw it fail is not among the referee's.

    A file that now fails for another cause counts as passing, since its own bug is gone.
    """
    if not can_replay(referee, entry):
        return None
    failures = list(filter(None, [recurrence(referee, entry) for _ in range(_REPLAYS)]))
    if not failures or (cause and _is_another_bug(referee, cause, *failures[0])):
        return Replay.PASSES
    return Replay.FAILS if len(failures) == _REPLAYS else Replay.VARIES


def _is_another_bug(referee: Referee, old: Cause, case: Case, failure: Failure) -> bool:
    """Suspects are not compared, since they change whenever the backend's source is edited."""
    if old.party != BACKEND:
        return False
    new = rough_cause(referee, case, failure)
    has_other_rule = not (old.suspects or new.suspects) and new.rule != old.rule
    return new.party == BACKEND and (new.stage != old.stage or has_other_rule)


class Review:
    def __init__(self, referee: Referee, buckets: Buckets):
        self._referee = referee
        self._buckets = buckets
        self._corpus = buckets.corpus
        self._records: dict[Path, Record] = {}
        self.errors: list[IRError] = []
        #: Those of the latest campaign's audit that are still there. They have no reproducer.
        self.form_problems: list[str] = []
        #: The findings that need an oracle which was not asked for, each with that oracle.
        self.unchecked: dict[Path, str] = {}

    @property
    def unseen(self) -> list[Path]:
        """The findings that are in no bucket, and could not be put in one."""
        return [
            path for path in self._corpus.drafts() if path in self.unchecked.keys() - self._records
        ]

    def run(self) -> None:
        """Replay every file, and then reduce the findings that a campaign had no time for."""
        self._buckets.follow_renamed_files()
        self._records = dict(self._buckets.members())
        self.errors += self._buckets.errors.values()
        drafts = set(self._corpus.drafts()) - self._records.keys()
        for path, entry in self._entries(
            [each for each in self._corpus.programs() if each not in drafts]
        ):
            self._attempt(self._replay if entry.witness else self._check, path, entry)
        for path, entry in self._entries(
            [each for each in self._corpus.drafts() if each not in self._records]
        ):
            self._attempt(self._sort, path, entry)

    def repeat_audit(self, seed: int) -> None:
        self.form_problems = audit_forms(self._referee.machines.get(NATIVE), seed)

    def _attempt(self, step: Callable[[Path, Entry], None], path: Path, entry: Entry) -> None:
        try:
            step(path, entry)
        except IRError as error:
            self.errors.append(error.locate(str(path), entry.text))

    def _entries(self, paths: list[Path]) -> Iterator[tuple[Path, Entry]]:
        """Those that can be replayed. A damaged record is made anew, and a newer one left alone."""
        for path in paths:
            try:
                entry = corpus.load(path)
            except IRError as error:
                # Unless a campaign has just put it in a bucket.
                if path.exists():
                    self.errors.append(error)
                continue
            if path in self._records and not entry.witness:
                entry = entry._replace(
                    header={**entry.header, "failure": self._records[path].failure}
                )
            if entry.witness and not can_replay(self._referee, entry):
                if path not in self.unchecked and path not in self._records:
                    # Its header may be wrong, and the oracles at hand may see it fail.
                    self._attempt(self._check, path, entry)
                self.unchecked[path] = entry.witness
            elif not isinstance(self._buckets.errors.get(path), NewerFormat):
                yield path, entry

    def _check(self, path: Path, entry: Entry) -> None:
        """A file that is no finding may make one."""
        if not entry.module.runs:
            raise IRError("there is no run line, so nothing can be checked")
        if found := first_failure(self._referee, entry):
            self._corpus.store_draft(make_finding(*found, Origin(None, path.name), self._referee))

    def _replay(self, path: Path, entry: Entry) -> None:
        record = self._records.get(path)
        replay = replay_finding(self._referee, entry, record.cause if record else None)
        assert replay is not None
        found = recurrence(self._referee, entry)
        if record is not None and record.cause is not None:
            self._buckets.note_replay(path, replay)
            if found and replay is Replay.PASSES:
                self._corpus.store_draft(make_finding(*found, entry.origin, self._referee))
            return
        if record is None:
            kind, failure = entry.header.get("kind", ""), entry.header["failure"]
            record = Record(None, kind, failure, count_ops(entry.module), replay=replay)
            record.is_known = entry.expects_failure
        record.see(replay)
        if found:
            record.cause = diagnose(self._referee, *found, is_reduced=True).cause
        self._buckets.save(Member(path, record))

    def _sort(self, path: Path, entry: Entry) -> None:
        # It is counted under its own name, so that meeting it again adds nothing.
        filing = Filing(self._buckets, path.stem)
        answer = sort_finding(self._referee, entry, filing.known())
        if answer is not None:
            filing.hits.clear()
            filing.take(path, answer)
            filing.save()
        elif entry.witness:
            self._replay(path, entry)
