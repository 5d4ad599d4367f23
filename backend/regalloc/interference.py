"""The interference graph."""

import math
from collections import defaultdict
from typing import Generic

from backend.cfg.frequency import Frequencies
from backend.cfg.graph import Block, Instruction
from backend.cfg.properties import Reg
from backend.regalloc.liveness import compute_liveness
from backend.regalloc.problem import Problem


class Crowded(Exception):
    pass


class Interference(Generic[Instruction]):
    """Only virtual registers are nodes. A fixed one is a bit in the masks of those it meets."""

    def __init__(self, problem: Problem[Instruction], most_live: float = math.inf):
        """Raises `Crowded` if more values of one bank than that are live together."""
        self._problem = problem
        self._most_live = most_live
        self.liveness = compute_liveness(problem.graph, problem.properties)
        self.neighbours: dict[Reg, set[Reg]] = {}
        self.blocked = [0] * len(problem.classes)
        #: How often each copy runs, by its destination and source.
        self.copies: dict[tuple[Reg, Reg], float] = defaultdict(float)
        #: How often each register is read or written, and how often it is live across a call.
        self.accesses = [0.0] * len(problem.classes)
        self.crossings = [0.0] * len(problem.classes)
        frequency = problem.graph.table(Frequencies).of
        for block in problem.graph.blocks:
            self._add_block(block, frequency[block.id])
        neighbours = self.neighbours
        for reg, others in neighbours.items():
            others.discard(reg)
            for other in others:
                neighbours[other].add(reg)

    def _add_block(self, block: Block[Instruction], frequency: float) -> None:
        properties, classes = self._problem.properties, self._problem.classes
        first_virtual = properties.first_virtual
        neighbours, blocked, accesses = self.neighbours, self.blocked, self.accesses
        by_bank: dict[int, set[Reg]] = defaultdict(set)
        live_fixed = 0
        for reg in self.liveness.live_out[block.id]:
            if reg < first_virtual:
                live_fixed |= 1 << reg
            else:
                by_bank[classes[reg].bank].add(reg)

        for insn in reversed(block.insns):
            move = properties.as_move(insn)
            # The two ends of a copy hold one value, so it does not set them against each other.
            source = move[1] if move else -1
            if move:
                self.copies[move] += frequency
            clobbered = 0
            for reg in properties.defs(insn):
                if reg < first_virtual:
                    clobbered |= 1 << reg
                    continue
                live = by_bank[classes[reg].bank]
                live.discard(reg)
                if len(live) > self._most_live:
                    raise Crowded
                met = live - {source} if source in live else live
                if reg in neighbours:
                    neighbours[reg] |= met
                else:
                    neighbours[reg] = met.copy()
                blocked[reg] |= (
                    live_fixed & ~(1 << source) if 0 <= source < first_virtual else live_fixed
                )
                accesses[reg] += frequency
            if clobbered:
                self._clobber(by_bank, clobbered, source, frequency * properties.is_call(insn))
                live_fixed &= ~clobbered
            for reg in properties.uses(insn):
                if reg < first_virtual:
                    live_fixed |= 1 << reg
                else:
                    by_bank[classes[reg].bank].add(reg)
                    accesses[reg] += frequency

    def _clobber(self, live: dict[int, set[Reg]], mask: int, source: Reg, calls: float) -> None:
        for bank in live.values():
            for reg in bank:
                if reg != source:
                    self.blocked[reg] |= mask
                    self.crossings[reg] += calls
