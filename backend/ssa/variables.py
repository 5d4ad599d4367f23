"""From reads and writes of variables to SSA values, after Braun and others (CC 2013).

A read that finds no write in its own chain of blocks becomes a block parameter. Parameters get
their arguments only when the whole graph is known, so `goto` needs no special care.
"""

from collections import defaultdict

from backend.ir.tree import Var
from backend.ssa.redundant_params import remove_redundant_params
from backend.ssa.values import PARAM, SsaBlock, SsaFunction, Value


class Variables:
    def __init__(self, function: SsaFunction):
        self._function = function
        self._at_end: dict[SsaBlock, dict[str, Value]] = defaultdict(dict)
        self._only_pred: dict[SsaBlock, SsaBlock] = {}
        self._unresolved: list[tuple[SsaBlock, Var]] = []

    def promise_one_pred(self, block: SsaBlock, pred: SsaBlock) -> None:
        self._only_pred[block] = pred

    def write(self, block: SsaBlock, variable: Var, value: Value) -> None:
        self._at_end[block][variable.name] = value

    def read(self, block: SsaBlock, variable: Var) -> Value:
        name = variable.name
        known = self._at_end[block]
        if name in known:
            return known[name]
        searched = [known]
        while name not in known and block in self._only_pred:
            block = self._only_pred[block]
            known = self._at_end[block]
            searched.append(known)
        value = known.get(name) or self._value_on_entry(block, variable)
        for known in searched:
            known[name] = value
        return value

    def _value_on_entry(self, block: SsaBlock, variable: Var) -> Value:
        if block is self._function.graph.entry:
            return self._function.const(variable.type, 0)
        param = self._function.new_value(PARAM, variable.type, [])
        block.params.append(param)
        self._unresolved.append((block, variable))
        return param

    def finish(self) -> None:
        """Give every parameter its arguments. The graph must be complete."""
        graph = self._function.graph
        graph.sort()
        reachable = set(graph.blocks)
        # The list grows as it is read. First in, first out keeps arguments in parameter order.
        for block, variable in self._unresolved:
            if block in reachable:
                for edge in block.preds:
                    edge.args.append(self.read(edge.source, variable))
        remove_redundant_params(self._function)
