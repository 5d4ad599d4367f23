"""The parser of one function's statements and expressions.

It resolves names and gives each literal the type of its place. All other rules are the checker's.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from backend.ir import tree
from backend.ir.errors import IRError, Position, count_error, unknown
from backend.ir.limits import MAX_NESTING
from backend.ir.module import Function, StackSlot
from backend.ir.operators import OPS
from backend.ir.parse_atoms import is_literal, read_declaration, read_literal, read_size
from backend.ir.tokens import LINE_END, Tokens, is_identifier
from backend.ir.tree import Body, Expr, Handler, Stmt, Var
from backend.ir.types import CC, I64, PTR, TYPES, Type


class BodyParser:
    def __init__(self, tokens: Tokens, header: Function, functions: Mapping[str, Function]):
        self._tokens = tokens
        self._header = header
        self._functions = functions
        self._variables: dict[str, Type] = {}
        self._slots: list[StackSlot] = []
        self._handlers: dict[str, Handler] = {}
        self._depth = 0

    def parse(self) -> Function:
        """Read the body whose `{` is the next token."""
        self._collect_declarations()
        body = self._block()
        return self._header._replace(body=body, slots=tuple(self._slots))

    def _collect_declarations(self) -> None:
        """A variable belongs to the whole function, so a use may come before its declaration."""
        tokens = self._tokens
        texts, start = tokens.texts, tokens.index
        declared = list(self._header.params)
        for index in range(start, tokens.closer[start]):
            opening = texts[index], texts[index + 2]
            if opening in (("var", ":"), ("with", "(")) and is_identifier(texts[index + 1]):
                tokens.index = index + 1
                if texts[index] == "var":
                    declared.append(read_declaration(tokens))
                else:
                    declared += self._handler().params
        for variable in declared:
            if variable.name in self._variables:
                raise IRError(f"variable {variable.name!r} is declared twice", variable.at)
            self._variables[variable.name] = variable.type
        tokens.index = start

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise IRError(f"nested more than {MAX_NESTING} deep", self._tokens.at)

    # Statements

    def _block(self) -> Body:
        tokens = self._tokens
        tokens.skip_line_ends()
        tokens.expect("{")
        self._descend()
        body: list[Stmt] = []
        tokens.skip_line_ends()
        while not tokens.accept("}"):
            stmt = self._statement()
            if stmt is not None:
                body.append(stmt)
            ended = isinstance(stmt, tree.Label) or tokens.peek(-1) == "}"
            if not ended and tokens.peek() not in (LINE_END, "}"):
                raise tokens.expected("the end of the statement")
            tokens.skip_line_ends()
        self._depth -= 1
        return tuple(body)

    def _statement(self) -> Stmt | None:
        tokens = self._tokens
        at, word = tokens.at, tokens.peek()
        if tokens.peek(1) in ("=", ","):
            return self._assignment(tokens.separated(self._variable), at)
        if tokens.peek(1) == ":":
            label = tree.Label(tokens.identifier("a label"), at)
            tokens.take()
            return label
        if word in self._PLAIN:
            tokens.take()
            return self._PLAIN[word](self, at)
        keyword, _, suffix = word.partition(".")
        if keyword in self._TYPED:
            if not suffix:
                raise IRError(f"{keyword} needs a type, as in {keyword}.i32", at)
            if suffix not in TYPES:
                raise IRError(unknown("type", suffix, TYPES), at)
            tokens.take()
            return self._TYPED[keyword](self, TYPES[suffix], at)
        if word in OPS:
            raise IRError(f"the result of {word} must be assigned to a variable", at)
        if is_identifier(keyword) and keyword not in self._variables:
            raise IRError(unknown("statement", keyword, [*self._PLAIN, *self._TYPED]), at)
        raise tokens.expected("a statement")

    def _continues_with(self, keyword: str) -> bool:
        """Take `else` or `with`, which may stand on the line after a `}`."""
        tokens = self._tokens
        start = tokens.index
        tokens.skip_line_ends()
        if tokens.peek() == keyword and tokens.peek(1) not in ("=", ",", ":"):
            tokens.take()
            return True
        tokens.index = start
        return False

    def _var(self, at: Position) -> Stmt | None:
        variable = read_declaration(self._tokens)
        return self._assignment([variable], at) if self._tokens.peek() == "=" else None

    def _stack(self, at: Position) -> None:
        name = self._tokens.identifier("a slot's name")
        if name in self._variables:
            raise IRError(f"{name!r} names both a variable and a stack slot", at)
        self._slots.append(StackSlot(name, read_size(self._tokens), at))

    def _assignment(self, targets: list[Var], at: Position) -> Stmt:
        tokens = self._tokens
        tokens.expect("=")
        if len(targets) > 1 and tokens.peek() == "call" and self._call_is_whole_right_side():
            tokens.take()
            return self._call(at, targets)
        values = tokens.separated(self._typed_as([target.type for target in targets]))
        return tree.Assign(targets, values, at)

    def _call_is_whole_right_side(self) -> bool:
        tokens = self._tokens
        closer = tokens.closer.get(tokens.index + 2)
        return closer is None or tokens.texts[closer + 1] != ","

    def _call(self, at: Position, targets: Sequence[Var] = ()) -> Stmt:
        callee = self._callee()
        return tree.Call(targets, callee.name, self._operands(callee.signature.params), at)

    def _if(self, at: Position) -> Stmt:
        condition = self._expression(CC)
        then = self._block()
        otherwise: Body = ()
        if self._continues_with("else"):
            nested_at = self._tokens.at
            if self._tokens.accept("if"):
                self._descend()
                otherwise = (self._if(nested_at),)
                self._depth -= 1
            else:
                otherwise = self._block()
        return tree.If(condition, then, otherwise, at)

    def _switch(self, type: Type, at: Position) -> Stmt:
        tokens = self._tokens
        index = self._expression(type)
        cases: list[tuple[int, ...]] = []
        bodies: list[Body] = []
        default: Body | None = None
        tokens.skip_line_ends()
        tokens.expect("{")
        tokens.skip_line_ends()
        while not tokens.accept("}"):
            if tokens.accept("case"):
                cases.append(tuple(tokens.separated(lambda: read_literal(tokens, type))))
                bodies.append(self._block())
            elif default is None and tokens.accept("default"):
                default = self._block()
            else:
                raise tokens.expected("'case' or 'default'" if default is None else "'case'")
            tokens.skip_line_ends()
        return tree.Switch(type, index, cases, [*bodies, default or ()], at)

    def _loop(self, at: Position) -> Stmt:
        return tree.Loop(self._block(), at)

    def _handler(self) -> Handler:
        tokens = self._tokens
        name = tokens.identifier("a handler's name")
        if tokens.peek() != "(":
            return Handler(name)
        return Handler(name, tuple(tokens.parenthesized(lambda: read_declaration(tokens))))

    def _catch(self, at: Position) -> Stmt:
        # The handlers come first, because they type the literals of every `exit`.
        tokens = self._tokens
        starts = [tokens.skip_braces()]
        handlers = []
        while self._continues_with("with"):
            handlers.append(self._handler())
            starts.append(tokens.skip_braces())
        if not handlers:
            raise tokens.expected("'with'")
        outer = self._handlers
        self._handlers = outer | {handler.name: handler for handler in handlers}
        bodies = []
        for tokens.index in starts:
            bodies.append(self._block())
        self._handlers = outer
        return tree.Catch(handlers, bodies, at)

    def _exit(self, at: Position) -> Stmt:
        name_at = self._tokens.at
        name = self._tokens.identifier("a handler's name")
        if name not in self._handlers:
            raise IRError(unknown("handler", name, self._handlers), name_at)
        if self._tokens.peek() != "(":
            return tree.Exit(name, (), at)
        types = [param.type for param in self._handlers[name].params]
        return tree.Exit(name, self._operands(types), at)

    def _goto(self, at: Position) -> Stmt:
        return tree.Goto(self._tokens.identifier("a label"), at)

    def _return(self, at: Position) -> Stmt:
        if self._tokens.peek() in (LINE_END, "}"):
            return tree.Return((), at)
        return tree.Return(self._tokens.separated(self._typed_as(self._header.results)), at)

    def _trap(self, at: Position) -> Stmt:
        return tree.Trap(self._tokens.identifier("a kind of trap"), at)

    def _pair(self, name: str, types: Sequence[Type], at: Position) -> list[Expr]:
        operands = self._operands(types)
        if len(operands) != 2:
            raise count_error(name, 2, len(operands), at)
        return operands

    def _store(self, type: Type, at: Position) -> Stmt:
        pointer, value = self._pair(f"store.{type}", (PTR, type), at)
        return tree.Store(type, pointer, value, at)

    def _checkbound(self, type: Type, at: Position) -> Stmt:
        index, limit = self._pair(f"checkbound.{type}", (type, type), at)
        return tree.CheckBound(type, index, limit, at)

    _PLAIN: ClassVar[dict[str, Callable[["BodyParser", Position], Stmt | None]]] = {
        "var": _var,
        "stack": _stack,
        "call": _call,
        "if": _if,
        "loop": _loop,
        "catch": _catch,
        "exit": _exit,
        "goto": _goto,
        "return": _return,
        "trap": _trap,
    }
    _TYPED: ClassVar[dict[str, Callable[["BodyParser", Type, Position], Stmt]]] = {
        "store": _store,
        "switch": _switch,
        "checkbound": _checkbound,
    }

    # Expressions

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
            raise IRError(unknown("variable", name, self._variables), at)
        return Var(name, self._variables[name], at)

    def _callee(self) -> Function:
        at = self._tokens.at
        name = self._tokens.name("a function's name")
        if name not in self._functions:
            raise IRError(unknown("function", name, self._functions), at)
        return self._functions[name]

    def _expression(self, place: Type | None) -> Expr:
        tokens = self._tokens
        at, word = tokens.at, tokens.peek()
        if is_literal(word):
            if place is None:
                tokens.take()
                return tree.Const(I64, 0, at)
            return tree.Const(place, read_literal(tokens, place), at)
        if tokens.accept("&"):
            return tree.AddressOf(tokens.name("the name of data or a stack slot"), at)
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
            return tree.Apply(OPS[word], self._operands(OPS[word].params), at)
        if word == "let":
            body = self._block()
            tokens.skip_line_ends()
            tokens.expect("in")
            return tree.Let(body, self._expression(place), at)
        if word == "call":
            callee = self._callee()
            if len(callee.results) != 1:
                cause = f"{callee.name!r} has {len(callee.results)} results"
                raise IRError(f"{cause}, but a call in an expression needs exactly one", at)
            args = self._operands(callee.signature.params)
            return tree.CallExpr(callee.results[0], callee.name, args, at)
        if word in self._functions:
            raise IRError(f"{word!r} is a function; write 'call {word}(...)'", at)
        raise IRError(unknown("operator", word, OPS), at)
