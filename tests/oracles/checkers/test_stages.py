"""Each checker must object when a stage is sabotaged."""

import pytest

from backend.compiler import compile_module
from backend.ir.parser import parse
from backend.settings import ALLOCATORS, Settings
from backend.x86.insn import Flow
from backend.x86.properties import PROPERTIES
from oracles.checkers.stages import Checkers, StageFailed

MODULE = parse("""
extern act(i64)
func f(a: i64, b: i64, x: f64) -> i64, f64 {
  var box: ref = alloc.ref(0, 8)
again:
  if gts.i64(a, 9) { b = mul.i64(b, a) }
  call act(b)
  a, b = b, sub.i64(a, 1)
  if gts.i64(b, 0) { goto again }
  return add.i64(a, field.i64(box, 0)), x
}""")


def compile_with(hook, sabotage, settings=Settings(level=0)):  # noqa: B008
    class Saboteur(Checkers):
        pass

    def sabotaged(self, *args):
        sabotage(args[-1].graph)
        getattr(Checkers, hook)(self, *args)

    setattr(Saboteur, hook, sabotaged)
    compile_module(MODULE, settings, Saboteur())


def insns_of(graph):
    return [insn for block in graph.blocks for insn in block.insns]


def named(graph, name):
    return next(insn for insn in insns_of(graph) if insn.op.name == name)


def use_too_early(graph):
    named(graph, "sub").args[0] = named(graph, "mul")


def mix_types(graph):
    named(graph, "sub").args[0] = graph.entry.params[2]


@pytest.mark.parametrize(
    ("sabotage", "rule"),
    [
        (use_too_early, "may not be defined"),
        (mix_types, "wrong types"),
        (lambda graph: graph.entry.succs[0].args.pop(), "do not fit"),
        (lambda graph: graph.blocks[1].preds.pop(), "disagree"),
        (lambda graph: graph.blocks[1].insns.pop(), "has no end"),
        (lambda graph: graph.blocks[1].succs.reverse(), "stale"),
    ],
)
def test_broken_ssa(sabotage, rule):
    with pytest.raises(StageFailed, match=rule):
        compile_with("after_pass", sabotage)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_no_move_of_the_allocators_can_be_dropped_unseen(allocator):
    settings = Settings(level=0, allocator=allocator, registers=4)
    reloads = []

    def is_reload(insn):
        return isinstance((PROPERTIES.as_transfer(insn) or [None])[0], int)

    compile_with(
        "after_allocation", lambda g: reloads.extend(filter(is_reload, insns_of(g))), settings
    )
    assert len(reloads) > 3
    for index in range(len(reloads)):

        def drop(graph, index=index):
            victim = list(filter(is_reload, insns_of(graph)))[index]
            for block in graph.blocks:
                block.insns = [insn for insn in block.insns if insn is not victim]

        with pytest.raises(StageFailed, match=r"wrong value|holds no ref"):
            compile_with("after_allocation", drop, settings)


def test_a_root_that_is_left_out():
    def forget_roots(graph):
        for insn in insns_of(graph):
            if insn.form.flow is Flow.CALL:
                insn.detail.roots = ()

    with pytest.raises(StageFailed, match="wrong value"):
        compile_with("after_allocation", forget_roots)
