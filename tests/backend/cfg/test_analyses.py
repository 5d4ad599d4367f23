"""Dominators, loops and layout on random graphs, against their definitions."""

from hypothesis import given
from hypothesis import strategies as st

from backend.cfg.dominators import Dominators, control_dependences
from backend.cfg.frequency import Frequencies
from backend.cfg.graph import Graph
from backend.cfg.layout import lay_out
from backend.cfg.loops import Loops
from backend.cfg.verify import verify_graph


def build(successors):
    graph = Graph()
    blocks = [graph.new_block() for _ in successors]
    for block, targets in zip(blocks, successors, strict=True):
        block.insns.append("end")
        for target in targets:
            graph.connect(block, blocks[target])
    graph.sort()
    return graph


GRAPHS = st.lists(st.lists(st.integers(1, 8), max_size=3), min_size=9, max_size=9).map(build)


def reachable(start, avoiding, step=lambda block: [edge.target for edge in block.succs]):
    seen, pending = set(), [start]
    while pending:
        block = pending.pop()
        if block not in seen and block is not avoiding:
            seen.add(block)
            pending += step(block)
    return seen


@given(GRAPHS)
def test_dominators(graph):
    dominates = graph.table(Dominators).dominates
    for above in graph.blocks:
        others = reachable(graph.entry, avoiding=above)
        assert {b for b in graph.blocks if not dominates(above, b)} == others


@given(GRAPHS)
def test_loops(graph):
    loops = graph.table(Loops)
    for loop in loops.all:
        body = {loop.header}
        for edge in loop.back_edges:
            body |= reachable(edge.source, loop.header, lambda b: [e.source for e in b.preds])
        assert set(loop.blocks()) == body == {b for b in graph.blocks if loops.contains(loop, b)}


@given(GRAPHS)
def test_layout_keeps_every_block_and_the_entry(graph):
    before = list(graph.blocks)
    lay_out(graph)
    verify_graph(graph)
    assert (graph.entry, set(graph.blocks)) == (before[0], set(before))


def test_an_arm_depends_on_its_branch_and_the_join_does_not():
    graph = build([[1, 2], [3], [3], []])
    deciders = {block.id: found for block, found in control_dependences(graph).items()}
    assert deciders == {0: [], 1: [graph.entry], 2: [graph.entry], 3: []}


def test_frequencies_and_their_cache():
    graph = build([[1], [1, 2], []])
    assert [round(each, 6) for each in graph.table(Frequencies).of] == [1, 8, 1]
    graph.remove_edge(graph.blocks[1].succs[0])
    assert graph.table(Frequencies).of == [1, 1, 1]
