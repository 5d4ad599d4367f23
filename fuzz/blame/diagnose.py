"""The steps from a failure to its cause, in order."""

import re
from random import Random
from typing import NamedTuple

from backend.settings import NURSERIES, PASS_NAMES, Settings
from backend.ssa import values as ssa
from backend.x86.insn import Insn
from backend.x86.properties import PROPERTIES
from backend.x86.registers import register_name
from backend.x86.syntax import format_insn
from fuzz import stages
from fuzz.blame import suspects
from fuzz.blame.cause import BACKEND, Cause
from fuzz.blame.constructs import constructs_of, needed_constructs
from fuzz.blame.divergence import Divergence
from fuzz.blame.effects import find_wrong_effect
from fuzz.blame.machine import Place, WrongStep, find_wrong_step
from fuzz.blame.passes import find_wrong_pass, state_after
from fuzz.blame.record import Held, Recorder, Snapshot
from fuzz.blame.snapshots import run_lifted
from fuzz.blame.vote import vote
from fuzz.case import Case, Failure, Kind
from fuzz.referee import Referee, Trial, build_image
from oracles.checkers.decoding import MISALIGNED
from oracles.checkers.forms import check_encodings, wrong_effects
from oracles.errors import HarnessError
from oracles.machine.image import Image
from oracles.roster import NATIVE

#: They come after allocation, so switching one off changes nothing but its own work.
_LATE_PASSES = ("improve_flags", "duplicate_tails")


class Diagnosis(NamedTuple):
    cause: Cause
    #: Why the party is held to be the wrong one.
    reason: str
    divergence: Divergence | None = None
    #: The code that the guilty stage was given, and what it made of it.
    before: Snapshot | None = None
    after: Snapshot | None = None


def diagnose(referee: Referee, case: Case, failure: Failure, *, is_reduced: bool) -> Diagnosis:
    """The case has the one run that failed. Unless it is reduced, its suspects are many."""
    party, reason = vote(referee, case, failure)
    if party != BACKEND:
        kind = failure.symptom.kind
        if failure.symptom.key and kind is Kind.COMPILER_CRASH:
            return Diagnosis(Cause(party, kind.value, failure.symptom.key.strip(": ")), reason)
        constructs = constructs_of(case.module)
        if is_reduced:
            constructs = needed_constructs(referee, case, failure.symptom)
        rule = " ".join(sorted(constructs)[:8])
        return Diagnosis(Cause(party, kind.value, rule, constructs), reason)
    diagnosis = _inquire(referee, case, failure)
    cause = diagnosis.cause

    def stage_of(neighbour: Case, failure: Failure) -> str:
        return _inquire(referee, neighbour, failure).cause.stage

    if is_reduced and cause.suspects:
        cause = cause._replace(suspects=suspects.narrow(referee, case, cause, stage_of))
    return diagnosis._replace(cause=cause, reason=reason + diagnosis.reason)


