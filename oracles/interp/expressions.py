"""From expressions to closures, which run several times faster than a tree walk."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, ClassVar, NamedTuple

from backend.ir import tree
from backend.ir.floats import ANY_NAN
from backend.ir.limits import MAX_TRACE
from backend.ir.meaning import Meaning, Trapped
from backend.ir.module import CONTEXT, MODULE_INFO, Function, LabelName, Module
from backend.ir.survey import Site, Survey
from backend.ir.tree import Body, Expr, Node, Var
from backend.ir.types import REF
from backend.runtime.layout import Frame as TraceFrame
from oracles.interp.engine import (
    FIRST_VARIABLE,
    Block,
    Engine,
    Evaluate,
    Frame,
    Invocation,
    Raised,
    Routine,
)
from oracles.interp.objects import Undefined

#: What a variable holds after `kill`.
KILLED = None

# Unwinding one frame takes compiled code a search of the frame table.
_UNWINDING_STEPS = 4


class Surroundings(NamedTuple):
    """What the functions of one module share."""

    module: Module
    survey: Survey
    engine: Engine
    routines: Mapping[str, Routine]
    #: Is told each value that an expression takes, and, with 0, each statement that begins.
    observer: Callable[[Node, int], None] | None


class ExpressionPreparer(ABC):
    def __init__(self, function: Function, surroundings: Surroundings):
        self._function = function
        self._module, self._survey, self._engine, self._routines, self._observer = surroundings
        self._places: dict[str, int] = {}
        for param in function.params:
            self._place(param.name)
        self._slots = {slot.name for slot in function.slots}
        self._killed = self._survey.killed[function.name]
        self._block = self._routines[function.name].entry
        #: The most words of arguments and results of one call.
        self._widest_call = 0

    @abstractmethod
    def _region(self, body: Body) -> Block:
        """Prepare statements that run on their own, and give their first block."""

    def _place(self, name: str) -> int:
        return self._places.setdefault(name, FIRST_VARIABLE + len(self._places))

    def _operands(self, node: Node) -> list[Evaluate]:
        prepared = [self._EXPRESSIONS[type(arg)](self, arg) for arg in node.args]
        if self._observer is not None:
            return [
                _observed(*each, self._observer) for each in zip(node.args, prepared, strict=True)
            ]
        return prepared

    def _const(self, node: tree.Const) -> Evaluate:
        return _always(node.bits)

    def _link_const(self, node: tree.LinkConst) -> Evaluate:
        return _always(self._module.constants[node.name].bits)

    def _var(self, node: Var) -> Evaluate:
        place = self._place(node.name)
        if node.name not in self._killed:
            return itemgetter(place)

        def read(frame: Frame) -> int:
            value: int | None = frame[place]
            if value is KILLED:
                raise Undefined(f"reads {node.name!r} after it was killed", node.at.line)
            return value

        return read

    def _address_of(self, node: tree.AddressOf) -> Evaluate:
        if node.name in self._slots:
            return itemgetter(self._place(node.name))
        label = LabelName(self._function.name, node.name)
        symbol = label if label in self._survey.labels else node.name
        return _always(self._engine.memory.pointer_to(symbol))

    def _apply(self, node: tree.Apply) -> Evaluate:
        self._block.ops += 1
        op, operands = node.op, self._operands(node)
        if op.name == "alloc":
            return self._allocation(node)
        if op.meaning is None or op.reveals is not None:
            return applied(located(self._judged(node), node), operands)
        return applied(located(op.meaning, node) if op.traps else op.meaning, operands)

    def _judged(self, node: tree.Apply) -> Meaning:
        """The meaning of an operator that depends on memory, or can make a run undefined."""
        memory, op, type, region = self._engine.memory, node.op, node.type, node.region
        if op.name == "load":
            return partial(memory.load, type, region)
        if op.name == "field":
            return lambda ref, at: memory.load(type, region, memory.field_address(type, ref, at))
        if op.name in ("context", "module"):
            return lambda: memory.pointer_to(CONTEXT if op.name == "context" else MODULE_INFO)
        if op.meaning is None:
            same = int.__eq__ if op.type is REF else memory.same_address
            return lambda a, b: int(same(a, b) == (op.name == "eq"))
        meaning, revealed = op.meaning, op.reveals or 0

        def unless_nan_shows(*values: int) -> int:
            if values[revealed] == ANY_NAN:
                raise Undefined(f"{op} looks at the bits of a computed NaN")
            return meaning(*values)

        return unless_nan_shows

    def _allocation(self, node: tree.Apply) -> Evaluate:
        engine, site = self._engine, self._survey.sites[Site(self._function.name, node)]
        refs, size = (arg.bits for arg in node.args if isinstance(arg, tree.Const))

        def allocate(frame: Frame) -> int:
            engine.count(frame, site, None)
            return engine.allocate(refs, size)

        return allocate

    def _invocation(self, node: tree.AnyCall) -> Callable[[Frame], Invocation]:
        """Evaluates the operands, and gives the call that is then to be made."""
        engine, routines, operands = self._engine, self._routines, self._operands(node)
        site = self._survey.sites[Site(self._function.name, node)]
        signature = self._module.signature(node.callee)
        words = sum(type.words for type in signature.params + signature.results)
        self._widest_call = max(self._widest_call, words)

        def invoke(frame: Frame) -> Invocation:
            args = [operand(frame) for operand in operands]
            routine = routines.get(node.callee)
            if routine is None:
                symbol = engine.memory.code_at(args.pop(0))
                routine = routines.get(symbol) if isinstance(symbol, str) else None
                if routine is None:
                    raise Undefined("calls a pointer that is not a function's", node.at.line)
                if routine.signature != signature:
                    raise Undefined(f"calls {symbol!r} through the wrong signature", node.at.line)
            return Invocation(routine, args, engine.count(frame, site, routine.name))

        return invoke

    def _call_results(self, node: tree.Call | tree.CallExpr) -> Callable[[Frame], Sequence[int]]:
        engine, invoke = self._engine, self._invocation(node)
        here = TraceFrame(self._function.name, node.at.line)

        def call(frame: Frame) -> Sequence[int]:
            routine, args, context = invoke(frame)
            try:
                return engine.call(routine, args, context)
            except Raised as raised:
                engine.steps += _UNWINDING_STEPS
                if 0 < len(raised.trace) < MAX_TRACE:
                    raised.trace.append(here)
                raise
            except Trapped:
                engine.steps += _UNWINDING_STEPS
                raise

        return call

    def _call_expr(self, node: tree.CallExpr) -> Evaluate:
        results = self._call_results(node)
        return lambda frame: results(frame)[0]

    def _let(self, node: tree.Let) -> Evaluate:
        entry = self._region(node.blocks[0])
        execute, (result,) = self._engine.execute, self._operands(node)

        def evaluate(frame: Frame) -> int:
            execute(entry, frame)
            return result(frame)

        return evaluate

    _EXPRESSIONS: ClassVar[dict[type[Expr], Callable[["ExpressionPreparer", Any], Evaluate]]] = {
        tree.Const: _const,
        tree.LinkConst: _link_const,
        tree.Var: _var,
        tree.Apply: _apply,
        tree.AddressOf: _address_of,
        tree.CallExpr: _call_expr,
        tree.Let: _let,
    }


def _always(value: int) -> Evaluate:
    return lambda frame: value


def applied(meaning: Meaning, operands: Sequence[Evaluate]) -> Evaluate:
    if len(operands) == 1:
        (only,) = operands
        return lambda frame: meaning(only(frame))
    if len(operands) == 2:
        first, second = operands
        return lambda frame: meaning(first(frame), second(frame))
    return lambda frame: meaning(*[operand(frame) for operand in operands])


def located(action: Callable[..., Any], node: Node) -> Meaning:
    """Give the node's line to an `Undefined` or a trap that the action raises."""

    def run(*values: int) -> Any:
        try:
            return action(*values)
        except (Undefined, Trapped) as stop:
            stop.line = node.at.line
            raise

    return run


def _observed(node: Expr, evaluate: Evaluate, observer: Callable[[Expr, int], None]) -> Evaluate:
    def run(frame: Frame) -> int:
        value = evaluate(frame)
        observer(node, value)
        return value

    return run
