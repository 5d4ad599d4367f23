"""Dominators and control dependence, after Cooper, Harvey and Kennedy."""

from collections.abc import Sequence
from typing import Generic

from backend.cfg.graph import Block, Graph, Instruction, depth_first, ranks, reverse_postorder


def _immediate(preds: Sequence[Sequence[int]]) -> list[int]:
    """Nodes are numbered in reverse postorder, and node 0 is the root."""
    parent = [0] + [-1] * (len(preds) - 1)
    # From the deepest predecessor up, so that a long ladder of branches is climbed once.
    deepest_first = [sorted(each, reverse=True) for each in preds]
    has_cycles = any(each and each[0] >= node for node, each in enumerate(deepest_first))
    while True:
        changed = False
        for node in range(1, len(preds)):
            common = -1
            for other in deepest_first[node]:
                if parent[other] < 0:
                    continue
                while common >= 0 and other != common:
                    if other > common:
                        other = parent[other]
                    else:
                        common = parent[common]
                common = other
            if parent[node] != common:
                parent[node], changed = common, True
        if not (changed and has_cycles):
            return parent


class Dominators(Generic[Instruction]):
    """Requires that every block be reachable."""

    def __init__(self, graph: Graph[Instruction]):
        order, rank = graph.table(reverse_postorder), graph.table(ranks)
        parent = _immediate([[rank[edge.source.id] for edge in block.preds] for block in order])
        sizes = [1] * len(order)
        for node in range(len(order) - 1, 0, -1):
            sizes[parent[node]] += sizes[node]

        # Each subtree gets a run of numbers, so dominance is a test of ranges.
        self._first = [0] * graph.id_limit
        self._end = [len(order)] * graph.id_limit
        #: The blocks, each before all those that it dominates and next to them.
        self.preorder: list[Block[Instruction]] = list(order)
        next_free = [1] * len(order)
        for node in range(1, len(order)):
            number = next_free[parent[node]]
            next_free[parent[node]] += sizes[node]
            next_free[node] = number + 1
            block = self.preorder[number] = order[node]
            self._first[block.id], self._end[block.id] = number, number + sizes[node]

    def dominates(self, above: Block[Instruction], below: Block[Instruction]) -> bool:
        return self._first[above.id] <= self._first[below.id] < self._end[above.id]


def control_dependences(
    graph: Graph[Instruction],
) -> dict[Block[Instruction], list[Block[Instruction]]]:
    """For each block, the blocks whose choice of successor decides whether it runs.

    Closing a cycle counts as a way out of the function, since a loop may never end.
    """
    rank = graph.table(ranks)
    ways_out = {
        block: None
        for block in graph.blocks
        if not block.succs or any(rank[edge.target.id] <= rank[block.id] for edge in block.succs)
    }

    def backwards(block: Block[Instruction] | None) -> list[Block[Instruction] | None]:
        return [*ways_out] if block is None else [edge.source for edge in block.preds]

    order = depth_first(None, backwards)
    number = {block: index for index, block in enumerate(order)}
    succs: list[list[int]] = [[]]
    for block in order[1:]:
        assert block is not None
        succs.append([number[edge.target] for edge in block.succs] + [0] * (block in ways_out))
    post_dominator = _immediate(succs)

    deciders: dict[Block[Instruction], list[Block[Instruction]]] = {b: [] for b in graph.blocks}
    for branch in graph.blocks:
        for node in succs[number[branch]]:
            while node != post_dominator[number[branch]]:
                dependent = order[node]
                assert dependent is not None
                if deciders[dependent][-1:] == [branch]:
                    break
                deciders[dependent].append(branch)
                node = post_dominator[node]
    return deciders
