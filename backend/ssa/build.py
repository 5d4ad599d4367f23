"""From a function's tree to its SSA control-flow graph."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from backend.cfg.graph import EdgeKind
from backend.ir import tree
from backend.ir.limits import deep_recursion
from backend.ir.module import Function, Module
from backend.ir.tree import Body, Expr, Handler, Node, Var
from backend.ir.types import PTR
from backend.ssa import values as ssa
from backend.ssa.values import CallSite, Opcode, SsaBlock, SsaFunction, Value
from backend.ssa.variables import Variables


@deep_recursion()
def build_ssa(module: Module, source: Function) -> SsaFunction:
    """The blocks of the result are all reachable, and in reverse postorder."""
    return _Builder(module, source).build()


class _Builder:
    def __init__(self, module: Module, source: Function):
        self._module = module
        self._source = source
        self._function = SsaFunction(source)
        self._graph = self._function.graph
        self._variables = Variables(self._function)
        self._block = self._graph.new_block()
        self._slots = {slot.name: slot for slot in source.slots}
        self._labels: dict[str, SsaBlock] = defaultdict(self._graph.new_block)
        self._handlers: dict[str, tuple[Handler, SsaBlock]] = {}

    def build(self) -> SsaFunction:
        source = self._source
        self._emit(ssa.ENTRY, source.at.line)
        for variable in source.params:
            param = self._function.new_value(ssa.PARAM, variable.type, [])
            self._block.params.append(param)
            self._variables.write(self._block, variable, param)
        for slot in source.slots:
            self._emit(ssa.CLEAR, slot.at.line, detail=slot)
        self._body(source.body)
        # With results this point cannot be reached, and its block is dropped.
        self._emit(ssa.RETURN, source.at.line)
        self._variables.finish()
        return self._function

    def _emit(self, op: Opcode, line: int, args: Sequence[Value] = (), detail: Any = None) -> Value:
        insn = self._function.new_value(op, None, list(args), detail, line)
        self._block.insns.append(insn)
        return insn

    def _write(self, targets: Sequence[Var], values: Sequence[Value]) -> None:
        for target, value in zip(targets, values, strict=False):
            self._variables.write(self._block, target, value)

    # Control

    def _jump(self, target: SsaBlock, then: SsaBlock | None = None) -> None:
        """End the block, and go on in `then`, or else in a block that nothing reaches."""
        self._emit(ssa.JUMP, 0)
        self._graph.connect(self._block, target)
        self._block = then or self._graph.new_block()

    def _arms(self, bodies: Sequence[Body], kinds: Sequence[EdgeKind]) -> None:
        fork, join = self._block, self._graph.new_block()
        for body, kind in zip(bodies, kinds, strict=True):
            self._block = self._graph.new_block()
            self._graph.connect(fork, self._block, kind)
            self._variables.promise_one_pred(self._block, fork)
            self._body(body)
            self._jump(join, join)

    # Expressions

    def _operands(self, node: Node) -> list[Value]:
        return [self._EXPRESSIONS[type(arg)](self, arg) for arg in node.args]

    def _const(self, node: tree.Const) -> Value:
        return self._function.const(node.type, node.bits)

    def _var(self, node: Var) -> Value:
        return self._variables.read(self._block, node)

    def _apply(self, node: tree.Apply) -> Value:
        args = self._operands(node)
        value = self._function.new_value(node.op, node.type, args, None, node.at.line)
        self._block.insns.append(value)
        return value

    def _address_of(self, node: tree.AddressOf) -> Value:
        if node.name in self._slots:
            return self._function.floating(ssa.SLOT, PTR, self._slots[node.name])
        return self._function.floating(ssa.SYMBOL, PTR, node.name)

    def _call_results(self, node: tree.Call | tree.CallExpr) -> list[Value]:
        site = CallSite(node.callee, self._module.functions[node.callee].results)
        call = self._emit(ssa.CALL, node.at.line, self._operands(node), site)
        results = [
            self._function.new_value(ssa.RESULT, type, [call], index, node.at.line)
            for index, type in enumerate(site.results)
        ]
        self._block.insns += results
        return results

    def _call_expr(self, node: tree.CallExpr) -> Value:
        return self._call_results(node)[0]

    def _let(self, node: tree.Let) -> Value:
        self._body(node.blocks[0])
        return self._operands(node)[0]

    _EXPRESSIONS: ClassVar[dict[type[Expr], Callable[["_Builder", Any], Value]]] = {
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
            self._STATEMENTS[type(stmt)](self, stmt)

    def _assign(self, node: tree.Assign) -> None:
        self._write(node.targets, self._operands(node))

    def _call(self, node: tree.Call) -> None:
        self._write(node.targets, self._call_results(node))

    def _store(self, node: tree.Store) -> None:
        self._emit(ssa.STORE, node.at.line, self._operands(node))

    def _checkbound(self, node: tree.CheckBound) -> None:
        self._emit(ssa.CHECKBOUND, node.at.line, self._operands(node))

    def _if(self, node: tree.If) -> None:
        self._emit(ssa.BRANCH, node.at.line, self._operands(node))
        self._arms(node.blocks, [EdgeKind.TAKEN, EdgeKind.NOT_TAKEN])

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

    def _return(self, node: tree.Return) -> None:
        self._emit(ssa.RETURN, node.at.line, self._operands(node))
        self._block = self._graph.new_block()

    def _trap(self, node: tree.Trap) -> None:
        self._emit(ssa.TRAP, node.at.line, detail=node.kind)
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
    }
