"""Iterated register coalescing, after George and Appel (TOPLAS 1996).

Each node has its own set of allowed colours, so fixed registers need no nodes. A copy to or from
a fixed register is not coalesced, but draws the choice of colour towards that register.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, filterfalse
from typing import Generic

from backend.cfg.graph import Instruction
from backend.cfg.properties import Location, Reg
from backend.regalloc.crowding import least_used_of_crowds, most_live
from backend.regalloc.interference import Crowded, Interference
from backend.regalloc.problem import Event, Problem
from backend.regalloc.spill import Spiller

_Copy = tuple[Reg, Reg]

# Each merge retries all the failed copies of its node, which in a long chain would be quadratic.
_MAX_TRIES = 16


def allocate(problem: Problem[Instruction]) -> None:
    spiller = Spiller(problem)
    try:
        interference = Interference(problem, most_live(problem))
    except Crowded:
        problem.events.add(Event.THINNED)
        surplus = least_used_of_crowds(problem)
        spiller.spill_everywhere(
            {reg: problem.new_slot(problem.classes[reg], reg) for reg in surplus}
        )
        interference = Interference(problem)
    while True:
        coloring = _Coloring(problem, interference, spiller.temporaries)
        spilled = coloring.run()
        if not spilled:
            break
        spiller.spill(spilled, interference)
        interference = Interference(problem)

    properties = problem.properties
    assignment: list[Location] = [*map(coloring.color_of, range(len(problem.classes)))]
    for block in problem.graph.blocks:
        kept = []
        for insn in block.insns:
            move = properties.as_move(insn)
            if move is None or assignment[move[0]] != assignment[move[1]]:
                properties.rename(insn, assignment)
                kept.append(insn)
        block.insns = kept


@cache
def _mask_of(regs: Sequence[Reg]) -> int:
    return sum(1 << reg for reg in regs)


class _Coloring(Generic[Instruction]):
    def __init__(
        self, problem: Problem[Instruction], graph: Interference[Instruction], unspillable: set[Reg]
    ):
        self._problem = problem
        self._first_virtual = problem.properties.first_virtual
        masks = {kind: _mask_of(regs) for kind, regs in problem.usable.items()}
        #: A node that leaves the graph keeps its neighbours, and they forget it.
        self._neighbours = graph.neighbours
        self._allowed = {
            reg: masks[problem.classes[reg]] & ~graph.blocked[reg] for reg in self._neighbours
        }
        self._cost = {
            reg: math.inf
            if reg in unspillable
            else graph.accesses[reg] / (1 + (reg in problem.constants))
            for reg in self._neighbours
        }
        self._merged_into: dict[Reg, Reg] = {}
        self._colors: dict[Reg, Reg] = {}
        self._removed: dict[Reg, None] = {}

        #: For each node, the registers that it is copied with, and how often.
        self._partners: dict[Reg, list[tuple[Reg, float]]] = defaultdict(list)
        #: For each node, its copies that may yet be coalesced.
        self._open: dict[Reg, set[_Copy]] = defaultdict(set)
        self._weights = graph.copies
        self._to_try: list[tuple[float, _Copy]] = []
        #: The copies that failed their test, until a neighbour leaves.
        self._waiting: set[_Copy] = set()
        self._failures: Counter[_Copy] = Counter()
        for copy, weight in graph.copies.items():
            self._partners[copy[0]].append((copy[1], weight))
            self._partners[copy[1]].append((copy[0], weight))
            # A temporary of the spiller must stay short, or there would be no end to spilling.
            if min(copy) >= self._first_virtual and unspillable.isdisjoint(copy):
                self._open[copy[0]].add(copy)
                self._open[copy[1]].add(copy)
                self._to_try.append((-weight, copy))
        heapq.heapify(self._to_try)

        self._simplifiable: list[Reg] = []
        self._freezable: dict[Reg, None] = {}
        self._spillable = [(self._spill_priority(reg), reg) for reg in self._neighbours]
        heapq.heapify(self._spillable)
        for reg in self._neighbours:
            self._classify(reg)

    def run(self) -> dict[Reg, list[Reg]]:
        """Returns each node that got no colour, with the registers that were merged into it."""
        while len(self._removed) + len(self._merged_into) < len(self._neighbours):
            if self._simplifiable:
                self._remove(self._simplifiable.pop())
            elif self._to_try:
                self._coalesce(heapq.heappop(self._to_try)[1])
            elif self._freezable:
                self._freeze_and_remove(self._freezable.popitem()[0])
            else:
                priority, reg = heapq.heappop(self._spillable)
                if self._is_in_graph(reg) and priority < self._spill_priority(reg):
                    heapq.heappush(self._spillable, (self._spill_priority(reg), reg))
                else:
                    self._freeze_and_remove(reg)

        spilled = {reg: [reg] for reg in reversed(self._removed) if not self._choose_color(reg)}
        for reg in self._merged_into:
            spilled.get(self._find(reg), []).append(reg)
        return spilled

    def color_of(self, reg: Reg) -> Reg:
        return reg if reg < self._first_virtual else self._colors.get(self._find(reg), -1)

    def _find(self, reg: Reg) -> Reg:
        root, merged_into = reg, self._merged_into
        while root in merged_into:
            root = merged_into[root]
        # The whole path is shortened, or a long chain of copies would be walked from each link.
        while reg != root:
            following = merged_into[reg]
            merged_into[reg] = root
            reg = following
        return root

    def _is_in_graph(self, reg: Reg) -> bool:
        return reg not in self._removed and reg not in self._merged_into

    def _is_low(self, reg: Reg) -> bool:
        return len(self._neighbours[reg]) < self._allowed[reg].bit_count()

    def _spill_priority(self, reg: Reg) -> float:
        return self._cost[reg] / (1 + len(self._neighbours[reg]))

    def _classify(self, reg: Reg) -> None:
        if self._is_in_graph(reg) and self._is_low(reg):
            if self._open.get(reg):
                self._freezable[reg] = None
            else:
                self._simplifiable.append(reg)

    def _remove(self, reg: Reg) -> None:
        if self._is_in_graph(reg):
            self._removed[reg] = None
            self._freezable.pop(reg, None)
            self._leave(reg, self._neighbours[reg])

    def _leave(self, lost: Reg, others: Iterable[Reg]) -> None:
        """These nodes have one neighbour fewer."""
        for reg in others:
            neighbours = self._neighbours[reg]
            neighbours.remove(lost)
            if len(neighbours) + 1 == self._allowed[reg].bit_count():
                self._classify(reg)
                for each in (reg, *neighbours) if self._waiting else ():
                    self._retry(each)

    def _retry(self, reg: Reg) -> None:
        for copy in self._waiting.intersection(self._open.get(reg, ())):
            self._waiting.remove(copy)
            heapq.heappush(self._to_try, (-self._weights[copy], copy))

    def _close(self, copy: _Copy) -> None:
        self._waiting.discard(copy)
        for end in map(self._find, copy):
            self._open[end].discard(copy)

    def _freeze_and_remove(self, reg: Reg) -> None:
        if self._is_in_graph(reg):
            copies = list(self._open.get(reg, ()))
            for copy in copies:
                self._close(copy)
            self._remove(reg)
            for copy in copies:
                for end in copy:
                    self._classify(self._find(end))

    def _coalesce(self, copy: _Copy) -> None:
        a, b = self._find(copy[0]), self._find(copy[1])
        if copy not in self._open[a]:
            return
        classes = self._problem.classes
        is_possible = a != b and b not in self._neighbours[a] and classes[a] == classes[b]
        if is_possible and not self._is_safe(a, b):
            self._failures[copy] += 1
            if self._failures[copy] < _MAX_TRIES:
                self._waiting.add(copy)
            return
        self._close(copy)
        if is_possible:
            if len(self._neighbours[a]) < len(self._neighbours[b]):
                a, b = b, a
            self._merge(a, b)
        self._classify(a)
        self._classify(b)

    def _is_safe(self, a: Reg, b: Reg) -> bool:
        """Whether the merged node is sure to be no harder to colour: George's test, or Briggs's."""
        neighbours, allowed = self._neighbours, self._allowed
        for kept, merged in (a, b), (b, a):
            no_stricter = allowed[kept] and allowed[kept] & allowed[merged] == allowed[kept]
            if no_stricter and all(map(self._is_low, neighbours[merged] - neighbours[kept])):
                return True
        # A long-lived node has thousands of neighbours, so the count stops as soon as it can.
        colors = (allowed[a] & allowed[b]).bit_count()
        significant: set[Reg] = set()
        for each in filterfalse(self._is_low, chain(neighbours[a], neighbours[b])):
            significant.add(each)
            if len(significant) >= colors:
                break
        return len(significant) < colors

    def _merge(self, kept: Reg, merged: Reg) -> None:
        neighbours = self._neighbours
        self._problem.events.add(Event.COALESCED)
        self._merged_into[merged] = kept
        self._freezable.pop(merged, None)
        self._freezable.pop(kept, None)
        self._allowed[kept] &= self._allowed[merged]
        self._cost[kept] += self._cost[merged]
        # The smaller goes into the larger, or a long chain of copies would take quadratic time.
        fewer, more = sorted([self._open.pop(merged), self._open[kept]], key=len)
        more.update(fewer)
        shorter, longer = sorted([self._partners.pop(merged), self._partners[kept]], key=len)
        longer.extend(shorter)
        self._open[kept], self._partners[kept] = more, longer
        for other in neighbours[merged]:
            if other in neighbours[kept]:
                self._leave(merged, [other])
            else:
                neighbours[other].remove(merged)
                neighbours[other].add(kept)
                neighbours[kept].add(other)
        self._retry(kept)

    def _choose_color(self, reg: Reg) -> bool:
        """The neighbours that the node had when it left the graph are coloured by now."""
        free, colors, merged = self._allowed[reg], self._colors, self._merged_into
        for other in self._neighbours[reg]:
            color = colors.get(self._find(other) if other in merged else other)
            if color is not None:
                free &= ~(1 << color)
        if not free:
            assert self._cost[reg] < math.inf, "an instruction needs more registers than there are"
            return False
        gains: dict[Reg, float] = {}
        for partner, weight in self._partners.get(reg, ()):
            color = self.color_of(partner)
            if color >= 0 and free >> color & 1:
                gains[color] = gains.get(color, 0) + weight
        if gains:
            self._colors[reg] = max(gains, key=gains.__getitem__)
        else:
            usable = self._problem.usable[self._problem.classes[reg]]
            self._colors[reg] = next(color for color in usable if free >> color & 1)
        return True
