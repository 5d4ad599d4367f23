"""The operator table: one row for each operator, expanded to one `Op` for each of its types.

The parser, printer, checker, folder, interpreter and generator all read this table and name no
arithmetic operator themselves.
"""

import math
import operator
from collections.abc import Callable, Iterable
from itertools import product
from typing import TypedDict, Unpack

from backend.ir import meaning as m
from backend.ir.meaning import BAD_CONVERSION, DIV_ZERO, OVERFLOW
from backend.ir.types import (
    ALL_TYPES,
    CC,
    F32,
    F64,
    FIELD_TYPES,
    FLOATS,
    I32,
    I64,
    INTS,
    PTR,
    REF,
    STORABLE,
    Type,
)


class Facts(TypedDict, total=False):
    """What a row may state besides its signature and meaning."""

    traps: tuple[str, ...]  # the traps that it can raise
    commutative: bool
    makes_nan: bool  # a NaN result has no fixed bits
    reveals: int  # the operand whose NaN bits or sign would show in the result


class Op:
    """An operator at fixed types, such as `add.i32` or `sx.i64.i8`."""

    __slots__ = (
        "name", "text", "type", "params", "result", "meaning",
        "traps", "commutative", "makes_nan", "reveals",
    )  # fmt: skip

    def __init__(
        self,
        name: str,
        suffixes: tuple[Type, ...],
        params: tuple[Type, ...],
        result: Type,
        meaning: m.Meaning | None,
        **facts: Unpack[Facts],
    ):
        self.name = name
        self.text = ".".join([name, *(suffix.name for suffix in suffixes)])
        self.type = suffixes[0]
        self.params = params
        self.result = result
        #: None when the result depends on memory or on where objects lie.
        self.meaning = meaning
        self.traps = facts.get("traps", ())
        self.commutative = facts.get("commutative", False)
        self.makes_nan = facts.get("makes_nan", False)
        self.reveals = facts.get("reveals")

    def __repr__(self) -> str:
        return self.text


OPS: dict[str, Op] = {}
#: The operators that read memory, and so may name a region.
LOADS = ("load", "field")

#: From the type in an operator's name to its operand types, then its result type.
Shape = Callable[[Type], tuple[Type, ...]]


def _unary(type: Type) -> tuple[Type, ...]:
    return type, type


def _binary(type: Type) -> tuple[Type, ...]:
    return type, type, type


def _test(type: Type) -> tuple[Type, ...]:
    return type, type, CC


def _row(
    name: str,
    types: Iterable[Type],
    shape: Shape,
    meaning: m.MeaningAt | None,
    **facts: Unpack[Facts],
) -> None:
    for type in types:
        *params, result = shape(type)
        op = Op(name, (type,), tuple(params), result, meaning(type) if meaning else None, **facts)
        OPS[op.text] = op


def _conversion(
    name: str, pairs: Iterable[tuple[Type, Type]], meaning: m.Conversion, **facts: Unpack[Facts]
) -> None:
    for to, source in pairs:
        op = Op(name, (to, source), (source,), to, meaning(to, source), **facts)
        OPS[op.text] = op


_LOGICAL = (*INTS, CC)

_row("add", INTS, _binary, m.unsigned(operator.add), commutative=True)
_row("sub", INTS, _binary, m.unsigned(operator.sub))
_row("mul", INTS, _binary, m.unsigned(operator.mul), commutative=True)
_row("neg", INTS, _unary, m.negate)
_row("not", _LOGICAL, _unary, m.complement)
_row("and", _LOGICAL, _binary, m.unsigned(operator.and_), commutative=True)
_row("or", _LOGICAL, _binary, m.unsigned(operator.or_), commutative=True)
_row("xor", _LOGICAL, _binary, m.unsigned(operator.xor), commutative=True)
_row("eqv", _LOGICAL, _binary, m.equivalence, commutative=True)
_row("mulhs", INTS, _binary, m.signed_high_product, commutative=True)
_row("mulhu", INTS, _binary, m.unsigned_high_product, commutative=True)
_row("mins", INTS, _binary, m.signed(min), commutative=True)
_row("maxs", INTS, _binary, m.signed(max), commutative=True)
_row("minu", INTS, _binary, m.unsigned(min), commutative=True)
_row("maxu", INTS, _binary, m.unsigned(max), commutative=True)

_row("divs", INTS, _binary, m.signed(m.quotient), traps=(DIV_ZERO,))
_row("rems", INTS, _binary, m.signed(m.remainder), traps=(DIV_ZERO,))
_row("divf", INTS, _binary, m.signed(m.floor_quotient), traps=(DIV_ZERO,))
_row("remf", INTS, _binary, m.signed(m.floor_remainder), traps=(DIV_ZERO,))
_row("divu", INTS, _binary, m.unsigned(m.floor_quotient), traps=(DIV_ZERO,))
_row("remu", INTS, _binary, m.unsigned(m.floor_remainder), traps=(DIV_ZERO,))

_row("addt", INTS, _binary, m.checked(operator.add), traps=(OVERFLOW,), commutative=True)
_row("subt", INTS, _binary, m.checked(operator.sub), traps=(OVERFLOW,))
_row("mult", INTS, _binary, m.checked(operator.mul), traps=(OVERFLOW,), commutative=True)
_row("negt", INTS, _unary, m.checked(operator.neg), traps=(OVERFLOW,))
_row("divt", INTS, _binary, m.checked(m.quotient), traps=(DIV_ZERO, OVERFLOW))
_row("divft", INTS, _binary, m.checked(m.floor_quotient), traps=(DIV_ZERO, OVERFLOW))

