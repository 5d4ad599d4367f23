"""Fixed bits for every computed NaN that could be looked at.

WebAssembly lets a program read the bits of a computed NaN, and promises some of them. In the IR
that is undefined. So wherever such a NaN may come to be stored, passed, returned or reinterpreted,
it is replaced by the canonical NaN, which WebAssembly always allows. Arithmetic and comparisons
treat all NaNs alike, so a result that reaches only those is left alone.
"""

from collections import defaultdict
from collections.abc import Iterator

from backend.ir import tree
from backend.ir.builder import op
from backend.ir.floats import quiet_nan
from backend.ir.traverse import rewrite, walk
from backend.ir.tree import Apply, Body, Const, Expr, Node, Var

#: The operands whose bits these operators hand on to their result.
_HANDED_ON = {"neg": (0,), "abs": (0,), "copysign": (0,), "select": (1, 2)}


def fix_visible_nans(body: Body) -> Body:
    """Requires that no computed float is shared between two places in the tree."""
    visible = set(_visible_computations(body))
    if not visible:
        return body

    def change(node: Node) -> Node | None:
        if not isinstance(node, Apply) or node not in visible:
            return None
        visible.remove(node)
        return _canonical(node)

    return rewrite(body, change)


def _visible_computations(body: Body) -> Iterator[Apply]:
    """Follows values back from where they are seen. Any assignment may reach any read."""
    assigned: dict[str, list[Expr]] = defaultdict(list)
    seen: list[Expr] = []
    for node in walk(body):
        if isinstance(node, tree.Assign):
            for target, value in zip(node.targets, node.args, strict=True):
                assigned[target.name].append(value)
        elif not isinstance(node, Apply):
            seen += node.args
        elif node.op.reveals is not None:
            seen.append(node.args[node.op.reveals])

    while seen:
        value = seen.pop()
        if not value.type.is_float:
            continue
        if isinstance(value, Var):
            seen += assigned.pop(value.name, [])
        elif isinstance(value, Apply) and value.op.makes_nan:
            yield value
        elif isinstance(value, Apply):
            seen += [value.args[at] for at in _HANDED_ON.get(value.op.name, ())]


def _canonical(value: Expr) -> Expr:
    """A branch that is never taken costs less than a select, which later arithmetic waits for."""
    result = Var(f"computed_{value.type}", value.type)
    replace = tree.Assign([result], [Const(value.type, quiet_nan(value.type))])
    is_nan = op(f"uno.{value.type}", result, result)
    return tree.Let((tree.Assign([result], [value]), tree.If(is_nan, (replace,), chance=0)), result)
