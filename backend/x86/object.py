"""A module's machine code, not yet placed at an address."""

from collections.abc import Mapping
from typing import NamedTuple

from backend.ir.module import Data
from backend.x86.encoder import Relocation
from backend.x86.insn import Insn, Label

_BREAKPOINT = b"\xcc"


class Listed(NamedTuple):
    offset: int
    size: int
    item: Insn | Label


class CodeObject:
    def __init__(self) -> None:
        #: Instructions, and the tables that are only read.
        self.code = bytearray()
        #: The offset of each function's entry.
        self.functions: dict[str, int] = {}
        #: The offsets of the tables and of the run-time support.
        self.internal: dict[str, int] = {}
        self.relocations: list[Relocation] = []
        #: The writable objects that the code needs. The module's own data comes last.
        self.data: dict[str, Data] = {}
        self.profiles = False
        self.events: set[str] = set()
        #: What each range of bytes was meant to be.
        self.listing: list[Listed] = []
        #: Each function's part of the listing.
        self.extents: dict[str, slice] = {}
        #: The objects that were appended to this one, by offset. Each has its own listing.
        self.parts: dict[int, CodeObject] = {}

    def listed(self, function: str) -> list[Listed]:
        return self.listing[self.extents[function]]

    def align(self, alignment: int) -> None:
        self.code += _BREAKPOINT * (-len(self.code) % alignment)

    def append(self, part: "CodeObject") -> None:
        self.align(32)
        start = len(self.code)
        self.parts[start] = part
        self.code += part.code
        self.internal.update(part.symbols_at(start))
        self.relocations += [relocation.moved(start) for relocation in part.relocations]

    def symbols_at(self, base: int) -> dict[str, int]:
        return {name: base + offset for name, offset in (self.functions | self.internal).items()}

    def undefined(self) -> list[str]:
        """The symbols that the code refers to, and that do not lie within it."""
        wanted = dict.fromkeys(relocation.symbol for relocation in self.relocations)
        return [name for name in wanted if name not in self.functions and name not in self.internal]

    def link(self, base: int, addresses: Mapping[str, int]) -> bytes:
        """The code as it must be at `base`, given the address of every symbol."""
        code = bytearray(self.code)
        for offset, symbol, addend in self.relocations:
            distance = addresses[symbol] + addend - (base + offset)
            code[offset : offset + 4] = distance.to_bytes(4, "little", signed=True)
        return bytes(code)
