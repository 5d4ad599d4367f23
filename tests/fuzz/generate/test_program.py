from statistics import mean

import pytest
from hypothesis import given

from backend.ir.checker import check_module
from backend.ir.module import Traps
from backend.ir.printer import format_module
from fuzz.strategies import cases, programs, sample
from fuzz.trial import Trial
from oracles.interp.engine import Budget
from tests.support import seeded_case


@given(programs())
def test_drawn_programs_are_well_typed_and_defined(module):
    check_module(module)
    assert Trial(module, Budget(steps=200_000)).failures == []
    assert len({run.args for run in module.runs}) == 16


@pytest.mark.parametrize(("size", "count"), [(1, 200), (100, 300), (2000, 10)])
def test_seeded_programs_are_well_typed_and_defined(size, count):
    for seed in range(count):
        module = seeded_case(seed, size).module
        check_module(module)
        assert Trial(module, Budget(steps=200_000)).failures == [], seed


def test_programs_have_the_size_asked_for_and_mostly_run():
    trials = [Trial(seeded_case(seed, 100, 16).module) for seed in range(150)]
    assert 90 <= mean(trial.ops for trial in trials) <= 115
    assert mean(trial.executed_ops / trial.ops for trial in trials) > 0.75
    endings = [each.ending for trial in trials for each in trial.references]
    assert 0.02 < mean(isinstance(ending, Traps) for ending in endings) < 0.25


def test_a_seed_gives_one_program():
    texts = [format_module(seeded_case(seed).module) for seed in (1, 2, 1)]
    assert texts[0] == texts[2] != texts[1]


def test_hypothesis_gives_a_sample_outside_a_test():
    assert len(sample(cases(30), seed=1, count=20)) >= 8


def test_a_strategy_refuses_what_hypothesis_would_drop():
    with pytest.raises(ValueError, match="up to"):
        cases(size=5000)
