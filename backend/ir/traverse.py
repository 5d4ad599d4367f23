"""Traversals that work on every kind of node."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from backend.ir.limits import deep_recursion
from backend.ir.module import Function, Module
from backend.ir.tree import (
    Apply,
    Assign,
    Body,
    Call,
    Catch,
    Expr,
    Kill,
    Label,
    Node,
    Stmt,
    Try,
    Var,
)

NodeT = TypeVar("NodeT", bound=Node)


def walk(roots: Iterable[Node]) -> Iterator[Node]:
    """Every node under `roots`, each before its operands, and operands before blocks."""
    pending = list(roots)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if node.blocks:
            for block in reversed(node.blocks):
                pending += block[::-1]
        pending += node.args[::-1]


def walk_module(module: Module) -> Iterator[Node]:
    return walk([stmt for function in module.functions.values() for stmt in function.body])


def is_op(node: Node) -> bool:
    """Sizes count operator applications and statements, but not labels."""
    return isinstance(node, (Apply, Stmt)) and not isinstance(node, Label)


def count_ops(module: Module) -> int:
    return sum(map(is_op, walk_module(module)))


def assigned_by(node: Node) -> tuple[Var, ...]:
    """The variables that a node itself writes."""
    if isinstance(node, (Assign, Call, Kill)):
        return node.targets
    if isinstance(node, Catch):
        return tuple(param for handler in node.handlers for param in handler.params)
    if isinstance(node, Try):
        return (node.caught,)
    return ()


def variables(function: Function) -> dict[str, Var]:
    """Parameters, then locals in order of first mention."""
    found = {param.name: param for param in function.params}
    for node in walk(function.body):
        if isinstance(node, Var):
            found.setdefault(node.name, node)
        elif isinstance(node, Stmt):
            for target in assigned_by(node):
                found.setdefault(target.name, target)
    return found


#: What stands in for a node: a node, statements in the place of a statement, or None for itself.
Change = Callable[[Node], Node | Body | None]


@deep_recursion()
def rewrite(body: Body, change: Change) -> Body:
    """Apply `change` to every node, and then go on into the children of what it gave.

    Untouched subtrees stay the same objects.
    """

    def rebuilt(node: NodeT) -> NodeT:
        args = tuple([expression(arg) for arg in node.args])
        blocks = tuple([statements(block) for block in node.blocks])
        if args == node.args and blocks == node.blocks:
            return node
        return node.replace(args=args, blocks=blocks)

    def expression(node: Expr) -> Expr:
        changed = change(node) or node
        assert isinstance(changed, Expr)
        return rebuilt(changed) if changed.args or changed.blocks else changed

    def statements(block: Body) -> Body:
        result: list[Stmt] = []
        for stmt in block:
            changed = change(stmt)
            if isinstance(changed, tuple):
                result += [rebuilt(each) for each in changed]
            else:
                assert changed is None or isinstance(changed, Stmt)
                result.append(rebuilt(changed or stmt))
        return tuple(result)

    return statements(body)


def rewrite_module(module: Module, change: Change) -> Module:
    functions = {
        name: function._replace(body=rewrite(function.body, change))
        for name, function in module.functions.items()
    }
    return module._replace(functions=functions)
