"""The cause of a crash, or of a checker's objection. Nothing need run to tell it."""

from backend.cfg.verify import BrokenInvariant
from backend.regalloc.liveness import compute_liveness
from backend.x86.function import MachineFunction
from backend.x86.properties import PROPERTIES
from fuzz import stages
from fuzz.blame.cause import BACKEND, Cause
from fuzz.building import build_image
from fuzz.case import Case, Failure, Kind
from fuzz.trial import Trial
from oracles.checkers.allocation import AllocationChecker
from oracles.checkers.decoding import MISALIGNED
from oracles.checkers.stages import Checkers, StageFailed


class FineCheckers(Checkers):
    """These also check between the steps of allocation, to tell which of them is wrong."""

    #: The allocator that ran last, and whether its own work was right.
    allocator = ""
    assignment_is_right = slots_are_right = True

    def before_allocation(self, function: MachineFunction) -> None:
        super().before_allocation(function)
        # The allocation checker would see this too, and accuse the allocator.
        undefined = compute_liveness(function.graph, PROPERTIES).live_in[function.graph.entry.id]
        if any(reg >= PROPERTIES.first_virtual for reg in undefined):
            raise StageFailed(stages.SELECTION, function.name, "a register is never written", "")
        self._early = AllocationChecker(function)

    def after_assignment(self, function: MachineFunction, allocator: str) -> None:
        self.allocator = allocator
        self.assignment_is_right = self._holds_without_collection()

    def after_allocation(self, function: MachineFunction) -> None:
        self.slots_are_right = self._holds_without_collection()
        super().after_allocation(function)

    def _holds_without_collection(self) -> bool:
        try:
            self._early.check(collects=False)
        except BrokenInvariant:
            return False
        return True

    def cause_of(self, failure: Failure) -> Cause:
        """The failure names its stage. If that is allocation, these watched it happen."""
        if not _is_about_allocation(failure):
            rule = failure.symptom.key.removeprefix(f"{failure.stage}: ")
            return Cause(BACKEND, failure.stage, rule)
        if not self.assignment_is_right:
            return Cause(BACKEND, stages.ALLOCATION, f"the {self.allocator} allocator")
        if not self.slots_are_right:
            return Cause(BACKEND, stages.ALLOCATION, "spill slots")
        return Cause(BACKEND, stages.COLLECTION, "the roots of a call")


def names_its_cause(failure: Failure) -> bool:
    """For a misaligned operand, the rule that made it is yet to be found."""
    return bool(failure.stage) and failure.symptom.key != MISALIGNED


def _is_about_allocation(failure: Failure) -> bool:
    return failure.stage == stages.ALLOCATION and failure.symptom.kind is Kind.INVARIANT


def cause_of_objection(case: Case, failure: Failure) -> Cause | None:
    """What an inquiry would conclude, with no record of the stages. None if it takes one."""
    if not (failure.symptom.kind.is_objection and names_its_cause(failure)):
        return None
    checkers = FineCheckers()
    if not _is_about_allocation(failure):
        return checkers.cause_of(failure)
    trial = Trial(case.module, profile=case.settings.profile)
    build_image(trial, case.settings, checkers)
    return checkers.cause_of(trial.findings[0]) if trial.findings else None
