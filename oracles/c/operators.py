"""Each operator in C, written from the IR's rules and sharing nothing with the interpreter.

Integers are held unsigned, and computed as `W`, which is at least as wide as `int`, so nothing
is promoted to a signed type. Pointers are 64-bit integers. Every trap is tested for by hand.

An operator that uses each operand once and cannot trap is an expression over `{0}`, `{1}`, ....
Any other is the body of a helper function over `a`, `b` and `c`, and contains a `return`.
"""

import re
from functools import cache
from string import Template
from typing import NamedTuple

from backend.ir.extension import EXTENSIONS
from backend.ir.operators import Op
from backend.ir.types import CC, F32, F64, PTR, REF, Type
from oracles.c.portable import PORTABLE, without_builtins
from oracles.c.styles import SHIELDED, Style

_NONZERO = 'if (b == 0) trap("div_zero");'
_NOT_MIN_BY_MINUS_ONE = 'if (a == $MIN && ($S)b == -1) trap("overflow");'
_TRUNCATED = "if (($S)b == -1) return -($W)a; return ($S)a / ($S)b;"
_INEXACT_AND_NEGATIVE = "($S)a % ($S)b != 0 && (($S)a < 0) != (($S)b < 0)"
_FLOORED = f"if (($S)b == -1) return -($W)a; return ($S)a / ($S)b - ({_INEXACT_AND_NEGATIVE});"


def _checked(builtin: str, operands: str = "($S)a, ($S)b") -> str:
    return f'$S r; if (__builtin_{builtin}_overflow({operands}, &r)) trap("overflow"); return r;'


_ORDERINGS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}

_INTEGER = {
    "add": "$fit($wide{0} + {1})",
    "sub": "$fit($wide{0} - {1})",
    "mul": "$fit($wide{0} * {1})",
    "neg": "$fit(-$wide{0})",
    "not": "$fit(~{0})",
    "and": "$fit({0} & {1})",
    "or": "$fit({0} | {1})",
    "xor": "$fit({0} ^ {1})",
    "eqv": "$fit(~({0} ^ {1}))",
    "mulhs": "return (unsigned __int128)((__int128)($S)a * ($S)b) >> $BITS;",
    "mulhu": "return (unsigned __int128)a * b >> $BITS;",
    "mins": "return ($S)a < ($S)b ? a : b;",
    "maxs": "return ($S)a > ($S)b ? a : b;",
    "minu": "return a < b ? a : b;",
    "maxu": "return a > b ? a : b;",
    "divs": f"{_NONZERO} {_TRUNCATED}",
    "divf": f"{_NONZERO} {_FLOORED}",
    "divt": f"{_NONZERO} {_NOT_MIN_BY_MINUS_ONE} {_TRUNCATED}",
    "divft": f"{_NONZERO} {_NOT_MIN_BY_MINUS_ONE} {_FLOORED}",
    "rems": f"{_NONZERO} return ($S)b == -1 ? 0 : ($S)a % ($S)b;",
    "remf": f"{_NONZERO} if (($S)b == -1) return 0; "
    f"return ($S)a % ($S)b + ({_INEXACT_AND_NEGATIVE} ? ($S)b : 0);",
    "divu": f"{_NONZERO} return a / b;",
    "remu": f"{_NONZERO} return a % b;",
    "addt": _checked("add"),
    "subt": _checked("sub"),
    "mult": _checked("mul"),
    "negt": _checked("sub", "0, ($S)a"),
    "shl": "$fit($wide{0} << ({1} & $TOP))",
    "shru": "$fit({0} >> ({1} & $TOP))",
    "shrs": "($T)(($S){0} >> ({1} & $TOP))",
    "rotl": "return ($W)a << (b & $TOP) | a >> (-($W)b & $TOP);",
    "rotr": "return a >> (b & $TOP) | ($W)a << (-($W)b & $TOP);",
    "clz": "return a ? __builtin_clzll(a) - (64 - $BITS) : $BITS;",
    "ctz": "return a ? __builtin_ctzll(a) : $BITS;",
    "popcnt": "return __builtin_popcountll(a);",
    "bswap": "($T)(__builtin_bswap64({0}) >> (64 - $BITS))",
    "bits": "return (u64)a << (63 - b) >> (63 - b + c);",
    "eq": "({0} == {1})",
    "ne": "({0} != {1})",
    **{f"{name}u": f"({{0}} {sign} {{1}})" for name, sign in _ORDERINGS.items()},
    **{f"{name}s": f"(($S){{0}} {sign} ($S){{1}})" for name, sign in _ORDERINGS.items()},
    "offset": "({0} + {1})",
}

