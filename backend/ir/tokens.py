"""The tokenizer, and a cursor over its tokens."""

import json
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeVar

from backend.ir.errors import IRError, Position
from backend.ir.limits import MAX_NESTING

T = TypeVar("T")

LINE_END = "\n"
FILE_END = ""

#: Words that begin an expression, and so cannot name a variable.
RESERVED = frozenset(
    {"true", "false", "null", "inf", "nan", "anynan", "anyptr", "anyref", "call", "let"}
)

_TOKEN = re.compile(
    r"""
      ;.*                                       # comment
    | "(?:[^"\\]++|\\.)*+"                      # string; possessive, or it takes much memory
    | [-+]?nan:0\w* | [-+](?:inf|nan)\b
    | [-+]?\d(?:[eEpP][-+]|[\w.])*              # number
    | \w[\w.\u0300-\u1dff]*                     # name, or operator with its types
    | -> | == | \S
    """,
    re.VERBOSE,
)
# The range holds the marks that combine with letters, which `\w` leaves out.
_IDENTIFIER = re.compile(r"[^\W\d][\w\u0300-\u1dff]*")
_OPENER = {")": "(", "]": "[", "}": "{"}
_PAIRED = frozenset('()[]{}"')
# Twice as quick as calling the class.
_position = partial(tuple.__new__, Position)


@lru_cache(maxsize=1 << 12)
def is_identifier(text: str) -> bool:
    return _IDENTIFIER.fullmatch(text) is not None and _is_plain(text)


def _is_plain(text: str) -> bool:
    """Whether it can be written with no escapes. The parser composes accents."""
    return text.isprintable() and unicodedata.is_normalized("NFC", text)


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=not _is_plain(text))


def quote_name(name: str) -> str:
    """A function or data name as it is written."""
    if is_identifier(name):
        return name
    return quote(name)


class Tokens:
    """`index` may be set freely: definitions come in any order, so the parser reads ahead."""

    def __init__(self, text: str):
        self.texts: list[str] = []
        self.positions: list[Position] = []
        #: From the index of each opening bracket to that of its partner.
        self.closer: dict[int, int] = {}
        self.index = 0
        self._scan(text)

    def _scan(self, text: str) -> None:
        texts, positions = self.texts, self.positions
        unclosed: list[int] = []
        for number, line in enumerate(text.split("\n"), 1):
            for match in _TOKEN.finditer(line):
                token = match[0]
                if token[0] == ";":
                    break
                at = _position((number, match.start() + 1))
                if token in _PAIRED:
                    self._pair(token, at, unclosed)
                texts.append(token)
                positions.append(at)
            if not unclosed or texts[unclosed[-1]] == "{":
                texts.append(LINE_END)
                positions.append(Position(number, len(line.rstrip()) + 1))
        if unclosed:
            raise IRError(f"this {texts[unclosed[-1]]!r} is never closed", positions[unclosed[-1]])
        texts += [FILE_END, FILE_END]
        positions += [positions[-1], positions[-1]]

    def _pair(self, token: str, at: Position, unclosed: list[int]) -> None:
        if token == '"':
            raise IRError("this string is never closed", at)
        if token not in _OPENER:
            unclosed.append(len(self.texts))
            # The parser counts exactly. This spares reading the rest. A case has two brackets.
            if len(unclosed) > 2 * MAX_NESTING + 2:
                raise IRError(f"nested more than {MAX_NESTING} deep", at)
            return
        if not unclosed:
            raise IRError(f"this {token!r} closes nothing", at)
        opener = unclosed.pop()
        if self.texts[opener] != _OPENER[token]:
            cause = f"this {self.texts[opener]!r} is not closed before the {token!r}"
            raise IRError(f"{cause} on line {at.line}", self.positions[opener])
        self.closer[opener] = len(self.texts)

    @property
    def at(self) -> Position:
        return self.positions[self.index]

    def peek(self, ahead: int = 0) -> str:
        return self.texts[self.index + ahead]

    def take(self) -> str:
        self.index += 1
        return self.texts[self.index - 1]

    def accept(self, token: str) -> bool:
        if self.texts[self.index] != token:
            return False
        self.index += 1
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(repr(token))

    def expected(self, what: str) -> IRError:
        ends = {LINE_END: "the end of the line", FILE_END: "the end of the file"}
        found = ends.get(self.peek(), repr(self.peek()[:40]))
        return IRError(f"expected {what}, found {found}", self.at)

    def skip_line_ends(self) -> None:
        while self.texts[self.index] == LINE_END:
            self.index += 1

    def skip_braces(self) -> int:
        """Step over `{ ... }`, and return the index of its `{`."""
        self.skip_line_ends()
        opener = self.index
        self.expect("{")
        self.index = self.closer[opener] + 1
        return opener

    def identifier(self, what: str) -> str:
        text = self.texts[self.index]
        if not is_identifier(text):
            raise self.expected(what)
        self.index += 1
        return text

    def string(self, what: str) -> str:
        if not self.peek().startswith('"'):
            raise self.expected(what)
        at = self.at
        try:
            text: str = json.loads(self.take(), strict=False)
        except ValueError:
            raise IRError("bad escape in this string; write \\\\ for a backslash", at) from None
        return text

    def name(self, what: str) -> str:
        return self.string(what) if self.peek().startswith('"') else self.identifier(what)

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items, with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def parenthesized(self, item: Callable[[], T], brackets: str = "()") -> list[T]:
        opener, closer = brackets[0], brackets[1]
        self.expect(opener)
        items = [] if self.peek() == closer else self.separated(item)
        if not self.accept(closer):
            raise self.expected(f"',' or {closer!r}")
        return items