def _inquire(referee: Referee, case: Case, failure: Failure) -> Diagnosis:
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
        if objection.stage and objection.symptom.key != MISALIGNED:
            return self._objected_to(objection)
        wrong = find_wrong_pass(self._trial.subject, self._recorder.snapshots, self._needs_pass)
        if wrong is not None:
            cause = Cause(BACKEND, wrong.after.stage, wrong.rule)
            if not cause.rule and cause.stage in PASS_NAMES:
                cause = self._somewhere_in(cause.stage)
            divergence = wrong.divergence and self._with_machine_code(wrong.divergence)
            return Diagnosis(cause, "", divergence, wrong.before, wrong.after)
        assert self._image is not None
        return self._after_the_passes(self._image)

    def _objected_to(self, failure: Failure) -> Diagnosis:
        stage, rule = failure.stage, failure.symptom.key.removeprefix(f"{failure.stage}: ")
        if stage == stages.ALLOCATION and failure.symptom.kind is Kind.INVARIANT:
            if not self._recorder.assignment_is_right:
                rule = f"the {self._recorder.allocator} allocator"
            elif not self._recorder.slots_are_right:
                rule = "spill slots"
            else:
                stage, rule = stages.COLLECTION, "the roots of a call"
        return self._blaming(Cause(BACKEND, stage, rule))

    def _after_the_passes(self, image: Image) -> Diagnosis:
        snapshots = self._recorder.snapshots
        events = run_lifted(self._trial.subject, state_after(snapshots, len(snapshots))).events
        step = find_wrong_step(self._referee.tracer, image, self._recorder.tags, events)
        if step is None and self._referee.machines:
            (actual,) = next(iter(self._referee.machines.values())).run(image)
            if effect := find_wrong_effect(events, self._trial.references[0], actual):
                step = WrongStep(
                    self._with_machine_code(effect), (effect.user.function, effect.user.id)
                )
        cause = self._cause_after_selection(image, step)
        if cause is None:
            place = step and self._own_piece(step.culprit)
            rule = self._rules_of(place) if place else ""
            cause = Cause(
                BACKEND,
                stages.SELECTION,
                rule,
                suspects.evaluated(self._case, stages.SELECTION, place),
            )
        return self._blaming(cause, step and step.divergence)

    def _cause_after_selection(self, image: Image, step: WrongStep | None) -> Cause | None:
        if self._failure.run is None:
            return None
        for name in _LATE_PASSES:
            if f"pass {name}" in image.compiled.events and self._needs_pass(name):
                return self._somewhere_in(name)
        if step and step.loss:
            return Cause(BACKEND, stages.ALLOCATION, step.loss)
        if self._failure.symptom.kind is Kind.ABI:
            for words in "misaligned", "was not preserved":
                if words in self._failure.message:
                    rule = "the stack's alignment" if words == "misaligned" else "a saved register"
                    return Cause(BACKEND, stages.FRAME, rule)
        if problem := self._wrong_form(step and step.culprit):
            return Cause(BACKEND, stages.FORMS, problem)
        roomy = self._case.settings._replace(nursery=NURSERIES[-1])
        if self._trial.subject.survey.allocates and self._passes_with(roomy):
            return Cause(BACKEND, stages.COLLECTION, "an object that moves")
        if step and step.is_in_runtime:
            return Cause(BACKEND, stages.RUNTIME)
        return None

    def _somewhere_in(self, name: str) -> Cause:
        return Cause(BACKEND, name, "", suspects.evaluated(self._case, name))

    def _wrong_form(self, place: Place | None) -> str:
        """Only among the culprit's instructions, since most programs have every common form."""
        cpu, tags = self._referee.machines.get(NATIVE), self._recorder.tags.values()
        pieces = [tag.piece for tag in tags if (tag.function, tag.piece.value.id) == place]
        forms = [item.form for piece in pieces[:1] for item in piece.code if isinstance(item, Insn)]
        # A probe that is encoded wrongly says nothing about the form.
        wrong = [
            f for f in forms if cpu and wrong_effects(f, cpu) and not check_encodings(f, Random(0))
        ]
        # The conditional forms of one instruction are made by one row.
        return "".join(re.sub("^(cmov|set).*", r"\1cc", form.mnemonic) for form in wrong[:1])

    def _passes_with(self, settings: Settings) -> bool:
        trial = Trial(self._case.module, profile=settings.profile)
        self._referee.check_backend(trial, settings)
        return not trial.findings

    def _needs_pass(self, name: str) -> bool:
        settings = self._case.settings
        return self._passes_with(settings._replace(without=settings.without | {name}))

    def _own_piece(self, place: Place) -> Place | None:
        """A parameter or a call's result is made by several other values' instructions."""
        for tag in self._recorder.tags.values():
            value = tag.piece.value
            if (tag.function, value.id) == place:
                return (
                    None if value.op in (ssa.CALL, ssa.TAIL_CALL, ssa.RETURN, ssa.ENTRY) else place
                )
        return None

    def _rules_of(self, place: Place) -> str:
        tags = self._recorder.tags.values()
        piece = next(tag.piece for tag in tags if (tag.function, tag.piece.value.id) == place)
        return " with ".join(name.removeprefix("select ") for name in dict.fromkeys(piece.rules))

    def _with_machine_code(self, divergence: Divergence) -> Divergence:
        """The instruction that takes the value, or failing that the first of its user's."""
        user, listing = divergence.user, self._image.compiled.listing if self._image else []
        own = []
        for _, size, item in listing:
            tag = self._recorder.tags.get(item.line) if isinstance(item, Insn) and size else None
            if tag and (tag.function, tag.piece.value.id) == (user.function, user.id):
                assert isinstance(item, Insn)
                if divergence.operand and Held(divergence.operand.id) in tag.reads:
                    reg = PROPERTIES.uses(item)[tag.reads.index(Held(divergence.operand.id))]
                    return divergence._replace(
                        machine=format_insn(item), register=register_name(reg)
                    )
                own.append(item)
        if not own:
            return divergence
        written = PROPERTIES.defs(own[0])[:1] if divergence.operand else ()
        register = divergence.register or "".join(map(register_name, written))
        return divergence._replace(machine=format_insn(own[0]), register=register)

    def _blaming(self, cause: Cause, divergence: Divergence | None = None) -> Diagnosis:
        snapshots = self._recorder.snapshots
        function = (
            divergence.user.function
            if divergence
            else snapshots[-1].function
            if snapshots
            else None
        )
        own = [each for each in snapshots if each.function == function]
        shown_after = {stages.FORMS: stages.ALLOCATION, stages.COLLECTION: stages.ALLOCATION}
        stage = shown_after.get(cause.stage, cause.stage)
        if stage in (*_LATE_PASSES, stages.FRAME):
            stage = stages.LAYOUT
        if self._failure.symptom.kind is not Kind.COMPILER_CRASH:
            for index, snapshot in reversed([*enumerate(own)]):
                if snapshot.stage == stage:
                    return Diagnosis(
                        cause, "", divergence, own[index - 1] if index else None, snapshot
                    )
        return Diagnosis(cause, "", divergence, own[-1] if own else None)
