"""The half of SSA construction that deals with expressions, calls among them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from backend.cfg.graph import EdgeKind
from backend.ir import tree
from backend.ir.extension import EXTENSIONS
from backend.ir.module import CONTEXT, MODULE_INFO, Function, LabelName, Module
from backend.ir.operators import LOADS, OPS
from backend.ir.survey import Site, Survey
from backend.ir.tree import Body, Expr, Node, Var
from backend.ir.types import I64, PTR, Type
from backend.runtime import layout
from backend.runtime.layout import State
from backend.ssa import values as ssa
from backend.ssa.values import Access, CallSite, Opcode, SsaBlock, SsaFunction, Value
from backend.ssa.variables import Variables


class ExpressionBuilder(ABC):
    def __init__(self, module: Module, survey: Survey, source: Function):
        self._module = module
        self._survey = survey
        self._source = source
        self._function = SsaFunction(source, survey)
        self._graph = self._function.graph
        self._variables = Variables(self._function)
        self._block = self._graph.new_block()
        self._slots = {slot.name: slot for slot in source.slots}
        #: The variable and the block of the innermost `except` that guards this point.
        self._except: tuple[Var, SsaBlock] | None = None
        #: When profiling, the calling context of this activation.
        self._profile_node: Value | None = None

    @abstractmethod
    def _body(self, body: Body) -> None: ...

    def _emit(
        self,
        op: Opcode,
        line: int,
        args: Sequence[Value] = (),
        detail: Any = None,
        type: Type | None = None,
    ) -> Value:
        insn = self._function.new_value(op, type, list(args), detail, line)
        self._block.insns.append(insn)
        return insn

    def _compute(self, name: str, *args: Value, line: int = 0, detail: Any = None) -> Value:
        op = OPS[name]
        value = self._function.new_value(op, op.result, list(args), detail, line)
        self._block.insns.append(value)
        return value

    def _jump(self, target: SsaBlock, then: SsaBlock | None = None) -> None:
        """End the block, and go on in `then`, or else in a block that nothing reaches."""
        self._emit(ssa.JUMP, 0)
        self._graph.connect(self._block, target)
        self._block = then or self._graph.new_block()

    def _branch_off(self, fork: SsaBlock, kind: EdgeKind) -> None:
        """Go on in a new block that only `fork` leads to."""
        self._block = self._graph.new_block()
        self._graph.connect(fork, self._block, kind)
        self._variables.promise_one_pred(self._block, fork)

    def _symbol(self, name: str, offset: int = 0) -> Value:
        symbol = self._function.floating(ssa.SYMBOL, PTR, name)
        if not offset:
            return symbol
        return self._compute("offset.ptr", symbol, self._function.const(I64, offset))

    def _read_state(self, field: State, type: Type) -> Value:
        return self._compute(f"load.{type}", self._symbol(layout.STATE, field), detail=Access())

    def _write_state(self, field: State, value: Value) -> None:
        self._emit(ssa.STORE, 0, [self._symbol(layout.STATE, field), value], Access())

    # Expressions

    def _operands(self, node: Node) -> list[Value]:
        return [self._EXPRESSIONS[type(arg)](self, arg) for arg in node.args]

    def _const(self, node: tree.Const) -> Value:
        return self._function.const(node.type, node.bits)

    def _link_const(self, node: tree.LinkConst) -> Value:
        return self._compute(f"load.{node.type}", self._symbol(node.name), detail=ssa.READ_ONLY)

    def _var(self, node: Var) -> Value:
        return self._variables.read(self._block, node)

    def _apply(self, node: tree.Apply) -> Value:
        op, args = node.op, self._operands(node)
        if op.meaning is None:
            return self._access(node, args)
        if op in EXTENSIONS:
            return self._expand(node, args, node.at.line)
        value = self._function.new_value(op, node.type, args, None, node.at.line)
        self._block.insns.append(value)
        return value

    def _access(self, node: tree.Apply, args: list[Value]) -> Value:
        """The operators that depend on memory, or on where things lie."""
        name = node.op.name
        if name == "module":
            return self._symbol(MODULE_INFO)
        if name == "context":
            chosen = self._read_state(State.CONTEXT, PTR)
            is_unset = self._compute("eq.ptr", chosen, self._function.const(PTR, 0))
            return self._compute("select.ptr", is_unset, self._symbol(CONTEXT), chosen)
        if name == "alloc":
            self._count(node, self._function.const(PTR, 0))
        access = Access(node.region) if name in LOADS else None
        return self._compute(node.op.text, *args, line=node.at.line, detail=access)

    def _expand(self, node: tree.Apply, args: list[Value], line: int) -> Value:
        """A user's operator, as the expression that lowers it."""

        def build(part: Expr, bound: Mapping[Node, Value]) -> Value:
            if isinstance(part, tree.Const):
                return self._const(part)
            if not isinstance(part, tree.Apply):
                return bound[part]
            operands = [build(arg, bound) for arg in part.args]
            if part.op in EXTENSIONS:
                return self._expand(part, operands, line)
            return self._compute(part.op.text, *operands, line=line)

        extension = EXTENSIONS[node.op]
        return build(extension.expansion, dict(zip(extension.params, args, strict=True)))

    def _address_of(self, node: tree.AddressOf) -> Value:
        if node.name in self._slots:
            return self._function.floating(ssa.SLOT, PTR, self._slots[node.name])
        number = self._survey.labels.get(LabelName(self._source.name, node.name))
        return self._symbol(node.name) if number is None else self._symbol(layout.LABELS, number)

    def _let(self, node: tree.Let) -> Value:
        self._body(node.blocks[0])
        return self._operands(node)[0]

    # Calls

    def _count(self, node: tree.AnyCall | tree.Apply, callee: Value) -> Value | None:
        """When profiling, count a site, and give the context that it leads to."""
        if self._profile_node is None:
            return None
        site = self._function.const(I64, self._survey.sites[Site(self._source.name, node)])
        args = [self._profile_node, site, callee]
        call = self._emit(ssa.CALL, node.at.line, args, CallSite(layout.COUNT_SITE, (I64,)))
        return self._emit(ssa.RESULT, node.at.line, [call], 0, I64)

    def _emit_call(self, op: Opcode, node: tree.AnyCall) -> Value:
        module, args = self._module, self._operands(node)
        is_indirect = node.callee in module.sigs
        context = self._count(node, args[0] if is_indirect else self._symbol(node.callee))
        if context is not None:
            self._write_state(State.PROFILE_CURRENT, context)
        site = CallSite(
            None if is_indirect else node.callee,
            module.signature(node.callee).results,
            is_extern=node.callee in module.externs,
        )
        return self._emit(op, node.at.line, args, site)

    def _call_results(self, node: tree.Call | tree.CallExpr) -> list[Value]:
        call, line = self._emit_call(ssa.CALL, node), node.at.line
        if self._except is not None:
            fork = self._block
            self._branch_off(fork, EdgeKind.JUMP)
            returned = self._block
            self._branch_off(fork, EdgeKind.EXCEPTION)
            self._deliver(self._emit(ssa.RESULT, line, [call], ssa.CAUGHT, I64))
            self._block = returned
        results = enumerate(call.detail.results)
        return [self._emit(ssa.RESULT, line, [call], index, type) for index, type in results]

    def _deliver(self, exception: Value) -> None:
        """Go to the innermost `except`."""
        assert self._except is not None
        caught, handler = self._except
        self._variables.write(self._block, caught, exception)
        self._jump(handler)

    def _call_expr(self, node: tree.CallExpr) -> Value:
        return self._call_results(node)[0]

    _EXPRESSIONS: ClassVar[dict[type[Expr], Callable[["ExpressionBuilder", Any], Value]]] = {
        tree.Const: _const,
        tree.LinkConst: _link_const,
        tree.Var: _var,
        tree.Apply: _apply,
        tree.AddressOf: _address_of,
        tree.CallExpr: _call_expr,
        tree.Let: _let,
    }
