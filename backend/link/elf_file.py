"""The container format of a relocatable ELF file for x86-64."""

from collections.abc import Sequence
from enum import IntEnum
from struct import Struct
from typing import NamedTuple

_HEADER = Struct("<16sHHIQQQIHHHHHH")
_SECTION = Struct("<IIQQQQIIQQ")
_SYMBOL = Struct("<IBBHQQ")
_RELOCATION = Struct("<QIIq")

_IDENTITY = b"\x7fELF\x02\x01\x01"  # 64 bits, little-endian, version 1
_RELOCATABLE, _X86_64 = 1, 62

PROGBITS, _SYMTAB, _STRTAB, _RELA, NOBITS, UNWIND = 1, 2, 3, 4, 8, 0x7000_0001
WRITE, ALLOC, EXECUTE, _INFO_LINK = 1, 2, 4, 0x40
PC32, PLT32, GOTPCREL = 2, 4, 9


class Binding(IntEnum):
    LOCAL, GLOBAL, WEAK = range(3)


class Visibility(IntEnum):
    DEFAULT, INTERNAL, HIDDEN, PROTECTED = range(4)


class SymbolType(IntEnum):
    NONE, OBJECT, FUNCTION, SECTION = range(4)


class Symbol(NamedTuple):
    name: str
    #: None if it is defined elsewhere.
    section: str | None
    offset: int = 0
    size: int = 0
    type: SymbolType = SymbolType.NONE
    binding: Binding = Binding.GLOBAL
    visibility: Visibility = Visibility.DEFAULT


class Relocation(NamedTuple):
    offset: int
    kind: int
    symbol: Symbol
    addend: int


class Section(NamedTuple):
    name: str
    type: int
    flags: int
    alignment: int
    #: The size alone, for a section that takes no room in the file.
    contents: bytes | int
    relocations: Sequence[Relocation] = ()
    link: int = 0
    info: int = 0
    entry_size: int = 0


class _Strings:
    def __init__(self) -> None:
        self.contents = bytearray(1)

    def add(self, text: str) -> int:
        if not text:
            return 0
        self.contents += text.encode() + b"\0"
        return len(self.contents) - len(text.encode()) - 1


def write_elf(sections: Sequence[Section], symbols: Sequence[Symbol]) -> bytes:
    numbers = {section.name: number for number, section in enumerate(sections, 1)}
    # One table of strings serves for the names of symbols and of sections.
    strings, symbol_table_at, strings_at = _Strings(), len(sections) + 1, len(sections) + 2

    ordered = sorted(symbols, key=lambda symbol: symbol.binding is not Binding.LOCAL)
    indices = {symbol: index for index, symbol in enumerate(ordered, 1)}
    table = bytearray(_SYMBOL.size)
    for name, section, offset, size, type, binding, visibility in ordered:
        place = numbers[section] if section else 0
        table += _SYMBOL.pack(
            strings.add(name), binding << 4 | type, visibility, place, offset, size
        )
    first_global = 1 + sum(symbol.binding is Binding.LOCAL for symbol in symbols)

    tables = [
        Section(".symtab", _SYMTAB, 0, 8, bytes(table), (), strings_at, first_global, _SYMBOL.size),
        Section(".strtab", _STRTAB, 0, 1, b""),
    ]
    for each in sections:
        rows = b"".join(
            _RELOCATION.pack(offset, kind, indices[symbol], addend)
            for offset, kind, symbol, addend in each.relocations
        )
        if rows:
            links = symbol_table_at, numbers[each.name], _RELOCATION.size
            tables.append(Section(f".rela{each.name}", _RELA, _INFO_LINK, 8, rows, (), *links))
    everything = [*sections, *tables]
    names = [strings.add(each.name) for each in everything]
    everything[strings_at - 1] = tables[1]._replace(contents=bytes(strings.contents))
    return _lay_out(everything, names, strings_at)


def _lay_out(sections: Sequence[Section], names: Sequence[int], strings_at: int) -> bytes:
    body = bytearray(_HEADER.size)
    headers = bytearray(_SECTION.size)
    for name, section in zip(names, sections, strict=True):
        body += bytes(-len(body) % section.alignment)
        contents = section.contents
        size = contents if isinstance(contents, int) else len(contents)
        place = section.type, section.flags, 0, len(body), size
        links = section.link, section.info, section.alignment, section.entry_size
        headers += _SECTION.pack(name, *place, *links)
        body += b"" if isinstance(contents, int) else contents
    body += bytes(-len(body) % 8)
    counts = _HEADER.size, 0, 0, _SECTION.size, len(sections) + 1, strings_at
    _HEADER.pack_into(body, 0, _IDENTITY, _RELOCATABLE, _X86_64, 1, 0, 0, len(body), 0, *counts)
    return bytes(body + headers)
