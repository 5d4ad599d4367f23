"""Estimates of how often each block runs and each edge is taken."""

from typing import Generic

from backend.cfg.graph import (
    Block,
    Edge,
    EdgeKind,
    Graph,
    Instruction,
    closing_edges,
    ranks,
    reverse_postorder,
)
from backend.cfg.loops import Loops

_ITERATIONS = 8
_RARE = 0.001
# Deep nests would overflow, and beyond this the difference does not matter.
_MAX_FREQUENCY = 1e12


class Frequencies(Generic[Instruction]):
    """The entry runs once. A chance that the program gives beats any guess."""

    def __init__(self, graph: Graph[Instruction]):
        order, rank = graph.table(reverse_postorder), graph.table(ranks)
        self._loops = graph.table(Loops)
        self._doomed: set[Block[Instruction]] = set()
        for block in reversed(order):
            if block.is_cold or (self._doomed and self._leads_only_to_doom(block)):
                self._doomed.add(block)

        self.chance: dict[Edge[Instruction], float] = {}
        #: By block id.
        self.of = [0.0] * graph.id_limit
        self.of[graph.entry.id] = 1.0
        for block in order:
            if len(block.preds) > 1 and closing_edges(block, rank):
                self.of[block.id] = min(self.of[block.id] * _ITERATIONS, _MAX_FREQUENCY)
            weights = [*map(self._weight, block.succs)] if len(block.succs) > 1 else [1.0]
            total = sum(weights)
            for index, edge in enumerate(block.succs):
                chance = self.chance[edge] = weights[index] / total
                if rank[edge.target.id] > rank[block.id]:
                    self.of[edge.target.id] += self.of[block.id] * chance

    def _leads_only_to_doom(self, block: Block[Instruction]) -> bool:
        return bool(block.succs) and all(edge.target in self._doomed for edge in block.succs)

    def _weight(self, edge: Edge[Instruction]) -> float:
        if edge.chance is not None:
            return max(edge.chance, _RARE)
        if edge.target in self._doomed or edge.kind is EdgeKind.EXCEPTION:
            return _RARE
        return 1 / (_ITERATIONS - 1) if self._loops.leaves(edge) else 1.0

    def along(self, edge: Edge[Instruction]) -> float:
        return self.of[edge.source.id] * self.chance[edge]
