"""One object's bytes, with what is known of each beyond its bits."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from backend.ir.module import Symbol
from backend.ir.types import Type


class Undefined(Exception):
    """The run has no defined meaning. Whoever knows the source line fills it in."""

    def __init__(self, reason: str, line: int = 0):
        super().__init__(reason)
        self.reason = reason
        self.line = line


class Mark(NamedTuple):
    """Says that a byte is one of a stored NaN, address or ref."""

    type: Type
    value: int
    position: int  # which of the value's bytes
    store: int  # tells the bytes of one store from those of an equal one


Marks = Mapping[int, Mark]


def whole_at(marks: Marks, offset: int) -> Mark | None:
    """The marked value that begins here, if none of its bytes was overwritten."""
    first = marks.get(offset)
    if first is None:
        return None
    for position in range(first.type.size):
        mark = marks.get(offset + position)
        if mark is None or mark.position != position or mark.store != first.store:
            return None
    return first


def marked_values(marks: Marks) -> Iterator[tuple[int, Mark | None]]:
    """The offset of each whole value, and, with None, that of each leftover byte."""
    covered = 0
    for offset in sorted(marks):
        if offset >= covered:
            mark = whole_at(marks, offset)
            yield offset, mark
            covered = offset + (mark.type.size if mark else 1)


class Object:
    __slots__ = ("name", "symbol", "contents", "marks", "regions", "touched", "ref_bytes")

    def __init__(self, name: str, contents: bytearray, symbol: Symbol | None = None):
        self.name = name
        #: None for a stack slot or an allocation, which nothing outside the run can name.
        self.symbol = symbol
        self.contents = contents
        self.marks: dict[int, Mark] = {}
        #: The region that each byte has been promised to.
        self.regions: dict[int, str] = {}
        #: Which bytes have been accessed. Kept only in a module that has initialising stores.
        self.touched: bytearray | None = None
        #: The length of an allocation's ref fields, which come first.
        self.ref_bytes = 0

    def claim(self, offset: int, end: int, region: str) -> None:
        for at in range(offset, end):
            earlier = self.regions.setdefault(at, region)
            if earlier != region:
                raise Undefined(f"accesses {self.name} as region {region}, and before as {earlier}")

    def touch(self, offset: int, end: int, initializes: bool) -> None:
        if self.touched is None:
            self.touched = bytearray(len(self.contents))
        if initializes and any(self.touched[offset:end]):
            raise Undefined(f"initialises bytes of {self.name} that were accessed before")
        self.touched[offset:end] = b"\1" * (end - offset)
