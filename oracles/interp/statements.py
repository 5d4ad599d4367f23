"""From a function's statements to blocks of closures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from backend.ir import tree
from backend.ir.meaning import BOUNDS, Trapped
from backend.ir.module import Function, LabelName
from backend.ir.tree import Body, Handler, Node, Var
from backend.runtime.layout import Frame as TraceFrame
from oracles.interp.engine import RESULTS, Block, Frame, Raised
from oracles.interp.expressions import KILLED, ExpressionPreparer, Surroundings, applied, located
from oracles.interp.objects import Undefined

# A frame is charged a quarter or more of the most that compiled code could need.
_FRAME_OVERHEAD = 64
_BYTES_PER_VALUE = 16


def prepare(function: Function, surroundings: Surroundings) -> list[Block]:
    """Fill in the function's `Routine`, and return all its blocks."""
    return _Preparer(function, surroundings).prepare()


def _announce(observer: Callable[[Node, int], None], stmt: Node, frame: Frame) -> None:
    observer(stmt, 0)


class _Preparer(ExpressionPreparer):
    def __init__(self, function: Function, surroundings: Surroundings):
        super().__init__(function, surroundings)
        self._labels: dict[str, Block] = defaultdict(Block)
        self._handlers: dict[str, tuple[Handler, Block]] = {}
        self._current_region = object()
        self._end = Block()
        self._blocks: list[Block] = []

    def prepare(self) -> list[Block]:
        function = self._function
        routine = self._routines[function.name]
        self._begin(routine.entry)
        self._body(function.body)
        self._jump(self._end, self._end)

        routine.slots = {self._place(slot.name): slot for slot in function.slots}
        routine.locals = [0] * (len(self._places) - len(function.params))
        slot_bytes = sum(slot.size for slot in function.slots)
        tail_calls = self._survey.tail_signatures
        tail_room = max([sum(type.words for type in each.params) for each in tail_calls], default=0)
        ops = sum(block.ops for block in self._blocks)
        values = len(self._places) + self._widest_call + tail_room + ops
        routine.frame_bytes = _FRAME_OVERHEAD + slot_bytes + _BYTES_PER_VALUE * values
        routine.entry_steps = slot_bytes // 8
        return self._blocks

    def _begin(self, block: Block) -> None:
        block.region = self._current_region
        block.line = self._block.line
        self._blocks.append(block)
        self._block = block

    def _end_with(self, leave: Callable[[Frame], Block | None], then: Block | None = None) -> None:
        """End the block, and go on in `then`, or else in a block that nothing reaches."""
        self._block.leave = leave
        self._begin(then or Block())

    def _jump(self, target: Block, then: Block | None = None) -> None:
        self._end_with(lambda frame: target, then)

    def _region(self, body: Body) -> Block:
        outer = self._block, self._current_region
        self._current_region = object()
        entry = Block()
        self._begin(entry)
        self._body(body)
        self._block, self._current_region = outer
        return entry

    def _body(self, body: Body) -> None:
        for stmt in body:
            self._block.ops += type(stmt) is not tree.Label
            self._block.line = stmt.at.line
            if self._observer is not None:
                self._block.actions.append(partial(_announce, self._observer, stmt))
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

    def _tail_call(self, node: tree.TailCall) -> None:
        self._leave_with(self._invocation(node))

    def _store(self, node: tree.Store) -> None:
        memory, type, region = self._engine.memory, node.type, node.region
        initializes = node.kind.initializes

        store = partial(memory.store, type, region, initializes)

        def set_field(ref: int, offset: int, value: int) -> None:
            store(memory.field_address(type, ref, offset), value)

        action = located(store if len(node.args) == 2 else set_field, node)
        self._block.actions.append(applied(action, self._operands(node)))

    def _checkbound(self, node: tree.CheckBound) -> None:
        index, limit = self._operands(node)

        def check(frame: Frame) -> None:
            if index(frame) >= limit(frame):
                raise Trapped(BOUNDS, node.at.line)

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

    def _computed_goto(self, node: tree.ComputedGoto) -> None:
        (pointer,), memory = self._operands(node), self._engine.memory
        targets = {
            memory.pointer_to(LabelName(self._function.name, label)): self._labels[label]
            for label in node.labels
        }

        def leave(frame: Frame) -> Block:
            target = targets.get(pointer(frame))
            if target is None:
                raise Undefined("takes goto * to somewhere outside its list", node.at.line)
            return target

        self._end_with(leave)

    def _try(self, node: tree.Try) -> None:
        execute, guarded = self._engine.execute, self._region(node.blocks[0])
        place, finished, handler = self._place(node.caught.name), Block(), Block()

        def leave(frame: Frame) -> Block:
            try:
                execute(guarded, frame)
            except Raised as raised:
                frame[place] = raised.exception
                return handler
            return finished

        self._block.leave = leave
        self._arms([finished, handler], [(), node.blocks[1]])

    def _raise(self, node: tree.Raise) -> None:
        (exception,) = self._operands(node)
        site = TraceFrame(self._function.name, node.at.line) if node.is_traced else None

        def leave(frame: Frame) -> None:
            raise Raised(exception(frame), site)

        self._end_with(leave)

    def _leave_with(self, results: Callable[[Frame], object]) -> None:
        def keep_results(frame: Frame) -> None:
            frame[RESULTS] = results(frame)

        self._block.actions.append(keep_results)
        self._jump(self._end)

    def _return(self, node: tree.Return) -> None:
        operands = self._operands(node)
        self._leave_with(lambda frame: [operand(frame) for operand in operands])

    def _trap(self, node: tree.Trap) -> None:
        def trap(frame: Frame) -> None:
            raise Trapped(node.kind, node.at.line)

        self._end_with(trap)

    def _live(self, node: tree.Live) -> None:
        self._block.actions += self._operands(node)

    def _kill(self, node: tree.Kill) -> None:
        nothing: list[Any] = [KILLED] * len(node.targets)
        self._write(node.targets, lambda frame: nothing)

    _STATEMENTS: ClassVar[dict[type[Node], Callable[["_Preparer", Any], None]]] = {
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
        tree.ComputedGoto: _computed_goto,
        tree.Try: _try,
        tree.Raise: _raise,
        tree.TailCall: _tail_call,
        tree.Live: _live,
        tree.Kill: _kill,
        tree.Note: lambda self, node: None,
    }
