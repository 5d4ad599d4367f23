"""The parser of expressions.

It resolves names and gives each literal the type of its place. All other rules are the checker's.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from backend.ir import tree
from backend.ir.errors import IRError, Position, unknown
from backend.ir.limits import MAX_NESTING
from backend.ir.module import Module
from backend.ir.operators import OPS
from backend.ir.parse_atoms import is_literal, read_literal
from backend.ir.tokens import RESERVED, Tokens, is_identifier
from backend.ir.tree import Body, Expr, Var
from backend.ir.types import I64, PTR, Type


class ExpressionParser(ABC):
    def __init__(self, tokens: Tokens, outline: Module):
        """`outline` has every definition, but its functions may have no bodies yet."""
        self._tokens = tokens
        self._outline = outline
        self._variables: dict[str, Type] = {}
        self._depth = 0

    @abstractmethod
    def _block(self) -> Body: ...

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise IRError(f"nested more than {MAX_NESTING} deep", self._tokens.at)

    def _typed_as(self, types: Sequence[Type]) -> Callable[[], Expr]:
        """A reader of successive expressions. The checker reports any that are too many."""
        remaining = iter(types)
        return lambda: self._expression(next(remaining, None))

    def _operands(self, types: Sequence[Type]) -> list[Expr]:
        return self._tokens.parenthesized(self._typed_as(types))

    def _variable(self) -> Var:
        at = self._tokens.at
        name = self._tokens.identifier("a variable")
        if name not in self._variables:
            raise IRError(unknown("variable", name, [*self._variables, *RESERVED]), at)
        return Var(name, self._variables[name], at)

    def _invocation(self) -> tuple[str, list[Expr]]:
        """`f(args)` or `SIG[pointer](args)`, as the callee and the operands."""
        tokens, outline = self._tokens, self._outline
        at = tokens.at
        name = tokens.name("a function's name")
        if not outline.can_call(name):
            raise IRError(unknown("function", name, outline.callees()), at)
        pointer = []
        if name in outline.sigs:
            tokens.expect("[")
            pointer.append(self._expression(PTR))
            tokens.expect("]")
        return name, pointer + self._operands(outline.signature(name).params)

    def _region(self) -> str | None:
        if not self._tokens.accept("["):
            return None
        name = self._tokens.identifier("a region's name")
        self._tokens.expect("]")
        return name

    def _link_const(self, at: Position) -> Expr:
        constants = self._outline.constants
        name = self._tokens.name("a constant's name")
        if name not in constants:
            raise IRError(unknown("constant", name, constants), at)
        return tree.LinkConst(name, constants[name].type, at)

    def _expression(self, place: Type | None) -> Expr:
        tokens = self._tokens
        at, word = tokens.at, tokens.peek()
        if is_literal(word):
            if place is None:
                tokens.take()
                return tree.Const(I64, 0, at)
            return tree.Const(place, read_literal(tokens, place), at)
        if word == "&":
            tokens.take()
            return tree.AddressOf(tokens.name("a name"), at)
        if word == "$":
            tokens.take()
            return self._link_const(at)
        if word in ("call", "let") or tokens.peek(1) == "(" or "." in word:
            self._descend()
            compound = self._compound(place, at)
            self._depth -= 1
            return compound
        if not is_identifier(word):
            raise tokens.expected("an expression")
        return self._variable()

    def _compound(self, place: Type | None, at: Position) -> Expr:
        tokens = self._tokens
        word = tokens.take()
        if word in OPS:
            region = self._region()
            return tree.Apply(OPS[word], self._operands(OPS[word].params), at, region)
        if word == "let":
            body = self._block()
            tokens.skip_line_ends()
            tokens.expect("in")
            return tree.Let(body, self._expression(place), at)
        if word == "call":
            callee, operands = self._invocation()
            results = self._outline.signature(callee).results
            if len(results) != 1:
                cause = f"{callee!r} has {len(results)} results"
                raise IRError(f"{cause}, but a call in an expression needs exactly one", at)
            return tree.CallExpr(results[0], callee, operands, at)
        if self._outline.can_call(word):
            raise IRError(f"{word!r} is a function; write 'call {word}(...)'", at)
        # Its type may be missing, or come first as in WebAssembly.
        guesses = f"{word}.{place}", ".".join(reversed(word.split(".")))
        if guess := next((each for each in guesses if each in OPS), None):
            raise IRError(f"unknown operator {word!r}; did you mean {guess!r}?", at)
        raise IRError(unknown("operator", word, OPS), at)
