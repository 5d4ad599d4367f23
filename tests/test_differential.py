"""The main job as property tests: whatever Hypothesis draws, the oracles agree."""

import pytest
from hypothesis import given

from fuzz.testing import assert_agreement, cases, differential


@pytest.mark.parametrize("size", [5, 20, 60, 200])
def test_machine_code_agrees_with_the_interpreter(size):
    @differential
    @given(cases(size, inputs=8))
    def check(case):
        assert_agreement(case, ["unicorn"])

    check()


@differential
@given(case=cases())
def test_every_oracle_agrees(case):
    assert_agreement(case)
