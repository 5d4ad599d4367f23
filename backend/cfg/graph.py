"""Blocks and edges. One class serves the SSA form and machine code.

A block's last instruction decides how control leaves it, but names no target: the order of
`succs` does. So retargeting or splitting an edge never touches an instruction.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Generic, TypeVar

Instruction = TypeVar("Instruction")


class EdgeKind(Enum):
    JUMP = "jump"
    TAKEN = "taken"  # the first edge of a two-way branch
    NOT_TAKEN = "not taken"
    SWITCH = "switch"
    EXCEPTION = "exception"  # the second edge of a block that ends with a call


class Edge(Generic[Instruction]):
    __slots__ = ("source", "target", "kind", "args")

    def __init__(self, source: Block[Instruction], target: Block[Instruction], kind: EdgeKind):
        self.source = source
        self.target = target
        self.kind = kind
        #: In SSA form, the value that each of the target's parameters takes along this edge.
        self.args: list[Instruction] = []


class Block(Generic[Instruction]):
    __slots__ = ("id", "params", "insns", "preds", "succs")

    def __init__(self, id: int):
        self.id = id
        #: In SSA form, the block's phi functions.
        self.params: list[Instruction] = []
        self.insns: list[Instruction] = []
        self.preds: list[Edge[Instruction]] = []
        self.succs: list[Edge[Instruction]] = []

    def __repr__(self) -> str:
        return f"b{self.id}"


class Graph(Generic[Instruction]):
    """`blocks` is the order of the code. The entry comes first, and no edge leads to it."""

    def __init__(self) -> None:
        self.blocks: list[Block[Instruction]] = []
        #: Above every block id, so that a list can serve as a table of blocks.
        self.id_limit = 0

    @property
    def entry(self) -> Block[Instruction]:
        return self.blocks[0]

    def new_block(self) -> Block[Instruction]:
        block: Block[Instruction] = Block(self.id_limit)
        self.id_limit += 1
        self.blocks.append(block)
        return block

    def connect(
        self, source: Block[Instruction], target: Block[Instruction], kind: EdgeKind = EdgeKind.JUMP
    ) -> Edge[Instruction]:
        edge = Edge(source, target, kind)
        source.succs.append(edge)
        target.preds.append(edge)
        return edge

    def remove_edge(self, edge: Edge[Instruction]) -> None:
        edge.source.succs.remove(edge)
        edge.target.preds.remove(edge)

    def split_edge(self, edge: Edge[Instruction], insns: Sequence[Instruction]) -> None:
        """Put a new block on an edge. The last of `insns` is a jump."""
        middle = self.new_block()
        middle.insns += insns
        # The old edge keeps its place among the target's predecessors, and its arguments.
        first_half = Edge(edge.source, middle, edge.kind)
        edge.source.succs[edge.source.succs.index(edge)] = first_half
        middle.preds.append(first_half)
        edge.source, edge.kind = middle, EdgeKind.JUMP
        middle.succs.append(edge)

    def sort(self) -> None:
        """Put the blocks in reverse postorder, and drop those that cannot be reached.

        Successors are searched last to first, which keeps the arms of a branch in source order.
        """
        reached = [False] * self.id_limit
        reached[self.entry.id] = True
        postorder = []
        path = [(self.entry, list(self.entry.succs))]
        while path:
            block, unexplored = path[-1]
            if not unexplored:
                postorder.append(block)
                path.pop()
                continue
            target = unexplored.pop().target
            if not reached[target.id]:
                reached[target.id] = True
                path.append((target, list(target.succs)))
        if len(postorder) < len(self.blocks):
            for block in postorder:
                block.preds = [edge for edge in block.preds if reached[edge.source.id]]
        self.blocks = postorder[::-1]
