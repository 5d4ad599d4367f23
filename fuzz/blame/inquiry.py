"""Which stage of the backend is wrong."""

import re
from itertools import pairwise
from random import Random
from typing import NamedTuple

from backend.settings import NURSERIES, PASS_NAMES, Settings
from backend.ssa import values as ssa
from backend.x86.insn import Insn
from fuzz import stages
from fuzz.blame import suspects
from fuzz.blame.cause import BACKEND, Cause
from fuzz.blame.divergence import Divergence
from fuzz.blame.effects import find_wrong_effect
from fuzz.blame.lift import Place
from fuzz.blame.machine import OVERWRITTEN, WrongStep, find_wrong_step, with_machine_code
from fuzz.blame.objections import names_its_cause
from fuzz.blame.passes import find_wrong_pass, state_after
from fuzz.blame.recorder import Recorder, Snapshot
from fuzz.blame.replica import run_lifted
from fuzz.building import build_image
from fuzz.case import Case, Failure, Kind
from fuzz.referee import Referee
from fuzz.trial import Trial
from oracles.checkers.decoding import MISALIGNED, find_misaligned
from oracles.checkers.forms import check_encodings, wrong_effects
from oracles.errors import HarnessError
from oracles.machine.image import Image
from oracles.outcome import SAVED_REGISTER, STACK_ALIGNMENT
from oracles.roster import NATIVE

#: They come after allocation, so switching one off changes nothing but its own work.
_LATE_PASSES = ("improve_flags", "duplicate_tails")
#: Stages that leave no listing of their own.
_LISTED_WITH = {
    **dict.fromkeys((stages.FORMS, stages.COLLECTION), stages.ALLOCATION),
    **dict.fromkeys((*_LATE_PASSES, stages.FRAME), stages.LAYOUT),
}
_AT_A_CALL = (ssa.CALL, ssa.TAIL_CALL, ssa.RETURN, ssa.ENTRY)
_CROSSINGS = (*_AT_A_CALL, ssa.RESULT, ssa.JUMP, ssa.BRANCH, ssa.SWITCH)


class Diagnosis(NamedTuple):
    cause: Cause
    #: Why the party is held to be the wrong one.
    reason: str
    divergence: Divergence | None = None
    #: The code that the guilty stage was given, and what it made of it.
    before: Snapshot | None = None
    after: Snapshot | None = None


def inquire(referee: Referee, case: Case, failure: Failure) -> Diagnosis:
    try:
        return _Inquiry(referee, case, failure).run()
    except HarnessError:
        raise
    except Exception as error:
        # The inquiry leans on the backend's own tables and printers, which may be what is broken.
        cause = Cause(BACKEND, stages.UNKNOWN, failure.symptom.kind.value)
        return Diagnosis(cause, f"; looking further raised {error!r}")


