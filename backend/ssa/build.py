"""From a function's tree to its SSA control-flow graph."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from backend.cfg.graph import EdgeKind
from backend.ir import tree
from backend.ir.limits import deep_recursion
from backend.ir.module import Function, LabelName, Module
from backend.ir.survey import Survey
from backend.ir.tree import Body, Handler, Node, Var
from backend.ir.types import I64
from backend.runtime import layout
from backend.runtime.layout import State
from backend.ssa import values as ssa
from backend.ssa.expressions import ExpressionBuilder
from backend.ssa.values import Access, SsaBlock, SsaFunction, Value


@deep_recursion()
def build_ssa(
    module: Module, survey: Survey, source: Function, *, profile: bool = False
) -> SsaFunction:
    """The blocks of the result are all reachable, and in reverse postorder."""
    return _Builder(module, survey, source).build(profile)


class _Builder(ExpressionBuilder):
    def __init__(self, module: Module, survey: Survey, source: Function):
        super().__init__(module, survey, source)
        self._labels: dict[str, SsaBlock] = defaultdict(self._graph.new_block)
        self._handlers: dict[str, tuple[Handler, SsaBlock]] = {}

    def build(self, profile: bool) -> SsaFunction:
        source = self._source
        self._emit(ssa.ENTRY, source.at.line)
        for variable in source.params:
            param = self._function.new_value(ssa.PARAM, variable.type, [])
            self._block.params.append(param)
            self._variables.write(self._block, variable, param)
        for slot in source.slots:
            self._emit(ssa.CLEAR, slot.at.line, detail=slot)
        if profile:
            self._profile_node = self._read_state(State.PROFILE_CURRENT, I64)
        self._body(source.body)
        # With results this point cannot be reached, and its block is dropped.
        self._return(tree.Return((), source.at))
        self._variables.finish()
        return self._function

    def _write(self, targets: Sequence[Var], values: Sequence[Value]) -> None:
        for target, value in zip(targets, values, strict=False):
            self._variables.write(self._block, target, value)

    def _arms(self, bodies: Sequence[Body], kinds: Sequence[EdgeKind]) -> None:
        fork, join = self._block, self._graph.new_block()
        for body, kind in zip(bodies, kinds, strict=True):
            self._branch_off(fork, kind)
            self._body(body)
            self._jump(join, join)

    def _body(self, body: Body) -> None:
        for stmt in body:
            self._STATEMENTS[type(stmt)](self, stmt)

    def _assign(self, node: tree.Assign) -> None:
        self._write(node.targets, self._operands(node))

    def _call(self, node: tree.Call) -> None:
        self._write(node.targets, self._call_results(node))

    def _store(self, node: tree.Store) -> None:
        access = Access(node.region, node.kind.initializes)
        self._emit(ssa.STORE, node.at.line, self._operands(node), access)

    def _checkbound(self, node: tree.CheckBound) -> None:
        self._emit(ssa.CHECKBOUND, node.at.line, self._operands(node))

    def _if(self, node: tree.If) -> None:
        self._emit(ssa.BRANCH, node.at.line, self._operands(node))
        fork = self._block
        self._arms(node.blocks, [EdgeKind.TAKEN, EdgeKind.NOT_TAKEN])
        if node.chance is not None:
            fork.succs[0].chance, fork.succs[1].chance = node.chance, 1 - node.chance

    def _switch(self, node: tree.Switch) -> None:
        self._emit(ssa.SWITCH, node.at.line, self._operands(node), node.cases)
        self._arms(node.blocks, [EdgeKind.SWITCH] * len(node.blocks))

    def _loop(self, node: tree.Loop) -> None:
        head = self._graph.new_block()
        self._jump(head, head)
        self._body(node.blocks[0])
        self._jump(head)

    def _catch(self, node: tree.Catch) -> None:
        own = {handler.name: (handler, self._graph.new_block()) for handler in node.handlers}
        outer, self._handlers = self._handlers, self._handlers | own
        end = self._graph.new_block()
        following = [*(block for _, block in own.values()), end]
        for body, next_block in zip(node.blocks, following, strict=True):
            self._body(body)
            self._jump(end, next_block)
        self._handlers = outer

    def _exit(self, node: tree.Exit) -> None:
        handler, block = self._handlers[node.handler]
        self._write(handler.params, self._operands(node))
        self._jump(block)

    def _label(self, node: tree.Label) -> None:
        self._jump(self._labels[node.name], self._labels[node.name])

    def _goto(self, node: tree.Goto) -> None:
        self._jump(self._labels[node.label])

    def _computed_goto(self, node: tree.ComputedGoto) -> None:
        """A switch on the label's number, which keeps every edge an ordinary one."""
        operands = [*self._operands(node), self._symbol(layout.LABELS)]
        number = self._emit(ssa.DISTANCE, node.at.line, operands, type=I64)
        labels = list(dict.fromkeys(node.labels))
        names = [LabelName(self._source.name, label) for label in labels[:-1]]
        cases = tuple((self._survey.labels[name],) for name in names)
        self._emit(ssa.SWITCH, node.at.line, [number], cases)
        self._arms([(tree.Goto(label),) for label in labels], [EdgeKind.SWITCH] * len(labels))

    def _try(self, node: tree.Try) -> None:
        handler, end = self._graph.new_block(), self._graph.new_block()
        outer, self._except = self._except, (node.caught, handler)
        self._body(node.blocks[0])
        self._except = outer
        self._jump(end, handler)
        self._body(node.blocks[1])
        self._jump(end, end)

    def _raise(self, node: tree.Raise) -> None:
        (exception,) = self._operands(node)
        if self._except is not None:
            self._deliver(exception)
        else:
            self._emit(ssa.RAISE, node.at.line, [exception], node.is_traced)
            self._block.is_cold = True
            self._block = self._graph.new_block()

    def _tail_call(self, node: tree.TailCall) -> None:
        self._emit_call(ssa.TAIL_CALL, node)
        self._block = self._graph.new_block()

    def _live(self, node: tree.Live) -> None:
        self._emit(ssa.KEEP, node.at.line, self._operands(node))

    def _kill(self, node: tree.Kill) -> None:
        self._write(node.targets, [self._function.const(each.type, 0) for each in node.targets])

    def _note(self, node: tree.Note) -> None:
        self._emit(ssa.NOTE, node.at.line, detail=node.text)

    def _return(self, node: tree.Return) -> None:
        results = self._operands(node)
        if self._profile_node is not None:
            # A foreign caller may call in again, and does not set the context itself.
            self._write_state(State.PROFILE_CURRENT, self._profile_node)
        self._emit(ssa.RETURN, node.at.line, results)
        self._block = self._graph.new_block()

    def _trap(self, node: tree.Trap) -> None:
        self._emit(ssa.TRAP, node.at.line, detail=node.kind)
        self._block.is_cold = True
        self._block = self._graph.new_block()

    _STATEMENTS: ClassVar[dict[type[Node], Callable[["_Builder", Any], None]]] = {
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
        tree.Note: _note,
    }
