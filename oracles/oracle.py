"""The interface of a compiler under test, other than Trine's own backend."""

from collections.abc import Sequence
from typing import Protocol

from oracles.outcome import Outcome
from oracles.subject import Subject

#: A package offers an oracle as an entry point of this group, which takes no argument and gives it.
ENTRY_POINTS = "trine.oracles"


class Oracle(Protocol):
    def run(self, subjects: Sequence[Subject]) -> Sequence[Sequence[Outcome]]:
        """For each subject, an outcome for each of its runs, every run from fresh data.

        What the compiler under test does wrong is an outcome: an `Aborted` one if it crashes, or
        if its code faults or hangs. Raise `HarnessError` only if nothing at all can be tested.
        """

    def close(self) -> None: ...
