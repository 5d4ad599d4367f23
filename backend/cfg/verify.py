"""What must hold of every graph."""

from backend.cfg.graph import Graph, Instruction, reverse_postorder


class BrokenInvariant(Exception):
    """A stage of the compiler left something that later stages may not be given."""


def require(holds: object, rule: str, where: object = "") -> None:
    if not holds:
        raise BrokenInvariant(rule, str(where))


def verify_graph(graph: Graph[Instruction]) -> None:
    blocks = set(graph.blocks)
    require(len(blocks) == len(graph.blocks), "a block is listed twice")
    require(not graph.entry.preds, "an edge leads to the entry")
    leaving = [edge for block in graph.blocks for edge in block.succs if edge.source is block]
    arriving = [edge for block in graph.blocks for edge in block.preds if edge.target is block]
    listed = sum(len(block.succs) + len(block.preds) for block in graph.blocks)
    agree = listed == 2 * len(set(leaving)) and set(leaving) == set(arriving)
    require(agree, "the two ends of an edge disagree")
    require(all(block.insns for block in graph.blocks), "a block is empty")
    order = reverse_postorder(graph)
    require(set(order) == blocks, "a block cannot be reached")
    require(order == graph.table(reverse_postorder), "a side table is stale")
