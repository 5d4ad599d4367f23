"""Jumps, branches, switches and traps."""

from collections.abc import Sequence

from backend.cfg.graph import Edge
from backend.cfg.properties import Reg
from backend.ir.meaning import BOUNDS
from backend.ir.module import RUNTIME_PREFIX
from backend.ir.types import I64
from backend.regalloc.parallel_move import sequence_moves
from backend.ssa import values as ssa
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.addressing import alu
from backend.x86.forms import Cond
from backend.x86.insn import JumpTable, Label, Mem
from backend.x86.selector import Selector, rule

_MAX_LINEAR_CASES = 3
_MAX_BIT_TESTS = 3
_MIN_TABLE_CASES = 4
_MAX_TABLE_ENTRIES_PER_CASE = 4


def follow(s: Selector, edge: Edge[Value]) -> None:
    """Give the target's parameters their values, all at once, and jump there."""
    if edge.args:
        _pass_values(s, list(zip(edge.target.params, edge.args, strict=True)))
    s.jump(s.labels[edge.target])


def _pass_values(s: Selector, pairs: list[tuple[Value, Value]]) -> None:
    copies: list[tuple[Reg, Reg]] = []
    for param, arg in pairs:
        if not arg.is_floating:
            copies += zip(s.parts(param), s.parts(arg), strict=True)
    for destination, source in sequence_moves(copies, lambda reg: s.temp(s.function.classes[reg])):
        s.copy(destination, source)
    for param, arg in pairs:
        if arg.is_floating:
            s.put(s.reg(param), arg)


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
    s.jump(labels[0], s.flags(v.args[0])).detail = s.block.succs
    follow(s, not_taken)
    _place_copies(s, [taken], labels)


def _cases(v: Value) -> list[tuple[int, int]]:
    """Each case's signed value with the number of its successor, in ascending order."""
    type = v.args[0].result_type
    return sorted(
        (type.signed(value), at) for at, values in enumerate(v.detail) for value in values
    )


def _is_dense(s: Selector, v: Value) -> bool:
    cases = _cases(v)
    if len(cases) < _MIN_TABLE_CASES:
        return False
    return cases[-1][0] - cases[0][0] < _MAX_TABLE_ENTRIES_PER_CASE * len(cases)


def _enter_range(s: Selector, v: Value, default: Label) -> tuple[Reg, list[int]]:
    """The index less the lowest case, and the successor for each value that this can then have."""
    cases = _cases(v)
    lowest, highest = cases[0][0], cases[-1][0]
    entries = [len(v.detail)] * (highest - lowest + 1)
    for number, successor in cases:
        entries[number - lowest] = successor
    entry = s.extend(s.temp(), v.args[0], 64, signed=True)
    if lowest:
        alu(s, f.SUB, 64, entry, s.source.const(I64, lowest & I64.mask))
    s.alu_immediate(f.CMP, 64, entry, len(entries))
    s.jump(default, Cond.AE)
    return entry, entries


def _has_few_targets(s: Selector, v: Value) -> bool:
    cases = _cases(v)
    is_worthwhile = len(v.detail) <= _MAX_BIT_TESTS and len(cases) > len(v.detail) + 1
    return is_worthwhile and cases[-1][0] - cases[0][0] < 64


@rule(ssa.SWITCH, when=_has_few_targets)
def switch_by_bit_tests(s: Selector, v: Value) -> None:
    labels = _labels_for(s, s.block.succs)
    entry, entries = _enter_range(s, v, labels[-1])
    for successor, label in enumerate(labels[:-1]):
        members = sum(1 << bit for bit, each in enumerate(entries) if each == successor)
        s.emit(f.BT_RR[64], s.integer(members), entry)
        s.jump(label, Cond.B)
    s.jump(labels[-1])
    _place_copies(s, s.block.succs, labels)


@rule(ssa.SWITCH, when=_is_dense)
def switch_by_table(s: Selector, v: Value) -> None:
    labels = _labels_for(s, s.block.succs)
    entry, entries = _enter_range(s, v, labels[-1])
    table = JumpTable(f"{RUNTIME_PREFIX}table{v.id} {s.source.name}", [*labels], entries)
    start, target = s.temp(), s.temp()
    s.emit(f.LEA[64], start, Mem(None, 0, table.symbol))
    s.emit(f.MOVSX_RM[32][64], target, Mem(start, 0, None, entry, 4))
    s.emit(f.ADD.rr[64], target, start)
    s.emit(f.JMP_R, target).detail = table
    _place_copies(s, s.block.succs, labels)


@rule(ssa.SWITCH)
def switch_by_search(s: Selector, v: Value) -> None:
    labels = _labels_for(s, s.block.succs)
    cases = [(number, labels[successor]) for number, successor in _cases(v)]
    _search(s, s.reg(v.args[0]), v.args[0], cases, labels[-1])
    _place_copies(s, s.block.succs, labels)


def _search(
    s: Selector, reg: Reg, index: Value, cases: list[tuple[int, Label]], default: Label
) -> None:
    """A binary search in signed order."""
    type = index.result_type

    def compare(number: int) -> None:
        alu(s, f.CMP, type.bits, reg, s.source.const(type, number & type.mask))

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
    alu(s, f.CMP, index.result_type.bits, s.reg(index), limit)
    s.trap(BOUNDS, Cond.AE)


@rule(ssa.TRAP)
def trap(s: Selector, v: Value) -> None:
    s.trap(v.detail)


@rule(ssa.KEEP)
def keep(s: Selector, v: Value) -> None:
    for value in v.args:
        for reg in () if value.is_floating else s.parts(value):
            s.emit(f.KEEP, reg)


@rule(ssa.NOTE)
def note(s: Selector, v: Value) -> None:
    s.emit(f.NOTE).detail = v.detail
