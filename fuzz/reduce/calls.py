"""Edits that make a call simpler, or do away with it."""

from collections.abc import Iterator
from functools import partial

from backend.ir import tree
from backend.ir.module import Address, Function, Module
from backend.ir.traverse import walk
from backend.ir.tree import Body, Const, Node, Var
from fuzz.reduce.rename import rename_locals
from fuzz.reduce.view import Edit, View, replaced, unused_name, with_function, without_unused


def simplify_calls(view: View) -> Iterator[Edit]:
    """An indirect call becomes direct, and a call whose result is not needed stands alone."""
    for function, node in view.nodes:
        if isinstance(node, tree.AnyCall) and node.callee in view.module.sigs:
            for pointer in dict.fromkeys(view.observed[node.args[0]]):
                if isinstance(pointer, Address):
                    direct = node.replace(callee=pointer.symbol, args=node.args[1:])
                    yield partial(view.replacing, function, {node: direct})
        if isinstance(node, tree.TailCall):
            zeros = tree.Return([Const(type, 0) for type in function.results])
            yield partial(view.replacing, function, {node: zeros})
        if isinstance(node, tree.Stmt):
            for call in walk(node.args):
                if isinstance(call, tree.CallExpr):
                    bare = tree.Call((), call.callee, call.args, call.at)
                    yield partial(view.replacing, function, {node: bare})


def inline_calls(view: View) -> Iterator[Edit]:
    """Only a function that is called once is inlined, since that makes the program smaller."""
    for function, node in view.nodes:
        if isinstance(node, tree.AnyCall) and node.callee != function.name:
            callee = view.module.functions.get(node.callee)
            if callee is not None and len(view.calls_of(node.callee)) == 1:
                yield partial(_inlined, view, function, node, callee)


def _inlined(view: View, caller: Function, call: tree.AnyCall, callee: Function) -> Module:
    stem = f"{unused_name(caller)}_{len(view.nodes)}_"
    callee = rename_locals(callee, lambda kind, name: stem + name)
    # An argument that is a variable or a literal takes its parameter's place, at no cost.
    pairs = list(zip(callee.params, call.args, strict=True))
    simple = {param.name: arg for param, arg in pairs if isinstance(arg, (Var, Const))}
    uses: dict[Node, Node] = {
        node: simple[node.name].replace()
        for node in walk(callee.body)
        if isinstance(node, Var) and node.name in simple
    }
    bindings = [tree.Assign([param], [arg]) for param, arg in pairs if param.name not in simple]
    body: Body = (*bindings, *replaced(callee, uses).body)

    replacement: Node | Body = body
    if not isinstance(call, tree.TailCall):
        results = body[-1].args if body and isinstance(body[-1], tree.Return) else ()
        body = body[:-1] if body and isinstance(body[-1], tree.Return) else body
        if isinstance(call, tree.Call):
            replacement = (*body, tree.Assign(call.targets, results)) if call.targets else body
        elif results:
            replacement = tree.Let(body, results[0]) if body else results[0]
        else:
            return view.module
    merged = replaced(caller, {call: replacement})._replace(slots=caller.slots + callee.slots)
    return without_unused(with_function(view.module, merged))
