"""Edits to signatures, data and `run` lines."""

from collections.abc import Iterator
from functools import partial

from backend.ir import tree
from backend.ir.module import Data, Datum, Function, Module, Run
from backend.ir.traverse import walk
from backend.ir.tree import Body, Expr, Node, Stmt
from fuzz.reduce.expressions import as_argument, simpler_values
from fuzz.reduce.statements import without
from fuzz.reduce.view import Edit, View, replaced, with_function, without_unused


def drop_definitions(view: View) -> Iterator[Edit]:
    """All that the runs cannot reach; or one by one, since the compiler may fail on one of them."""
    module = view.module
    yield partial(without_unused, module)
    for name, function in module.functions.items():
        zeros = Run(name, (0,) * len(function.params))
        yield partial(without_unused, module._replace(runs=(zeros,)))
        if name != module.runs[0].function:
            others = {other: each for other, each in module.functions.items() if other != name}
            yield partial(module._replace, functions=others)
    for name in module.data:
        rest = {other: each for other, each in module.data.items() if other != name}
        yield partial(module._replace, data=rest)


def enter_at_callee(view: View) -> Iterator[Edit]:
    """Run a called function directly, with arguments that it was really given."""

    def entering(call: tree.Call | tree.CallExpr, turn: int) -> Module:
        seen = [(view.observed[arg] or [0], arg.type) for arg in call.args]
        args = tuple(as_argument(values[min(turn, len(values) - 1)], type) for values, type in seen)
        return without_unused(view.module._replace(runs=(Run(call.callee, args),)))

    for _, node in view.nodes:
        if isinstance(node, (tree.Call, tree.CallExpr)):
            for turn in range(len(view.observed[node.args[-1]]) if node.args else 1):
                yield partial(entering, node, turn)


def return_early(view: View) -> Iterator[Edit]:
    """End the function at a statement, returning one of the values that it computes."""

    def returning(function: Function, stmt: Stmt, after: Body, value: Expr) -> Module:
        replacements: dict[Node, Node | Body] = {
            node: () for node in walk(function.body) if isinstance(node, tree.Return)
        }
        replacements |= dict.fromkeys(after, ())
        replacements[stmt] = tree.Return([value])
        body = replaced(function, replacements).body
        if not isinstance(body[-1], tree.Return):
            body = (*body, tree.Return([tree.Const(value.type, 0)]))
        return with_function(view.module, function._replace(results=(value.type,), body=body))

    entries = {name for name, each in view.module.functions.items() if view.is_entry(each)}
    for function, body in view.bodies():
        for index, stmt in enumerate(body if function.name in entries else ()):
            operands = [inner for arg in stmt.args for inner in arg.args]
            for value in (*stmt.args, *operands):
                if not isinstance(value, tree.Const) and view.observed[value]:
                    yield partial(returning, function, stmt, body[index + 1 :], value)


def _changing_calls(view: View, changed: Function, calls: dict[Node, Node | Body]) -> Module:
    module = with_function(view.module, changed)
    functions = {name: replaced(each, calls) for name, each in module.functions.items()}
    return module._replace(functions=functions)


def drop_results(view: View) -> Iterator[Edit]:
    def dropping(function: Function, index: int) -> Module:
        calls: dict[Node, Node | Body] = {
            node: tree.Return(without(node.args, index))
            for node in walk(function.body)
            if isinstance(node, tree.Return)
        }
        for call in view.calls_of(function):
            if isinstance(call, tree.Call):
                calls[call] = call.replace(targets=without(call.targets, index))
        changed = function._replace(results=without(function.results, index))
        return _changing_calls(view, changed, calls)

    for function in view.module.functions.values():
        for index in reversed(range(len(function.results))):
            yield partial(dropping, function, index)


def drop_parameters(view: View) -> Iterator[Edit]:
    """A parameter that is still read becomes a local, which starts as zero."""

    def dropping(function: Function, index: int) -> Module:
        calls: dict[Node, Node | Body] = {
            call: call.replace(args=without(call.args, index)) for call in view.calls_of(function)
        }
        runs = tuple(
            run._replace(args=without(run.args, index)) if run.function == function.name else run
            for run in view.module.runs
        )
        changed = function._replace(params=without(function.params, index))
        return _changing_calls(view, changed, calls)._replace(runs=runs)

    for function in view.module.functions.values():
        for index in reversed(range(len(function.params))):
            yield partial(dropping, function, index)


def simplify_inputs(view: View) -> Iterator[Edit]:
    module = view.module

    def with_argument(run: Run, index: int, value: Datum) -> Module:
        args = (*run.args[:index], value, *run.args[index + 1 :])
        return module._replace(runs=(run._replace(args=args),))

    def with_data(data: Data) -> Module:
        return module._replace(data={**module.data, data.name: data})

    for run in module.runs:
        params = module.functions[run.function].params
        for index, (param, value) in enumerate(zip(params, run.args, strict=True)):
            for bits in simpler_values(param.type, value if isinstance(value, int) else 0):
                yield partial(with_argument, run, index, bits)
    for data in module.data.values():
        yield partial(with_data, data._replace(initial=b""))
        for size in (1, 2, 4, 8, 16, data.size // 2, data.size - 8):
            if 0 < size < data.size:
                yield partial(with_data, data._replace(size=size, initial=data.initial[:size]))
                yield partial(with_data, data._replace(initial=data.initial[:size]))