_CONDITION = {
    "not": "(!{0})",
    "and": "({0} & {1})",
    "or": "({0} | {1})",
    "xor": "({0} ^ {1})",
    "eqv": "({0} == {1})",
}

_EITHER_NAN = "if (a != a || b != b) return a + b;"
_OPPOSITE = {"lt": ">=", "le": ">", "gt": "<=", "ge": "<"}

_FLOAT = {
    "add": "({0} + {1})",
    "sub": "({0} - {1})",
    "mul": "({0} * {1})",
    "div": "({0} / {1})",
    "min": f"{_EITHER_NAN} return a < b || (a == b && __builtin_signbit(a)) ? a : b;",
    "max": f"{_EITHER_NAN} return a > b || (a == b && __builtin_signbit(b)) ? a : b;",
    "sqrt": "return __builtin_sqrt$F(a);",
    "floor": "return __builtin_floor$F(a);",
    "ceil": "return __builtin_ceil$F(a);",
    "trunc": "return __builtin_trunc$F(a);",
    "nearest": "return __builtin_nearbyint$F(a);",
    # These must keep a NaN's payload, so no folding of the expression around them is risked.
    "neg": "return -a;",
    "abs": "return __builtin_fabs$F(a);",
    "copysign": "return __builtin_copysign$F(a, b);",
    "oeq": "({0} == {1})",
    "une": "({0} != {1})",
    "one": "return a < b || a > b;",
    "ueq": "return !(a < b || a > b);",
    "ord": "return a == a && b == b;",
    "uno": "return a != a || b != b;",
    **{f"o{name}": f"({{0}} {sign} {{1}})" for name, sign in _ORDERINGS.items()},
    **{f"u{name}": f"(!({{0}} {sign} {{1}}))" for name, sign in _OPPOSITE.items()},
}


def _to_integer(rounding: str, lowest: str, limit: str, through: str) -> str:
    in_range = f"r >= {lowest} && r < {limit}"
    whole = f"f64 r = __builtin_{rounding}(a);"
    return f'{whole} if (!({in_range})) trap("bad_conversion"); return ({through})r;'


_CONVERSION = {
    "sx": "($T)($FROM_S){0}",
    "zx": "($T){0}",
    "narrow": "($T){0}",
    # As helpers, these are hidden from gcc 12, which folds `0.0 - (double)i` to -0.0 for i = 0.
    "itof": "return ($FROM_S)a;",
    "utof": "return a;",
    "fconv": "return a;",
    "bitcast": "$T r; __builtin_memcpy(&r, &a, sizeof r); return r;",
    "ftoi": _to_integer("trunc", "-0x1p$TOP", "0x1p$TOP", "$S"),
    "ftou": _to_integer("trunc", "0", "0x1p$BITS", "$T"),
    "ftoi_nearest": _to_integer("nearbyint", "-0x1p$TOP", "0x1p$TOP", "$S"),
    "ftoi_floor": _to_integer("floor", "-0x1p$TOP", "0x1p$TOP", "$S"),
    "ftoi_ceil": _to_integer("ceil", "-0x1p$TOP", "0x1p$TOP", "$S"),
    "ftoi_sat": "if (a != a) return 0; if (a <= -0x1p$TOP) return $MIN; "
    "if (a >= 0x1p$TOP) return $MIN - 1; return ($S)a;",
    "ftou_sat": "if (!(a > 0)) return 0; if (a >= 0x1p$BITS) return -1; return a;",
}

_ANY_TYPE = {
    "select": "return a ? b : c;",
    "load": "((struct any_$T *){0})->v",
    "field": "((struct any_$T *)({0} + {1}))->v",
    "alloc": "allocate_object(8 * {0} + {1})",
}


