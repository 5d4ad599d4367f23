"""If-conversion."""

from backend.cfg.graph import Edge
from backend.ir.operators import OPS
from backend.ssa import values as ssa
from backend.ssa.sweep import is_pure
from backend.ssa.values import SsaBlock, SsaFunction, Value

_MAX_SPECULATED = 4
_MAX_SELECTS = 3
# A branch that goes one way more often than this is cheaper than a select.
_PREDICTABLE = 0.85
_CHEAP = {"add", "sub", "neg", "not", "and", "or", "xor", "mul", "offset", "select"}
_CHEAP |= {"shl", "shrs", "shru", "rotl", "rotr", "sx", "zx", "narrow"}


def convert_ifs(function: SsaFunction) -> bool:
    """Run both short arms of a branch, and select between what they pass on.

    Only what cannot trap or fault is run ahead of its guard.
    """
    changed = False
    for block in reversed(function.graph.blocks):
        if block.insns[-1].op is ssa.BRANCH:
            changed |= _convert(function, block)
    function.graph.sort()
    return changed


def _arm(edge: Edge[Value]) -> tuple[list[Value], Edge[Value]]:
    """What is computed on the way to the join, and the edge that arrives there."""
    block = edge.target
    if len(block.preds) == 1 and not block.params and block.insns[-1].op is ssa.JUMP:
        return block.insns[:-1], block.succs[0]
    return [], edge


def _is_cheap(insn: Value) -> bool:
    type = insn.type
    return is_pure(insn) and insn.op.name in _CHEAP and not (type and type.is_float)


def _convert(function: SsaFunction, block: SsaBlock) -> bool:
    if any((edge.chance or 0) > _PREDICTABLE for edge in block.succs):
        return False
    (then, if_true), (otherwise, if_false) = map(_arm, block.succs)
    speculated = then + otherwise
    if if_true.target is not if_false.target or len(speculated) > _MAX_SPECULATED:
        return False
    pairs = list(zip(if_true.args, if_false.args, strict=True))
    differing = [a.result_type for a, b in pairs if a is not b]
    # No instruction selects between xmm registers.
    if len(differing) > _MAX_SELECTS or any(type.is_float or type.is_vector for type in differing):
        return False
    if not all(map(_is_cheap, speculated)):
        return False

    branch = block.insns.pop()
    block.insns += speculated
    args = []
    for a, b in pairs:
        if a is not b:
            operands = [branch.args[0], a, b]
            a = function.new_value(OPS[f"select.{a.type}"], a.type, operands, None, branch.line)
            block.insns.append(a)
        args.append(a)
    block.insns.append(branch)
    edge, join = block.succs[0], if_true.target
    function.always_take(edge)
    function.graph.retarget(edge, join)
    edge.args = args
    return True
