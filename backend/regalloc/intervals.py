"""Live intervals over the blocks in their linear order.

Instruction i reads at position 2i and writes at 2i + 1. Ranges are half open. An interval is only
ever cut at an even position, that is between two instructions.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from backend.cfg.graph import Instruction
from backend.cfg.properties import Location, Reg
from backend.regalloc.liveness import Liveness
from backend.regalloc.problem import Problem

NEVER = 1 << 60


class Interval:
    """A part of one register's life that is spent in one location."""

    __slots__ = ("reg", "bounds", "needs", "location")

    def __init__(self, reg: Reg, bounds: list[int], needs: list[int]):
        self.reg = reg
        #: Start, end, start, end and so on, ascending.
        self.bounds = bounds
        #: The positions at which the register's value must be in a machine register, ascending.
        #: All parts of the register share this list.
        self.needs = needs
        self.location: Location = -1

    def next_need(self, position: int) -> int:
        index = bisect_left(self.needs, position)
        return self.needs[index] if index < len(self.needs) else NEVER

    def split(self, position: int) -> Interval:
        """Keep what lies before `position`, and return the rest. Neither may be empty."""
        bounds = self.bounds
        index = bisect_right(bounds, position)
        if index % 2 and bounds[index - 1] < position:
            self.bounds, rest = [*bounds[:index], position], [position, *bounds[index:]]
        else:
            index -= index % 2
            self.bounds, rest = bounds[:index], bounds[index:]
        return Interval(self.reg, rest, self.needs)


class Lifetimes(NamedTuple):
    #: The whole life of each register that the code mentions.
    intervals: dict[Reg, Interval]
    #: For each register, the others that it is copied from or to.
    partners: dict[Reg, list[Reg]]
    #: The position of each block's first instruction, by block id.
    block_start: list[int]


def build_intervals(problem: Problem[Instruction], liveness: Liveness) -> Lifetimes:
    """One backward sweep. Lists are built in descending order and reversed at the end."""
    graph, properties = problem.graph, problem.properties
    first_virtual = properties.first_virtual
    bounds: list[list[int]] = [[] for _ in problem.classes]
    needs: list[list[int]] = [[] for _ in problem.classes]
    partners: dict[Reg, list[Reg]] = {}
    block_start = [0] * graph.id_limit

    # A live register has an open range: its bounds so far finish with that range's end.
    live: set[Reg] = set()
    position = 2 * sum(len(block.insns) for block in graph.blocks)
    for block in reversed(graph.blocks):
        live_out = liveness.live_out[block.id]
        for reg in live ^ live_out:
            bounds[reg].append(position)
        live = set(live_out)
        for insn in reversed(block.insns):
            position -= 2
            move = properties.as_move(insn)
            if move is not None:
                partners.setdefault(move[0], []).append(move[1])
                partners.setdefault(move[1], []).append(move[0])
            # A copy can be a load or a store, but not both at once.
            result_needs_register = move is None or move[1] >= first_virtual
            for reg in properties.defs(insn):
                if reg in live:
                    live.remove(reg)
                else:
                    _open_range(bounds[reg], position + 2)
                bounds[reg].append(position + 1)
                if result_needs_register:
                    needs[reg].append(position + 1)
            for reg in properties.uses(insn):
                if reg not in live:
                    live.add(reg)
                    _open_range(bounds[reg], position + 1)
                if move is None:
                    needs[reg].append(position)
        block_start[block.id] = position
    for reg in live:
        bounds[reg].append(0)

    intervals = {
        reg: Interval(reg, own[::-1], needs[reg][::-1]) for reg, own in enumerate(bounds) if own
    }
    return Lifetimes(intervals, partners, block_start)


def _open_range(bounds: list[int], end: int) -> None:
    """Begin a range backwards from `end`, joined to the following one if they touch."""
    if bounds and bounds[-1] == end:
        bounds.pop()
    else:
        bounds.append(end)
