"""What must hold of a function in SSA form, between any two passes."""

from backend.cfg.dominators import Dominators
from backend.cfg.graph import reverse_postorder
from backend.cfg.verify import require, verify_graph
from backend.ir.operators import Op
from backend.ir.types import CC
from backend.ssa import values as ssa
from backend.ssa.values import SsaBlock, SsaFunction, Value

_SUCCESSORS: dict[object, int | None] = {ssa.JUMP: 1, ssa.BRANCH: 2, ssa.CALL: 2, ssa.SWITCH: None}
_SUCCESSORS |= dict.fromkeys([ssa.RETURN, ssa.TAIL_CALL, ssa.RAISE, ssa.TRAP], 0)


def verify_ssa(function: SsaFunction) -> None:
    """Raises `BrokenInvariant`."""
    graph = function.graph
    verify_graph(graph)
    require(graph.blocks == graph.table(reverse_postorder), "the blocks are out of order")
    require(graph.entry.insns[0].op is ssa.ENTRY, "the entry does not begin the function")
    dominates = graph.table(Dominators).dominates
    home: dict[Value, SsaBlock] = {}

    def check_use(arg: Value, block: SsaBlock) -> None:
        """Of a value from outside the block. In this order, a definition precedes its uses."""
        defined = home.get(arg)
        if defined is None or not dominates(defined, block):
            require(False, "a value is used where it may not be defined", f"{arg!r} in {block}")

    # This runs after every pass of a campaign, so the usual cases make no call.
    for block in graph.blocks:
        for param in block.params:
            home[param] = block
        previous = None
        for insn in block.insns:
            op, types = insn.op, []
            for arg in insn.args:
                types.append(arg.type)
                if arg.op not in ssa.FLOATING and home.get(arg) is not block:
                    check_use(arg, block)
            if insn in home:
                require(False, "a value is defined twice", insn)
            home[insn] = block
            if type(op) is Op:
                if tuple(types) != op.params or insn.type is not op.result:
                    require(False, "an operator has the wrong types", insn)
            elif op is ssa.RESULT:
                _check_result(insn, previous, block)
            elif op in _SUCCESSORS and op is not ssa.CALL and insn is not block.insns[-1]:
                require(False, "a block goes on after its end", block)
            previous = insn
        _check_end(function, block)
        for edge in block.succs:
            params = edge.target.params
            fits = len(edge.args) == len(params)
            for index, arg in enumerate(edge.args):
                fits = fits and arg.type is params[index].type
                if arg.op not in ssa.FLOATING and home.get(arg) is not block:
                    check_use(arg, block)
            require(fits, "an edge's arguments do not fit", block)


def _check_result(result: Value, previous: Value | None, block: SsaBlock) -> None:
    call = result.args[0]
    if previous is None:
        is_sole = len(block.preds) == 1 and block.preds[0].source.insns[-1] is call
        follows = (
            is_sole and block.preds[0] is block.preds[0].source.succs[result.detail == ssa.CAUGHT]
        )
    else:
        follows = previous is call or (previous.op is ssa.RESULT and previous.args[0] is call)
    require(follows, "a result is parted from its call", result)


def _check_end(function: SsaFunction, block: SsaBlock) -> None:
    last = block.insns[-1]
    wanted = len(last.detail) + 1 if last.op is ssa.SWITCH else _SUCCESSORS.get(last.op)
    if len(block.succs) != wanted:
        require(wanted is not None, "a block has no end", block)
        require(False, "a block has the wrong number of successors", block)
    if last.op is ssa.BRANCH:
        require(last.args[0].type is CC, "a branch has no condition", block)
    elif last.op is ssa.RETURN:
        types = tuple(arg.type for arg in last.args)
        require(types == function.signature.results, "a return has the wrong types", block)
