"""What must hold of a function in SSA form, between any two passes."""

from backend.cfg.dominators import Dominators
from backend.cfg.graph import reverse_postorder
from backend.cfg.verify import require, verify_graph
from backend.ir.operators import Op
from backend.ir.types import CC
from backend.ssa import values as ssa
from backend.ssa.values import SsaBlock, SsaFunction, Value

_SUCCESSORS = {ssa.JUMP: 1, ssa.BRANCH: 2, ssa.CALL: 2, ssa.SWITCH: None}
_SUCCESSORS |= dict.fromkeys([ssa.RETURN, ssa.TAIL_CALL, ssa.RAISE, ssa.TRAP], 0)


def verify_ssa(function: SsaFunction) -> None:
    """Raises `BrokenInvariant`."""
    graph = function.graph
    verify_graph(graph)
    require(graph.blocks == graph.table(reverse_postorder), "the blocks are out of order")
    require(graph.entry.insns[0].op is ssa.ENTRY, "the entry does not begin the function")
    dominates = graph.table(Dominators).dominates
    home: dict[Value, SsaBlock] = {}

    def check_uses(args: list[Value], block: SsaBlock) -> None:
        # In reverse postorder, a definition is met before every use that it dominates.
        for arg in args:
            defined = home.get(arg)
            if defined is not block and not (
                dominates(defined, block) if defined else arg.is_floating
            ):
                require(False, "a value is used where it may not be defined", f"{arg!r} in {block}")

    for block in graph.blocks:
        for param in block.params:
            home[param] = block
        previous = None
        for insn in block.insns:
            check_uses(insn.args, block)
            require(insn not in home, "a value is defined twice", insn)
            home[insn] = block
            if isinstance(insn.op, Op):
                types = tuple([arg.type for arg in insn.args])
                if types != insn.op.params or insn.type is not insn.op.result:
                    require(False, "an operator has the wrong types", insn)
            elif insn.op is ssa.RESULT:
                _check_result(insn, previous, block)
            elif insn.op in _SUCCESSORS and insn.op is not ssa.CALL:
                require(insn is block.insns[-1], "a block goes on after its end", block)
            previous = insn
        _check_end(function, block)
        for edge in block.succs:
            check_uses(edge.args, block)
            given, wanted = [arg.type for arg in edge.args], [p.type for p in edge.target.params]
            require(given == wanted, "an edge's arguments do not fit", block)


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
    require(last.op in _SUCCESSORS, "a block has no end", block)
    assert isinstance(last.op, ssa.Opcode)
    wanted = len(last.detail) + 1 if last.op is ssa.SWITCH else _SUCCESSORS[last.op]
    require(len(block.succs) == wanted, "a block has the wrong number of successors", block)
    if last.op is ssa.BRANCH:
        require(last.args[0].type is CC, "a branch has no condition", block)
    elif last.op is ssa.RETURN:
        types = tuple(arg.type for arg in last.args)
        require(types == function.signature.results, "a return has the wrong types", block)
