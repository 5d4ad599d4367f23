"""Jumps, branches, switches and traps."""

from collections.abc import Sequence

from backend.cfg.graph import Edge
from backend.cfg.properties import Reg
from backend.ir.meaning import BOUNDS
from backend.regalloc.parallel_move import sequence_moves
from backend.ssa import values as ssa
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.forms import Cond
from backend.x86.insn import Label
from backend.x86.selector import Selector, rule

_MAX_LINEAR_CASES = 3


def follow(s: Selector, edge: Edge[Value]) -> None:
    """Give the target's parameters their values, all at once, and jump there."""
    pairs = list(zip(edge.target.params, edge.args, strict=True))
    copies = [(s.reg(param), s.reg(arg)) for param, arg in pairs if not arg.is_floating]
    for destination, source in sequence_moves(copies, lambda reg: s.temp(s.function.classes[reg])):
        s.copy(destination, source)
    for param, arg in pairs:
        if arg.is_floating:
            s.put(s.reg(param), arg)
    s.jump(s.labels[edge.target])


def _labels_for(s: Selector, edges: Sequence[Edge[Value]]) -> list[Label]:
    """Where to jump to take each edge. One that carries values needs `_place_copies`."""
    return [Label() if edge.args else s.labels[edge.target] for edge in edges]


def _place_copies(s: Selector, edges: Sequence[Edge[Value]], labels: Sequence[Label]) -> None:
    for edge, label in zip(edges, labels, strict=True):
        if edge.args:
            s.place(label)
            follow(s, edge)


@rule(ssa.JUMP)
def jump(s: Selector, v: Value) -> None:
    follow(s, s.block.succs[0])


@rule(ssa.BRANCH)
def branch(s: Selector, v: Value) -> None:
    taken, not_taken = s.block.succs
    labels = _labels_for(s, [taken])
    s.jump(labels[0], s.flags(v.args[0]))
    follow(s, not_taken)
    _place_copies(s, [taken], labels)


@rule(ssa.SWITCH)
def switch_by_search(s: Selector, v: Value) -> None:
    type = v.args[0].result_type
    labels = _labels_for(s, s.block.succs)
    cases = [
        (type.signed(value), label)
        for values, label in zip(v.detail, labels, strict=False)
        for value in values
    ]
    cases.sort(key=lambda case: case[0])
    _search(s, s.reg(v.args[0]), v.args[0], cases, labels[-1])
    _place_copies(s, s.block.succs, labels)


def _search(
    s: Selector, reg: Reg, index: Value, cases: list[tuple[int, Label]], default: Label
) -> None:
    """A binary search in signed order."""
    type = index.result_type

    def compare(number: int) -> None:
        s.alu(f.CMP, type.bits, reg, s.source.const(type, number & type.mask))

    if len(cases) <= _MAX_LINEAR_CASES:
        for number, label in cases:
            compare(number)
            s.jump(label, Cond.E)
        s.jump(default)
        return
    middle = len(cases) // 2
    upper_half = Label()
    compare(cases[middle][0])
    s.jump(upper_half, Cond.GE)
    _search(s, reg, index, cases[:middle], default)
    s.place(upper_half)
    _search(s, reg, index, cases[middle:], default)


@rule(ssa.CHECKBOUND)
def check_bound(s: Selector, v: Value) -> None:
    index, limit = v.args
    s.alu(f.CMP, index.result_type.bits, s.reg(index), limit)
    s.trap(BOUNDS, Cond.AE)


@rule(ssa.TRAP)
def trap(s: Selector, v: Value) -> None:
    s.trap(v.detail)
