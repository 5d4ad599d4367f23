"""Dead-code removal by control dependence, after Cytron and others."""

from backend.cfg.dominators import control_dependences
from backend.cfg.graph import ranks
from backend.ssa import values as ssa
from backend.ssa.redundant_params import keep_params
from backend.ssa.values import SsaBlock, SsaFunction, Value

_CONTROL = (ssa.JUMP, ssa.BRANCH, ssa.SWITCH)


def remove_dead_code(function: SsaFunction) -> bool:
    """Remove what no effect depends on, branches included. A loop stays, since it may not end."""
    graph = function.graph
    live = _live_values(function)
    changed = False
    for block in graph.blocks:
        *body, last = block.insns
        kept = [insn for insn in body if insn in live]
        params = [param in live for param in block.params]
        changed |= len(kept) < len(body)
        block.insns = [*kept, last]
        if block.preds and not all(params):
            keep_params(block, params)
            changed = True
        if last not in live and last.op is not ssa.JUMP:
            # Nothing live lies between here and where the arms meet, so any arm will do.
            function.always_take(block.succs[0])
            changed = True
    graph.sort()
    return changed


def _live_values(function: SsaFunction) -> set[Value]:
    graph = function.graph
    rank, deciders = graph.table(ranks), graph.table(control_dependences)
    home: dict[Value, SsaBlock] = {}
    position: dict[Value, int] = {}
    pending: list[Value] = []
    for block in graph.blocks:
        for index, param in enumerate(block.params):
            home[param], position[param] = block, index
        for insn in block.insns:
            home[insn] = block
            if insn.has_effect and insn.op not in _CONTROL:
                pending.append(insn)
        if any(rank[edge.target.id] <= rank[block.id] for edge in block.succs):
            pending.append(block.insns[-1])

    live: set[Value] = set()
    live_blocks: set[SsaBlock] = set()
    while pending:
        value = pending.pop()
        if value in live or value not in home:
            continue
        live.add(value)
        pending += value.args
        block = home[value]
        if value.op is ssa.PARAM:
            for edge in block.preds:
                pending += edge.args[position[value]], edge.source.insns[-1]
        if block not in live_blocks:
            live_blocks.add(block)
            pending += [decider.insns[-1] for decider in deciders[block]]
    return live
