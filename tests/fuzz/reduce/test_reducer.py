from itertools import count, islice

import pytest

from backend.compiler import compile_module
from backend.ir import tree
from backend.ir.checker import check_module
from backend.ir.errors import IRError
from backend.ir.parser import parse
from backend.ir.printer import format_module
from backend.ir.traverse import count_ops, walk_module
from backend.settings import Settings
from fuzz.case import Case, Failure, Kind, Symptom
from fuzz.reduce.reducer import PASSES, Reducer, weight
from fuzz.reduce.rename import renamed
from fuzz.reduce.view import View
from fuzz.trial import Trial
from oracles.interp.engine import Budget
from tests.support import seeded_case


class FailsOn:
    """A referee whose compiler crashes on what `trigger` names."""

    def __init__(self, trigger):
        self.trigger = trigger

    def check_backend(self, trial, settings, only=None):
        assert trial.is_defined
        if key := self.trigger(trial.module):
            trial.failures.append(Failure(Symptom(Kind.COMPILER_CRASH, "compiler", key), key))

    def retry(self, trial, settings, symptom):
        self.check_backend(trial, settings)
        return next((each for each in trial.failures if each.symptom == symptom), None)


def reduce(case, trigger):
    referee, trial = FailsOn(trigger), Trial(case.module)
    referee.check_backend(trial, case.settings)
    return Reducer(referee, case, trial.failures[0], seconds=600).run()


def has(kind):
    return lambda module: "x" * any(isinstance(node, kind) for node in walk_module(module))


@pytest.mark.parametrize(
    "kind",
    [
        tree.Switch,
        tree.Loop,
        tree.Store,
        tree.Exit,
        tree.Let,
        tree.Call,
        tree.Try,
        tree.Raise,
        tree.TailCall,
        tree.ComputedGoto,
        tree.Kill,
        tree.LinkConst,
    ],
)
def test_little_is_left_besides_the_trigger(kind):
    cases = (seeded_case(seed, 100) for seed in count())
    for case in islice((case for case in cases if has(kind)(case.module)), 4):
        smallest = reduce(case, has(kind))
        assert has(kind)(smallest.module)
        assert count_ops(smallest.module) <= 3, format_module(smallest.module)
        assert Trial(parse(format_module(smallest.module))).is_defined
        assert smallest.settings == Settings(level=0)


def test_it_does_not_slip_to_another_failure():
    def trigger(module):
        text = format_module(module)
        return "both" if "mul" in text and "xor" in text else "mul" * ("mul" in text)

    text = "func f(a: i8) -> i8 { a = mul.i8(a, 3)\nreturn not.i8(xor.i8(a, 5)) }\nrun f(1)"
    smallest = reduce(Case(parse(text), Settings()), trigger).module
    assert trigger(smallest) == "both"
    assert "not" not in format_module(smallest)


@pytest.mark.parametrize("edits", PASSES, ids=lambda edits: edits.__name__)
def test_every_edit_is_refused_by_the_checker_or_compiles_and_prints(edits):
    budget, accepted = Budget(steps=5000), 0
    for seed in range(60):
        module = parse(format_module(seeded_case(seed, 40, inputs=1).module))
        for edit in islice(edits(View(module, budget)), seed % 3, 24, 3):
            candidate = edit()
            weight(candidate)
            try:
                check_module(candidate)
            except IRError:
                continue
            accepted += 1
            Trial(candidate, budget)
            compile_module(parse(format_module(renamed(candidate))), Settings())
    assert accepted
