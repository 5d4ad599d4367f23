"""From a function's tree to blocks of closures, which run several times faster than a tree walk."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, ClassVar

from backend.ir import tree
from backend.ir.floats import ANY_NAN
from backend.ir.meaning import BOUNDS, Meaning, Trapped
from backend.ir.module import Function
from backend.ir.operators import Op
from backend.ir.tree import Body, Expr, Handler, Node, Var
from oracles.interp.engine import RESULTS, Block, Engine, Evaluate, Frame, Routine
from oracles.interp.memory import Undefined

#: Is told each value that an expression takes.
Observer = Callable[[Expr, int], None]

# A frame is charged for the most that unoptimised compiled code could need.
_FRAME_OVERHEAD = 64
_BYTES_PER_VALUE = 16


class Preparer:
    def __init__(
        self,
        function: Function,
        routines: Mapping[str, Routine],
        engine: Engine,
        observer: Observer | None,
    ):
        self._function = function
        self._routines = routines
        self._engine = engine
        self._observer = observer
        self._places = {param.name: 1 + index for index, param in enumerate(function.params)}
        self._slots = {slot.name for slot in function.slots}
        self._labels: dict[str, Block] = defaultdict(Block)
        self._handlers: dict[str, tuple[Handler, Block]] = {}
        self._region = object()
        self._end = Block()
        self._block = routines[function.name].entry
        self._blocks: list[Block] = []
        self._widest_call = 0

    def prepare(self) -> list[Block]:
        """Fill in the function's `Routine`, and return all its blocks."""
        function = self._function
        routine = self._routines[function.name]
        self._begin(routine.entry)
        self._body(function.body)
        self._jump(self._end, self._end)

        routine.slots = {self._place(slot.name): slot for slot in function.slots}
        routine.locals = [0] * (len(self._places) - len(function.params))
        slot_bytes = sum(slot.size for slot in function.slots)
        values = len(self._places) + self._widest_call + sum(block.ops for block in self._blocks)
        routine.frame_bytes = _FRAME_OVERHEAD + slot_bytes + _BYTES_PER_VALUE * values
        routine.entry_steps = slot_bytes // 8
        return self._blocks

    def _place(self, name: str) -> int:
        return self._places.setdefault(name, 1 + len(self._places))

    def _begin(self, block: Block) -> None:
        block.region = self._region
        block.line = self._block.line
        self._blocks.append(block)
        self._block = block

    def _jump(self, target: Block, then: Block | None = None) -> None:
        """End the block, and go on in `then`, or else in a block that nothing reaches."""
        self._block.leave = lambda frame: target
        self._begin(then or Block())

    # Expressions

    def _operands(self, node: Node) -> list[Evaluate]:
        prepared = [self._EXPRESSIONS[type(arg)](self, arg) for arg in node.args]
        if self._observer is not None:
            return [
                _observed(*each, self._observer) for each in zip(node.args, prepared, strict=True)
            ]
        return prepared

    def _const(self, node: tree.Const) -> Evaluate:
        bits = node.bits
        return lambda frame: bits

    def _var(self, node: Var) -> Evaluate:
        return itemgetter(self._place(node.name))

    def _address_of(self, node: tree.AddressOf) -> Evaluate:
        if node.name in self._slots:
            return itemgetter(self._place(node.name))
        pointer = self._engine.memory.pointer_to(node.name)
        return lambda frame: pointer

    def _apply(self, node: tree.Apply) -> Evaluate:
        self._block.ops += 1
        op = node.op
        if op.meaning is None or op.reveals is not None:
            return _applied(_located(self._judged(op), node), self._operands(node))
        return _applied(op.meaning, self._operands(node))

    def _judged(self, op: Op) -> Meaning:
        """The meaning of an operator that can make a run undefined."""
        memory = self._engine.memory
        if op.name == "load":
            return lambda pointer: memory.load(op.result, pointer)
        if op.meaning is None:
            return lambda a, b: int(memory.same_address(a, b) == (op.name == "eq"))
        meaning, revealed = op.meaning, op.reveals or 0

        def unless_nan_shows(*values: int) -> int:
            if values[revealed] == ANY_NAN:
                raise Undefined(f"{op} looks at the bits of a computed NaN")
            return meaning(*values)

        return unless_nan_shows

    def _call_results(self, node: tree.Call | tree.CallExpr) -> Callable[[Frame], Sequence[int]]:
        call, routine, args = self._engine.call, self._routines[node.callee], self._operands(node)
        targets = node.targets if isinstance(node, tree.Call) else ()
        self._widest_call = max(self._widest_call, len(args) + len(targets))
        return lambda frame: call(routine, [arg(frame) for arg in args])

    def _call_expr(self, node: tree.CallExpr) -> Evaluate:
        results = self._call_results(node)
        return lambda frame: results(frame)[0]

    def _let(self, node: tree.Let) -> Evaluate:
        outer_block, outer_region = self._block, self._region
        self._region = object()
        entry = Block()
        self._begin(entry)
        self._body(node.blocks[0])
        self._block, self._region = outer_block, outer_region
        execute, (result,) = self._engine.execute, self._operands(node)

        def evaluate(frame: Frame) -> int:
            execute(entry, frame)
            return result(frame)

        return evaluate

    _EXPRESSIONS: ClassVar[dict[type[Expr], Callable[["Preparer", Any], Evaluate]]] = {
        tree.Const: _const,
        tree.Var: _var,
        tree.Apply: _apply,
        tree.AddressOf: _address_of,
        tree.CallExpr: _call_expr,
        tree.Let: _let,
    }

    # Statements

    def _body(self, body: Body) -> None:
        for stmt in body:
            self._block.ops += type(stmt) is not tree.Label
            self._block.line = stmt.at.line
            self._STATEMENTS[type(stmt)](self, stmt)

    def _write(self, targets: Sequence[Var], values: Callable[[Frame], Sequence[int]]) -> None:
        places = [self._place(target.name) for target in targets]

        def write_all(frame: Frame) -> None:
            for place, value in zip(places, values(frame), strict=False):
                frame[place] = value

        self._block.actions.append(write_all)

    def _assign_operands(self, targets: Sequence[Var], node: Node) -> None:
        operands = self._operands(node)
        if len(operands) != 1:
            self._write(targets, lambda frame: [operand(frame) for operand in operands])
            return
        place, (operand,) = self._place(targets[0].name), operands

        def write_one(frame: Frame) -> None:
            frame[place] = operand(frame)

        self._block.actions.append(write_one)

    def _assign(self, node: tree.Assign) -> None:
        self._assign_operands(node.targets, node)

    def _call(self, node: tree.Call) -> None:
        self._write(node.targets, self._call_results(node))

    def _store(self, node: tree.Store) -> None:
        store, type = self._engine.memory.store, node.type
        action = _located(lambda pointer, value: store(type, pointer, value), node)
        self._block.actions.append(_applied(action, self._operands(node)))

    def _checkbound(self, node: tree.CheckBound) -> None:
        index, limit = self._operands(node)

        def check(frame: Frame) -> None:
            if index(frame) >= limit(frame):
                raise Trapped(BOUNDS)

        self._block.actions.append(check)

    def _arms(self, starts: Sequence[Block], bodies: Sequence[Body]) -> None:
        end = Block()
        self._begin(starts[0])
        for body, following in zip(bodies, [*starts[1:], end], strict=True):
            self._body(body)
            self._jump(end, following)

    def _if(self, node: tree.If) -> None:
        (condition,) = self._operands(node)
        then, otherwise = Block(), Block()
        self._block.leave = lambda frame: then if condition(frame) else otherwise
        self._arms([then, otherwise], node.blocks)

    def _switch(self, node: tree.Switch) -> None:
        (index,) = self._operands(node)
        starts = [Block() for _ in node.blocks]
        cases = zip(node.cases, starts, strict=False)
        table = {value: start for values, start in cases for value in values}
        self._block.leave = lambda frame: table.get(index(frame), starts[-1])
        self._arms(starts, node.blocks)

    def _loop(self, node: tree.Loop) -> None:
        head = Block()
        self._jump(head, head)
        self._body(node.blocks[0])
        self._jump(head)

    def _catch(self, node: tree.Catch) -> None:
        own = {handler.name: (handler, Block()) for handler in node.handlers}
        outer, self._handlers = self._handlers, self._handlers | own
        guarded = Block()
        self._block.leave = lambda frame: guarded
        self._arms([guarded, *(block for _, block in own.values())], node.blocks)
        self._handlers = outer

    def _exit(self, node: tree.Exit) -> None:
        handler, block = self._handlers[node.handler]
        self._assign_operands(handler.params, node)
        self._jump(block)

    def _label(self, node: tree.Label) -> None:
        self._jump(self._labels[node.name], self._labels[node.name])

    def _goto(self, node: tree.Goto) -> None:
        self._jump(self._labels[node.label])

    def _return(self, node: tree.Return) -> None:
        operands = self._operands(node)

        def keep_results(frame: Frame) -> None:
            frame[RESULTS] = [operand(frame) for operand in operands]

        self._block.actions.append(keep_results)
        self._jump(self._end)

    def _trap(self, node: tree.Trap) -> None:
        def trap(frame: Frame) -> None:
            raise Trapped(node.kind)

        self._block.leave = trap
        self._begin(Block())

    _STATEMENTS: ClassVar[dict[type[Node], Callable[["Preparer", Any], None]]] = {
        tree.Assign: _assign,
        tree.Call: _call,
        tree.Store: _store,
        tree.CheckBound: _checkbound,
        tree.If: _if,
        tree.Switch: _switch,
        tree.Loop: _loop,
        tree.Catch: _catch,
        tree.Exit: _exit,
        tree.Label: _label,
        tree.Goto: _goto,
        tree.Return: _return,
        tree.Trap: _trap,
    }


def _applied(meaning: Meaning, operands: Sequence[Evaluate]) -> Evaluate:
    if len(operands) == 1:
        (only,) = operands
        return lambda frame: meaning(only(frame))
    if len(operands) == 2:
        first, second = operands
        return lambda frame: meaning(first(frame), second(frame))
    return lambda frame: meaning(*[operand(frame) for operand in operands])


def _located(action: Callable[..., Any], node: Node) -> Meaning:
    """Give the node's line to an `Undefined` that the action raises."""

    def run(*values: int) -> Any:
        try:
            return action(*values)
        except Undefined as undefined:
            undefined.line = node.at.line
            raise

    return run


def _observed(node: Expr, evaluate: Evaluate, observer: Observer) -> Evaluate:
    def run(frame: Frame) -> int:
        value = evaluate(frame)
        observer(node, value)
        return value

    return run
