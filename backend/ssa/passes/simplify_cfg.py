"""Simplification of the graph."""

from backend.cfg.graph import Edge, ranks
from backend.ssa import values as ssa
from backend.ssa.redundant_params import remove_redundant_params
from backend.ssa.values import SsaBlock, SsaFunction, Value


def simplify_cfg(function: SsaFunction) -> bool:
    """Decide branches that have no choice, pass over empty blocks, and join straight runs."""
    graph = function.graph
    changed = False
    for block in graph.blocks:
        changed |= _decide(function, block)
    graph.sort()
    changed |= remove_redundant_params(function)
    if _skip_empty_blocks(function):
        changed = True
        for block in graph.blocks:
            _decide(function, block)
        graph.sort()
        remove_redundant_params(function)
    return _join_blocks(function) or changed


def _decide(function: SsaFunction, block: SsaBlock) -> bool:
    last = block.insns[-1]
    if last.op is not ssa.BRANCH and last.op is not ssa.SWITCH:
        return False
    only = block.succs[0]
    if last.args[0].op is ssa.CONST:
        only = ssa.chosen_edge(block, last.args[0].detail)
    elif any(edge.target is not only.target or edge.args != only.args for edge in block.succs):
        return False
    function.always_take(only)
    return True


def _skip_empty_blocks(function: SsaFunction) -> bool:
    """Those before a loop's header stay: one is its preheader, and they keep loops apart."""
    graph = function.graph
    rank = graph.table(ranks)
    headers = {e.target for b in graph.blocks for e in b.succs if rank[e.target.id] <= rank[b.id]}
    changed = False
    for block in reversed(graph.blocks[1:]):
        if block.params or block.insns[0].op is not ssa.JUMP:
            continue
        onward: Edge[Value] = block.succs[0]
        if onward.target not in headers and block not in headers:
            for edge in list(block.preds):
                graph.retarget(edge, onward.target)
                edge.args = list(onward.args)
            changed = True
    return changed


def _join_blocks(function: SsaFunction) -> bool:
    """Requires that a block with one predecessor have no parameters."""
    graph = function.graph
    changed = False
    for block in graph.blocks:
        while block.succs and block.insns[-1].op is ssa.JUMP:
            following = block.succs[0].target
            if len(following.preds) > 1:
                break
            block.insns[-1:] = following.insns
            block.is_cold = following.is_cold
            graph.move_succs(following, block)
            changed = True
    graph.sort()
    return changed
