"""Constant folding."""

from backend.ir.floats import ANY_NAN, quiet_nan
from backend.ir.meaning import Trapped
from backend.ir.operators import Op
from backend.ssa.values import CONST, SsaFunction, Value


def fold_constants(function: SsaFunction) -> None:
    """Replace each operator whose operands are all constant, unless it would trap.

    Requires the blocks in reverse postorder, so that one sweep folds whole expressions.
    """
    folded: dict[Value, Value] = {}
    for block in function.graph.blocks:
        for insn in block.insns:
            insn.args = [folded.get(arg, arg) for arg in insn.args]
            bits = evaluate(insn)
            if bits is not None:
                folded[insn] = function.const(insn.result_type, bits)
        block.insns = [insn for insn in block.insns if insn not in folded]
    function.substitute(folded)


def evaluate(insn: Value) -> int | None:
    op = insn.op
    if not isinstance(op, Op) or op.meaning is None:
        return None
    if any(arg.op is not CONST for arg in insn.args):
        return None
    try:
        bits = op.meaning(*[arg.detail for arg in insn.args])
    except Trapped:
        return None
    return quiet_nan(op.result) if bits == ANY_NAN else bits
