"""What must hold of every graph."""

from backend.cfg.graph import Edge, Graph, Instruction, reverse_postorder


class BrokenInvariant(Exception):
    """A stage of the compiler left something that later stages may not be given."""


def require(holds: object, rule: str, where: object = "") -> None:
    if not holds:
        raise BrokenInvariant(rule, str(where))


def verify_graph(graph: Graph[Instruction]) -> None:
    blocks = set(graph.blocks)
    require(len(blocks) == len(graph.blocks), "a block is listed twice")
    require(not graph.entry.preds, "an edge leads to the entry")
    leaving: list[Edge[Instruction]] = []
    arriving: list[Edge[Instruction]] = []
    agree = True
    for block in graph.blocks:
        if not block.insns:
            require(False, "a block is empty")
        for edge in block.succs:
            agree &= edge.source is block
        for edge in block.preds:
            agree &= edge.target is block
        leaving += block.succs
        arriving += block.preds
    edges = set(leaving)
    agree &= len(edges) == len(leaving) == len(arriving) and edges == set(arriving)
    require(agree, "the two ends of an edge disagree")
    order = reverse_postorder(graph)
    require(set(order) == blocks, "a block cannot be reached")
    require(order == graph.table(reverse_postorder), "a side table is stale")
