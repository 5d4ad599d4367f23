"""Sparse conditional constant propagation, after Wegman and Zadeck."""

from collections import defaultdict

from backend.cfg.graph import Edge
from backend.ir.operators import Op
from backend.ir.types import PTR
from backend.ssa import values as ssa
from backend.ssa.sweep import evaluate
from backend.ssa.values import SsaBlock, SsaFunction, Value

#: A value that is not in the table has not been seen to be computed at all.
_VARIES = -1


def propagate_constants(function: SsaFunction) -> bool:
    """Replace each value that is one constant on all paths that can be taken. Traps stay."""
    known = _Solver(function).solve()
    constants = {
        value: function.const(value.result_type, bits)
        for value, bits in known.items()
        if bits != _VARIES and not (value.type is PTR and bits)
    }
    for block in function.graph.blocks:
        block.insns = [insn for insn in block.insns if insn not in constants]
    function.substitute(constants)
    return bool(constants)


class _Solver:
    def __init__(self, function: SsaFunction):
        self._graph = function.graph
        self._known: dict[Value, int] = {}
        self._taken: set[Edge[Value]] = set()
        self._reached: set[SsaBlock] = set()
        #: What must be looked at again when a value is found to vary.
        self._users: dict[Value, list[tuple[Value, SsaBlock] | Edge[Value]]] = defaultdict(list)
        self._edges: list[Edge[Value]] = []
        self._changed: list[Value] = []

    def solve(self) -> dict[Value, int]:
        for param in self._graph.entry.params:
            self._known[param] = _VARIES
        self._reach(self._graph.entry)
        while self._edges or self._changed:
            if self._changed:
                for user in self._users.pop(self._changed.pop(), ()):
                    if isinstance(user, Edge):
                        self._pass_arguments(user)
                    else:
                        self._visit(*user)
                continue
            edge = self._edges.pop()
            # Watch first: around a loop, passing the arguments can make some of them vary.
            self._watch(edge.args, edge)
            self._pass_arguments(edge)
            if edge.target not in self._reached:
                self._reach(edge.target)
        return self._known

    def _bits(self, value: Value) -> int:
        return value.detail if value.op is ssa.CONST else self._known.get(value, _VARIES)

    def _watch(self, args: list[Value], user: tuple[Value, SsaBlock] | Edge[Value]) -> None:
        for arg in args:
            if self._known.get(arg, _VARIES) != _VARIES:
                self._users[arg].append(user)

    def _learn(self, value: Value, bits: int) -> None:
        before = self._known.setdefault(value, bits)
        if before != bits and before != _VARIES:
            self._known[value] = _VARIES
            self._changed.append(value)

    def _reach(self, block: SsaBlock) -> None:
        self._reached.add(block)
        for insn in block.insns:
            self._visit(insn, block)
            self._watch(insn.args, (insn, block))

    def _pass_arguments(self, edge: Edge[Value]) -> None:
        for param, bits in zip(edge.target.params, [*map(self._bits, edge.args)], strict=True):
            self._learn(param, bits)

    def _visit(self, insn: Value, block: SsaBlock) -> None:
        if isinstance(insn.op, Op):
            operands = [self._bits(arg) for arg in insn.args]
            bits = None if _VARIES in operands else evaluate(insn.op, operands)
            self._learn(insn, _VARIES if bits is None else bits)
        elif insn is block.insns[-1]:
            edges = block.succs
            if insn.op in (ssa.BRANCH, ssa.SWITCH) and self._bits(insn.args[0]) != _VARIES:
                edges = [ssa.chosen_edge(block, self._bits(insn.args[0]))]
            self._edges += [edge for edge in edges[::-1] if edge not in self._taken]
            self._taken.update(edges)
