"""Edits that remove or simplify statements."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from backend.ir import tree
from backend.ir.module import Function, Module
from backend.ir.traverse import walk
from backend.ir.tree import Body, Node, Var
from fuzz.reduce.view import Edit, T, View, replaced


def without(items: tuple[T, ...], index: int) -> tuple[T, ...]:
    return items[:index] + items[index + 1 :]


def delete_statements(view: View) -> Iterator[Edit]:
    """Long stretches first, then ever shorter ones. A final return is kept in all but the last."""
    bodies = list(view.bodies())
    length = 1 << max(len(body) for _, body in bodies).bit_length()
    while length:
        for function, body in bodies:
            if length > 1 and body and isinstance(body[-1], (tree.Return, tree.TailCall)):
                body = body[:-1]
            if 2 * len(body) > length:
                for start in reversed(range(0, len(body), length)):
                    doomed: dict[Node, Body] = dict.fromkeys(body[start : start + length], ())
                    yield partial(view.replacing, function, doomed)
        length //= 2


def unwrap_blocks(view: View) -> Iterator[Edit]:
    """Put one of a statement's blocks in its place."""
    for function, node in view.nodes:
        if isinstance(node, tree.Catch):
            yield partial(view.replacing, function, {node: _straightened(node)})
        if isinstance(node, tree.Stmt):
            for block in node.blocks:
                if block:
                    yield partial(view.replacing, function, {node: block})


def _straightened(catch: tree.Catch) -> Body:
    """The bodies one after another, with a final exit to the next turned into an assignment."""
    code: list[tree.Stmt] = [*catch.blocks[0]]
    for handler, body in zip(catch.handlers, catch.blocks[1:], strict=True):
        last = code[-1] if code else None
        if isinstance(last, tree.Exit) and last.handler == handler.name:
            code[-1:] = [tree.Assign(handler.params, last.args)] if last.args else []
        code += body
    return tuple(code)


def structure_to_gotos(view: View) -> Iterator[Edit]:
    """A label counts for nothing, where a catch or a loop counts as a statement."""
    for function, node in view.nodes:
        if isinstance(node, tree.Catch):
            yield partial(_catch_as_gotos, view, function, node)
        elif isinstance(node, tree.Loop):
            yield partial(_loop_as_goto, view, function, node)


def _free_label(function: Function) -> str:
    """A stem that begins no label of the function."""
    labels = [node.name for node in walk(function.body) if isinstance(node, tree.Label)]
    return "l" * (1 + max(map(len, labels), default=0))


def _catch_as_gotos(view: View, function: Function, catch: tree.Catch) -> Module:
    stem = _free_label(function)
    code = [*catch.blocks[0]]
    replacements: dict[Node, Body] = {}
    for handler, body in zip(catch.handlers, catch.blocks[1:], strict=True):
        for each in _exits(catch, handler):
            setting = [tree.Assign(handler.params, each.args)] if each.args else []
            replacements[each] = (*setting, tree.Goto(stem + handler.name))
        if code and code[-1] in replacements:
            code[-1:] = replacements[code[-1]][:-1]
        code += [tree.Label(stem + handler.name), *body]
    flat = replaced(function, {catch: tuple(code)})
    return view.replacing(flat, replacements)


def _loop_as_goto(view: View, function: Function, loop: tree.Loop) -> Module:
    """Only the body's test of whether to leave remains, and now says whether to repeat."""
    label = _free_label(function)
    tests = [stmt for stmt in loop.blocks[0] if isinstance(stmt, tree.If) and not stmt.blocks[1]]
    if not tests:
        return view.module
    rest = [stmt for stmt in loop.blocks[0] if stmt is not tests[-1]]
    again = tree.If(tests[-1].args[0], (), (tree.Goto(label),))
    return view.replacing(function, {loop: (tree.Label(label), *rest, again)})


