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
    nothing: list[set[Reg]] = [set()] * graph.id_limit
    live_in, live_out, written = nothing, nothing.copy(), nothing.copy()
    uses, defs = properties.uses, properties.defs
    for block in graph.blocks:
        exposed = live_in[block.id] = set()
        killed = written[block.id] = set()
        live_out[block.id] = set()
        for insn in block.insns:
            for reg in uses(insn):
                if reg not in killed:
                    exposed.add(reg)
            killed.update(defs(insn))

    # `popitem` takes the latest entry, so the last block goes first.
    news = {block: live_in[block.id].copy() for block in graph.blocks if block.preds}
    while news:
        block, arrived = news.popitem()
        for edge in block.preds:
            pred = edge.source
            fresh = arrived - live_out[pred.id]
            if not fresh:
                continue
            live_out[pred.id] |= fresh
            fresh = fresh - written[pred.id] - live_in[pred.id]
            if fresh:
                live_in[pred.id] |= fresh
                news.setdefault(pred, set()).update(fresh)
    return Liveness(live_in, live_out)