class _Inquiry:
    """Goes through the backend's stages from first to last."""

    def __init__(self, referee: Referee, case: Case, failure: Failure):
        self._referee = referee
        self._case = case
        self._failure = failure
        self._trial = Trial(case.module, profile=case.settings.profile)
        self._recorder = Recorder()
        self._image = build_image(self._trial, case.settings, self._recorder)
        if self._image is not None and self._failure.run is not None:
            # The checkers may have been off when the failure was found.
            referee.read_listing(self._trial, self._image, case.settings, checks=True)

    def run(self) -> Diagnosis:
        objection = next(iter(self._trial.findings), self._failure)
        if names_its_cause(objection):
            return self._blaming(self._recorder.cause_of(objection))
        if self._image and objection.symptom.key == MISALIGNED:
            insn = find_misaligned(self._image.compiled, self._image.addresses)
            tag = insn and self._recorder.tags.get(insn.line)
            return self._blaming(self._in_selection(tag.place if tag else None))
        wrong = find_wrong_pass(self._trial.subject, self._recorder.snapshots, self._needs_pass)
        if wrong is not None:
            cause = Cause(BACKEND, wrong.after.stage, wrong.rule)
            if not cause.rule and cause.stage in PASS_NAMES:
                cause = self._somewhere_in(cause.stage)
            divergence = wrong.divergence
            if divergence and self._image:
                divergence = with_machine_code(divergence, self._image, self._recorder.tags)
            return Diagnosis(cause, "", divergence, wrong.before, wrong.after)
        assert self._image is not None
        return self._after_the_passes(self._image)

    def _after_the_passes(self, image: Image) -> Diagnosis:
        step = self._wrong_step(image)
        cause = self._cause_after_selection(image, step) or self._in_selection(
            step and step.culprit
        )
        return self._blaming(cause, step and step.divergence)

    def _wrong_step(self, image: Image) -> WrongStep | None:
        snapshots, tags = self._recorder.snapshots, self._recorder.tags
        events = run_lifted(self._trial.subject, state_after(snapshots, len(snapshots))).events
        if step := find_wrong_step(self._referee.tracer, image, tags, events):
            return step
        ((actual,),) = next(iter(self._referee.machines.values())).run([image])
        effect = find_wrong_effect(events, self._trial.references[0], actual)
        return effect and WrongStep(with_machine_code(effect, image, tags), effect.user.place)

    def _in_selection(self, culprit: Place | None) -> Cause:
        pieces = self._recorder.pieces
        places, rules = None, []
        if culprit and culprit in pieces and pieces[culprit].value.op not in _AT_A_CALL:
            places, rules = {culprit}, pieces[culprit].rules
        elif culprit is not None:
            # What crosses a call or an edge is the work of several values' instructions.
            places = {place for place, piece in pieces.items() if piece.value.op in _CROSSINGS}
        rule = " with ".join(name.removeprefix("select ") for name in dict.fromkeys(rules))
        evaluated = suspects.evaluated(self._case, stages.SELECTION, places)
        return Cause(BACKEND, stages.SELECTION, rule, evaluated)

    def _cause_after_selection(self, image: Image, step: WrongStep | None) -> Cause | None:
        if self._failure.run is None:
            return None
        for name in _LATE_PASSES:
            if f"pass {name}" in image.compiled.events and self._needs_pass(name):
                return self._somewhere_in(name)
        if step and step.loss:
            stage = stages.FRAME if step.loss == OVERWRITTEN else stages.ALLOCATION
            return Cause(BACKEND, stage, step.loss)
        if self._failure.symptom.key in (STACK_ALIGNMENT, SAVED_REGISTER):
            return Cause(BACKEND, stages.FRAME, self._failure.symptom.key)
        if step and (problem := self._wrong_form(step.culprit)):
            return Cause(BACKEND, stages.FORMS, problem)
        roomy = self._case.settings._replace(nursery=NURSERIES[-1])
        if self._trial.subject.survey.allocates and self._passes_with(roomy):
            return Cause(BACKEND, stages.COLLECTION, "an object that moves")
        if step and step.is_in_runtime:
            return Cause(BACKEND, stages.RUNTIME)
        return None

    def _somewhere_in(self, name: str) -> Cause:
        return Cause(BACKEND, name, "", suspects.evaluated(self._case, name))

    def _wrong_form(self, place: Place) -> str | None:
        """Only among the culprit's instructions, since most programs have every common form."""
        cpu, piece = self._referee.machines.get(NATIVE), self._recorder.pieces.get(place)
        if cpu is None or piece is None:
            return None
        for form in [item.form for item in piece.code if isinstance(item, Insn)]:
            # A probe that is encoded wrongly says nothing about the form.
            if wrong_effects(form, cpu) and not check_encodings(form, Random(0)):
                # The conditional forms of one instruction are made by one row.
                return re.sub("^(cmov|set).*", r"\1cc", form.mnemonic)
        return None

    def _passes_with(self, settings: Settings) -> bool:
        trial = Trial(self._case.module, profile=settings.profile)
        self._referee.check_backend(trial, settings)
        return not trial.findings

    def _needs_pass(self, name: str) -> bool:
        settings = self._case.settings
        return self._passes_with(settings._replace(without=settings.without | {name}))

    def _blaming(self, cause: Cause, divergence: Divergence | None = None) -> Diagnosis:
        """Adds the listings on both sides of the stage, or the last one if it has none."""
        snapshots = self._recorder.snapshots
        if not snapshots:
            return Diagnosis(cause, "", divergence)
        function = divergence.user.function if divergence else snapshots[-1].function
        own = [each for each in snapshots if each.function == function]
        stage = _LISTED_WITH.get(cause.stage, cause.stage)
        if self._failure.symptom.kind is not Kind.COMPILER_CRASH:
            for before, after in reversed([*pairwise([None, *own])]):
                if after is not None and after.stage == stage:
                    return Diagnosis(cause, "", divergence, before, after)
        return Diagnosis(cause, "", divergence, own[-1])
