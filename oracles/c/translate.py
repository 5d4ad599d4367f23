"""From a module to C with no undefined behaviour.

No name from the module reaches the C as code: functions, data, variables and labels are numbered.
gcc's time goes with the number of statements, so pure operators stay nested, and a value gets a
temporary only when the order of evaluation needs one.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from backend.ir import tree
from backend.ir.limits import deep_recursion
from backend.ir.module import Function, Module
from backend.ir.operators import Op
from backend.ir.tree import Body, Expr, Handler, Node, Var
from backend.ir.types import Type
from oracles.c.operators import c_literal, c_operator, c_type

PRELUDE = Path(__file__).with_name("prelude.h").read_text("ascii")

# A longer expression is cut, since C compilers limit how deep parentheses may nest.
_MAX_EXPRESSION = 400


def c_string(text: str) -> str:
    escaped = re.sub(rb"\W", lambda match: b"\\%03o" % match[0][0], text.encode())
    return f'"{escaped.decode()}"'


def helper_definitions(ops: Iterable[Op], linkage: str = "") -> str:
    helpers = [helper for helper in map(c_operator, ops) if helper.body]
    return "".join(f"{linkage}{each.prototype} {{ {each.body} }}\n" for each in helpers)


def standalone_c(module: Module) -> str:
    """One translation unit, which needs only `trap` from outside."""
    unit = Translation(module, prefix="", linkage="")
    return "\n".join([PRELUDE, helper_definitions(unit.ops, "static "), unit.text])


class Translation:
    """A module's C, less the prelude and the helpers of the operators in `ops`."""

    def __init__(self, module: Module, prefix: str, linkage: str):
        self.module = module
        self.prefix = prefix
        self.names = {name: f"{prefix}data{index}" for index, name in enumerate(module.data)}
        self.names |= {name: f"{prefix}func{index}" for index, name in enumerate(module.functions)}
        self.ops: dict[Op, None] = {}

        lines = []
        for data in module.data.values():
            contents = f" = {{{','.join(map(str, data.initial))}}}" if data.initial else ""
            lines.append(f"{linkage}u8 {self.names[data.name]}[{max(data.size, 1)}]{contents};")
        for function in module.functions.values():
            if len(function.results) > 1:
                members = (f"{c_type(type)} r{at};" for at, type in enumerate(function.results))
                lines.append(f"{self.result_type(function)} {{ {' '.join(members)} }};")
            lines.append(f"{linkage}{self.header(function)};")
        with deep_recursion():
            for function in module.functions.values():
                lines += ["", linkage + self.header(function), *_Body(self, function).lines()]
        self.text = "\n".join(lines) + "\n"

    def result_type(self, function: Function) -> str:
        if len(function.results) > 1:
            return f"struct {self.names[function.name]}_results"
        return c_type(function.results[0]) if function.results else "void"

    def header(self, function: Function) -> str:
        params = [f"{c_type(param.type)} v{index}" for index, param in enumerate(function.params)]
        name = self.names[function.name]
        return f"{self.result_type(function)} {name}({', '.join(params) or 'void'})"


class _Body:
    def __init__(self, unit: Translation, function: Function):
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

    def lines(self) -> list[str]:
        self._body(self._function.body)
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

    def _var(self, node: Var) -> str:
        if node.name not in self._variables:
            self._variables[node.name] = f"v{len(self._variables)}"
            self._declarations.append(f"{c_type(node.type)} {self._variables[node.name]} = 0;")
        return self._variables[node.name]

    def _apply(self, node: tree.Apply) -> str:
        self._unit.ops[node.op] = None
        text = c_operator(node.op).expression.format(*self._operands(node))
        return self._now(node.type, text) if node.op.traps or len(text) > _MAX_EXPRESSION else text

    def _address_of(self, node: tree.AddressOf) -> str:
        return f"(u64){self._slots.get(node.name) or self._unit.names[node.name]}"

    def _invocation(self, node: tree.Call | tree.CallExpr) -> str:
        args = self._operands(node)
        self._writes += 1
        return f"{self._unit.names[node.callee]}({', '.join(args)})"

    def _call_expr(self, node: tree.CallExpr) -> str:
        return self._now(node.type, self._invocation(node))

    def _let(self, node: tree.Let) -> str:
        self._writes += 1
        self._body(node.blocks[0])
        return self._operands(node)[0]

    _EXPRESSIONS: ClassVar[dict[type[Expr], Callable[["_Body", Any], str]]] = {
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
        invocation = self._invocation(node)
        if len(node.targets) <= 1:
            target = "".join(f"{self._var(target)} = " for target in node.targets)
            self._code.append(f"{target}{invocation};")
            return
        callee = self._unit.module.functions[node.callee]
        results = self._declare_temporary(self._unit.result_type(callee))
        self._code.append(f"{results} = {invocation};")
        for index, variable in enumerate(node.targets):
            self._code.append(f"{self._var(variable)} = {results}.r{index};")

    def _store(self, node: tree.Store) -> None:
        pointer, value = self._operands(node)
        self._code.append(f"*(any_{c_type(node.type)} *){pointer} = {value};")

    def _checkbound(self, node: tree.CheckBound) -> None:
        index, limit = self._operands(node)
        self._code.append(f'if ({index} >= {limit}) trap("bounds");')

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
            self._body(body)
            self._code.append("break;")
        self._code.append("}")

    def _loop(self, node: tree.Loop) -> None:
        # A constant condition, because C may assume that any other loop ends.
        self._code.append("for (;;) {")
        self._body(node.blocks[0])
        self._code.append("}")

    def _catch(self, node: tree.Catch) -> None:
        own = {handler.name: (handler, self._label_for(object())) for handler in node.handlers}
        outer, self._handlers = self._handlers, self._handlers | own
        end = self._label_for(object())
        self._body(node.blocks[0])
        for (_, label), body in zip(own.values(), node.blocks[1:], strict=True):
            self._code += [f"goto {end};", f"{label}:;"]
            self._body(body)
        self._code.append(f"{end}:;")
        self._handlers = outer

    def _exit(self, node: tree.Exit) -> None:
        handler, label = self._handlers[node.handler]
        self._assign_operands(handler.params, node)
        self._code.append(f"goto {label};")

    def _label(self, node: tree.Label) -> None:
        self._code.append(f"{self._label_for(node.name)}:;")

    def _goto(self, node: tree.Goto) -> None:
        self._code.append(f"goto {self._label_for(node.label)};")

    def _return(self, node: tree.Return) -> None:
        values = ", ".join(self._operands(node))
        if len(node.args) > 1:
            values = f"({self._unit.result_type(self._function)}){{{values}}}"
        self._code.append(f"return {values};")

    def _trap(self, node: tree.Trap) -> None:
        self._code.append(f"trap({c_string(node.kind)});")

    _STATEMENTS: ClassVar[dict[type[Node], Callable[["_Body", Any], None]]] = {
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
