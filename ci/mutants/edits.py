"""Small edits to Python source, of the kinds that people make by mistake."""

import ast
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

_OPERATOR_SLIPS: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitOr: ast.BitAnd,
    ast.BitAnd: ast.BitOr,
}
_COMPARISON_SLIPS: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}


class Edit(NamedTuple):
    line: int
    #: The UTF-8 bytes of the source that are replaced.
    span: slice
    text: str

    def applied_to(self, source: str) -> str:
        encoded = bytearray(source.encode())
        encoded[self.span] = self.text.encode()
        return encoded.decode()

    def describe(self, source: str) -> str:
        before = " ".join(source.encode()[self.span].decode().split())
        return f"{before}  =>  {self.text}"


def _slips(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATOR_SLIPS:
            yield ast.BinOp(left, _OPERATOR_SLIPS[type(operator)](), right)
        case ast.Compare(left, [first, *others], rights) if type(first) in _COMPARISON_SLIPS:
            yield ast.Compare(left, [_COMPARISON_SLIPS[type(first)](), *others], rights)
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.BoolOp(operator, terms):
            for forgotten in terms:
                yield ast.BoolOp(operator, [term for term in terms if term is not forgotten])
        case ast.Call(_, [*earlier, ast.Name() as first, ast.Name() as second]):
            swapped = copy(node)
            swapped.args = [*earlier, second, first]
            yield swapped
        case ast.Expr(ast.Call()) | ast.AugAssign():
            yield ast.Pass()


def _working_nodes(node: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    """Assertions and messages make no code, so edits there would only waste time."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.Assert, ast.Raise, ast.JoinedStr, ast.pattern)):
            if isinstance(child, (ast.expr, ast.stmt)):
                yield child
            yield from _working_nodes(child)


def edits_of(source: str) -> Iterator[Edit]:
    starts = [0]
    for line in source.encode().splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    for node in _working_nodes(ast.parse(source)):
        assert node.end_lineno is not None and node.end_col_offset is not None
        start = starts[node.lineno - 1] + node.col_offset
        end = starts[node.end_lineno - 1] + node.end_col_offset
        for slip in _slips(node):
            text = ast.unparse(slip)
            yield Edit(
                node.lineno, slice(start, end), f"({text})" if isinstance(slip, ast.expr) else text
            )