_row("shl", INTS, _binary, m.shift_left)
_row("shrs", INTS, _binary, m.shift_right_signed)
_row("shru", INTS, _binary, m.shift_right_unsigned)
_row("rotl", INTS, _binary, m.rotate_left)
_row("rotr", INTS, _binary, m.rotate_right)
_row("clz", INTS, _unary, m.leading_zeros)
_row("ctz", INTS, _unary, m.trailing_zeros)
_row("popcnt", INTS, _unary, m.population)
_row("bswap", INTS, _unary, m.swap_bytes)
_row("bits", INTS, lambda t: (t, t, t, t), m.bit_field)

_row("eq", INTS, _test, m.unsigned(operator.eq), commutative=True)
_row("ne", INTS, _test, m.unsigned(operator.ne), commutative=True)
_ORDERINGS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
for _name, _holds in _ORDERINGS.items():
    _row(_name + "s", INTS, _test, m.signed(_holds))
    _row(_name + "u", INTS, _test, m.unsigned(_holds))

_row("add", FLOATS, _binary, m.float_binary(operator.add), makes_nan=True, commutative=True)
_row("sub", FLOATS, _binary, m.float_binary(operator.sub), makes_nan=True)
_row("mul", FLOATS, _binary, m.float_binary(operator.mul), makes_nan=True, commutative=True)
_row("div", FLOATS, _binary, m.float_binary(m.divide), makes_nan=True)
_row("min", FLOATS, _binary, m.float_binary(m.minimum), makes_nan=True, commutative=True)
_row("max", FLOATS, _binary, m.float_binary(m.maximum), makes_nan=True, commutative=True)
_row("sqrt", FLOATS, _unary, m.float_unary(m.square_root), makes_nan=True)
_row("floor", FLOATS, _unary, m.rounding(math.floor), makes_nan=True)
_row("ceil", FLOATS, _unary, m.rounding(math.ceil), makes_nan=True)
_row("trunc", FLOATS, _unary, m.rounding(math.trunc), makes_nan=True)
_row("nearest", FLOATS, _unary, m.rounding(round), makes_nan=True)
_row("neg", FLOATS, _unary, m.flip_sign)
_row("abs", FLOATS, _unary, m.clear_sign)
_row("copysign", FLOATS, _binary, m.copy_sign, reveals=1)

for _name, _holds in {"eq": operator.eq, "ne": operator.ne, **_ORDERINGS}.items():
    _row("o" + _name, FLOATS, _test, m.float_test(_holds, if_unordered=0))
    _row("u" + _name, FLOATS, _test, m.float_test(_holds, if_unordered=1))
_row("ord", FLOATS, _test, m.float_test(lambda x, y: True, if_unordered=0))
_row("uno", FLOATS, _test, m.float_test(lambda x, y: False, if_unordered=1))

_row("select", ALL_TYPES, lambda t: (CC, t, t, t), m.select)
_row("load", STORABLE, lambda t: (PTR, t), None)
_row("offset", [PTR], lambda t: (t, I64, t), m.offset)
_row("eq", [PTR, REF], _test, None, commutative=True)
_row("ne", [PTR, REF], _test, None, commutative=True)
_row("context", [PTR], lambda t: (t,), None)
_row("module", [PTR], lambda t: (t,), None)
_row("alloc", [REF], lambda t: (I64, I64, t), None)
_row("field", FIELD_TYPES, lambda t: (REF, I64, t), None)

_WIDENINGS = [(to, source) for to, source in product(INTS, INTS) if to.bits > source.bits]
_TO_FLOAT = list(product(FLOATS, INTS))
_TO_INT = list(product(INTS, FLOATS))

_conversion("sx", _WIDENINGS, m.sign_extend)
_conversion("zx", [*_WIDENINGS, *product(INTS, [CC])], m.keep_bits)
_conversion("narrow", [(to, source) for source, to in _WIDENINGS], m.keep_bits)
_conversion("itof", _TO_FLOAT, m.signed_to_float)
_conversion("utof", _TO_FLOAT, m.unsigned_to_float)
_conversion("fconv", [(F32, F64), (F64, F32)], m.float_to_float, makes_nan=True)
_conversion("bitcast", [(F32, I32), (F64, I64)], m.keep_bits)
_conversion("bitcast", [(I32, F32), (I64, F64)], m.keep_bits, reveals=0)
_conversion("ftoi_sat", _TO_INT, m.saturating(is_signed=True))
_conversion("ftou_sat", _TO_INT, m.saturating(is_signed=False))
for _name, _meaning in {
    "ftoi": m.float_to_integer(math.trunc, is_signed=True),
    "ftou": m.float_to_integer(math.trunc, is_signed=False),
    "ftoi_nearest": m.float_to_integer(round, is_signed=True),
    "ftoi_floor": m.float_to_integer(math.floor, is_signed=True),
    "ftoi_ceil": m.float_to_integer(math.ceil, is_signed=True),
}.items():
    _conversion(_name, _TO_INT, _meaning, traps=(BAD_CONVERSION,))
