"""Jump threading."""

from backend.cfg.graph import Edge, ranks
from backend.ssa import values as ssa
from backend.ssa.duplicate import Duplicator, can_duplicate
from backend.ssa.sweep import evaluate
from backend.ssa.values import SsaFunction, Value

_MAX_SIZE = 5


def thread_jumps(function: SsaFunction) -> bool:
    """An edge that decides a small block's branch gets its own copy, with no branch.

    A loop's header is left alone, since a second way into the loop would make it irreducible.
    """
    rank = function.graph.table(ranks)
    decided: list[tuple[Edge[Value], int]] = []
    for block in function.graph.blocks:
        if block.insns[-1].op is not ssa.BRANCH or not can_duplicate(block, _MAX_SIZE):
            continue
        if len(block.preds) > 1 and all(rank[e.source.id] < rank[block.id] for e in block.preds):
            outcomes = [(edge, _condition_along(edge)) for edge in block.preds]
            decided += [(edge, bits) for edge, bits in outcomes if bits is not None]

    duplicator = Duplicator(function)
    for edge, bits in decided:
        twin = duplicator.copy_for(edge)
        function.always_take(ssa.chosen_edge(twin, bits))
    return duplicator.finish()


def _condition_along(edge: Edge[Value]) -> int | None:
    """The value of the target's condition, if the edge itself tells."""
    block, fork = edge.target, edge.source
    known: dict[Value, int] = {}
    if fork.insns[-1].op is ssa.BRANCH:
        known[fork.insns[-1].args[0]] = int(edge is fork.succs[0])
    elif len(fork.preds) == 1 and fork.preds[0].source.insns[-1].op is ssa.BRANCH:
        earlier = fork.preds[0].source
        known[earlier.insns[-1].args[0]] = int(fork.preds[0] is earlier.succs[0])

    def bits_of(value: Value) -> int | None:
        return value.detail if value.op is ssa.CONST else known.get(value)

    for param, arg in zip(block.params, edge.args, strict=True):
        if (bits := bits_of(arg)) is not None:
            known[param] = bits
    for insn in block.insns[:-1]:
        operands = [bits for arg in insn.args if (bits := bits_of(arg)) is not None]
        if len(operands) == len(insn.args) and (bits := evaluate(insn.op, operands)) is not None:
            known[insn] = bits
    return bits_of(block.insns[-1].args[0])
