"""One function's statements in C.

gcc's time goes with the number of statements, so pure operators stay nested, and a value gets a
temporary only when the order of evaluation needs one.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from backend.ir import tree
from backend.ir.module import CONTEXT, MODULE_INFO, Function, LabelName
from backend.ir.survey import Site
from backend.ir.tree import Body, Expr, Handler, Node, Var
from backend.ir.types import PTR, Type
from oracles.c.names import Names
from oracles.c.operators import c_literal, c_operator, c_place, c_string, c_type

# A longer expression is cut, since C compilers limit how deep parentheses may nest.
_MAX_EXPRESSION = 400
_LEAVE = object()
_IMPLICIT_OBJECTS = {"context": CONTEXT, "module": MODULE_INFO}


def _conditional_jump(stmt: tree.Stmt) -> tree.Stmt | None:
    """The one statement of an `if` that has no `else`."""
    if isinstance(stmt, tree.If) and len(stmt.blocks[0]) == 1 and not stmt.blocks[1]:
        return stmt.blocks[0][0]
    return None


def _bottom_tested_loops(body: Body) -> dict[int, int]:
    """From the index of a label to that of the last `if` that only goes back to it."""
    labels: dict[str, int] = {}
    loops = {}
    for index, stmt in enumerate(body):
        jump = _conditional_jump(stmt)
        if isinstance(stmt, tree.Label):
            labels[stmt.name] = index
        elif isinstance(jump, tree.Goto) and jump.label in labels:
            loops[labels[jump.label]] = index
    return loops


class BodyWriter:
    def __init__(self, unit: Names, function: Function):
        self._unit = unit
        self._function = function
        self._variables = {param.name: f"v{index}" for index, param in enumerate(function.params)}
        self._slots = {slot.name: f"slot{index}" for index, slot in enumerate(function.slots)}
        self._labels: dict[object, str] = {}
        self._handlers: dict[str, tuple[Handler, str]] = {}
        self._declarations = [
            f"u8 {self._slots[slot.name]}[{max(slot.size, 1)}] = {{0}};" for slot in function.slots
        ]
        self._code: list[str] = []
        #: Counts the calls and lets so far, since they can change variables and memory.
        self._writes = 0
        #: The label of the innermost `except` that guards this point.
        self._except: str | None = None
        #: The handler that a `break` here would exit to.
        self._break: Handler | None = None
        if unit.profiles:
            self._declarations.append("u64 context = profile_context;")

    def lines(self) -> list[str]:
        self._body(self._function.body)
        if _LEAVE in self._labels:
            # The results of a function that raises or makes a tail call are never looked at.
            results = self._function.results
            nothing = f" ({self._unit.result_type(results)}){{0}}" if results else ""
            self._code.append(f"{self._labels[_LEAVE]}: return{nothing};")
        return ["{", *(f"  {line}" for line in [*self._declarations, *self._code]), "}"]

    def _label_for(self, key: object) -> str:
        return self._labels.setdefault(key, f"label{len(self._labels)}")

    def _declare_temporary(self, type: str) -> str:
        name = f"t{len(self._declarations)}"
        self._declarations.append(f"{type} {name};")
        return name

    def _now(self, type: Type, text: str) -> str:
        """Evaluate an expression at this point, and return the temporary that holds it."""
        name = self._declare_temporary(c_type(type))
        self._code.append(f"{name} = {text};")
        return name

    # Expressions. Each gives C that has no effect, and is valid until the next write.

    def _operands(self, node: Node) -> list[str]:
        texts: list[str] = []
        #: The operands not yet in temporaries, with the place in the code that each belongs at.
        pending: list[tuple[int, int]] = []
        for index, arg in enumerate(node.args):
            writes = self._writes
            texts.append(self._EXPRESSIONS[type(arg)](self, arg))
            if self._writes != writes:
                for earlier, place in reversed(pending):
                    name = self._declare_temporary(c_type(node.args[earlier].type))
                    self._code.insert(place, f"{name} = {texts[earlier]};")
                    texts[earlier] = name
                pending.clear()
            if type(arg) is not tree.Const:
                pending.append((index, len(self._code)))
        return texts

    def _const(self, node: tree.Const) -> str:
        return c_literal(node.type, node.bits)

    def _link_const(self, node: tree.LinkConst) -> str:
        return c_literal(node.type, self._unit.module.constants[node.name].bits)

    def _var(self, node: Var) -> str:
        if node.name not in self._variables:
            self._variables[node.name] = f"v{len(self._variables)}"
            self._declarations.append(f"{c_type(node.type)} {self._variables[node.name]} = {{0}};")
        return self._variables[node.name]

    def _apply(self, node: tree.Apply) -> str:
        op = node.op
        if op.name in _IMPLICIT_OBJECTS:
            return self._unit.address(_IMPLICIT_OBJECTS[op.name])
        self._unit.ops[op] = None
        style = self._unit.style
        text = c_operator(op, style).expression.format(*self._operands(node), line=node.at.line)
        if op.name == "alloc" and self._unit.profiles:
            self._code.append(f"{self._count(node, '0')};")
        is_pure = not op.traps and op.name != "alloc"
        stays_nested = is_pure and style.is_nested and len(text) <= _MAX_EXPRESSION
        return text if stays_nested else self._now(node.type, text)

    def _address_of(self, node: tree.AddressOf) -> str:
        if node.name in self._slots:
            return f"(u64){self._slots[node.name]}"
        label = LabelName(self._function.name, node.name)
        return self._unit.address(label if label in self._unit.survey.labels else node.name)

    def _count(self, node: tree.AnyCall | tree.Apply, callee: str) -> str:
        site = self._unit.survey.sites[Site(self._function.name, node)]
        return f"count_site(context, {site}, {callee})"

    def _prepare_call(self, node: tree.AnyCall) -> tuple[str, list[str]]:
        """The callee's address, and the arguments."""
        args = self._operands(node)
        self._writes += 1
        is_indirect = node.callee in self._unit.module.sigs
        descriptor = args.pop(0) if is_indirect else self._unit.address(node.callee)
        if self._unit.profiles:
            self._code.append(f"profile_context = {self._count(node, descriptor)};")
        return descriptor, args

    def _propagate(self) -> str:
        return f"goto {self._except or self._label_for(_LEAVE)};"

    def _make_call(self, node: tree.Call | tree.CallExpr) -> str:
        """Returns the temporary that holds the results. No variable changes if the call raises."""
        unit = self._unit
        descriptor, args = self._prepare_call(node)
        signature = unit.module.signature(node.callee)
        if node.callee in unit.module.sigs:
            pointer_type = unit.prototype("(*)", signature)
            callee = f"(({pointer_type})((const struct function *){descriptor})->call)"
        else:
            callee = unit.names[node.callee]
        call = f"{callee}({', '.join(args)});"
        results = (
            self._declare_temporary(unit.result_type(signature.results))
            if signature.results
            else ""
        )
        self._code.append(f"{results} = {call}" if results else call)
        if unit.survey.raises:
            site = f"{c_string(self._function.name)}, {node.at.line}"
            self._code.append(f"if (raised) {{ left_call({site}); {self._propagate()} }}")
        return results

    def _let(self, node: tree.Let) -> str:
        self._writes += 1
        self._body(node.blocks[0])
        return self._operands(node)[0]

    _EXPRESSIONS: ClassVar[dict[type[Expr], Callable[["BodyWriter", Any], str]]] = {
        tree.Const: _const,
        tree.LinkConst: _link_const,
        tree.Var: _var,
        tree.Apply: _apply,
        tree.AddressOf: _address_of,
        tree.CallExpr: _make_call,
        tree.Let: _let,
    }

    # Statements

    def _body(self, body: Body) -> None:
        loops = _bottom_tested_loops(body) if self._unit.style.is_structured else {}
        index = 0
        while index < len(body):
            self._STATEMENTS[type(body[index])](self, body[index])
            if index in loops:
                self._code.append("do {")
                with self._breaking_to(None):
                    self._body(body[index + 1 : loops[index]])
                    index = loops[index]
                    self._code.append(f"}} while ({self._operands(body[index])[0]});")
            index += 1

    @contextmanager
    def _breaking_to(self, target: Handler | None) -> Iterator[None]:
        """For all that is written inside a C loop or a case."""
        outer, self._break = self._break, target
        yield
        self._break = outer

    def _assign_operands(self, targets: Sequence[Var], node: Node) -> None:
        values = self._operands(node)
        # The last value can be assigned first, directly, once the others are safe.
        for index, target in enumerate(targets[:-1]):
            values[index] = self._now(target.type, values[index])
        for target, value in reversed(list(zip(targets, values, strict=True))):
            self._code.append(f"{self._var(target)} = {value};")

    def _assign(self, node: tree.Assign) -> None:
        self._assign_operands(node.targets, node)

    def _call(self, node: tree.Call) -> None:
        results = self._make_call(node)
        for index, variable in enumerate(node.targets):
            member = f".r{index}" if len(node.targets) > 1 else ""
            self._code.append(f"{self._var(variable)} = {results}{member};")

    def _store(self, node: tree.Store) -> None:
        *place, value = self._operands(node)
        # C does not let a struct be assigned from one that partly overlaps it.
        if node.type.is_vector:
            value = self._now(node.type, value)
        self._code.append(f"{c_place(node.type, ' + '.join(place))} = {value};")

    def _checkbound(self, node: tree.CheckBound) -> None:
        index, limit = self._operands(node)
        self._code.append(f'if ({index} >= {limit}) trap_at("bounds", {node.at.line});')

    def _if(self, node: tree.If) -> None:
        (condition,) = self._operands(node)
        self._code.append(f"if ({condition}) {{")
        self._body(node.blocks[0])
        if node.blocks[1]:
            self._code.append("} else {")
            self._body(node.blocks[1])
        self._code.append("}")

    def _switch(self, node: tree.Switch) -> None:
        (index,) = self._operands(node)
        self._code.append(f"switch ({index}) {{")
        heads = [" ".join(f"case {c_literal(node.type, v)}:" for v in each) for each in node.cases]
        for head, body in zip([*heads, "default:"], node.blocks, strict=True):
            self._code.append(head)
            with self._breaking_to(None):
                self._body(body)
            self._code.append("break;")
        self._code.append("}")

    def _loop(self, node: tree.Loop, done: Handler | None = None) -> None:
        body, head = node.blocks[0], len(self._code)
        self._code.append("for (;;) {")
        jump = _conditional_jump(body[0]) if body else None
        with self._breaking_to(done):
            if done and isinstance(jump, tree.Exit) and jump.handler == done.name and not jump.args:
                (condition,), body = self._operands(body[0]), body[1:]
                if len(self._code) == head + 1:
                    self._code[head] = f"while (!{condition}) {{"
                else:
                    self._code.append(f"if ({condition}) break;")
            self._body(body)
        self._code.append("}")

    def _catch(self, node: tree.Catch) -> None:
        own = {handler.name: (handler, self._label_for(object())) for handler in node.handlers}
        outer, self._handlers = self._handlers, self._handlers | own
        end = self._label_for(object())
        guarded = node.blocks[0]
        loop = guarded[-1] if guarded and own and self._unit.style.is_structured else None
        if isinstance(loop, tree.Loop):
            # Nothing runs off a loop, so a `break` can lead into the first handler.
            self._body(guarded[:-1])
            self._loop(loop, node.handlers[0])
        else:
            self._body(guarded)
        for (handler, label), body in zip(own.values(), node.blocks[1:], strict=True):
            follows_loop = isinstance(loop, tree.Loop) and handler is node.handlers[0]
            self._code += [f"{label}:;"] if follows_loop else [f"goto {end};", f"{label}:;"]
            self._body(body)
        self._code.append(f"{end}:;")
        self._handlers = outer

    def _exit(self, node: tree.Exit) -> None:
        handler, label = self._handlers[node.handler]
        self._assign_operands(handler.params, node)
        self._code.append("break;" if handler is self._break else f"goto {label};")

    def _label(self, node: tree.Label) -> None:
        self._code.append(f"{self._label_for(node.name)}:;")

    def _goto(self, node: tree.Goto) -> None:
        self._code.append(f"goto {self._label_for(node.label)};")

    def _computed_goto(self, node: tree.ComputedGoto) -> None:
        pointer = self._now(PTR, self._operands(node)[0])
        for label in node.labels:
            address = self._unit.address(LabelName(self._function.name, label))
            self._code.append(f"if ({pointer} == {address}) goto {self._label_for(label)};")
        self._code.append(f'trap_at("bad_goto", {node.at.line});')

    def _try(self, node: tree.Try) -> None:
        handler, end = self._label_for(object()), self._label_for(object())
        outer, self._except = self._except, handler
        self._body(node.blocks[0])
        self._except = outer
        caught = self._var(node.caught)
        self._code += [f"goto {end};", f"{handler}: raised = 0; {caught} = exception;"]
        self._body(node.blocks[1])
        self._code.append(f"{end}:;")

    def _raise(self, node: tree.Raise) -> None:
        (value,) = self._operands(node)
        function = c_string(self._function.name) if node.is_traced else "0"
        self._code.append(f"raise_at({value}, {function}, {node.at.line}); {self._propagate()}")

    def _tail_call(self, node: tree.TailCall) -> None:
        descriptor, args = self._prepare_call(node)
        params = self._unit.module.signature(node.callee).params
        places = self._unit.buffered(params)
        self._code += [f"{place} = {arg};" for place, arg in zip(places, args, strict=True)]
        self._code.append(f"pending_call = ((const struct function *){descriptor})->resume;")
        self._code.append(f"goto {self._label_for(_LEAVE)};")

    def _nothing(self, node: Node) -> None:
        """Hints and promises change nothing in a defined run."""

    def _return(self, node: tree.Return) -> None:
        values = ", ".join(self._operands(node))
        if len(node.args) > 1:
            values = f"({self._unit.result_type(self._function.results)}){{{values}}}"
        self._code.append(f"return {values};")

    def _trap(self, node: tree.Trap) -> None:
        self._code.append(f"trap_at({c_string(node.kind)}, {node.at.line});")

    _STATEMENTS: ClassVar[dict[type[Node], Callable[["BodyWriter", Any], None]]] = {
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
        tree.Live: _nothing,
        tree.Kill: _nothing,
        tree.Note: _nothing,
    }
