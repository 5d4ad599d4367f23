"""From a module to text that parses back to the same module."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

from backend.ir import tree
from backend.ir.floats import ANY_NAN
from backend.ir.limits import deep_recursion
from backend.ir.literals import format_literal
from backend.ir.module import (
    Address,
    Constant,
    Data,
    Datum,
    Declaration,
    Expectation,
    Function,
    LabelName,
    Module,
    Raises,
    Run,
    Symbol,
    Traps,
)
from backend.ir.tokens import quote, quote_name
from backend.ir.traverse import assigned_by, variables, walk
from backend.ir.tree import Body, Expr, Node, Var
from backend.ir.types import I64, PTR, REF, Type

# Indentation stops growing here, so that the text stays linear in the program's size.
_MAX_INDENT = 40
_LONG_GAP = re.compile(rb"\0{64,}")


def format_module(module: Module) -> str:
    declarations = [
        *map(_format_data, module.data.values()),
        *map(_format_constant, module.constants.values()),
        *(_format_declaration("sig", each) for each in module.sigs.values()),
        *(_format_declaration("extern", each) for each in module.externs.values()),
    ]
    sections = ["\n".join(declarations)]
    sections += [format_function(module, function) for function in module.functions.values()]
    sections.append("\n".join(f"run {format_run(module, run)}" for run in module.runs))
    return "\n\n".join(section for section in sections if section) + "\n"


def _format_data(data: Data) -> str:
    pieces = [
        f'"{contents.hex()}"' + (f" at {start}" if start else "")
        for start, contents in _pieces(data.initial)
    ]
    contents = f" = {', '.join(pieces)}" if pieces else ""
    return f"data {quote_name(data.name)}: {data.size}{contents}"


def _pieces(image: bytes) -> Iterator[tuple[int, bytes]]:
    """What lies between the long runs of zeros, with its offset. The last ends the image."""
    start = 0
    for gap in _LONG_GAP.finditer(image):
        if gap.start() > start:
            yield start, image[start : gap.start()]
        start = gap.end()
    if image:
        yield start, image[start:]


def _format_constant(constant: Constant) -> str:
    value = format_literal(constant.bits, constant.type)
    return f"const {quote_name(constant.name)}: {constant.type} = {value}"


def _format_declaration(keyword: str, declaration: Declaration) -> str:
    params, results = declaration.signature
    types = ", ".join(map(str, params))
    return f"{keyword} {quote_name(declaration.name)}({types}){_format_results(results)}"


def _format_results(results: Sequence[Type]) -> str:
    return f" -> {', '.join(map(str, results))}" if results else ""


def format_run(module: Module, run: Run) -> str:
    """A `run` line, less the keyword."""
    signature = module.functions[run.function].signature
    call = f"{quote_name(run.function)}({format_data_values(run.args, signature.params)})"
    if run.expected is None:
        return call
    return f"{call} {format_expectation(run.expected, signature.results)}"


def format_expectation(expected: Expectation, results: Sequence[Type]) -> str:
    if isinstance(expected, Traps):
        return f"traps {expected.kind}"
    if isinstance(expected, Raises):
        return f"raises {format_literal(expected.exception, I64)}"
    return f"== {format_data_values(expected.values, results)}" if results else "returns"


def format_data_values(values: Sequence[Datum], types: Sequence[Type]) -> str:
    return ", ".join(map(format_datum, values, types))


def format_datum(value: Datum, type: Type) -> str:
    if isinstance(value, Address):
        if value.symbol is None:
            return "anyptr"
        return f"&{format_symbol(value.symbol)}{_displacement(value.offset)}"
    if type is REF:
        return "anyref" if value else "null"
    if type is PTR:
        return f"null{_displacement(value)}"
    return "anynan" if value == ANY_NAN else format_literal(value, type)


def format_symbol(symbol: Symbol) -> str:
    if isinstance(symbol, LabelName):
        return f"{quote_name(symbol.function)}:{symbol.label}"
    return quote_name(symbol)


def _displacement(offset: int) -> str:
    return f"{I64.signed(offset):+}" if offset else ""


@deep_recursion()
def format_function(module: Module, function: Function) -> str:
    return _FunctionPrinter(module, function).text()


def _declarations(params: Sequence[Var]) -> str:
    return ", ".join(f"{param.name}: {param.type}" for param in params)


class _FunctionPrinter:
    def __init__(self, module: Module, function: Function):
        self._module = module
        self._function = function
        self._depth = 0
        self._out: list[str] = []
        #: The assignments that are a variable's first mention, and so are written as `var`.
        self._declaring: set[Node] = set()

    def text(self) -> str:
        function = self._function
        results = _format_results(function.results)
        header = f"func {quote_name(function.name)}({_declarations(function.params)}){results} "
        preamble = [f"stack {slot.name}: {slot.size}" for slot in function.slots]
        preamble += [f"var {_declarations([local])}" for local in self._undeclared()]
        self._write(header + "for size " * function.for_size)
        self._block(function.body, preamble, may_inline=False)
        return "".join(self._out)

    def _undeclared(self) -> list[Var]:
        """Fill `_declaring`, and return the locals that need a `var` line of their own."""
        nodes = list(walk(self._function.body))
        declared = {param.name for param in self._function.params}
        for node in nodes:
            if isinstance(node, (tree.Catch, tree.Try)):
                declared.update(param.name for param in assigned_by(node))
        mentioned = set(declared)
        for node in nodes:
            if isinstance(node, Var):
                mentioned.add(node.name)
            names = [target.name for target in assigned_by(node)]
            if isinstance(node, tree.Assign) and len(names) == 1 and names[0] not in mentioned:
                self._declaring.add(node)
                declared.add(names[0])
            mentioned.update(names)
        return [var for name, var in variables(self._function).items() if name not in declared]

    def _write(self, text: str) -> None:
        self._out.append(text)

    def _new_line(self, outdent: int = 0) -> None:
        self._write("\n" + "  " * min(self._depth - outdent, _MAX_INDENT))

    def _node(self, node: Node) -> None:
        self._WRITERS[type(node)](self, node)

    def _block(self, body: Body, preamble: Sequence[str] = (), may_inline: bool = True) -> None:
        if may_inline and len(body) <= 1 and all(_is_short(stmt) for stmt in body):
            self._write("{ ")
            for stmt in body:
                self._node(stmt)
                self._write(" ")
            self._write("}")
            return
        self._write("{")
        self._depth += 1
        for line in preamble:
            self._new_line()
            self._write(line)
        for stmt in body:
            self._new_line(outdent=isinstance(stmt, tree.Label))
            self._node(stmt)
        self._depth -= 1
        self._new_line()
        self._write("}")

    def _list(self, before: str, args: Sequence[Expr], after: str = "") -> None:
        self._write(before)
        for index, arg in enumerate(args):
            if index:
                self._write(", ")
            self._node(arg)
        self._write(after)

    def _const(self, node: tree.Const) -> None:
        self._write(format_literal(node.bits, node.type))

    def _var(self, node: Var) -> None:
        self._write(node.name)

    def _apply(self, node: tree.Apply) -> None:
        self._list(f"{node.op.text}{_region(node.region)}(", node.args, ")")

    def _address_of(self, node: tree.AddressOf) -> None:
        self._write(f"&{quote_name(node.name)}")

    def _link_const(self, node: tree.LinkConst) -> None:
        self._write(f"${quote_name(node.name)}")

    def _call(self, node: tree.AnyCall) -> None:
        if isinstance(node, tree.Call) and node.targets:
            self._list("", node.targets, " = ")
        self._write("tailcall " if isinstance(node, tree.TailCall) else "call ")
        self._write(quote_name(node.callee))
        is_indirect = node.callee in self._module.sigs
        if is_indirect:
            self._list("[", node.args[:1], "]")
        self._list("(", node.args[is_indirect:], ")")

    def _let(self, node: tree.Let) -> None:
        self._write("let ")
        self._block(node.blocks[0])
        self._list(" in ", node.args)

    def _assign(self, node: tree.Assign) -> None:
        if node in self._declaring:
            # A shared node is printed more than once, but declares only once.
            self._declaring.remove(node)
            self._write(f"var {_declarations(node.targets)}")
        else:
            self._list("", node.targets)
        self._list(" = ", node.args)

    def _store(self, node: tree.Store) -> None:
        self._list(f"{node.kind.keyword}.{node.type}{_region(node.region)}(", node.args, ")")

    def _if(self, node: tree.If) -> None:
        then, otherwise = node.blocks
        self._list("if ", node.args, " " if node.chance is None else f" chance {node.chance} ")
        self._block(then, may_inline=not otherwise)
        if otherwise:
            self._write(" else ")
            if len(otherwise) == 1 and isinstance(otherwise[0], tree.If):
                self._if(otherwise[0])
            else:
                self._block(otherwise, may_inline=False)

    def _switch(self, node: tree.Switch) -> None:
        self._list(f"switch.{node.type} ", node.args, " {")
        self._depth += 1
        for values, body in zip(node.cases, node.blocks, strict=False):
            self._new_line()
            literals = [format_literal(value, node.type) for value in values]
            self._write(f"case {', '.join(literals)} ")
            self._block(body)
        if node.blocks[-1]:
            self._new_line()
            self._write("default ")
            self._block(node.blocks[-1])
        self._depth -= 1
        self._new_line()
        self._write("}")

    def _loop(self, node: tree.Loop) -> None:
        self._write("loop ")
        self._block(node.blocks[0])

    def _catch(self, node: tree.Catch) -> None:
        self._write("catch ")
        self._block(node.blocks[0])
        for handler, body in zip(node.handlers, node.blocks[1:], strict=True):
            params = f"({_declarations(handler.params)})" if handler.params else ""
            self._write(f" with {handler.name}{params} ")
            self._block(body)

    def _exit(self, node: tree.Exit) -> None:
        self._write(f"exit {node.handler}")
        if node.args:
            self._list("(", node.args, ")")

    def _label(self, node: tree.Label) -> None:
        self._write(f"{node.name}:")

    def _goto(self, node: tree.Goto) -> None:
        self._write(f"goto {node.label}")

    def _computed_goto(self, node: tree.ComputedGoto) -> None:
        self._list("goto *", node.args, f" [{', '.join(node.labels)}]")

    def _try(self, node: tree.Try) -> None:
        self._write("try ")
        self._block(node.blocks[0])
        self._write(f" except ({_declarations([node.caught])}) ")
        self._block(node.blocks[1])

    def _raise(self, node: tree.Raise) -> None:
        self._list("raise " if node.is_traced else "raise_notrace ", node.args)

    def _live(self, node: tree.Live) -> None:
        self._list("live ", node.args)

    def _kill(self, node: tree.Kill) -> None:
        self._list("kill ", node.targets)

    def _note(self, node: tree.Note) -> None:
        self._write(f"note {quote(node.text)}")

    def _return(self, node: tree.Return) -> None:
        self._list("return " if node.args else "return", node.args)

    def _checkbound(self, node: tree.CheckBound) -> None:
        self._list(f"checkbound.{node.type}(", node.args, ")")

    def _trap(self, node: tree.Trap) -> None:
        self._write(f"trap {node.kind}")

    _WRITERS: ClassVar[dict[type[Node], Callable[["_FunctionPrinter", Any], None]]] = {
        tree.Const: _const,
        tree.Var: _var,
        tree.Apply: _apply,
        tree.AddressOf: _address_of,
        tree.CallExpr: _call,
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
        tree.TailCall: _call,
        tree.ComputedGoto: _computed_goto,
        tree.Try: _try,
        tree.Raise: _raise,
        tree.Live: _live,
        tree.Kill: _kill,
        tree.Note: _note,
    }


def _region(region: str | None) -> str:
    return "" if region is None else f"[{region}]"


def _is_short(stmt: tree.Stmt) -> bool:
    """Whether a statement may share its line with the braces around it."""
    if stmt.blocks or isinstance(stmt, tree.Label):
        return False
    return not any(inner.args for arg in stmt.args for inner in arg.args)
