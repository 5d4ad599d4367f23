"""The rules for one function: types, scopes and jumps."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from backend.ir import tree
from backend.ir.errors import IRError, Position, count_error, unknown
from backend.ir.flow import Flow
from backend.ir.limits import MAX_NESTING, MAX_OBJECT_BYTES, MAX_SLOT_BYTES
from backend.ir.module import Function, Module
from backend.ir.operators import LOADS
from backend.ir.tokens import RESERVED, is_identifier
from backend.ir.tree import Body, Expr, Handler, Node, Var
from backend.ir.types import CC, FIELD_TYPES, I64, INTS, PTR, REF, STORABLE, Type


def _check_identifier(name: str, at: Position) -> None:
    if not is_identifier(name):
        raise IRError(f"{name!r} is not an identifier", at)


class FunctionChecker:
    def __init__(self, module: Module, function: Function):
        self._module = module
        self._function = function
        self._types: dict[str, Type] = {}
        self._declared: set[str] = set()
        self._slots: set[str] = set()
        self._handlers: dict[str, tuple[Handler, int]] = {}
        self._addresses: list[tree.AddressOf] = []
        self._flow = Flow()
        #: The point of the innermost `except` whose `try` encloses the statement at hand.
        self._except: int | None = None

    def check(self) -> set[str]:
        """Returns the function's labels."""
        function = self._function
        self._check_slots()
        for param in function.params:
            self._declare(param)
        try:
            self._body(function.body)
        except RecursionError:
            raise IRError(f"nested more than {MAX_NESTING} deep", function.at) from None
        self._flow.check_gotos()
        self._check_addresses()
        if function.results and self._flow.is_reachable():
            cause = f"{function.name!r} has results, but can reach its end without a return"
            raise IRError(cause, function.at)
        return set(self._flow.labels)

    def _check_slots(self) -> None:
        total = 0
        for slot in self._function.slots:
            _check_identifier(slot.name, slot.at)
            if slot.name in self._slots:
                raise IRError(f"stack slot {slot.name!r} is declared twice", slot.at)
            self._slots.add(slot.name)
            total += slot.size
            if slot.size < 0 or total > MAX_SLOT_BYTES:
                cause = f"a function may have from 0 to {MAX_SLOT_BYTES >> 20} MiB of stack slots"
                raise IRError(cause, slot.at)

    def _check_addresses(self) -> None:
        module = self._module
        scopes = self._slots, self._flow.labels, module.data, module.functions, module.externs
        for node in self._addresses:
            if not any(node.name in scope for scope in scopes):
                known = [name for scope in scopes for name in scope]
                raise IRError(unknown("data, slot, label or function", node.name, known), node.at)

    def _alternatives(self, bodies: Sequence[Body]) -> None:
        flow = self._flow
        start, end = flow.point, flow.new_point()
        for body in bodies:
            flow.point = start
            flow.fall_into(flow.new_point())
            self._body(body)
            flow.fall_into(end)

    def _closed(self, nodes: Sequence[Node]) -> None:
        outer = self._flow.open_region()
        self._body(nodes)
        self._flow.close_region(outer)

    def _body(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._CHECKS[type(node)](self, node)

    def _operands(self, node: Node, types: Sequence[Type], what: object) -> None:
        if len(node.args) != len(types):
            raise count_error(str(what), len(types), len(node.args), node.at)
        for arg, wanted in zip(node.args, types, strict=True):
            self._CHECKS[type(arg)](self, arg)
            if arg.type is not wanted:
                raise IRError(f"{what} needs {wanted} here, but {_describe(arg)}", arg.at)

    def _declare(self, variable: Var) -> None:
        if variable.name in self._declared:
            raise IRError(f"variable {variable.name!r} is declared twice", variable.at)
        self._declared.add(variable.name)
        self._var(variable)

    def _targets(self, targets: Sequence[Var]) -> list[Type]:
        seen = set()
        for target in targets:
            self._var(target)
            if target.name in seen:
                raise IRError(f"{target.name!r} is assigned twice in one statement", target.at)
            seen.add(target.name)
        return [target.type for target in targets]

    def _var(self, node: Var) -> None:
        known = self._types.get(node.name)
        if known is None:
            _check_identifier(node.name, node.at)
            if node.name in RESERVED:
                raise IRError(f"{node.name!r} is reserved, and cannot name a variable", node.at)
            if node.name in self._slots:
                raise IRError(f"{node.name!r} names both a variable and a stack slot", node.at)
            self._types[node.name] = node.type
        elif known is not node.type:
            raise IRError(f"{node.name!r} is used as both {known} and {node.type}", node.at)

    def _const(self, node: tree.Const) -> None:
        if not 0 <= node.bits <= (0 if node.type in (PTR, REF) else node.type.mask):
            raise IRError(f"{node.bits} is not a bit pattern of type {node.type}", node.at)

    def _link_const(self, node: tree.LinkConst) -> None:
        constant = self._module.constants.get(node.name)
        if constant is None or constant.type is not node.type:
            raise IRError(f"there is no {node.type} constant {node.name!r}", node.at)

    def _apply(self, node: tree.Apply) -> None:
        op = node.op
        self._operands(node, op.params, op)
        if node.region is not None:
            _check_identifier(node.region, node.at)
            if op.name not in LOADS:
                raise IRError(f"{op} reads no memory, and so has no region", node.at)
        if op.name == "bits":
            high, low = _literals(node, node.args[1:])
            if not low <= high < node.type.bits:
                raise IRError(f"{op} needs 0 <= low <= high < {node.type.bits}", node.at)
        elif op.name == "alloc":
            refs, size = _literals(node, node.args)
            if 8 * refs + size > MAX_OBJECT_BYTES:
                raise IRError(f"an object may have {MAX_OBJECT_BYTES >> 20} MiB at most", node.at)

    def _address_of(self, node: tree.AddressOf) -> None:
        self._addresses.append(node)

    def _called(self, node: tree.AnyCall, wanted: Sequence[Type] | None) -> None:
        module = self._module
        if not module.can_call(node.callee):
            raise IRError(unknown("function", node.callee, module.callees()), node.at)
        types = module.operand_types(node.callee)
        if len(node.args) != len(types) and node.callee in module.sigs:
            raise count_error(repr(node.callee), len(types) - 1, len(node.args) - 1, node.at)
        self._operands(node, types, repr(node.callee))
        results = module.signature(node.callee).results
        if wanted is not None and tuple(wanted) != results:
            gives, needed = (", ".join(map(str, each)) or "nothing" for each in (results, wanted))
            raise IRError(f"{node.callee!r} returns {gives}, but this needs {needed}", node.at)
        self._flow.may_go_to(self._except)

    def _call_expr(self, node: tree.CallExpr) -> None:
        self._called(node, [node.type])

    def _call(self, node: tree.Call) -> None:
        self._called(node, self._targets(node.targets) or None)

    def _tail_call(self, node: tree.TailCall) -> None:
        if self._except is not None:
            raise IRError("a tailcall cannot be inside a try", node.at)
        self._called(node, self._function.results)
        self._flow.jump(None)

    def _let(self, node: tree.Let) -> None:
        self._closed([*node.blocks[0], *node.args])

    def _assign(self, node: tree.Assign) -> None:
        if not node.targets:
            raise IRError("an assignment needs a variable", node.at)
        self._operands(node, self._targets(node.targets), "the assignment")

    def _store(self, node: tree.Store) -> None:
        keyword, place, _ = node.kind
        if node.type not in (FIELD_TYPES if REF in place else STORABLE):
            raise IRError(f"a {node.type} cannot be stored with {keyword}", node.at)
        if node.region is not None:
            _check_identifier(node.region, node.at)
        self._operands(node, (*place, node.type), f"{keyword}.{node.type}")

    def _if(self, node: tree.If) -> None:
        self._operands(node, (CC,), "if")
        if node.chance is not None and not 0 <= node.chance <= 1:
            raise IRError("a chance is a number from 0 to 1", node.at)
        self._alternatives(node.blocks)

    def _switch(self, node: tree.Switch) -> None:
        if node.type not in INTS:
            raise IRError(f"switch needs an integer type, not {node.type}", node.at)
        self._operands(node, (node.type,), f"switch.{node.type}")
        seen = set()
        for values in node.cases:
            if not values:
                raise IRError("a case needs a value", node.at)
            for value in values:
                if value in seen:
                    raise IRError(f"case {node.type.signed(value)} appears twice", node.at)
                seen.add(value)
        self._alternatives(node.blocks)

    def _loop(self, node: tree.Loop) -> None:
        head = self._flow.new_point()
        self._flow.fall_into(head)
        self._body(node.blocks[0])
        self._flow.jump(head)

    def _catch(self, node: tree.Catch) -> None:
        if not node.handlers:
            raise IRError("a catch needs a handler", node.at)
        own: dict[str, tuple[Handler, int]] = {}
        for handler in node.handlers:
            _check_identifier(handler.name, node.at)
            if handler.name in own:
                raise IRError(f"handler {handler.name!r} appears twice in one catch", node.at)
            own[handler.name] = handler, self._flow.new_point()
            for param in handler.params:
                self._declare(param)
        outer, self._handlers = self._handlers, self._handlers | own
        end = self._flow.new_point()
        self._body(node.blocks[0])
        self._flow.fall_into(end)
        for (_, self._flow.point), body in zip(own.values(), node.blocks[1:], strict=True):
            self._closed(body)
            self._flow.fall_into(end)
        self._handlers = outer

    def _exit(self, node: tree.Exit) -> None:
        if node.handler not in self._handlers:
            raise IRError(unknown("handler", node.handler, self._handlers), node.at)
        handler, point = self._handlers[node.handler]
        self._operands(node, [param.type for param in handler.params], f"exit {handler.name}")
        self._flow.jump(point)

    def _label(self, node: tree.Label) -> None:
        _check_identifier(node.name, node.at)
        if node.name in self._slots:
            raise IRError(f"{node.name!r} names both a label and a stack slot", node.at)
        self._flow.place_label(node.name, node.at)

    def _goto(self, node: tree.Goto) -> None:
        self._flow.go_to([node.label], node.at)

    def _computed_goto(self, node: tree.ComputedGoto) -> None:
        self._operands(node, (PTR,), "goto *")
        if not node.labels:
            raise IRError("goto * needs the labels that it may go to", node.at)
        self._flow.go_to(node.labels, node.at)

    def _try(self, node: tree.Try) -> None:
        flow = self._flow
        self._declare(node.caught)
        if node.caught.type is not I64:
            raise IRError(f"an exception is an i64, not {node.caught.type}", node.caught.at)
        outer, handler, end = self._except, flow.new_point(), flow.new_point()
        self._except = handler
        self._closed(node.blocks[0])
        flow.fall_into(end)
        self._except, flow.point = outer, handler
        self._closed(node.blocks[1])
        flow.fall_into(end)

    def _raise(self, node: tree.Raise) -> None:
        self._operands(node, (I64,), "raise")
        self._flow.jump(self._except)

    def _live(self, node: tree.Live) -> None:
        if not node.args or not all(isinstance(arg, Var) for arg in node.args):
            raise IRError("live needs variables", node.at)
        self._body(node.args)

    def _kill(self, node: tree.Kill) -> None:
        if not self._targets(node.targets):
            raise IRError("kill needs variables", node.at)

    def _return(self, node: tree.Return) -> None:
        self._operands(node, self._function.results, "return")
        self._flow.jump(None)

    def _checkbound(self, node: tree.CheckBound) -> None:
        if node.type not in INTS:
            raise IRError(f"checkbound needs an integer type, not {node.type}", node.at)
        self._operands(node, (node.type, node.type), f"checkbound.{node.type}")

    def _trap(self, node: tree.Trap) -> None:
        _check_identifier(node.kind, node.at)
        self._flow.jump(None)

    _CHECKS: ClassVar[dict[type[Node], Callable[["FunctionChecker", Any], None]]] = {
        tree.Const: _const,
        tree.Var: _var,
        tree.Apply: _apply,
        tree.AddressOf: _address_of,
        tree.CallExpr: _call_expr,
        tree.Let: _let,
        tree.Assign: _assign,
        tree.Call: _call,
        tree.Store: _store,
        tree.If: _if,
        tree.Switch: _switch,
        tree.Loop: _loop,
        tree.Catch: _catch,
        tree.Exit: _exit,
        tree.Label: _label,
        tree.Goto: _goto,
        tree.Return: _return,
        tree.CheckBound: _checkbound,
        tree.Trap: _trap,
        tree.LinkConst: _link_const,
        tree.TailCall: _tail_call,
        tree.ComputedGoto: _computed_goto,
        tree.Try: _try,
        tree.Raise: _raise,
        tree.Live: _live,
        tree.Kill: _kill,
        tree.Note: lambda self, node: None,
    }


def _literals(node: tree.Apply, operands: Sequence[Expr]) -> list[int]:
    literals = [operand.bits for operand in operands if isinstance(operand, tree.Const)]
    if len(literals) != len(operands):
        raise IRError(f"the last two operands of {node.op} must be literals", node.at)
    return literals


def _describe(node: Expr) -> str:
    if isinstance(node, Var):
        return f"{node.name!r} is {node.type}"
    if isinstance(node, tree.Apply):
        return f"{node.op} gives {node.type}"
    return f"this is {node.type}"
