"""The small phrases that definitions, bodies and `run` lines have in common."""

from functools import lru_cache

from backend.ir.errors import IRError, unknown
from backend.ir.literals import parse_literal
from backend.ir.tokens import RESERVED, Tokens
from backend.ir.tree import Var
from backend.ir.types import I64, TYPES, Type

#: What other languages call our types.
_SYNONYMS = {"int": "i32", "long": "i64", "bool": "cc", "float": "f32", "double": "f64"}
_SYNONYMS |= {f"u{bits}": f"i{bits}" for bits in (8, 16, 32, 64)}


def unknown_type(name: str) -> str:
    if name.lower() in _SYNONYMS:
        return f"unknown type {name!r}; did you mean {_SYNONYMS[name.lower()]!r}?"
    return unknown("type", name, TYPES)


def read_type(tokens: Tokens) -> Type:
    at = tokens.at
    name = tokens.identifier("a type")
    if name not in TYPES:
        raise IRError(unknown_type(name), at)
    return TYPES[name]


def read_declaration(tokens: Tokens) -> Var:
    """`name: type`"""
    at = tokens.at
    name = tokens.identifier("a variable's name")
    tokens.expect(":")
    return Var(name, read_type(tokens), at)


@lru_cache(maxsize=1 << 12)
def is_literal(token: str) -> bool:
    if token in RESERVED:
        return token not in ("call", "let")
    signed = token.startswith(("-", "+")) and token not in ("-", "+", "->")
    return signed or token[:1].isdigit() or token.startswith("nan:")


def read_literal(tokens: Tokens, type: Type) -> int:
    at = tokens.at
    if not is_literal(tokens.peek()):
        raise tokens.expected(f"a literal of type {type}")
    try:
        return parse_literal(tokens.take(), type)
    except IRError as error:
        raise IRError(error.cause, at) from None


def read_size(tokens: Tokens) -> int:
    """`: BYTES`"""
    tokens.expect(":")
    if not tokens.peek()[:1].isdigit():
        raise tokens.expected("a size in bytes")
    return read_literal(tokens, I64)
