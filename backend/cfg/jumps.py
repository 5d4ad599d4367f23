"""Doing away with jumps in allocated machine code."""

from backend.cfg.graph import Block, Graph, Instruction
from backend.cfg.properties import InsnProperties

_MAX_DUPLICATED = 4


def skip_jumps(graph: Graph[Instruction], properties: InsnProperties[Instruction]) -> None:
    """Send each edge past the blocks that only jump on."""
    destination: dict[Block[Instruction], Block[Instruction]] = {graph.entry: graph.entry}
    for block in graph.blocks:
        passed = {}
        while block not in destination and block not in passed:
            passed[block] = True
            if block.succs and properties.is_jump(block.insns[0]):
                block = block.succs[0].target
        for each in passed:
            destination[each] = destination.get(block, block)
    for block in graph.blocks:
        for edge in block.succs:
            if destination[block] is block and destination[edge.target] is not edge.target:
                graph.retarget(edge, destination[edge.target])
    graph.drop_unreachable()


def duplicate_tails(graph: Graph[Instruction], properties: InsnProperties[Instruction]) -> bool:
    """A short block that leaves the function takes the place of each jump to it."""
    changed = False
    for tail in graph.blocks:
        if tail.succs or tail.is_cold or len(tail.insns) > _MAX_DUPLICATED:
            continue
        for edge in list(tail.preds):
            if properties.is_jump(edge.source.insns[-1]):
                edge.source.insns[-1:] = [properties.replicate(insn) for insn in tail.insns]
                graph.remove_edge(edge)
                changed = True
    graph.drop_unreachable()
    return changed
