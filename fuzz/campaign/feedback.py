"""Steering a campaign toward what it has seldom reached.

Batches are grouped in epochs. A batch is guided only by epochs that ended well before it, and by
all of those. So its programs do not depend on how many workers there are, or on which of them
finishes first.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from operator import truediv
from random import Random

from backend.regalloc.problem import Event
from fuzz.campaign.plan import BATCH, Reach, Recipe

SEEDS_PER_BATCH = BATCH // 2
_LONGEST_EPOCH = 64
#: What it costs to check any program, in operators.
_OVERHEAD_OPS = 20
_ALLOCATIONS = frozenset(event.value for event in Event)


def _guided_by(batch: int) -> int:
    """The most batches that may guide this one. The gap lets that many run at once."""
    return max(batch // 2, batch - 256)


def _epoch_of(batch: int) -> range:
    """There are four epochs to each doubling of the batch's number."""
    length = min(1 << max(batch.bit_length() - 3, 0), _LONGEST_EPOCH)
    start = batch - batch % length
    return range(start, start + length)


def _worth(event: str) -> int:
    """An allocator's choice has many ways to go wrong, and a form with an address has few."""
    return 60 if event in _ALLOCATIONS else 4 if event.startswith(("select", "rewrite")) else 1


@dataclass
class Feedback:
    seed: int
    #: How many programs have reached each event, in all.
    counts: Counter[str] = field(default_factory=Counter)
    #: The batches before `settled`, summed up.
    guide: Reach = field(default_factory=Reach.nothing)
    settled: int = 0
    #: For each later epoch, by its first batch: how many programs are in, and what they reached.
    arrived: dict[int, tuple[int, Reach]] = field(default_factory=dict)

    def record(self, batch: int, programs: int, reach: Reach) -> None:
        self.counts.update(reach.counts)
        start = _epoch_of(batch).start
        earlier, whole = self.arrived.get(start) or (0, Reach.nothing())
        whole.add(reach)
        self.arrived[start] = earlier + programs, whole

    def seeds_for(self, batch: int) -> list[Recipe] | None:
        """Programs that reached rare events. None if the batches that decide are not all in."""
        while (epoch := _epoch_of(self.settled)).stop <= _guided_by(batch):
            programs, reach = self.arrived.get(epoch.start, (0, self.guide))
            if programs < BATCH * len(epoch):
                return None
            del self.arrived[epoch.start]
            self.guide.counts.update(reach.counts)
            # The latest seeds replace the earlier ones, or a rare event would have only one shape.
            self.guide.smallest.update(reach.smallest)
            self.settled = epoch.stop
        counts, smallest = self.guide
        events = sorted(smallest)
        if not events:
            return []
        # By cost too, or a long campaign would drift to the large programs that reach the rarest.
        costs = [_OVERHEAD_OPS + smallest[event][0][0] for event in events]
        gains = [_worth(event) / counts[event] for event in events]
        weights = list(accumulate(map(truediv, gains, costs)))
        random = Random(self.seed << 32 | batch)
        return [
            smallest[event][1]
            for event in random.choices(events, cum_weights=weights, k=SEEDS_PER_BATCH)
        ]
