"""Giving an edge its own copy of the block that it leads to."""

from collections import defaultdict

from backend.cfg.graph import Edge
from backend.ir.tree import Var
from backend.ssa import values as ssa
from backend.ssa.values import SsaBlock, SsaFunction, Value
from backend.ssa.variables import Variables


def can_duplicate(block: SsaBlock, limit: int) -> bool:
    """A call and its results belong together, and are not worth the trouble."""
    is_small = len(block.insns) <= limit and len(block.succs) <= 2
    return is_small and not any(insn.op in (ssa.CALL, ssa.RESULT) for insn in block.insns)


class Duplicator:
    """A value that is copied has several definitions, until `finish` restores SSA form."""

    def __init__(self, function: SsaFunction):
        self._function = function
        self._definitions: dict[Value, dict[SsaBlock, Value]] = defaultdict(dict)
        self._copies: set[SsaBlock] = set()

    def copy_for(self, edge: Edge[Value]) -> SsaBlock:
        """Neither the edge's target nor its source may be a copy from this round."""
        function, graph, original = self._function, self._function.graph, edge.target
        twin = graph.new_block()
        twin.is_cold = original.is_cold
        copies = {param: function.copy_value(param, {}) for param in original.params}
        twin.params = list(copies.values())
        for insn in original.insns:
            copies[insn] = function.copy_value(insn, copies)
            twin.insns.append(copies[insn])
        for out in original.succs:
            args = [copies.get(arg, arg) for arg in out.args]
            graph.copy_edge(out, twin, out.target).args = args
        graph.retarget(edge, twin)
        self._copies.add(twin)
        for value, copy in copies.items():
            if value.type is not None:
                self._definitions[value] |= {original: value, twin: copy}
        return twin

    def finish(self) -> bool:
        if not self._copies:
            return False
        graph = self._function.graph
        graph.sort()
        variables = Variables(self._function)
        names = {value: Var(str(value.id), value.result_type) for value in self._definitions}
        for value, definitions in self._definitions.items():
            for block, definition in definitions.items():
                variables.write(block, names[value], definition)
        for block in graph.blocks:
            if len(block.preds) == 1:
                variables.promise_one_pred(block, block.preds[0].source)
        for block in graph.blocks:
            for args in [*(insn.args for insn in block.insns), *(e.args for e in block.succs)]:
                for index, arg in enumerate(args):
                    if arg in names:
                        args[index] = variables.read(block, names[arg])
        variables.finish()
        return True
