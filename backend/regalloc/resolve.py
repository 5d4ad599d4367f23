"""Rewriting code by the locations that linear scan chose."""

from collections import defaultdict
from typing import Generic

from backend.cfg.graph import Block, Edge, Instruction
from backend.cfg.properties import Location, Reg, RegClass, Slot
from backend.regalloc.intervals import Interval
from backend.regalloc.liveness import Liveness
from backend.regalloc.parallel_move import sequence_moves
from backend.regalloc.problem import Event, Problem

#: A virtual register, with where it must go and where it is.
_Transfer = tuple[Reg, Location, Location]


def apply_assignment(
    problem: Problem[Instruction], liveness: Liveness, block_start: list[int], parts: list[Interval]
) -> None:
    """Rename registers, and add moves wherever a value changes its location."""
    _Resolver(problem, liveness, parts).run(block_start)


class _Resolver(Generic[Instruction]):
    def __init__(self, problem: Problem[Instruction], liveness: Liveness, parts: list[Interval]):
        self._problem = problem
        self._liveness = liveness
        self._where: list[Location] = list(range(len(problem.classes)))
        self._swap_slots: dict[RegClass, Slot] = {}
        #: The parts that follow a register's first, by the instruction at which they begin.
        self._later_parts: dict[int, list[Interval]] = defaultdict(list)
        self._split: set[Reg] = set()
        seen = set()
        for part in sorted(parts, key=lambda part: part.bounds[0]):
            if part.reg in seen:
                self._split.add(part.reg)
                self._later_parts[part.bounds[0] & ~1].append(part)
            else:
                self._where[part.reg] = part.location
                seen.add(part.reg)

    def run(self, block_start: list[int]) -> None:
        blocks = list(self._problem.graph.blocks)
        on_entry, on_exit = {}, {}
        for block in blocks:
            start = block_start[block.id]
            # A value that moves at the start of a block is moved on the edges instead.
            self._advance(start)
            on_entry[block] = self._locations(self._liveness.live_in[block.id])
            self._rewrite(block, start)
            on_exit[block] = self._locations(self._liveness.live_out[block.id])
        for block in blocks:
            for edge in list(block.succs):
                sources = on_exit[block]
                transfers = [
                    (reg, location, sources[reg])
                    for reg, location in on_entry[edge.target].items()
                    if location != sources[reg]
                ]
                if transfers:
                    self._put_on_edge(edge, self._moves(sorted(transfers, key=lambda t: t[0])))

    def _locations(self, live: set[Reg]) -> dict[Reg, Location]:
        return {reg: self._where[reg] for reg in live & self._split}

    def _advance(self, position: int) -> list[_Transfer]:
        """Switch to the parts that begin at this instruction."""
        transfers = []
        for part in self._later_parts.pop(position, ()):
            # A part that begins with a write has no earlier value to take over.
            if part.bounds[0] == position:
                transfers.append((part.reg, part.location, self._where[part.reg]))
            self._where[part.reg] = part.location
        return transfers

    def _rewrite(self, block: Block[Instruction], position: int) -> None:
        properties, where = self._problem.properties, self._where
        rewritten: list[Instruction] = []
        for insn in block.insns:
            if position in self._later_parts:
                rewritten += self._moves(self._advance(position))
            position += 2
            move = properties.as_move(insn)
            if move is None:
                properties.rename(insn, where)
                rewritten.append(insn)
            elif where[move[0]] != where[move[1]]:
                kind = self._problem.classes[max(move)]
                rewritten.append(properties.move(where[move[0]], where[move[1]], kind))
        block.insns = rewritten

    def _moves(self, transfers: list[_Transfer]) -> list[Instruction]:
        """Only registers can form a cycle, because each value has a slot of its own."""
        problem = self._problem
        kinds = {source: problem.classes[reg] for reg, _, source in transfers}

        def swap_slot(source: Location) -> Location:
            problem.events.add(Event.CYCLE)
            kind = kinds[source]
            if kind not in self._swap_slots:
                self._swap_slots[kind] = problem.new_slot(kind)
            kinds[self._swap_slots[kind]] = kind
            return self._swap_slots[kind]

        ordered = sequence_moves([transfer[1:] for transfer in transfers], swap_slot)
        return [problem.properties.move(to, source, kinds[source]) for to, source in ordered]

    def _put_on_edge(self, edge: Edge[Instruction], moves: list[Instruction]) -> None:
        properties = self._problem.properties
        if len(edge.target.preds) == 1:
            edge.target.insns[:0] = moves
        elif len(edge.source.succs) == 1 and not properties.uses(edge.source.insns[-1]):
            edge.source.insns[-1:-1] = moves
        else:
            self._problem.events.add(Event.EDGE_SPLIT)
            self._problem.graph.split_edge(edge, [*moves, properties.jump()])
