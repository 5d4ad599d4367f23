"""Steering a campaign toward what it has seldom reached.

A batch is guided only by batches well before it, and by all of those. So its programs do not depend
on how many workers there are, or on which of them finishes first.
"""

from collections import Counter
from itertools import accumulate
from random import Random

from backend.regalloc.problem import Event
from fuzz.campaign.plan import BATCH, Reach, Recipe

_SEEDS_PER_BATCH = BATCH // 2
_ALLOCATIONS = frozenset(event.value for event in Event)


def _guided_by(batch: int) -> int:
    """The number of batches that guide this one. The gap lets that many run at once."""
    return max(batch // 2, batch - 256)


def _worth(event: str) -> int:
    """An allocator's choice has many ways to go wrong, and a form with an address has few."""
    return 60 if event in _ALLOCATIONS else 4 if event.startswith(("select", "rewrite")) else 1


class Feedback:
    def __init__(self, seed: int):
        self._seed = seed
        #: How many programs have reached each event, in all.
        self.counts: Counter[str] = Counter()
        self._arrived: dict[int, list[Reach]] = {}
        self._outstanding: dict[int, int] = {}
        #: The batches before `_settled`, summed up.
        self._guide = Reach(Counter(), {})
        self._settled = 0

    def record(self, batch: int, programs: int, reach: Reach) -> None:
        self.counts.update(reach.counts)
        self._arrived.setdefault(batch, []).append(reach)
        self._outstanding[batch] = self._outstanding.get(batch, BATCH) - programs

    def seeds_for(self, batch: int) -> list[Recipe] | None:
        """Programs that reached rare events. None if the batches that decide are not all in."""
        while self._settled < _guided_by(batch):
            if self._outstanding.get(self._settled, BATCH):
                return None
            del self._outstanding[self._settled]
            whole = Reach(Counter(), {})
            for reach in self._arrived.pop(self._settled):
                whole.add(reach)
            self._guide.counts.update(whole.counts)
            # The latest seeds replace the earlier ones, or a rare event would have only one shape.
            self._guide.smallest.update(whole.smallest)
            self._settled += 1
        counts, smallest = self._guide
        events = sorted(smallest)
        if not events:
            return []
        weights = list(accumulate(_worth(event) / counts[event] for event in events))
        random = Random(self._seed << 32 | batch)
        return [
            smallest[event][1]
            for event in random.choices(events, cum_weights=weights, k=_SEEDS_PER_BATCH)
        ]
