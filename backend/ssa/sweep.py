"""The walk that local rewrites share, and small tests on values."""

from collections.abc import Callable

from backend.ir.floats import ANY_NAN, quiet_nan
from backend.ir.meaning import Trapped
from backend.ir.operators import OPS, Op
from backend.ssa.values import CONST, Opcode, SsaFunction, Value


def constant(value: Value) -> int | None:
    return value.detail if value.op is CONST else None


def is_pure(value: Value) -> bool:
    """Whether it may be computed anywhere that its operands are, any number of times."""
    op = value.op
    if isinstance(op, Op):
        return not op.traps and (op.meaning is not None or op.name in ("eq", "ne"))
    return False


def evaluate(op: Op | Opcode, operands: list[int]) -> int | None:
    """The result for constant operands, unless it would trap or depends on more than them."""
    if not isinstance(op, Op):
        return None
    if op.meaning is None:
        return int(op.name == "eq") if op.name in ("eq", "ne") and not any(operands) else None
    try:
        bits = op.meaning(*operands)
    except Trapped:
        return None
    return quiet_nan(op.result) if bits == ANY_NAN else bits


class Sweep:
    """Offers each instruction, in order, to a function that may give a value to take its place."""

    def __init__(self, function: SsaFunction, rewrite: Callable[["Sweep", Value], Value | None]):
        self.function = function
        self._rewrite = rewrite
        self._out: list[Value] = []
        self._line = 0

    def run(self) -> bool:
        replaced: dict[Value, Value] = {}
        for block in self.function.graph.blocks:
            self._out = []
            for insn in block.insns:
                if replaced and not replaced.keys().isdisjoint(insn.args):
                    insn.args = [replaced.get(arg, arg) for arg in insn.args]
                self._line = insn.line
                result = self._offer(insn)
                if result is not insn:
                    replaced[insn] = result
            block.insns = self._out
            for edge in block.succs if replaced else ():
                edge.args = [replaced.get(arg, arg) for arg in edge.args]
        return bool(replaced)

    def _offer(self, insn: Value) -> Value:
        better = self._rewrite(self, insn)
        if better is None:
            self._out.append(insn)
        return better or insn

    def make(self, name: str, *operands: Value | int) -> Value:
        """A new instruction, which is offered in its turn. An int stands for a constant."""
        op, function = OPS[name], self.function
        args = [
            function.const(type, arg & type.mask) if isinstance(arg, int) else arg
            for arg, type in zip(operands, op.params, strict=True)
        ]
        return self._offer(function.new_value(op, op.result, args, None, self._line))
