"""One module, with the interpreter's word on it and every failure so far."""

from collections.abc import Sequence

from backend.ir.module import Module
from backend.ir.printer import format_run
from backend.settings import Settings
from fuzz.case import Failure, Kind, Symptom
from oracles.compare import difference, ends_as
from oracles.describe import describe
from oracles.interp.engine import Budget
from oracles.interp.interpreter import AMPLE, Interpreter
from oracles.outcome import Aborted, Outcome
from oracles.roster import (
    INTERPRETER,
)
from oracles.subject import Subject


class Trial:
    def __init__(
        self,
        module: Module,
        budget: Budget = AMPLE,
        *,
        profile: bool = False,
        variant: int | None = None,
    ):
        self.module = module
        interpreter = Interpreter(module, budget, profile=profile)
        self.ops = interpreter.ops()
        self.references = [interpreter.run(run) for run in module.runs]
        self.executed_ops = interpreter.executed_ops()
        self.failures: list[Failure] = []
        #: What its compilations reached.
        self.events: set[str] = set()

        #: The indices of the runs that count. No other oracle is shown the rest.
        self._defined = []
        for index, (run, reference) in enumerate(zip(module.runs, self.references, strict=True)):
            results = module.functions[run.function].results
            if isinstance(reference.ending, Aborted):
                symptom = Symptom(Kind(reference.ending.problem.value), INTERPRETER)
                self._fail(symptom, index, describe(reference, results))
                continue
            self._defined.append(index)
            if run.expected is not None and not ends_as(run.expected, reference, results):
                wanted = describe(Outcome(run.expected), results)
                problem = f"{describe(reference, results)}, but its line says that it {wanted}"
                self._fail(Symptom(Kind.EXPECTATION, INTERPRETER), index, problem)
        self.subject = Subject(
            module._replace(runs=tuple(module.runs[index] for index in self._defined)),
            [self.references[index] for index in self._defined],
            interpreter.survey,
            variant,
        )
        #: What each oracle that was asked said last about the runs of `subject`.
        self.outcomes: dict[str, Sequence[Outcome]] = {INTERPRETER: self.subject.references}
        self._found_right: Sequence[Outcome] | None = None

    @property
    def is_defined(self) -> bool:
        return len(self._defined) == len(self.references)

    def budget_for_edits(self) -> Budget:
        """For near copies of the module. An edit that makes a loop endless is refused quickly."""
        return Budget(steps=1000 + 2 * sum(reference.steps for reference in self.references))

    @property
    def findings(self) -> list[Failure]:
        """Those that raise an alarm come first."""
        found = [failure for failure in self.failures if failure.symptom.kind.is_finding]
        return sorted(found, key=lambda failure: not failure.symptom.kind.is_alarm)

    def _fail(
        self, symptom: Symptom, index: int, problem: str, settings: Settings | None = None
    ) -> None:
        call = format_run(self.module, self.module.runs[index]._replace(expected=None))
        self.failures.append(Failure(symptom, f"{call} {problem}", index, settings))

    def compare(self, oracle: str, outcomes: Sequence[Outcome], settings: Settings | None) -> None:
        """Take an oracle's outcomes for the runs of `subject`."""
        self.outcomes[oracle] = outcomes
        if outcomes is self._found_right:
            return
        before = len(self.failures)
        for index, actual in zip(self._defined, outcomes, strict=True):
            reference = self.references[index]
            problem = difference(self.module, self.module.runs[index], reference, actual)
            if problem is not None:
                self._fail(_symptom(oracle, reference, actual), index, problem, settings)
        if len(self.failures) == before:
            self._found_right = outcomes


def _symptom(oracle: str, reference: Outcome, actual: Outcome) -> Symptom:
    if isinstance(actual.ending, Aborted):
        return Symptom(Kind(actual.ending.problem.value), oracle, actual.ending.key)
    # A wrong value is the same failure whether it is returned or stored. A wrong trap is not.
    wanted, got = type(reference.ending).__name__.lower(), type(actual.ending).__name__.lower()
    return Symptom(Kind.MISMATCH, oracle, "" if wanted == got else f"{got}, not {wanted}")
