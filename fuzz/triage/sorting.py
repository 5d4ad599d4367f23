"""From a finding as it was met to its cause, and to its reproducer if the cause is not known."""

import time
from collections.abc import Sequence

from backend.ir.parser import parse
from backend.settings import Settings
from fuzz.blame.diagnose import diagnose, rough_cause
from fuzz.case import Case, Failure
from fuzz.corpus import Entry
from fuzz.export import c_reproducer
from fuzz.finding import make_finding, recurrence
from fuzz.reduce.reducer import Reducer
from fuzz.referee import Referee
from fuzz.triage.filing import Known, Sorted
from fuzz.trial import Trial
from oracles.c.oracle import COracle


def sort_finding(
    referee: Referee, entry: Entry, known: Sequence[Known], seen: Failure | None = None
) -> Sorted | None:
    """None if the file no longer fails. `seen` is how it failed just now, on its one run."""
    start = time.monotonic()

    def accounting(case: Case, failure: Failure) -> list[Known]:
        rough = rough_cause(referee, case, failure) if known else None
        return [each for each in known if rough and each.cause.accounts_for(rough)]

    def reduce(*, avoids_known: bool) -> tuple[Case, Failure]:
        def is_same_bug(case: Case, failure: Failure) -> bool:
            return not (avoids_known and accounting(case, failure))

        reducer = Reducer(referee, case, failure, is_same_bug=is_same_bug)
        return reducer.run(), reducer.failure

    # A common bug fails most programs, and to count one a checker's word is enough.
    if seen is not None and seen.symptom.kind.is_objection:
        explained = accounting(Case(entry.module, entry.settings or Settings()), seen)
        if _needs_no_reducing(explained):
            return Sorted(explained[0].cause)

    found = recurrence(referee, entry, seen and seen.symptom)
    if found is None:
        return None
    case, failure = found
    explained = accounting(case, failure)
    if _needs_no_reducing(explained):
        return Sorted(explained[0].cause)
    smallest = reduce(avoids_known=False)
    cause = diagnose(referee, *smallest, is_reduced=True).cause
    if not explained and accounting(*smallest):
        # A reduction can slip from a rare bug to a common one, and the rare one would be lost.
        other = reduce(avoids_known=True)
        other_cause = diagnose(referee, *other, is_reduced=True).cause
        if other_cause.is_same_bug(cause):
            # So that the bucket accounts for the next such finding.
            cause = cause.narrowed_by(other_cause)
        else:
            smallest, cause = other, other_cause
    finding = make_finding(*smallest, entry.origin, referee)
    seconds, accused = time.monotonic() - start, referee.others.get(cause.party)
    if not isinstance(accused, COracle):
        return Sorted(cause, finding, seconds)
    return Sorted(cause, finding, seconds, c_reproducer(accused, Trial(parse(finding.source))))


def _needs_no_reducing(explained: Sequence[Known]) -> bool:
    return bool(explained) and not any(each.is_due for each in explained)
