"""Bringing a corpus's records up to date with what its reproducers do today."""

from collections.abc import Iterator
from pathlib import Path

from backend.ir.errors import IRError
from backend.ir.traverse import count_ops
from backend.settings import Settings
from fuzz import corpus
from fuzz.blame.diagnose import diagnose
from fuzz.campaign.journal import read_journals
from fuzz.case import Case, Origin
from fuzz.corpus import Entry
from fuzz.finding import can_replay, make_finding, recurrence
from fuzz.referee import Referee
from fuzz.replay import check_everywhere
from fuzz.triage.buckets import Buckets, Member, Record, Replay, Status
from fuzz.triage.filing import Filing
from fuzz.triage.sorting import sort_finding
from oracles.checkers.forms import audit_forms
from oracles.roster import NATIVE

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
        #: Those of the latest campaign's audit that are still there. They have no reproducer.
        self.form_problems: list[str] = []
        #: The findings that need an oracle which was not asked for, each with that oracle.
        self.unchecked: dict[Path, str] = {}

    def run(self) -> None:
        """Replay every file, and then reduce the findings that a campaign had no time for."""
        records = dict(self._buckets.members())
        folder = self._buckets.corpus
        for path, entry in self._entries(
            sorted(set(folder.programs()).difference(folder.drafts()))
        ):
            if entry.witness:
                self._replay(path, entry, records.get(path))
            elif entry.module.runs:
                self._check(path, entry)
        filing = Filing(self._buckets, "triage")
        filing.learn()
        for path, entry in self._entries(folder.drafts()):
            answer = sort_finding(self._referee, entry, filing.known())
            if answer is not None:
                filing.take(path, answer)
            elif entry.witness:
                self._replay(path, entry, records.get(path))
        filing.save()
        self.errors += self._buckets.errors.values()
        journals, _ = read_journals(folder)
        if journals and journals[-1].form_problems:
            cpu = self._referee.machines.get(NATIVE)
            self.form_problems = audit_forms(cpu, journals[-1].plan.seed)

    def _entries(self, paths: list[Path]) -> Iterator[tuple[Path, Entry]]:
        for path in paths:
            try:
                entry = corpus.load(path)
            except IRError as error:
                if path.exists():
                    self.errors.append(error)
                continue
            if entry.witness and not can_replay(self._referee, entry):
                self.unchecked[path] = entry.witness
            elif path not in self._buckets.errors:
                yield path, entry

    def _check(self, path: Path, entry: Entry) -> None:
        """A file that is no finding may make one."""
        trial = check_everywhere(self._referee, entry.module, entry.settings)
        self._referee.check_others([trial])
        for failure in (trial.findings or trial.failures)[:1]:
            if failure.symptom.kind.is_finding:
                case, origin = (
                    Case(entry.module, failure.settings or Settings()),
                    Origin(None, path.name),
                )
                self._buckets.corpus.store_draft(make_finding(case, failure, origin, self._referee))
            else:
                at = entry.module.runs[failure.run or 0].at
                self.errors.append(IRError(failure.message, at).locate(str(path), entry.text))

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
