"""Which registers hold a value that will be read."""

from typing import NamedTuple

from backend.cfg.graph import Graph, Instruction
from backend.cfg.properties import DefUse, Reg


class Liveness(NamedTuple):
    """Sets of registers, by block id."""

    live_in: list[set[Reg]]
    live_out: list[set[Reg]]


def compute_liveness(graph: Graph[Instruction], properties: DefUse[Instruction]) -> Liveness:
    """Only newly found registers travel backwards, so deep loop nests cost no extra sweeps."""
    live_in: list[set[Reg]] = [set() for _ in range(graph.id_limit)]
    live_out: list[set[Reg]] = [set() for _ in range(graph.id_limit)]
    written: list[set[Reg]] = [set() for _ in range(graph.id_limit)]
    uses, defs = properties.uses, properties.defs
    for block in graph.blocks:
        exposed, killed = live_in[block.id], written[block.id]
        for insn in reversed(block.insns):
            results = defs(insn)
            killed.update(results)
            exposed.difference_update(results)
            exposed.update(uses(insn))

    # `popitem` takes the latest entry, so the last block goes first.
    news = {block: set(live_in[block.id]) for block in graph.blocks}
    while news:
        block, arrived = news.popitem()
        for edge in block.preds:
            pred = edge.source
            fresh = arrived - live_out[pred.id]
            live_out[pred.id] |= fresh
            fresh = fresh - written[pred.id] - live_in[pred.id]
            if fresh:
                live_in[pred.id] |= fresh
                news.setdefault(pred, set()).update(fresh)
    return Liveness(live_in, live_out)
