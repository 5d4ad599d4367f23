"""Operators that a user defines."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Unpack

from backend.ir.check_function import FunctionChecker
from backend.ir.errors import IRError
from backend.ir.floats import ANY_NAN
from backend.ir.module import Function, Module
from backend.ir.operators import OPS, Facts, Op
from backend.ir.tokens import RESERVED, is_identifier
from backend.ir.traverse import walk
from backend.ir.tree import STORE_KINDS, Apply, Const, Expr, Return, Var
from backend.ir.types import CC, Type

_MAX_OPERANDS = 8


class Extension(NamedTuple):
    c: str
    #: The lowering: an expression over these variables.
    params: tuple[Var, ...]
    expansion: Expr


EXTENSIONS: dict[Op, Extension] = {}


def define_operator(
    name: str,
    params: Sequence[Type],
    result: Type,
    *,
    meaning: Callable[..., int],
    c: str,
    lower: Callable[..., Expr],
    **facts: Unpack[Facts],
) -> Op:
    """Add an operator, such as "average.i32", that parses, runs, compiles and is fuzzed.

    `meaning` maps the operands' bit patterns to the result's, or raises `Trapped`.
    `c` is the body of a C function whose parameters are a, b, c and so on.
    `lower` maps the operands to an expression of existing operators, made with the builder's `op`.
    """
    stem, _, suffix = name.partition(".")
    types = (*params, result)
    if not params or len(params) > _MAX_OPERANDS:
        raise IRError(f"{name} must have from 1 to {_MAX_OPERANDS} operands")
    if not all(type.is_int or type.is_float or type is CC for type in types):
        raise IRError(f"{name} must work on integers, floats and cc")
    named = [type for type in types if type.name == suffix]
    if not (is_identifier(stem) and stem.isascii() and named):
        raise IRError(f"{name!r} must be a word, a dot and one of the operator's types")
    built_in = {op.name for op in OPS.values() if op not in EXTENSIONS}
    if name in OPS or stem in {*built_in, *RESERVED, *STORE_KINDS, "switch", "checkbound"}:
        raise IRError(f"the name of {name} is taken")

    variables = tuple(Var(f"operand{index}", type) for index, type in enumerate(params))
    expansion = lower(*variables)
    for node in walk([expansion]):
        is_computation = isinstance(node, Apply) and node.op.meaning is not None
        if not (is_computation or isinstance(node, Const) or node in variables):
            raise IRError(f"the lowering of {name} may use only its operands and arithmetic")
    as_function = Function(name, variables, (result,), (Return([expansion]),))
    FunctionChecker(Module({}, {}), as_function).check()

    def fitted(*operands: int) -> int:
        bits = meaning(*operands)
        return bits if result.is_float and bits == ANY_NAN else bits & result.mask

    op = OPS[name] = Op(stem, (named[0],), tuple(params), result, fitted, **facts)
    EXTENSIONS[op] = Extension(c, variables, expansion)
    return op
