"""Load forwarding."""

from backend.cfg.graph import ranks
from backend.cfg.loops import Loops
from backend.ir.types import Type
from backend.ssa import values as ssa
from backend.ssa.alias import Place, is_load, loop_writes, outdates, place_of, survives
from backend.ssa.values import SsaBlock, SsaFunction, Value

#: From an address and a type to what is there.
_Known = dict[tuple[Value, Value | None, int, Type], tuple[Place, Value]]

# This keeps the pass linear.
_MAX_KNOWN = 32


def forward_loads(function: SsaFunction) -> bool:
    """Replace a load by the value last loaded from or stored to its address, on every path."""
    graph = function.graph
    if not any(is_load(insn) for block in graph.blocks for insn in block.insns):
        return False
    rank, loops = graph.table(ranks), graph.table(Loops)
    writes = loop_writes(loops)
    at_end: dict[SsaBlock, _Known] = {}
    replaced: dict[Value, Value] = {}
    for block in graph.blocks:
        forward = [edge for edge in block.preds if rank[edge.source.id] < rank[block.id]]
        known = _common([at_end[edge.source] for edge in forward])
        if len(forward) < len(block.preds):
            loop = loops.around(block)
            is_natural = loop and loop.header is block and len(forward) == len(loop.entries())
            written = writes[loop] if loop and is_natural else None
            known = {
                key: fact for key, fact in known.items() if survives(fact[0], written, outdates)
            }
        at_end[block] = _through(block, known, replaced)
    function.substitute(replaced)
    return bool(replaced)


def _common(states: list[_Known]) -> _Known:
    common = dict(states[0]) if states else {}
    for state in states[1:]:
        common = {key: fact for key, fact in common.items() if state.get(key) == fact}
    return common


def _through(block: SsaBlock, known: _Known, replaced: dict[Value, Value]) -> _Known:
    kept = []
    for insn in block.insns:
        if insn.op is ssa.CALL or insn.op is ssa.CLEAR:
            known = {}
        elif insn.op is ssa.STORE or is_load(insn):
            insn.args = [replaced.get(arg, arg) for arg in insn.args]
            place = place_of(insn)
            value = insn.args[-1] if insn.op is ssa.STORE else insn
            key = place.base, place.variable, place.offset, value.result_type
            if insn.op is ssa.STORE:
                known = {at: fact for at, fact in known.items() if not outdates(place, fact[0])}
            elif key in known:
                replaced[insn] = known[key][1]
                continue
            if not place.access.is_speculated:
                known[key] = place, value
            if len(known) > _MAX_KNOWN:
                del known[next(iter(known))]
        kept.append(insn)
    block.insns = kept
    return known
