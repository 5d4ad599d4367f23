"""Blocks and edges. One class serves the SSA form and machine code.

A block's last instruction decides how control leaves it, but names no target: the order of
`succs` does. So retargeting or splitting an edge never touches an instruction.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, Generic, TypeVar

Instruction = TypeVar("Instruction")
Table = TypeVar("Table")


class EdgeKind(Enum):
    JUMP = "jump"
    TAKEN = "taken"  # the first edge of a two-way branch
    NOT_TAKEN = "not taken"
    SIDE_EXIT = "side exit"  # the edge of a two-way branch that leaves a hyperblock
    SWITCH = "switch"
    EXCEPTION = "exception"  # the second edge of a block that ends with a call


class Edge(Generic[Instruction]):
    __slots__ = ("source", "target", "kind", "args", "chance")

    def __init__(self, source: Block[Instruction], target: Block[Instruction], kind: EdgeKind):
        self.source = source
        self.target = target
        self.kind = kind
        #: In SSA form, the value that each of the target's parameters takes along this edge.
        self.args: list[Instruction] = []
        #: How often the source leaves by this edge, if the program says.
        self.chance: float | None = None


class Block(Generic[Instruction]):
    __slots__ = ("id", "params", "insns", "preds", "succs", "is_cold", "alignment")

    def __init__(self, id: int):
        self.id = id
        #: In SSA form, the block's phi functions.
        self.params: list[Instruction] = []
        self.insns: list[Instruction] = []
        self.preds: list[Edge[Instruction]] = []
        self.succs: list[Edge[Instruction]] = []
        #: Whether it traps, raises or collects, and so should hardly ever run.
        self.is_cold = False
        self.alignment = 1

    def __repr__(self) -> str:
        return f"b{self.id}"


class Graph(Generic[Instruction]):
    """`blocks` is the order of the code. The entry comes first, and no edge leads to it."""

    def __init__(self) -> None:
        self.blocks: list[Block[Instruction]] = []
        #: Above every block id, so that a list can serve as a table of blocks.
        self.id_limit = 0
        self._tables: dict[object, Any] = {}

    @property
    def entry(self) -> Block[Instruction]:
        return self.blocks[0]

    def table(self, analysis: Callable[[Graph[Instruction]], Table]) -> Table:
        """A side table, which is computed on demand and kept until the graph's shape changes."""
        result: Table | None = self._tables.get(analysis)
        if result is None:
            result = self._tables[analysis] = analysis(self)
        return result

    def changed(self) -> None:
        """The methods below call this themselves."""
        self._tables.clear()

    def new_block(self) -> Block[Instruction]:
        block: Block[Instruction] = Block(self.id_limit)
        self.id_limit += 1
        self.blocks.append(block)
        self.changed()
        return block

    def connect(
        self, source: Block[Instruction], target: Block[Instruction], kind: EdgeKind = EdgeKind.JUMP
    ) -> Edge[Instruction]:
        edge = Edge(source, target, kind)
        source.succs.append(edge)
        target.preds.append(edge)
        self.changed()
        return edge

    def copy_edge(
        self, edge: Edge[Instruction], source: Block[Instruction], target: Block[Instruction]
    ) -> Edge[Instruction]:
        twin = self.connect(source, target, edge.kind)
        twin.chance = edge.chance
        return twin

    def retarget(self, edge: Edge[Instruction], target: Block[Instruction]) -> None:
        edge.target.preds.remove(edge)
        edge.target = target
        target.preds.append(edge)
        self.changed()

    def remove_edge(self, edge: Edge[Instruction]) -> None:
        edge.source.succs.remove(edge)
        edge.target.preds.remove(edge)
        self.changed()

    def move_succs(self, old: Block[Instruction], new: Block[Instruction]) -> None:
        """`new` leaves as `old` did, and no longer as it did itself."""
        for edge in list(new.succs):
            self.remove_edge(edge)
        new.succs, old.succs = old.succs, []
        for edge in new.succs:
            edge.source = new
        self.changed()

    def split_edge(
        self, edge: Edge[Instruction], insns: Sequence[Instruction]
    ) -> Block[Instruction]:
        """Put a new block on an edge. The last of `insns` is a jump."""
        middle = self.new_block()
        middle.insns += insns
        # The old edge keeps its place among the target's predecessors, and its arguments.
        first_half = Edge(edge.source, middle, edge.kind)
        first_half.chance = edge.chance
        edge.source.succs[edge.source.succs.index(edge)] = first_half
        middle.preds.append(first_half)
        edge.source, edge.kind, edge.chance = middle, EdgeKind.JUMP, None
        middle.succs.append(edge)
        return middle

    def drop_unreachable(self) -> None:
        order = self.table(reverse_postorder)
        if len(order) < len(self.blocks):
            reached = set(order)
            for block in self.blocks:
                if block not in reached:
                    block.preds, block.succs = [], []
                elif len(block.preds) > 1:
                    block.preds = [edge for edge in block.preds if edge.source in reached]
            self.blocks = [block for block in self.blocks if block in reached]
            self.changed()
            self._tables[reverse_postorder] = order

    def dissolve(self) -> None:
        """Undo its cycles, so that it is freed at once and needs no garbage collection."""
        for block in self.blocks:
            block.preds = block.succs = []
        self.changed()

    def sort(self) -> None:
        """Put the blocks in reverse postorder, and drop those that cannot be reached."""
        self.drop_unreachable()
        self.blocks = list(self.table(reverse_postorder))


def depth_first(root: Table, successors: Callable[[Table], list[Table]]) -> list[Table]:
    """Reverse postorder. Successors are searched last to first, which keeps them in order."""
    reached = {root}
    postorder = []
    path = [(root, successors(root))]
    while path:
        node, unexplored = path[-1]
        if not unexplored:
            postorder.append(node)
            path.pop()
        elif (target := unexplored.pop()) not in reached:
            reached.add(target)
            path.append((target, successors(target)))
    return postorder[::-1]


def reverse_postorder(graph: Graph[Instruction]) -> list[Block[Instruction]]:
    return depth_first(graph.entry, lambda block: [edge.target for edge in block.succs])


def ranks(graph: Graph[Instruction]) -> list[int]:
    """By block id, the place in reverse postorder. An edge that does not go up closes a cycle."""
    table = [-1] * graph.id_limit
    for rank, block in enumerate(graph.table(reverse_postorder)):
        table[block.id] = rank
    return table


def closing_edges(block: Block[Instruction], rank: list[int]) -> list[Edge[Instruction]]:
    """The edges into a block that close a cycle."""
    return [edge for edge in block.preds if rank[edge.source.id] >= rank[block.id]]
