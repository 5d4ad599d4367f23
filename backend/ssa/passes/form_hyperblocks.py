"""Hyperblocks: a likely path with one entry, whose unlikely branches are side exits.

If-conversion has already folded the branches that go both ways into the path.
"""

from backend.cfg.frequency import Frequencies
from backend.cfg.graph import EdgeKind, ranks
from backend.ssa import values as ssa
from backend.ssa.duplicate import Duplicator, can_duplicate
from backend.ssa.values import SsaFunction

_UNLIKELY = 0.1
_MAX_TAIL_SIZE = 16


def form_hyperblocks(function: SsaFunction) -> bool:
    """Mark the side exits, and copy each join at which one would come back into the path.

    The path then knows its own values there, and no longer those of a merge.
    """
    graph = function.graph
    if function.for_size:
        return False
    exits = [
        edge
        for block in graph.blocks
        for edge in block.succs
        if block.insns[-1].op is ssa.BRANCH and edge.chance is not None and edge.chance <= _UNLIKELY
    ]
    if not exits:
        return False
    for edge in exits:
        edge.kind = EdgeKind.SIDE_EXIT

    frequencies, rank = graph.table(Frequencies), graph.table(ranks)
    on_path = []
    for join in graph.blocks:
        is_join = len(join.preds) > 1 and all(rank[e.source.id] < rank[join.id] for e in join.preds)
        if is_join and can_duplicate(join, _MAX_TAIL_SIZE):
            likeliest = max(join.preds, key=frequencies.along)
            if frequencies.along(likeliest) >= (0.999 - _UNLIKELY) * frequencies.of[join.id]:
                on_path.append(likeliest)
    # A copy of one join may be the path into the next, so later joins go first.
    duplicator = Duplicator(function)
    for edge in reversed(on_path):
        duplicator.copy_for(edge)
    duplicator.finish()
    return True
