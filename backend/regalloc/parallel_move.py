"""Turning simultaneous moves into a sequence."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Place = TypeVar("Place", bound=Hashable)


def sequence_moves(
    moves: Iterable[tuple[Place, Place]], temporary_for: Callable[[Place], Place]
) -> list[tuple[Place, Place]]:
    """Order (destination, source) pairs so that no source is overwritten before it is read.

    Destinations must be distinct. A cycle is broken by saving one source to `temporary_for` it.
    """
    pending = {destination: source for destination, source in moves if destination != source}
    if pending.keys().isdisjoint(pending.values()):
        return list(pending.items())
    readers = Counter(pending.values())
    ordered: list[tuple[Place, Place]] = []

    def drain(destination: Place) -> None:
        while destination in pending and not readers[destination]:
            source = pending.pop(destination)
            ordered.append((destination, source))
            readers[source] -= 1
            destination = source

    for destination in list(pending):
        drain(destination)
    # Only cycles are left, in which each place has exactly one reader.
    for destination in list(pending):
        if destination in pending:
            source = pending[destination]
            saved = pending[destination] = temporary_for(source)
            ordered.append((saved, source))
            readers[source] = 0
            drain(source)
    return ordered