def _exits(catch: tree.Catch, handler: tree.Handler) -> list[tree.Exit]:
    nodes = walk([catch])
    return [node for node in nodes if isinstance(node, tree.Exit) and node.handler == handler.name]


def drop_parts(view: View) -> Iterator[Edit]:
    """Remove one pair of an assignment, case of a switch, handler, or parameter of a handler."""
    for function, node in view.nodes:
        for replacements in _smaller(node):
            yield partial(view.replacing, function, replacements)


def _smaller(node: Node) -> Iterator[dict[Node, Node]]:
    if isinstance(node, tree.Assign) and len(node.targets) > 1:
        for at, (target, value) in enumerate(zip(node.targets, node.args, strict=True)):
            targets, args = without(node.targets, at), without(node.args, at)
            yield {node: tree.Assign(targets, args)}
            # Close the gap, so that a cycle of moves stays a cycle.
            closed = [value if isinstance(a, Var) and a.name == target.name else a for a in args]
            if closed.count(value) == 1:
                yield {node: tree.Assign(targets, closed)}
    elif isinstance(node, tree.Call) and node.targets:
        yield {node: node.replace(targets=())}
    elif isinstance(node, tree.Switch):
        for at, values in enumerate(node.cases):
            yield {
                node: node.replace(cases=without(node.cases, at), blocks=without(node.blocks, at))
            }
            half = len(values) // 2
            for fewer in (values[:half], values[half:]) if half else ():
                yield {node: node.replace(cases=(*node.cases[:at], fewer, *node.cases[at + 1 :]))}
    elif isinstance(node, tree.ComputedGoto):
        for at, label in enumerate(node.labels):
            yield {node: tree.Goto(label)}
            yield {node: node.replace(labels=without(node.labels, at))}
    elif isinstance(node, tree.Live) and len(node.args) > 1:
        for at in range(len(node.args)):
            yield {node: node.replace(args=without(node.args, at))}
    elif isinstance(node, tree.Catch):
        yield from _smaller_catch(node)


def _smaller_catch(catch: tree.Catch) -> Iterator[dict[Node, Node]]:
    for at, handler in enumerate(catch.handlers):
        others = without(catch.handlers, at)
        if others:
            yield {catch: tree.Catch(others, without(catch.blocks, at + 1))}
        exits = _exits(catch, handler)
        for index in range(len(handler.params)):
            smaller = handler._replace(params=without(handler.params, index))
            replacements: dict[Node, Node] = {
                each: each.replace(args=without(each.args, index)) for each in exits
            }
            replacements[catch] = catch.replace(handlers=(*others[:at], smaller, *others[at:]))
            yield replacements


def drop_hints(view: View) -> Iterator[Edit]:
    """Regions, chances, and the promise of an initialising store."""
    for function, node in view.nodes:
        for field in ("region", "chance"):
            if getattr(node, field, None) is not None:
                yield partial(view.replacing, function, {node: node.replace(**{field: None})})
        if isinstance(node, tree.Store) and node.kind.initializes:
            plain = tree.STORE if node.kind is tree.INIT else tree.SET_FIELD
            yield partial(view.replacing, function, {node: node.replace(kind=plain)})


def inline_variables(view: View) -> Iterator[Edit]:
    """Move an assigned expression to the place where its variable is read."""
    reads: dict[tuple[str, str], list[Var]] = defaultdict(list)
    for function, node in view.nodes:
        if isinstance(node, Var):
            reads[function.name, node.name].append(node)
    for function, node in view.nodes:
        if isinstance(node, tree.Assign) and len(node.targets) == 1:
            value, inside = node.args[0], set(walk(node.args))
            uses = [use for use in reads[function.name, node.targets[0].name] if use not in inside]
            if uses and not (value.args or value.blocks):
                copies: dict[Node, Node | Body] = {use: value.replace() for use in uses}
                yield partial(view.replacing, function, {**copies, node: ()})
            for use in uses[:3]:
                yield partial(view.replacing, function, {use: value, node: ()})
