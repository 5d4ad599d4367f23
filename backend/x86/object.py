"""A module's machine code, not yet placed at an address."""

from collections.abc import Mapping
from typing import NamedTuple

from backend.ir.checker import RUNTIME_PREFIX
from backend.x86.encoder import Relocation
from backend.x86.function import TrapSite
from backend.x86.insn import Insn, Label

#: Whoever runs the code supplies this routine. It gets an index into `traps` in edi, and must not
#: return. The stack may have any alignment.
TRAP_HANDLER = RUNTIME_PREFIX + "trap"


class Listed(NamedTuple):
    offset: int
    size: int
    item: Insn | Label


class CodeObject:
    def __init__(self) -> None:
        self.code = bytearray()
        #: The offset of each function's entry.
        self.functions: dict[str, int] = {}
        self.relocations: list[Relocation] = []
        self.traps: list[TrapSite] = []
        #: What each range of bytes was meant to be.
        self.listing: list[Listed] = []

    def symbols_at(self, base: int) -> dict[str, int]:
        return {name: base + offset for name, offset in self.functions.items()}

    def link(self, base: int, addresses: Mapping[str, int]) -> bytes:
        """The code as it must be at `base`, given the address of every symbol."""
        code = bytearray(self.code)
        for offset, symbol, addend in self.relocations:
            distance = addresses[symbol] + addend - (base + offset)
            code[offset : offset + 4] = distance.to_bytes(4, "little", signed=True)
        return bytes(code)
