"""Linear scan with interval splitting, after Wimmer and Mössenböck (VEE 2005).

Each machine register has a timeline of the ranges that occupy it, which takes the place of the
paper's active and inactive lists. A spilled value is reloaded just before its next need.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Generic

from backend.cfg.graph import Instruction
from backend.cfg.properties import Reg, Slot
from backend.regalloc.intervals import NEVER, Interval, Lifetimes, build_intervals
from backend.regalloc.liveness import compute_liveness
from backend.regalloc.problem import Event, Problem
from backend.regalloc.resolve import apply_assignment


def allocate(problem: Problem[Instruction]) -> None:
    liveness = compute_liveness(problem.graph, problem.properties)
    lifetimes = build_intervals(problem, liveness)
    parts = _Scan(problem, lifetimes).run()
    apply_assignment(problem, liveness, lifetimes.block_start, parts)


class _Timeline:
    """The disjoint ranges that occupy one machine register. Fixed uses have no owner."""

    __slots__ = ("starts", "ends", "owners")

    def __init__(self, fixed: Interval | None):
        self.starts = fixed.bounds[::2] if fixed else []
        self.ends = fixed.bounds[1::2] if fixed else []
        self.owners: list[Interval | None] = [None] * len(self.starts)

    def free_until(self, interval: Interval) -> int:
        """The first position at which the interval meets an occupant."""
        starts, ends, bounds = self.starts, self.ends, interval.bounds
        index = 0
        while index < len(bounds):
            occupant = bisect_right(ends, bounds[index])
            if occupant == len(ends):
                break
            if starts[occupant] < bounds[index + 1]:
                return max(starts[occupant], bounds[index])
            index = bisect_right(bounds, starts[occupant]) & ~1
        return NEVER

    def occupants(self, start: int, end: int) -> list[Interval | None]:
        return self.owners[bisect_right(self.ends, start) : bisect_left(self.starts, end)]

    def add(self, interval: Interval) -> None:
        bounds = interval.bounds
        for index in range(0, len(bounds), 2):
            place = bisect_right(self.ends, bounds[index])
            self.starts.insert(place, bounds[index])
            self.ends.insert(place, bounds[index + 1])
            self.owners.insert(place, interval)

    def release(self, bounds: list[int]) -> None:
        """Free these ranges. The first may be the end part of an occupied range."""
        for index in range(0, len(bounds), 2):
            place = bisect_right(self.ends, bounds[index])
            if self.starts[place] < bounds[index]:
                self.ends[place] = bounds[index]
            else:
                del self.starts[place], self.ends[place], self.owners[place]


class _Scan(Generic[Instruction]):
    def __init__(self, problem: Problem[Instruction], lifetimes: Lifetimes):
        self._problem = problem
        self._partners = lifetimes.partners
        intervals = lifetimes.intervals
        self._timelines = {
            reg: _Timeline(intervals.get(reg)) for bank in problem.usable.values() for reg in bank
        }
        first_virtual = problem.properties.first_virtual
        #: The machine register that each register was given most recently.
        self._latest: dict[Reg, Reg] = {reg: reg for reg in self._timelines}
        self._slots: dict[Reg, Slot] = {}
        self._parts = [interval for reg, interval in intervals.items() if reg >= first_virtual]
        self._waiting = [(part.bounds[0], part.reg, part) for part in self._parts]

    def run(self) -> list[Interval]:
        """Every part of every virtual register, each with its location."""
        heapq.heapify(self._waiting)
        while self._waiting:
            start, _, current = heapq.heappop(self._waiting)
            self._place(current, start)
        return self._parts

    def _place(self, current: Interval, start: int) -> None:
        bank = self._problem.usable[self._problem.classes[current.reg]]
        best, best_until = bank[0], -1
        for reg in [*self._preferences(current.reg, bank), *bank]:
            until = self._timelines[reg].free_until(current)
            if until == NEVER:
                self._assign(current, reg, until)
                return
            if until > best_until:
                best, best_until = reg, until

        need = current.next_need(start)
        if need < best_until & ~1:
            self._assign(current, best, best_until)
        elif need & ~1 > start:
            self._spill(current)
        else:
            best = self._evict_for(current, bank)
            self._assign(current, best, self._timelines[best].free_until(current))

    def _preferences(self, reg: Reg, bank: Sequence[Reg]) -> list[Reg]:
        """The registers that would make a copy unnecessary."""
        latest = self._latest
        related = [reg, *self._partners.get(reg, ())[-4:][::-1]]
        return [latest[each] for each in related if latest.get(each) in bank]

    def _assign(self, current: Interval, reg: Reg, until: int) -> None:
        if until != NEVER:
            self._problem.events.add(Event.SPLIT)
            self._postpone(current.split(until & ~1))
        current.location = self._latest[current.reg] = reg
        self._timelines[reg].add(current)

    def _postpone(self, rest: Interval) -> None:
        self._parts.append(rest)
        heapq.heappush(self._waiting, (rest.bounds[0], rest.reg, rest))

    def _spill(self, interval: Interval) -> None:
        """Keep the interval in memory up to the instruction that next needs it."""
        reg = interval.reg
        if reg not in self._slots:
            self._slots[reg] = self._problem.new_slot(self._problem.classes[reg], reg)
        interval.location = self._slots[reg]
        need = interval.next_need(interval.bounds[0])
        if need < interval.bounds[-1]:
            self._postpone(interval.split(need & ~1))

    def _evict_for(self, current: Interval, bank: Sequence[Reg]) -> Reg:
        """Free the register whose occupant is needed last, for the instruction at hand."""
        start = current.bounds[0]
        before = start & ~1
        end = min(current.bounds[1], before + 2)
        victim, victim_need = None, before + 1
        for reg in bank:
            occupants = self._timelines[reg].occupants(start, end)
            if len(occupants) == 1 and occupants[0] is not None:
                need = occupants[0].next_need(before)
                if need > victim_need:
                    victim, victim_need = occupants[0], need
        assert victim is not None, "an instruction needs more registers than there are"

        self._problem.events.add(Event.EVICTED)
        freed = victim.location
        assert isinstance(freed, int)
        if victim.bounds[0] < before:
            victim = victim.split(before)
            self._parts.append(victim)
        self._timelines[freed].release(victim.bounds)
        self._spill(victim)
        return freed
