import pytest

from backend.regalloc.intervals import Interval


@pytest.mark.parametrize(
    ("position", "head", "rest"),
    [
        (4, [1, 4], [4, 6, 10, 15]),
        (6, [1, 6], [10, 15]),
        (8, [1, 6], [10, 15]),
        (10, [1, 6], [10, 15]),
        (12, [1, 6, 10, 12], [12, 15]),
    ],
)
def test_split(position, head, rest):
    interval = Interval(40, [1, 6, 10, 15], [])
    assert interval.split(position).bounds == rest
    assert interval.bounds == head
