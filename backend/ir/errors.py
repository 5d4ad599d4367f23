"""Errors in a program, and where they are."""

from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT_WIDTH = 120


class Position(NamedTuple):
    line: int
    column: int


#: The position of a node that was built in Python.
NOWHERE = Position(0, 0)


class IRError(Exception):
    """A syntax or type error. It prints as `FILE:LINE:COLUMN: cause`, then the line."""

    def __init__(self, cause: str, at: Position = NOWHERE):
        super().__init__(cause)
        self.cause = cause
        self.at = at
        self.path = ""
        self.source_line = ""

    def locate(self, path: str, text: str) -> "IRError":
        """Attach the file that the position refers to."""
        self.path = path
        lines = text.split("\n")
        if 1 <= self.at.line <= len(lines):
            self.source_line = lines[self.at.line - 1].rstrip()
        return self

    def __str__(self) -> str:
        if self.at == NOWHERE:
            return f"{self.path}: {self.cause}" if self.path else self.cause
        heading = f"{self.path}:{self.at.line}:{self.at.column}: {self.cause}"
        if not self.source_line:
            return heading
        start = max(0, self.at.column - _EXCERPT_WIDTH + 20)
        window = self.source_line[start : start + _EXCERPT_WIDTH]
        excerpt = "".join(char if char.isprintable() else " " for char in window)
        return f"{heading}\n    {excerpt}\n    {' ' * (self.at.column - 1 - start)}^"


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not defined, with the nearest one that is."""
    import difflib  # slow to import, and needed only here

    name = name[:_EXCERPT_WIDTH]
    by_folded_name = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower(), by_folded_name, n=1)
    hint = f"; did you mean {by_folded_name[nearest[0]]!r}?" if nearest else ""
    return f"unknown {what} {name!r}{hint}"


def count_error(what: str, wanted: int, given: int, at: Position = NOWHERE) -> IRError:
    return IRError(f"{what} takes {wanted} value{'' if wanted == 1 else 's'}, not {given}", at)
