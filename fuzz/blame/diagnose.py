"""From a failure to its cause."""

from fuzz.blame import suspects
from fuzz.blame.cause import BACKEND, Cause
from fuzz.blame.constructs import constructs_of, needed_constructs
from fuzz.blame.inquiry import Diagnosis, inquire
from fuzz.blame.objections import cause_of_objection
from fuzz.blame.vote import vote
from fuzz.case import Case, Failure, Kind
from fuzz.referee import Referee


def diagnose(referee: Referee, case: Case, failure: Failure, *, is_reduced: bool) -> Diagnosis:
    """The case has the one run that failed. Unless it is reduced, its suspects are many."""
    party, reason = vote(referee, case, failure)
    if party != BACKEND:
        kind = failure.symptom.kind
        if failure.symptom.key and kind is Kind.COMPILER_CRASH:
            return Diagnosis(Cause(party, kind.value, failure.symptom.key), reason)
        constructs = constructs_of(case.module)
        if is_reduced:
            constructs = needed_constructs(referee, case, failure.symptom)
        rule = " ".join(sorted(constructs)[:8])
        return Diagnosis(Cause(party, kind.value, rule, constructs), reason)
    diagnosis = inquire(referee, case, failure)
    cause = diagnosis.cause

    def stage_of(neighbour: Case, failure: Failure) -> str:
        objected = cause_of_objection(neighbour, failure)
        return (objected or inquire(referee, neighbour, failure).cause).stage

    if is_reduced and cause.suspects:
        cause = cause._replace(suspects=suspects.narrow(referee, case, cause, stage_of))
    return diagnosis._replace(cause=cause, reason=reason + diagnosis.reason)


def rough_cause(referee: Referee, case: Case, failure: Failure) -> Cause:
    """That of a program which has not been reduced, by the quickest way."""
    objected = cause_of_objection(case, failure)
    return objected or diagnose(referee, case, failure, is_reduced=False).cause
