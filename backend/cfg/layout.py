"""The order of the blocks: likely successors next, loops in one piece, and cold code last."""

import heapq

from backend.cfg.frequency import Frequencies
from backend.cfg.graph import Block, EdgeKind, Graph, Instruction, ranks, reverse_postorder
from backend.cfg.loops import Loops

_COLD_CHANCE = 0.03
_ENTRY_ALIGNMENT, _LOOP_ALIGNMENT = 16, 32
_MIN_ALIGNED_FREQUENCY = 2


def _cold_blocks(graph: Graph[Instruction]) -> set[Block[Instruction]]:
    chance, rank = graph.table(Frequencies).chance, graph.table(ranks)
    cold: set[Block[Instruction]] = set()
    for block in graph.table(reverse_postorder)[1:]:
        if all(
            edge.source in cold
            or edge.kind is EdgeKind.SIDE_EXIT
            or (chance[edge] < _COLD_CHANCE and edge.kind is not EdgeKind.SWITCH)
            for edge in block.preds
            if rank[edge.source.id] < rank[block.id]
        ):
            cold.add(block)
    return cold


def lay_out(graph: Graph[Instruction]) -> None:
    """A block is placed once all the warm blocks that go forward to it are."""
    graph.sort()
    if len(graph.blocks) == 1:
        return
    chance, loops, rank = graph.table(Frequencies).chance, graph.table(Loops), graph.table(ranks)
    cold = _cold_blocks(graph)
    waiting_for = [0] * graph.id_limit
    forward = {
        block: [
            e for e in block.succs if rank[e.target.id] > rank[block.id] and e.target not in cold
        ]
        for block in graph.blocks
        if block not in cold
    }
    for edges in forward.values():
        for edge in edges:
            waiting_for[edge.target.id] += 1

    # Deepest in loops first; then the latest to become ready, and of those the likeliest.
    order: list[Block[Instruction]] = []
    ready = [(0, 0, 0.0, 0, graph.entry)]
    while ready:
        block = heapq.heappop(ready)[-1]
        order.append(block)
        for edge in forward[block]:
            target = edge.target
            waiting_for[target.id] -= 1
            if not waiting_for[target.id]:
                priority = -loops.depth(target), -len(order), -chance[edge], rank[target.id]
                heapq.heappush(ready, (*priority, target))
    graph.blocks = order + [block for block in graph.blocks if block in cold]


def align_code(graph: Graph[Instruction]) -> None:
    """The entry, and the top of each innermost loop that is likely to run."""
    graph.entry.alignment = _ENTRY_ALIGNMENT
    frequencies = graph.table(Frequencies)
    for loop in graph.table(Loops).all:
        if not loop.children and frequencies.of[loop.header.id] >= _MIN_ALIGNED_FREQUENCY:
            loop.header.alignment = _LOOP_ALIGNMENT
