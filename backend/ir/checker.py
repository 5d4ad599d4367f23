"""The type checker. Every later stage assumes that a module has passed it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from backend.ir import tree
from backend.ir.errors import IRError, Position, count_error, unknown
from backend.ir.floats import ANY_NAN
from backend.ir.limits import MAX_DATA_BYTES, MAX_SLOT_BYTES, deep_recursion
from backend.ir.module import ANY_ADDRESS, Address, Datum, Function, Module, Returns, Run
from backend.ir.tokens import RESERVED, is_identifier
from backend.ir.tree import Body, Expr, Handler, Node, Var
from backend.ir.types import CC, INTS, PTR, STORABLE, Signature, Type

#: Symbols with this prefix belong to the run-time support of compiled code.
RUNTIME_PREFIX = "__trine_"


@deep_recursion()
def check_module(module: Module) -> None:
    """Raise `IRError` for the first rule that the module breaks."""
    total = 0
    for data in module.data.values():
        _check_symbol(data.name, data.at)
        if data.name in module.functions:
            raise IRError(f"{data.name!r} is defined twice", data.at)
        if len(data.initial) > data.size:
            raise IRError(f"{len(data.initial)} bytes do not fit in {data.size}", data.at)
        total += data.size
        if total > MAX_DATA_BYTES:
            raise IRError(f"a module may have {MAX_DATA_BYTES >> 20} MiB of data at most", data.at)
    for function in module.functions.values():
        _check_symbol(function.name, function.at)
        _FunctionChecker(module, function).check()
    for run in module.runs:
        _check_run(module, run)


def _check_symbol(name: str, at: Position) -> None:
    if name.startswith(RUNTIME_PREFIX):
        raise IRError(f"names that begin with {RUNTIME_PREFIX} are reserved", at)


def _check_identifier(name: str, at: Position) -> None:
    if not is_identifier(name):
        raise IRError(f"{name!r} is not an identifier", at)


def _signature(module: Module, name: str, at: Position) -> Signature:
    if name not in module.functions:
        raise IRError(unknown("function", name, module.functions), at)
    return module.functions[name].signature


def _check_run(module: Module, run: Run) -> None:
    def check_values(values: Sequence[Datum], types: Sequence[Type], what: str) -> None:
        if len(values) != len(types):
            raise count_error(what, len(types), len(values), run.at)
        for value in values:
            symbol = value.symbol if isinstance(value, Address) else None
            if symbol is not None and symbol not in module.data:
                raise IRError(unknown("data", symbol, module.data), run.at)

    signature = _signature(module, run.function, run.at)
    check_values(run.args, signature.params, repr(run.function))
    if ANY_NAN in run.args or ANY_ADDRESS in run.args:
        raise IRError("anynan and anyptr are expectations, and cannot be arguments", run.at)
    if isinstance(run.expected, Returns):
        check_values(run.expected.values, signature.results, "the expectation")


class _FunctionChecker:
    """Checks types and scopes, and records the flow of control between numbered points."""

    def __init__(self, module: Module, function: Function):
        self._module = module
        self._function = function
        self._types: dict[str, Type] = {}
        self._declared: set[str] = set()
        self._slots: set[str] = set()
        self._handlers: dict[str, tuple[Handler, int]] = {}

        self._successors: list[list[int]] = [[]]
        self._point = 0
        self._label_points: dict[str, int] = defaultdict(self._new_point)

        # A region is a body that `goto` may leave but not enter. Regions are numbered in order,
        # so those inside region r are the ones from r to `_last_inside[r]`.
        self._region = 0
        self._last_inside = [0]
        self._label_regions: dict[str, int] = {}
        self._gotos: list[tuple[tree.Goto, int]] = []

    def check(self) -> None:
        function = self._function
        self._check_slots()
        for param in function.params:
            self._declare(param)
        self._body(function.body)
        self._last_inside[0] = len(self._last_inside)
        self._check_gotos()
        if function.results and self._is_reachable(self._point):
            cause = f"{function.name!r} has results, but can reach its end without a return"
            raise IRError(cause, function.at)

    def _check_slots(self) -> None:
        total = 0
        for slot in self._function.slots:
            _check_identifier(slot.name, slot.at)
            if slot.name in self._slots:
                raise IRError(f"stack slot {slot.name!r} is declared twice", slot.at)
            self._slots.add(slot.name)
            total += slot.size
            if total > MAX_SLOT_BYTES:
                cause = f"a function may have {MAX_SLOT_BYTES >> 20} MiB of stack slots at most"
                raise IRError(cause, slot.at)

    def _check_gotos(self) -> None:
        for goto, region in self._gotos:
            if goto.label not in self._label_regions:
                raise IRError(unknown("label", goto.label, self._label_regions), goto.at)
            target = self._label_regions[goto.label]
            if not target <= region <= self._last_inside[target]:
                raise IRError(f"goto {goto.label} would enter a handler or a let", goto.at)

    # Flow of control

    def _new_point(self) -> int:
        self._successors.append([])
        return len(self._successors) - 1

    def _fall_into(self, point: int) -> None:
        self._successors[self._point].append(point)
        self._point = point

    def _jump(self, point: int | None) -> None:
        if point is not None:
            self._successors[self._point].append(point)
        self._point = self._new_point()

    def _is_reachable(self, point: int) -> bool:
        seen, pending = {0}, [0]
        while pending:
            for successor in self._successors[pending.pop()]:
                if successor not in seen:
                    seen.add(successor)
                    pending.append(successor)
        return point in seen

    def _alternatives(self, bodies: Sequence[Body]) -> None:
        start, end = self._point, self._new_point()
        for body in bodies:
            self._point = start
            self._fall_into(self._new_point())
            self._body(body)
            self._fall_into(end)

    def _closed(self, nodes: Sequence[Node]) -> None:
        outer, self._region = self._region, len(self._last_inside)
        self._last_inside.append(0)
        self._body(nodes)
        self._last_inside[self._region] = len(self._last_inside) - 1
        self._region = outer

    # Types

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
        if not 0 <= node.bits <= (0 if node.type is PTR else node.type.mask):
            raise IRError(f"{node.bits} is not a bit pattern of type {node.type}", node.at)

    def _apply(self, node: tree.Apply) -> None:
        self._operands(node, node.op.params, node.op)
        if node.op.name == "bits":
            _, high, low = node.args
            if not (isinstance(high, tree.Const) and isinstance(low, tree.Const)):
                raise IRError(f"the bounds of {node.op} must be literals", node.at)
            if not low.bits <= high.bits < node.type.bits:
                raise IRError(f"{node.op} needs 0 <= low <= high < {node.type.bits}", node.at)

    def _address_of(self, node: tree.AddressOf) -> None:
        if node.name not in self._slots and node.name not in self._module.data:
            known = [*self._slots, *self._module.data]
            raise IRError(unknown("data or stack slot", node.name, known), node.at)

    def _called(self, node: tree.Call | tree.CallExpr, wanted: Sequence[Type]) -> None:
        signature = _signature(self._module, node.callee, node.at)
        self._operands(node, signature.params, repr(node.callee))
        if wanted and tuple(wanted) != signature.results:
            gives = ", ".join(map(str, signature.results)) or "nothing"
            needed = ", ".join(map(str, wanted))
            raise IRError(f"{node.callee!r} returns {gives}, but this needs {needed}", node.at)

    def _call_expr(self, node: tree.CallExpr) -> None:
        self._called(node, [node.type])

    def _call(self, node: tree.Call) -> None:
        self._called(node, self._targets(node.targets))

    def _let(self, node: tree.Let) -> None:
        self._closed([*node.blocks[0], *node.args])

    def _assign(self, node: tree.Assign) -> None:
        if not node.targets:
            raise IRError("an assignment needs a variable", node.at)
        self._operands(node, self._targets(node.targets), "the assignment")

    def _store(self, node: tree.Store) -> None:
        if node.type not in STORABLE:
            raise IRError(f"a {node.type} cannot be stored", node.at)
        self._operands(node, (PTR, node.type), f"store.{node.type}")

    def _if(self, node: tree.If) -> None:
        self._operands(node, (CC,), "if")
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
        head = self._new_point()
        self._fall_into(head)
        self._body(node.blocks[0])
        self._jump(head)

    def _catch(self, node: tree.Catch) -> None:
        if not node.handlers:
            raise IRError("a catch needs a handler", node.at)
        own: dict[str, tuple[Handler, int]] = {}
        for handler in node.handlers:
            _check_identifier(handler.name, node.at)
            if handler.name in own:
                raise IRError(f"handler {handler.name!r} appears twice in one catch", node.at)
            own[handler.name] = handler, self._new_point()
            for param in handler.params:
                self._declare(param)
        outer, self._handlers = self._handlers, self._handlers | own
        end = self._new_point()
        self._body(node.blocks[0])
        self._fall_into(end)
        for (_, self._point), body in zip(own.values(), node.blocks[1:], strict=True):
            self._closed(body)
            self._fall_into(end)
        self._handlers = outer

    def _exit(self, node: tree.Exit) -> None:
        if node.handler not in self._handlers:
            raise IRError(unknown("handler", node.handler, self._handlers), node.at)
        handler, point = self._handlers[node.handler]
        self._operands(node, [param.type for param in handler.params], f"exit {handler.name}")
        self._jump(point)

    def _label(self, node: tree.Label) -> None:
        _check_identifier(node.name, node.at)
        if node.name in self._label_regions:
            raise IRError(f"label {node.name!r} is defined twice", node.at)
        self._label_regions[node.name] = self._region
        self._fall_into(self._label_points[node.name])

    def _goto(self, node: tree.Goto) -> None:
        self._gotos.append((node, self._region))
        self._jump(self._label_points[node.label])

    def _return(self, node: tree.Return) -> None:
        self._operands(node, self._function.results, "return")
        self._jump(None)

    def _checkbound(self, node: tree.CheckBound) -> None:
        if node.type not in INTS:
            raise IRError(f"checkbound needs an integer type, not {node.type}", node.at)
        self._operands(node, (node.type, node.type), f"checkbound.{node.type}")

    def _trap(self, node: tree.Trap) -> None:
        _check_identifier(node.kind, node.at)
        self._jump(None)

    _CHECKS: ClassVar[dict[type[Node], Callable[["_FunctionChecker", Any], None]]] = {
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
    }


def _describe(node: Expr) -> str:
    if isinstance(node, Var):
        return f"{node.name!r} is {node.type}"
    if isinstance(node, tree.Apply):
        return f"{node.op} gives {node.type}"
    return f"this is {node.type}"
