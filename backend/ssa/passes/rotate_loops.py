"""Loop rotation."""

from backend.cfg.graph import Edge
from backend.cfg.loops import Loop, Loops
from backend.ssa import values as ssa
from backend.ssa.duplicate import Duplicator, can_duplicate
from backend.ssa.values import SsaFunction, Value

_MAX_SIZE = 12


def rotate_loops(function: SsaFunction) -> bool:
    """Copy a test at the top of a loop to before it, so that the loop's own comes at the bottom.

    That saves a jump on every pass, and the body is then known to run, so loads can be hoisted.
    """
    if function.for_size:
        return False
    loops = function.graph.table(Loops)
    chosen = [(loop, stay) for loop in loops.all if (stay := _edge_into_body(loops, loop))]
    entries = [loop.entries()[0] for loop, _ in chosen]
    # The body gets a first block of its own, or it might share a header with an inner loop.
    for _, stay in chosen:
        function.graph.split_edge(stay, [function.new_value(ssa.JUMP, None, [])])
    duplicator = Duplicator(function)
    for entry in entries:
        duplicator.copy_for(entry)
    return duplicator.finish()


def _edge_into_body(loops: Loops[Value], loop: Loop[Value]) -> Edge[Value] | None:
    header = loop.header
    if header.insns[-1].op is not ssa.BRANCH or not can_duplicate(header, _MAX_SIZE):
        return None
    staying = [edge for edge in header.succs if loops.contains(loop, edge.target)]
    if len(staying) != 1 or len(loop.entries()) != 1 or len(loop.entries()[0].source.succs) != 1:
        return None
    for edge in loop.back_edges:
        latch = edge.source
        if len(latch.insns) == 1 and len(latch.succs) == 1 and len(latch.preds) == 1:
            latch = latch.preds[0].source
        if any(not loops.contains(loop, each.target) for each in latch.succs):
            return None
    return staying[0]
