from hypothesis import given
from hypothesis import strategies as st

from backend.regalloc.parallel_move import sequence_moves

PLACES = st.integers(0, 5)


@given(
    st.dictionaries(PLACES, PLACES) | st.permutations(range(6)).map(lambda p: dict(enumerate(p)))
)
def test_the_sequence_has_the_effect_of_the_parallel_move(moves):
    contents = {place: place for place in range(6)}
    for destination, source in sequence_moves(moves.items(), lambda source: "temporary"):
        contents[destination] = contents[source]
    assert [contents[place] for place in range(6)] == [
        moves.get(place, place) for place in range(6)
    ]


def test_a_chain_needs_no_temporary():
    assert sequence_moves([(1, 0), (2, 1)], None) == [(2, 1), (1, 0)]
