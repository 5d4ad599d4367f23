"""SSA as a source function again, so that the interpreter can run the state after any pass."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache
from typing import NamedTuple

from backend.cfg.graph import Edge
from backend.ir import tree
from backend.ir.errors import Position
from backend.ir.module import Declaration, Function
from backend.ir.operators import OPS, Op
from backend.ir.tree import Const, Expr, Node, Stmt, Var
from backend.ir.types import I64, Signature, Type
from backend.runtime import layout
from backend.ssa import values as ssa
from backend.ssa.values import SsaFunction, Value, format_value

#: A function, and the number of an SSA value in it.
Place = tuple[str, int]


class Operand(NamedTuple):
    id: int
    type: Type
    #: Its definition, and the source line of that.
    text: str
    line: int


class Instruction(NamedTuple):
    """What is kept of an SSA instruction, which later passes may change."""

    function: str
    id: int
    opcode: str
    text: str
    line: int
    #: Its arguments first, then the values that those are computed from, then its edges' arguments.
    operands: tuple[Operand, ...]
    argument_count: int

    @property
    def place(self) -> Place:
        return self.function, self.id


class Lifted(NamedTuple):
    function: Function
    sigs: dict[str, Declaration]
    #: Before each instruction, a statement reads its operands, for an observer to see.
    probes: dict[Node, Instruction]


# Selection may fold this many levels of operands into one instruction.
_FOLDED_LEVELS = 4
_MAX_FOLDED = 24


def lift(source: SsaFunction) -> Lifted:
    """Promises are dropped, since a pass may rightly break them, and so is profiling."""
    return _Lifter(source).run()


class _Lifter:
    def __init__(self, source: SsaFunction):
        self._source = source
        self._sigs: dict[str, Declaration] = {}
        self._probes: dict[Node, Instruction] = {}
        self._operands: dict[Value, Operand] = {}
        self._label_count = len(source.survey.labels)

    def run(self) -> Lifted:
        source = self._source
        body: list[Stmt] = []
        for block in source.graph.blocks:
            body.append(tree.Label(repr(block)))
            for insn in block.insns:
                edges = block.succs if insn is block.insns[-1] else []
                body += [self._probe(insn, edges), *self._statements(insn, edges)]
        params = tuple(map(_variable, source.graph.entry.params))
        function = Function(
            source.name, params, source.signature.results, tuple(body), tuple(source.slots)
        )
        return Lifted(function, self._sigs, self._probes)

    def _probe(self, insn: Value, edges: Sequence[Edge[Value]]) -> Stmt:
        with_values = [arg for arg in insn.args if arg.type is not None]
        arguments = level = [] if _is_profiling(insn) else with_values
        below: dict[Value, None] = {}
        for _ in range(_FOLDED_LEVELS):
            level = [
                arg for each in level[:_MAX_FOLDED] if isinstance(each.op, Op) for arg in each.args
            ]
            below |= dict.fromkeys(arg for arg in level if not arg.is_floating)
        passed = [arg for edge in edges for arg in edge.args if not arg.is_floating]
        values = [*arguments, *below, *dict.fromkeys(passed)]
        targets = [Var(f"seen {each.type}", each.result_type) for each in values]
        probe = tree.Assign(targets, [_expression(each) for each in values])
        operands = tuple(map(self._operand, values))
        facts = insn.id, insn.op.name, format_value(insn), insn.line, operands, len(arguments)
        self._probes[probe] = Instruction(self._source.name, *facts)
        return probe

    def _operand(self, value: Value) -> Operand:
        if value not in self._operands:
            text = repr(value) if value.is_floating else format_value(value)
            self._operands[value] = Operand(value.id, value.result_type, text, value.line)
        return self._operands[value]

    def _statements(self, insn: Value, edges: Sequence[Edge[Value]]) -> Iterator[Stmt]:
        op, at = insn.op, Position(insn.line, 1)
        args = [_expression(arg) for arg in insn.args if arg.type is not None]
        ways = [_follow(edge) for edge in edges]
        if insn.type is not None:
            yield tree.Assign([_variable(insn)], [self._result(insn, args, at)])
        elif op is ssa.STORE:
            kind = tree.STORE if len(args) == 2 else tree.SET_FIELD
            yield tree.Store(kind, args[-1].type, args, at)
        elif op is ssa.CHECKBOUND:
            yield tree.CheckBound(args[0].type, args[0], args[1], at)
        elif op is ssa.CALL:
            yield from self._call(insn, args, at, ways)
        elif op is ssa.JUMP:
            yield from ways[0]
        elif op is ssa.BRANCH:
            yield tree.If(args[0], ways[0], ways[1], at)
        elif op is ssa.SWITCH:
            yield tree.Switch(args[0].type, args[0], insn.detail, ways, at)
        elif op is ssa.RETURN:
            yield tree.Return(args, at)
        elif op is ssa.TAIL_CALL:
            yield tree.TailCall(self._callee(insn), args, at)
        elif op is ssa.RAISE:
            yield tree.Raise(args[0], at, is_traced=insn.detail)
        elif op is ssa.TRAP:
            yield tree.Trap(insn.detail, at)

    def _result(self, insn: Value, args: list[Expr], at: Position) -> Expr:
        if isinstance(insn.op, Op):
            return tree.Apply(_lenient(insn.op), args, at)
        if insn.op is ssa.RESULT:
            return _returned(insn.args[0], insn.detail, insn.result_type)
        if insn.op is ssa.DISTANCE:
            return self._label_number(args[0])
        return args[0]

    def _label_number(self, pointer: Expr) -> Expr:
        """No operator subtracts pointers, so each label is tried."""
        number: Expr = Const(I64, 0)
        for candidate in [Const(I64, each) for each in range(self._label_count)]:
            label = tree.Apply(OPS["offset.ptr"], [tree.AddressOf(layout.LABELS), candidate])
            is_it = tree.Apply(OPS["eq.ptr"], [pointer, label])
            number = tree.Apply(OPS["select.i64"], [is_it, candidate, number])
        return number

    def _callee(self, call: Value) -> str:
        if call.detail.callee is not None:
            return str(call.detail.callee)
        signature = Signature(tuple(arg.result_type for arg in call.args[1:]), call.detail.results)
        name = f"{layout.STATE} {signature}"
        self._sigs[name] = Declaration(name, signature)
        return name

    def _call(
        self, insn: Value, args: list[Expr], at: Position, ways: Sequence[tree.Body]
    ) -> Iterator[Stmt]:
        if insn.detail.callee == layout.COUNT_SITE:
            return
        targets = [_returned(insn, *each) for each in enumerate(insn.detail.results)]
        call = tree.Call(targets, self._callee(insn), args, at)
        if ways:
            yield tree.Try((call,), _returned(insn, ssa.CAUGHT, I64), ways[1])
            yield from ways[0]
        else:
            yield call


@cache
def _lenient(op: Op) -> Op:
    """The expansion of a rounding copies a NaN's sign to a NaN, which a source may not do."""
    if op.name != "copysign":
        return op
    twin = copy(op)
    twin.reveals = None
    return twin


def _is_profiling(insn: Value) -> bool:
    if insn.op is ssa.CALL:
        return bool(insn.detail.callee == layout.COUNT_SITE)
    address = insn.args[0] if insn.op is ssa.STORE else insn
    while address.op.name in ("offset", "hold") and address is not insn:
        address = address.args[0]
    return address.op is ssa.SYMBOL and address.detail == layout.STATE


def _variable(value: Value) -> Var:
    return Var(repr(value), value.result_type)


def _returned(call: Value, index: int, type: Type) -> Var:
    return Var(f"{call!r}.{index}", type)


def _expression(value: Value) -> Expr:
    if value.op is ssa.CONST:
        return Const(value.result_type, value.detail)
    if value.is_floating:
        return tree.AddressOf(value.detail.name if value.op is ssa.SLOT else value.detail)
    return _variable(value)


def _follow(edge: Edge[Value]) -> tree.Body:
    params = [_variable(param) for param in edge.target.params]
    passing = tree.Assign(params, [_expression(arg) for arg in edge.args])
    return passing, tree.Goto(repr(edge.target))
