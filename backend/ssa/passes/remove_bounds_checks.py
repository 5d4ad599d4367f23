"""Removal of bounds checks that cannot fail."""

from collections import defaultdict

from backend.cfg.dominators import Dominators
from backend.cfg.graph import Edge
from backend.ssa import values as ssa
from backend.ssa.sweep import constant
from backend.ssa.values import SsaBlock, SsaFunction, Value

# These keep the pass linear.
_MAX_DEPTH = 3
_MAX_FACTS = 8


def remove_bounds_checks(function: SsaFunction) -> bool:
    """An index is in bounds by its own shape, by an earlier check or branch, or on every edge."""
    graph = function.graph
    if not any(insn.op is ssa.CHECKBOUND for block in graph.blocks for insn in block.insns):
        return False
    prover = _Prover(function)
    changed = False
    for block in graph.blocks:
        kept = []
        for insn in block.insns:
            if insn.op is ssa.CHECKBOUND:
                index, limit = insn.args
                if prover.is_below(index, limit, block):
                    changed = True
                    continue
                prover.learn(index, limit, block)
            kept.append(insn)
        block.insns = kept
    return changed


def upper_bound(value: Value, depth: int = _MAX_DEPTH) -> int:
    """The most that an integer can be, unsigned."""
    if value.op is ssa.CONST:
        return int(value.detail)
    name, most = value.op.name, value.result_type.mask
    if depth == 0 or name not in ("and", "minu", "zx", "shru", "remu", "select", "add"):
        return most
    bounds = [upper_bound(arg, depth - 1) for arg in value.args]
    if name == "shru":
        return bounds[0] >> (constant(value.args[1]) or 0) % value.result_type.bits
    if name == "remu":
        return max(bounds[1] - 1, 0)
    if name == "select":
        return max(bounds[1:])
    return min(sum(bounds), most) if name == "add" else min(bounds)


def _fact_along(edge: Edge[Value]) -> tuple[Value, Value] | None:
    """An index and a limit that the edge's branch has found it to be below."""
    last = edge.source.insns[-1]
    if last.op is not ssa.BRANCH:
        return None
    test = last.args[0]
    below, above = ("ltu", "gtu") if edge is edge.source.succs[0] else ("geu", "leu")
    if test.op.name == below:
        return test.args[0], test.args[1]
    return (test.args[1], test.args[0]) if test.op.name == above else None


class _Prover:
    def __init__(self, function: SsaFunction):
        self._dominates = function.graph.table(Dominators).dominates
        #: For an index, each limit that it is below, and from which block on.
        self._facts: dict[Value, list[tuple[Value, SsaBlock]]] = defaultdict(list)
        self._params: dict[Value, tuple[SsaBlock, int]] = {}
        self._home: dict[Value, SsaBlock] = {}
        for block in function.graph.blocks:
            self._home |= dict.fromkeys([*block.params, *block.insns], block)
            if len(block.preds) == 1 and (fact := _fact_along(block.preds[0])):
                self.learn(*fact, block)
            elif len(block.preds) > 1:
                self._params |= {param: (block, at) for at, param in enumerate(block.params)}

    def learn(self, index: Value, limit: Value, block: SsaBlock) -> None:
        self._facts[index].append((limit, block))

    def is_below(self, index: Value, limit: Value, block: SsaBlock) -> bool:
        if self._is_known_below(index, limit, block):
            return True
        if index not in self._params:
            return False
        merge, at = self._params[index]
        # The limit must be the same value on the way in as it is here.
        home = self._home.get(limit)
        if home is not None and (home is merge or not self._dominates(home, merge)):
            return False
        return all(self._is_below_along(edge.args[at], limit, edge) for edge in merge.preds)

    def _is_below_along(self, index: Value, limit: Value, edge: Edge[Value]) -> bool:
        fact = _fact_along(edge)
        if fact is not None and fact[0] is index and _is_at_most(fact[1], limit):
            return True
        return self._is_known_below(index, limit, edge.source)

    def _is_known_below(self, index: Value, limit: Value, block: SsaBlock) -> bool:
        if upper_bound(index) < (constant(limit) or 0):
            return True
        if index.op.name == "remu" and index.args[1] is limit:
            return True
        return any(
            _is_at_most(known, limit) and self._dominates(since, block)
            for known, since in self._facts[index][-_MAX_FACTS:]
        )


def _is_at_most(a: Value, b: Value) -> bool:
    return a is b or (b.op is ssa.CONST and upper_bound(a) <= b.detail)
