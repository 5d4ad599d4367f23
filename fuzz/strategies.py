"""Hypothesis strategies. They run the campaign's generator, with every choice as a draw."""

from functools import cache

import hypothesis
from hypothesis import strategies as st

from backend.ir.module import Module
from backend.ir.printer import format_module
from fuzz.bounds import DEFAULT_INPUTS
from fuzz.case import Case
from fuzz.generate.choices import Choices
from fuzz.generate.program import generate

#: Hypothesis drops an example that makes more than a few thousand draws.
MAX_SIZE = 400
MAX_INPUTS = 32
# Hypothesis also draws the numbers that it finds in whatever source has been imported. None lies
# just above this one, so they do not change when a worker has had to import the reducer.
_ZERO = 7**9


@cache
def _integers_below(limit: int) -> st.SearchStrategy[int]:
    return st.integers(_ZERO, _ZERO + limit - 1)


@cache
def _bytes(count: int) -> st.SearchStrategy[bytes]:
    return st.binary(min_size=count, max_size=count)


class _DrawnChoices(Choices):
    def __init__(self, draw: st.DrawFn):
        self._draw = draw

    def below(self, limit: int) -> int:
        return self._draw(_integers_below(limit)) - _ZERO if limit > 1 else 0

    def bits(self, count: int) -> int:
        # Hypothesis favours small integers, but not small bytes.
        drawn = self._draw(_bytes((count + 7) // 8))
        return int.from_bytes(drawn, "little") & ((1 << count) - 1)


@st.composite
def _cases(draw: st.DrawFn, size: int | None, inputs: int) -> Case:
    return generate(_DrawnChoices(draw), size, inputs)


def cases(size: int | None = None, inputs: int = DEFAULT_INPUTS) -> st.SearchStrategy[Case]:
    """Programs with compiler settings. `size` is in operators, and mixed by default."""
    if not 1 <= (size or 1) <= MAX_SIZE or not 1 <= inputs <= MAX_INPUTS:
        raise ValueError(f"a strategy can draw up to {MAX_SIZE} operators and {MAX_INPUTS} inputs")
    return _cases(size, inputs)


def programs(size: int | None = None, inputs: int = DEFAULT_INPUTS) -> st.SearchStrategy[Module]:
    """Well-typed modules whose runs all end and are all defined."""
    return cases(size, inputs).map(lambda case: case.module)


def sample(strategy: st.SearchStrategy[Case], seed: int, count: int) -> list[Case]:
    """Up to `count` cases with distinct code, outside any test."""
    distinct: dict[str, Case] = {}

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(case: Case) -> None:
        distinct.setdefault(format_module(case.module._replace(runs=())), case)

    collect()
    return list(distinct.values())
