"""Who is wrong. The interpreter, the backend and each other compiler have one vote."""

from collections.abc import Sequence
from typing import NamedTuple

from fuzz.blame.cause import BACKEND, EMULATOR, INTERPRETER, NO_MAJORITY
from fuzz.case import Case, Failure, Kind
from fuzz.referee import Referee
from fuzz.trial import Trial
from oracles import roster


class Vote(NamedTuple):
    party: str
    reason: str


def vote(referee: Referee, case: Case, failure: Failure) -> Vote:
    """The case has the one run that failed."""
    symptom = failure.symptom
    is_other = symptom.witness in referee.others
    if symptom.kind is Kind.EMULATOR:
        return Vote(EMULATOR, "the real CPU agrees with the interpreter on the same bytes")
    if failure.run is None:
        return Vote(BACKEND, "it failed before any code ran")
    if symptom.kind is not Kind.MISMATCH and not is_other:
        return Vote(BACKEND, "its code does what no program may")

    trial = Trial(case.module, profile=case.settings.profile)
    # The folder shares each operator's meaning with the interpreter, so it must not vote twice.
    referee.check_backend(trial, case.settings._replace(level=0) if is_other else case.settings)
    referee.check_others([trial])
    said = dict.fromkeys(trial.outcomes, "")
    said |= {each.symptom.witness: each.message for each in trial.findings if each.run is not None}
    machines = [said.pop(name) for name in roster.MACHINES if name in said]
    accused = symptom.witness if is_other else BACKEND
    if machines:
        said[BACKEND] = machines[-1]
    said[accused] = said.get(accused) or failure.message

    upholding = [name for name, words in said.items() if not words]
    dissenting = [name for name, words in said.items() if words == said[accused]]
    if len(said) == 2:
        return Vote(accused, "it differs from the interpreter, and no third oracle was asked")
    if len(upholding) > 1:
        return Vote(accused, f"{_listed(upholding)} agree against it")
    if len(dissenting) > 1:
        return Vote(INTERPRETER, f"{_listed(dissenting)} agree against it")
    return Vote(NO_MAJORITY, "no two oracles agree")


def _listed(names: Sequence[str]) -> str:
    spelled = [
        {roster.INTERPRETER: "the interpreter", BACKEND: "the backend"}.get(n, n) for n in names
    ]
    return f"{', '.join(spelled[:-1])} and {spelled[-1]}"
