"""A cursor over the binary format's numbers, names and vectors."""

from collections.abc import Callable
from typing import TypeVar

from backend.wasm.errors import Malformed, TooLarge

T = TypeVar("T")


class Reader:
    """Reads one part of a module. Offsets count from the start of the whole."""

    def __init__(self, data: bytes, start: int, end: int, what: str):
        self._data = data
        self._end = end
        self._what = what
        self.offset = start

    @property
    def remaining(self) -> int:
        return self._end - self.offset

    def _ended(self) -> Malformed:
        return Malformed(f"unexpected end of {self._what}", self._end)

    def peek(self) -> int:
        if self.offset >= self._end:
            raise self._ended()
        return self._data[self.offset]

    def byte(self) -> int:
        value = self.peek()
        self.offset += 1
        return value

    def take(self, count: int) -> bytes:
        if count > self.remaining:
            raise self._ended()
        self.offset += count
        return self._data[self.offset - count : self.offset]

    def integer(self, bits: int, *, signed: bool) -> int:
        """LEB128, which may be padded up to the length that the widest value needs."""
        start, value = self.offset, 0
        for shift in range(0, bits, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        else:
            raise Malformed(f"a {bits}-bit integer is written in too many bytes", start)
        if signed and byte & 0x40:
            value -= 1 << (shift + 7)
        least = -(1 << (bits - 1)) if signed else 0
        if not least <= value < least + (1 << bits):
            raise Malformed(f"an integer does not fit in {bits} bits", start)
        return value

    def u32(self) -> int:
        return self.integer(32, signed=False)

    def name(self) -> str:
        start = self.offset
        try:
            return self.take(self.u32()).decode("utf-8")
        except UnicodeDecodeError:
            raise Malformed("a name is not UTF-8", start) from None

    def vector(self, item: Callable[["Reader"], T], what: str, limit: int) -> list[T]:
        start, count = self.offset, self.u32()
        if count > self.remaining:
            raise Malformed(f"{count} {what} cannot fit in the rest of {self._what}", start)
        if count > limit:
            raise TooLarge(f"there are {count} {what}, and the limit is {limit}", start)
        return [item(self) for _ in range(count)]

    def part(self, what: str) -> "Reader":
        """Step over a part that begins with its size, and give a reader for its contents."""
        start, size = self.offset, self.u32()
        if size > self.remaining:
            raise Malformed(f"{what} has {size} bytes, but only {self.remaining} are left", start)
        self.offset += size
        return Reader(self._data, self.offset - size, self.offset, what)

    def finish(self) -> None:
        if self.remaining:
            raise Malformed(f"{self._what} goes on after its contents", self.offset)
