"""The main job as property tests: whatever Hypothesis draws, the oracles agree."""

import pytest
from hypothesis import given, note, settings

from backend.ir.printer import format_module
from fuzz.strategies import cases


def assert_agreement(referee, case):
    note(f"; settings: {case.settings}\n{format_module(case.module)}")
    assert referee.examine(case.module, [case.settings]).failures == []


@pytest.mark.parametrize("size", [5, 20, 60, 200])
def test_machine_code_agrees_with_the_interpreter(backend_referee, size):
    @given(cases(size, inputs=8))
    def check(case):
        assert_agreement(backend_referee, case)

    check()


@settings(max_examples=40)
@given(case=cases())
def test_every_oracle_agrees(referee, case):
    assert_agreement(referee, case)
