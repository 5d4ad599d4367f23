"""Timing, and a row of the table."""

import gc
import resource
import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    ours: float
    #: What it is divided by, and the name of that.
    peer: float
    peer_name: str
    #: A bound on the ratio: the least if `is_floor`, and otherwise the most.
    target: float | None = None
    is_floor: bool = False

    def __str__(self) -> str:
        ratio, verdict = self.ours / self.peer, ""
        if self.target is not None:
            is_met = ratio >= self.target if self.is_floor else ratio <= self.target
            bound = f"{'>=' if self.is_floor else '<='} {self.target:<5g}"
            verdict = f"{bound} {'met' if is_met else 'MISSED'}"
        figures = f"{self.ours:9.4g}{self.peer:9.4g} {self.peer_name:18}{ratio:7.2f}"
        return f"{self.what:58}{figures}  {verdict}"


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def fastest(
    action: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = cpu_seconds
) -> float:
    times = []
    for _ in range(repeats):
        gc.collect()
        start = clock()
        action()
        times.append(clock() - start)
    return min(times)
