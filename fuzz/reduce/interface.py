"""Edits to signatures, data and `run` lines."""

from collections.abc import Iterator, Mapping
from functools import partial

from backend.ir import tree
from backend.ir.module import Data, Datum, Declaration, Function, Module, Run
from backend.ir.traverse import walk
from backend.ir.tree import Body, Expr, Node, Stmt
from backend.ir.types import Signature
from fuzz.reduce.expressions import as_argument, simpler_values
from fuzz.reduce.statements import without
from fuzz.reduce.view import Edit, T, View, only, replaced, with_function, without_unused


def drop_definitions(view: View) -> Iterator[Edit]:
    """All that the runs cannot reach; or one by one, since the compiler may fail on one of them."""
    module = view.module
    yield partial(without_unused, module)
    for name, function in module.functions.items():
        zeros = Run(name, (0,) * len(function.params))
        yield partial(without_unused, module._replace(runs=(zeros,)))
    names = {definition.name for definition in module.definitions()}
    for name in sorted(names - {module.runs[0].function}):
        yield partial(only, module, names - {name})


def enter_at_callee(view: View) -> Iterator[Edit]:
    """Run a called function directly, with arguments that it was really given."""

    def entering(call: tree.AnyCall, turn: int) -> Module:
        seen = [(view.observed[arg] or [0], arg.type) for arg in call.args]
        args = tuple(as_argument(values[min(turn, len(values) - 1)], type) for values, type in seen)
        return without_unused(view.module._replace(runs=(Run(call.callee, args),)))

    for _, node in view.nodes:
        if isinstance(node, tree.AnyCall) and node.callee in view.module.functions:
            for turn in range(len(view.observed[node.args[-1]]) if node.args else 1):
                yield partial(entering, node, turn)


def return_early(view: View) -> Iterator[Edit]:
    """End the function at a statement, returning one of the values that it computes."""

    def returning(function: Function, stmt: Stmt, after: Body, value: Expr) -> Module:
        replacements: dict[Node, Node | Body] = {
            node: ()
            for node in walk(function.body)
            if isinstance(node, (tree.Return, tree.TailCall))
        }
        replacements |= dict.fromkeys(after, ())
        replacements[stmt] = tree.Return([value])
        body = replaced(function, replacements).body
        if not body or not isinstance(body[-1], tree.Return):
            body = (*body, tree.Return([tree.Const(value.type, 0)]))
        return with_function(view.module, function._replace(results=(value.type,), body=body))

    entries = view.entries()
    for function, body in view.bodies():
        for index, stmt in enumerate(body if function.name in entries else ()):
            operands = [inner for arg in stmt.args for inner in arg.args]
            for value in (*stmt.args, *operands):
                if not isinstance(value, tree.Const) and view.observed[value]:
                    yield partial(returning, function, stmt, body[index + 1 :], value)


def _changing_calls(module: Module, calls: Mapping[Node, Node | Body]) -> Module:
    functions = {name: replaced(each, calls) for name, each in module.functions.items()}
    return module._replace(functions=functions)


def _with_signature(module: Module, name: str, params: int | None, results: int | None) -> Module:
    """A function or an extern, less the parameter or the result at one index."""

    def less(items: tuple[T, ...], index: int | None) -> tuple[T, ...]:
        return items if index is None else without(items, index)

    if name in module.externs:
        old = module.signature(name)
        extern = Declaration(name, Signature(less(old.params, params), less(old.results, results)))
        return module._replace(externs={**module.externs, name: extern})
    function = module.functions[name]
    fewer = less(function.params, params), less(function.results, results)
    runs = [
        run._replace(args=less(run.args, params)) if run.function == name else run
        for run in module.runs
    ]
    changed = function._replace(params=fewer[0], results=fewer[1])
    return with_function(module, changed)._replace(runs=tuple(runs))


def _tail_call_groups(view: View) -> Iterator[list[str]]:
    """Functions that tail calls connect must keep equal results."""
    groups = {name: [name] for name in [*view.module.functions, *view.module.externs]}
    for function, node in view.nodes:
        if isinstance(node, tree.TailCall) and node.callee in groups:
            merged = list(dict.fromkeys(groups[function.name] + groups[node.callee]))
            groups |= dict.fromkeys(merged, merged)
    return (group for name, group in groups.items() if name == group[0])


def drop_results(view: View) -> Iterator[Edit]:
    def dropping(group: list[str], index: int) -> Module:
        module = view.module
        for name in group:
            module = _with_signature(module, name, None, index)
        changes: dict[Node, Node] = {}
        for function, node in view.nodes:
            if isinstance(node, tree.Return) and function.name in group:
                changes[node] = node.replace(args=without(node.args, index))
            elif isinstance(node, tree.Call) and node.callee in group:
                changes[node] = node.replace(targets=without(node.targets, index))
        return _changing_calls(module, changes)

    for group in _tail_call_groups(view):
        for index in reversed(range(len(view.module.signature(group[0]).results))):
            yield partial(dropping, group, index)


def drop_parameters(view: View) -> Iterator[Edit]:
    """A parameter that is still read becomes a local, which starts as zero."""

    def dropping(name: str, index: int) -> Module:
        calls: dict[Node, Node] = {
            call: call.replace(args=without(call.args, index)) for call in view.calls_of(name)
        }
        return _changing_calls(_with_signature(view.module, name, index, None), calls)

    for name in [*view.module.functions, *view.module.externs]:
        for index in reversed(range(len(view.module.signature(name).params))):
            yield partial(dropping, name, index)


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
