"""Global value numbering."""

from backend.cfg.dominators import Dominators
from backend.ir.operators import Op
from backend.ssa import values as ssa
from backend.ssa.values import SsaBlock, SsaFunction, Value


def number_values(function: SsaFunction) -> bool:
    """Replace a computation by an equal one that dominates it.

    That holds for one that can trap too: had it been going to, the earlier one would have.
    """
    dominators = function.graph.table(Dominators)
    latest: dict[tuple[object, ...], tuple[Value, SsaBlock]] = {}
    replaced: dict[Value, Value] = {}
    for block in dominators.preorder:
        kept = []
        for insn in block.insns:
            op = insn.op
            if isinstance(op, Op) and _depends_only_on_operands(op, insn):
                numbers = [replaced.get(arg, arg).id for arg in insn.args]
                key = (op, *(sorted(numbers) if op.commutative else numbers))
                earlier = latest.get(key)
                if earlier is not None and dominators.dominates(earlier[1], block):
                    replaced[insn] = earlier[0]
                    continue
                latest[key] = insn, block
            kept.append(insn)
        block.insns = kept
    function.substitute(replaced)
    return bool(replaced)


def _depends_only_on_operands(op: Op, insn: Value) -> bool:
    return op.meaning is not None or op.name in ("eq", "ne") or insn.detail is ssa.READ_ONLY
