"""The search: try edits, and keep each that is smaller, still defined, and fails the same way."""

import time
from collections.abc import Callable, Iterator
from itertools import islice

from backend.ir import tree
from backend.ir.checker import is_well_typed
from backend.ir.module import Module
from backend.ir.parser import parse
from backend.ir.printer import format_module
from backend.ir.traverse import assigned_by, is_op, walk
from backend.ir.types import Type
from backend.settings import REGISTER_LIMITS, Settings
from fuzz.case import Case, Failure, Symptom, with_failing_run
from fuzz.reduce import calls, expressions, interface, statements
from fuzz.reduce.rename import renamed
from fuzz.reduce.view import Edit, View, without_unused
from fuzz.referee import Referee
from fuzz.trial import Trial

#: Those that remove the most for each try come first.
PASSES: list[Callable[[View], Iterator[Edit]]] = [
    interface.drop_definitions,
    interface.enter_at_callee,
    statements.delete_statements,
    expressions.isolate_operators,
    interface.drop_results,
    interface.return_early,
    statements.unwrap_blocks,
    calls.simplify_calls,
    expressions.replace_by_value,
    expressions.hoist_operands,
    statements.drop_parts,
    statements.inline_variables,
    interface.drop_parameters,
    calls.inline_calls,
    statements.structure_to_gotos,
    statements.drop_hints,
    expressions.simplify_literals,
    interface.simplify_inputs,
]


def _complexity(type: Type, bits: int) -> int:
    if type.is_float:
        return bits.bit_count()
    return abs(type.signed(bits)).bit_length() + bits.bit_count() // type.bits


def _trimmings(node: tree.Node) -> int:
    hints = [getattr(node, field, None) is not None for field in ("region", "chance")]
    initializes = isinstance(node, tree.Store) and node.kind.initializes
    return sum(hints) + initializes + isinstance(node, (tree.TailCall, tree.LinkConst))


def weight(module: Module) -> tuple[int, ...]:
    """Every accepted edit lowers this, so the search ends."""
    ops = parts = reads = digits = 0
    for function in module.functions.values():
        params = {param.name for param in function.params}
        parts += 1 + len(function.results) + len(function.slots)
        digits += 100 * len(params)
        for node in walk(function.body):
            ops += is_op(node)
            parts += 1 + len(assigned_by(node)) + len(node.blocks)
            if isinstance(node, tree.Const):
                digits += _complexity(node.type, node.bits)
            elif isinstance(node, tree.Var):
                # A parameter is simpler than a local, and a literal simpler still.
                reads += 1 + (node.name not in params)
            elif isinstance(node, tree.Switch):
                parts += sum(map(len, node.cases))
            elif isinstance(node, tree.ComputedGoto):
                parts += len(node.labels)
            else:
                reads += _trimmings(node)
    for declaration in [*module.externs.values(), *module.sigs.values()]:
        parts += 1 + sum(map(len, declaration.signature))
    parts += len(module.constants)
    for data in module.data.values():
        parts += 1
        digits += data.size + len(data.initial)
    for run in module.runs:
        params_of_run = module.functions[run.function].params
        for param, value in zip(params_of_run, run.args, strict=True):
            digits += _complexity(param.type, value) if isinstance(value, int) else 64
    return ops, parts, reads, digits


class Reducer:
    """`best` and `failure` are valid at every moment, so a reduction can be stopped early."""

    def __init__(
        self,
        referee: Referee,
        case: Case,
        failure: Failure,
        seconds: float = 60,
        is_same_bug: Callable[[Case, Failure], bool] = lambda case, failure: True,
    ):
        """`is_same_bug` is a stricter test than that of the symptom."""
        self._is_same_bug = is_same_bug
        self._referee = referee
        self._symptom: Symptom = failure.symptom
        self._deadline = time.monotonic() + seconds
        self._tried: set[int] = set()
        case, self.failure = with_failing_run(case, failure)
        self.tries = 0

        runs = tuple(run._replace(expected=None) for run in case.module.runs)
        module = case.module._replace(runs=runs)
        # Through text, so that no node is shared.
        self.best = Case(parse(format_module(module)), case.settings)
        self._budget = Trial(self.best.module).budget_for_edits()
        self._weight = weight(self.best.module)
        self._view = View(self.best.module, self._budget)

    def run(self) -> Case:
        progress = bool(self.best.module.runs) and self._fails(self.best)
        while progress:
            before = self.best
            self._simplify_settings()
            for edits in PASSES:
                self._apply(edits)
            progress = self.best is not before
        self._accept_if_failing(self.best._replace(module=renamed(self.best.module)))
        return self.best

    def _apply(self, edits: Callable[[View], Iterator[Edit]]) -> None:
        """After a success, go on from the same place in the new program's list of edits."""
        position = 0
        while True:
            for edit in islice(edits(self._view), position, None):
                if time.monotonic() > self._deadline:
                    return
                if self._try(edit()):
                    break
                position += 1
            else:
                return

    def _try(self, module: Module) -> bool:
        if weight(module) >= self._weight or not is_well_typed(module):
            return False
        fingerprint = hash((format_module(module), self.best.settings))
        if fingerprint in self._tried:
            return False
        self._tried.add(fingerprint)
        if not self._accept_if_failing(self.best._replace(module=module)):
            return False
        tidy = without_unused(self.best.module)
        if len(tidy.functions) < len(module.functions):
            self._try(tidy)
        return True

    def _simplify_settings(self) -> None:
        for name, plain in Settings(level=0)._asdict().items():
            settings = self.best.settings._replace(**{name: plain})
            if settings != self.best.settings:
                self._accept_if_failing(self.best._replace(settings=settings))
        registers = self.best.settings.registers
        if registers == REGISTER_LIMITS[-1]:
            return
        # A bug that needs a shortage of registers needs the fewest values when it is worst.
        for limit in range(REGISTER_LIMITS[0], registers):
            fewer = self.best.settings._replace(registers=limit)
            if self._accept_if_failing(self.best._replace(settings=fewer)):
                return

    def _accept_if_failing(self, case: Case) -> bool:
        earlier = self.failure
        if not self._fails(case):
            return False
        # It will be stored as text, whose line numbers can change the code.
        case = case._replace(module=parse(format_module(case.module)))
        if not self._fails(case):
            self.failure = earlier
            return False
        self.best = case
        self._weight = weight(case.module)
        self._view = View(case.module, self._budget)
        return True

    def _fails(self, case: Case) -> bool:
        self.tries += 1
        trial = Trial(case.module, self._budget, profile=case.settings.profile)
        if not trial.is_defined:
            return False
        failure = self._referee.retry(trial, case.settings, self._symptom)
        if failure is None or not self._is_same_bug(case, failure):
            return False
        self.failure = failure
        return True
