"""Natural loops, and how they nest. A cycle with several entries is not one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Generic

from backend.cfg.dominators import Dominators
from backend.cfg.graph import (
    Block,
    Edge,
    Graph,
    Instruction,
    closing_edges,
    ranks,
    reverse_postorder,
)


class Loop(Generic[Instruction]):
    __slots__ = ("header", "back_edges", "parent", "children", "own", "depth", "first", "end")

    def __init__(self, header: Block[Instruction], back_edges: list[Edge[Instruction]]):
        self.header = header
        self.back_edges = back_edges
        self.parent: Loop[Instruction] | None = None
        self.children: list[Loop[Instruction]] = []
        #: The blocks that are in no inner loop.
        self.own = [header]
        self.depth = 1
        #: The loops within this one, itself included, have the numbers from `first` up to `end`.
        self.first, self.end = 0, 1

    def entries(self) -> list[Edge[Instruction]]:
        inside = set(self.back_edges)
        return [edge for edge in self.header.preds if edge not in inside]

    def blocks(self) -> Iterator[Block[Instruction]]:
        pending = [self]
        while pending:
            loop = pending.pop()
            yield from loop.own
            pending += loop.children


class Loops(Generic[Instruction]):
    def __init__(self, graph: Graph[Instruction]):
        #: Inner loops come before those around them.
        self.all: list[Loop[Instruction]] = []
        self._innermost: list[Loop[Instruction] | None] = [None] * graph.id_limit
        #: From a loop to one further out, as a shortcut to the outermost found so far.
        self._outer: dict[Loop[Instruction], Loop[Instruction]] = {}
        rank = graph.table(ranks)
        for header in reversed(graph.table(reverse_postorder)):
            if len(header.preds) > 1 and (closing := closing_edges(header, rank)):
                dominators = graph.table(Dominators)
                back_edges = [edge for edge in closing if dominators.dominates(header, edge.source)]
                if back_edges:
                    self._collect(Loop(header, back_edges))
        self._number()

    def _collect(self, loop: Loop[Instruction]) -> None:
        self.all.append(loop)
        self._innermost[loop.header.id] = loop
        pending = [edge.source for edge in loop.back_edges]
        while pending:
            block = pending.pop()
            inner = self._innermost[block.id]
            if inner is None:
                self._innermost[block.id] = loop
                loop.own.append(block)
                pending += [edge.source for edge in block.preds]
                continue
            while inner in self._outer:
                passed, inner = inner, self._outer[inner]
                self._outer[passed] = loop
            if inner is not loop:
                inner.parent = self._outer[inner] = loop
                loop.children.append(inner)
                pending += [edge.source for edge in inner.entries()]

    def _number(self) -> None:
        for loop in self.all:
            loop.end = 1 + sum(child.end for child in loop.children)
        next_free: dict[Loop[Instruction] | None, int] = {None: 0}
        for loop in reversed(self.all):
            loop.first = next_free[loop.parent]
            loop.end = next_free[loop.parent] = loop.first + loop.end
            next_free[loop] = loop.first + 1
            loop.depth = loop.parent.depth + 1 if loop.parent else 1

    def around(self, block: Block[Instruction]) -> Loop[Instruction] | None:
        return self._innermost[block.id]

    def depth(self, block: Block[Instruction]) -> int:
        loop = self._innermost[block.id]
        return loop.depth if loop else 0

    def contains(self, loop: Loop[Instruction], block: Block[Instruction]) -> bool:
        inner = self._innermost[block.id]
        return inner is not None and loop.first <= inner.first < loop.end

    def leaves(self, edge: Edge[Instruction]) -> bool:
        loop = self._innermost[edge.source.id]
        return loop is not None and not self.contains(loop, edge.target)
