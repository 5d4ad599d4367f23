"""Edits that put a simpler expression of the same type in an expression's place.

Most use the value that the expression really took, so the rest of the run goes as before.
"""

from collections.abc import Iterator
from functools import partial

from backend.ir import tree
from backend.ir.floats import ANY_NAN, quiet_nan, round_ratio
from backend.ir.module import ANY_ADDRESS, Address, Datum, Function, LabelName, Module, Run
from backend.ir.traverse import walk
from backend.ir.tree import Const, Expr, Var
from backend.ir.types import CC, PTR, REF, Type
from fuzz.reduce.view import Edit, View, replaced, unused_name, with_function, without_unused
from oracles.outcome import PartlyFixed

_MAX_ISOLATED_DEPTH = 2


def as_argument(value: Datum, type: Type) -> Datum:
    """An observed value, as something that a `run` line can pass."""
    if value == ANY_ADDRESS or type is REF:
        return 0
    if isinstance(value, PartlyFixed):
        return int(value)
    return quiet_nan(type) if value == ANY_NAN else value


def isolate_operators(view: View) -> Iterator[Edit]:
    """A whole new program that applies an operator or two to the values that they saw.

    Most bugs of selection and encoding go from any size to their final one in this one step.
    """
    for depth in range(1, _MAX_ISOLATED_DEPTH + 1):
        for _, node in view.nodes:
            if isinstance(node, tree.Apply) and node.args:
                for turn in range(len(view.observed[node.args[-1]])):
                    yield partial(_isolated, view, node, depth, turn)


def _isolated(view: View, root: tree.Apply, depth: int, turn: int) -> Module:
    params: list[Var] = []
    args: list[Datum] = []

    def cut(node: Expr, depth: int) -> Expr:
        if isinstance(node, Const):
            return node
        if isinstance(node, tree.Apply) and depth > 0:
            return node.replace(args=tuple(cut(arg, depth - 1) for arg in node.args))
        values = view.observed[node] or [0]
        params.append(Var(f"x{len(params)}", node.type))
        args.append(as_argument(values[min(turn, len(values) - 1)], node.type))
        return params[-1].replace()

    body = (tree.Return([cut(root, depth)]),)
    name = view.module.runs[0].function
    function = Function(name, tuple(params), (root.type,), body)
    functions = {**view.module.functions, name: function}
    return without_unused(view.module._replace(functions=functions, runs=(Run(name, tuple(args)),)))


def _operands(view: View) -> Iterator[tuple[Function, Expr]]:
    for function, node in view.nodes:
        if isinstance(node, Expr) and not isinstance(node, Const):
            yield function, node


def replace_by_value(view: View) -> Iterator[Edit]:
    """A literal, or else a new parameter, since a literal may be compiled differently."""
    entries = view.entries()
    for function, node in _operands(view):
        value = as_argument((view.observed[node] or [0])[0], node.type)
        if isinstance(value, Address):
            name = value.symbol.label if isinstance(value.symbol, LabelName) else str(value.symbol)
            yield partial(view.replacing, function, {node: tree.AddressOf(name)})
        elif node.type is not PTR or value == 0:
            yield partial(view.replacing, function, {node: Const(node.type, value)})
        if function.name in entries and (node.args or not _is_param(node, function)):
            yield partial(_with_parameter, view, function, node, value)


def _is_param(node: Expr, function: Function) -> bool:
    return isinstance(node, Var) and any(param.name == node.name for param in function.params)


def _with_parameter(view: View, function: Function, node: Expr, value: Datum) -> Module:
    param = Var(unused_name(function), node.type)
    changed = replaced(function, {node: param.replace()})
    runs = tuple(run._replace(args=(*run.args, value)) for run in view.module.runs)
    module = with_function(view.module, changed._replace(params=(*function.params, param)))
    return module._replace(runs=runs)


def hoist_operands(view: View) -> Iterator[Edit]:
    """An operand, or one of its own, in the place of the whole."""
    for function, node in _operands(view):
        if node.args or node.blocks:
            inner = [each for each in walk(node.args) if isinstance(each, Expr)]
            for operand in [each for each in inner if each.type is node.type][:4]:
                yield partial(view.replacing, function, {node: operand})


def simpler_values(type: Type, bits: int) -> Iterator[int]:
    yield 0
    if type.is_float:
        yield round_ratio(type, 1)
        yield round_ratio(type, -1)
    elif type not in (PTR, REF, CC):
        yield from (1, type.mask, 2)
        for kept in (4, 8, 16, 32):
            yield bits & ((1 << kept) - 1)
        yield 1 << max(bits.bit_length() - 1, 0)


def simplify_literals(view: View) -> Iterator[Edit]:
    for function, node in view.nodes:
        if isinstance(node, Const):
            for bits in simpler_values(node.type, node.bits):
                yield partial(view.replacing, function, {node: Const(node.type, bits)})