def c_type(type: Type) -> str:
    if type is PTR or type is REF:
        return "u64"
    if type is CC:
        return "u8"
    if type.is_vector:
        return f"vec{type.bits}"
    return type.name if type.is_float else f"u{type.bits}"


def c_place(type: Type, address: str) -> str:
    return f"((struct any_{c_type(type)} *)({address}))->v"


def c_literal(type: Type, bits: int) -> str:
    """Finite floats are written in hex, and others are made from their bits."""
    if type.is_vector:
        words = ", ".join(c_literal(PTR, bits >> 64 * at & PTR.mask) for at in range(type.words))
        return f"({c_type(type)}){{{{{words}}}}}"
    if not type.is_float:
        return f"{bits:#x}{'ul' if type.bits == 64 else 'u'}"
    fraction_bits, bias = {F32: (23, 127), F64: (52, 1023)}[type]
    exponent, fraction = divmod(bits & ~type.sign, 1 << fraction_bits)
    if exponent == 2 * bias + 1:
        return f"{type}_from_bits({bits:#x}u)"
    significand = fraction + (1 << fraction_bits if exponent else 0)
    text = f"{significand:#x}p{max(exponent, 1) - bias - fraction_bits}{'f' if type is F32 else ''}"
    return f"(-{text})" if bits & type.sign else text


class COperator(NamedTuple):
    #: The C expression, with `{0}`, `{1}`, ... for the operands, and `{line}`.
    expression: str
    #: The helper function that it calls, if any.
    prototype: str = ""
    body: str = ""


@cache
def c_operator(op: Op, style: Style = SHIELDED) -> COperator:
    if op in EXTENSIONS:
        return _helper(op, EXTENSIONS[op].c, style)
    if not op.params:
        # The address of an object, whose name depends on the module.
        return COperator("")
    type = op.type
    by_type = _FLOAT if type.is_float else _CONDITION if type is CC else _INTEGER
    template = _ANY_TYPE.get(op.name) or _CONVERSION.get(op.name) or by_type[op.name]
    if style.is_portable:
        template = PORTABLE.get(op.text) or PORTABLE.get(op.name) or without_builtins(template)
    is_narrow = type.bits < 32
    text = Template(template).substitute(
        T=c_type(type),
        S=f"s{type.bits}",
        W=f"u{max(type.bits, 32)}",
        FROM_S=f"s{op.params[0].bits}",
        FROM_T=c_type(op.params[0]),
        BITS=type.bits,
        TOP=type.bits - 1,
        MIN=f"{type.sign:#x}u",
        F="f" if type is F32 else "",
        fit=f"({c_type(type)})" if is_narrow else "",
        wide="(u32)" if is_narrow else "",
    )
    if "return" not in text:
        return COperator(text)
    is_one_expression = text.startswith("return ")
    return (
        _in_place(op, text) if style.is_inlined and is_one_expression else _helper(op, text, style)
    )


def _in_place(op: Op, body: str) -> COperator:
    """Casts do the conversions that a call and its return would."""

    def converted(type: Type, text: str) -> str:
        return f"({text})" if type.is_vector else f"(({c_type(type)}){text})"

    def operand(match: re.Match[str]) -> str:
        index = "abc".index(match[0])
        return converted(op.params[index], f"{{{index}}}")

    expression = re.sub(r"\b[abc]\b", operand, body.removeprefix("return ").removesuffix(";"))
    return COperator(converted(op.result, f"({expression})"))


def _helper(op: Op, body: str, style: Style) -> COperator:
    name = "plain_" * style.is_portable + op.text.replace(".", "_")
    params = [f"{c_type(type)} {name}" for type, name in zip(op.params, "abcdefgh", strict=False)]
    operands = [f"{{{index}}}" for index in range(len(params))]
    if op.traps:
        params.append("int line")
        operands.append("{line}")
    prototype = f"{c_type(op.result)} {name}({', '.join(params)})"
    return COperator(f"{name}({', '.join(operands)})", prototype, body)


def c_string(text: str) -> str:
    raw = text.encode()
    escaped = re.sub(rb"\W", lambda match: b"\\%03o" % match[0][0], raw)
    return f'"{escaped.decode()}"'
