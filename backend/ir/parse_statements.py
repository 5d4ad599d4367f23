"""The parser of one function's statements."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from backend.ir import tree
from backend.ir.errors import IRError, Position, count_error, unknown
from backend.ir.floats import DECODE
from backend.ir.module import Function, Module, StackSlot
from backend.ir.operators import OPS
from backend.ir.parse_atoms import read_declaration, read_literal, read_size, unknown_type
from backend.ir.parse_expressions import ExpressionParser
from backend.ir.tokens import LINE_END, Tokens, is_identifier
from backend.ir.tree import STORE_KINDS, Body, Handler, Stmt, Var
from backend.ir.types import CC, F64, I64, PTR, TYPES, Type


class StatementParser(ExpressionParser):
    def __init__(self, tokens: Tokens, header: Function, outline: Module):
        super().__init__(tokens, outline)
        self._header = header
        self._slots: list[StackSlot] = []
        self._handlers: dict[str, Handler] = {}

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
            if texts[index] not in ("var", "with", "except"):
                continue
            opening = texts[index], texts[index + 2]
            if opening in (("var", ":"), ("with", "(")) and is_identifier(texts[index + 1]):
                tokens.index = index + 1
                if texts[index] == "var":
                    declared.append(read_declaration(tokens))
                else:
                    declared += self._handler().params
            elif texts[index] == "except" and texts[index + 1] == "(" and texts[index + 3] == ":":
                tokens.index = index + 2
                declared.append(read_declaration(tokens))
        for variable in declared:
            if variable.name in self._variables:
                raise IRError(f"variable {variable.name!r} is declared twice", variable.at)
            self._variables[variable.name] = variable.type
        tokens.index = start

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
        if keyword in self._TYPED or keyword in STORE_KINDS:
            if not suffix:
                raise IRError(f"{keyword} needs a type, as in {keyword}.i32", at)
            if suffix not in TYPES:
                raise IRError(unknown_type(suffix), at)
            tokens.take()
            if keyword in STORE_KINDS:
                return self._store(STORE_KINDS[keyword], TYPES[suffix], at)
            return self._TYPED[keyword](self, TYPES[suffix], at)
        if word in OPS:
            raise IRError(f"the result of {word} must be assigned to a variable", at)
        if is_identifier(keyword) and keyword not in self._variables:
            keywords = [*self._PLAIN, *self._TYPED, *STORE_KINDS, "else", "with", "except"]
            if keyword in keywords:
                raise IRError(f"this {keyword!r} follows nothing that it can belong to", at)
            raise IRError(unknown("statement", keyword, keywords), at)
        raise tokens.expected("a statement")

    def _continues_with(self, keyword: str) -> bool:
        """Take `else`, `with` or `except`, which may stand on the line after a `}`."""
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
        after = tokens.index + 2
        while after in tokens.closer:
            after = tokens.closer[after] + 1
        return tokens.texts[after] != ","

    def _call(self, at: Position, targets: Sequence[Var] = ()) -> Stmt:
        return tree.Call(targets, *self._invocation(), at)

    def _tailcall(self, at: Position) -> Stmt:
        return tree.TailCall(*self._invocation(), at)

    def _if(self, at: Position) -> Stmt:
        condition = self._expression(CC)
        chance = None
        if self._tokens.accept("chance"):
            chance = DECODE[F64](read_literal(self._tokens, F64))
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
        return tree.If(condition, then, otherwise, at, chance)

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
        tokens = self._tokens
        if not tokens.accept("*"):
            return tree.Goto(tokens.identifier("a label"), at)
        pointer = self._expression(PTR)
        labels = tokens.parenthesized(lambda: tokens.identifier("a label"), "[]")
        return tree.ComputedGoto(pointer, labels, at)

    def _try(self, at: Position) -> Stmt:
        tokens = self._tokens
        body = self._block()
        if not self._continues_with("except"):
            raise tokens.expected("'except'")
        tokens.expect("(")
        caught = read_declaration(tokens)
        tokens.expect(")")
        return tree.Try(body, caught, self._block(), at)

    def _raise(self, at: Position) -> Stmt:
        is_traced = self._tokens.peek(-1) == "raise"
        return tree.Raise(self._expression(I64), at, is_traced=is_traced)

    def _live(self, at: Position) -> Stmt:
        return tree.Live(self._tokens.separated(self._variable), at)

    def _kill(self, at: Position) -> Stmt:
        return tree.Kill(self._tokens.separated(self._variable), at)

    def _note(self, at: Position) -> Stmt:
        return tree.Note(self._tokens.string("a string"), at)

    def _return(self, at: Position) -> Stmt:
        if self._tokens.peek() in (LINE_END, "}"):
            return tree.Return((), at)
        return tree.Return(self._tokens.separated(self._typed_as(self._header.results)), at)

    def _trap(self, at: Position) -> Stmt:
        return tree.Trap(self._tokens.identifier("a kind of trap"), at)

    def _store(self, kind: tree.StoreKind, type: Type, at: Position) -> Stmt:
        region = self._region()
        return tree.Store(kind, type, self._operands((*kind.place, type)), at, region)

    def _checkbound(self, type: Type, at: Position) -> Stmt:
        operands = self._operands((type, type))
        if len(operands) != 2:
            raise count_error(f"checkbound.{type}", 2, len(operands), at)
        return tree.CheckBound(type, operands[0], operands[1], at)

    _PLAIN: ClassVar[dict[str, Callable[["StatementParser", Position], Stmt | None]]] = {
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
        "tailcall": _tailcall,
        "try": _try,
        "raise": _raise,
        "raise_notrace": _raise,
        "live": _live,
        "kill": _kill,
        "note": _note,
    }
    _TYPED: ClassVar[dict[str, Callable[["StatementParser", Type, Position], Stmt]]] = {
        "switch": _switch,
        "checkbound": _checkbound,
    }
