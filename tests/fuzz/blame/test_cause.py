from hypothesis import given
from hypothesis import strategies as st

from fuzz.blame.cause import Cause

causes = st.builds(
    Cause,
    st.sampled_from(["backend", "tcc"]),
    st.sampled_from(["selection", "allocation"]),
    st.sampled_from(["", "load"]),
    st.frozensets(st.sampled_from("abcdef")),
)


def selection(rule, suspects):
    return Cause("backend", "selection", rule, frozenset(suspects))


def test_one_helper_joins_two_rules_and_a_chance_overlap_does_not():
    assert selection("extend", "a").is_same_bug(selection("divide", "abcde"))
    assert not selection("load", "abc").is_same_bug(selection("load", "cdef"))


@given(causes, causes)
def test_sameness_is_symmetric_and_survives_narrowing(a, b):
    assert a.is_same_bug(a)
    assert a.is_same_bug(b) == b.is_same_bug(a)
    if a.is_same_bug(b):
        assert a.narrowed_by(b).is_same_bug(a)
        assert a.narrowed_by(b).is_same_bug(b)
