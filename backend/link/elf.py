"""A module as a position-independent ELF object."""

import re

from backend.compiler import compile_module
from backend.ir.errors import IRError
from backend.ir.module import Module
from backend.link import elf_file as elf
from backend.link.elf_file import Binding, Relocation, Section, Symbol, SymbolType, Visibility
from backend.link.unwind_info import unwind_info
from backend.runtime import layout
from backend.settings import Settings
from backend.x86.forms import LEA
from backend.x86.insn import Insn
from backend.x86.object import CodeObject
from backend.x86.stubs import ROUTINES

_TEXT, _DATA, _ZEROS = ".text", ".data", ".bss"
# The code reaches its data directly. Were that in a shared library, a program could take a copy of
# a symbol that is not protected, and never see what the code does to it.
_SHARED = Binding.GLOBAL, Visibility.PROTECTED
_MOV = 0x8B
_SECTION_SYMBOLS = {
    name: Symbol("", name, type=SymbolType.SECTION, binding=Binding.LOCAL)
    for name in (_TEXT, _DATA, _ZEROS)
}


def state_symbol(name: str) -> str:
    """What C calls the state of the object with this name."""
    return "trine_state_" + re.sub(r"\W", "_", name, flags=re.ASCII)


def elf_object(module: Module, settings: Settings, *, name: str) -> bytes:
    """Functions and data are global. A link-time constant is weak, so that C can define it."""
    taken = "", state_symbol(name), "_GLOBAL_OFFSET_TABLE_"
    for definition in module.definitions():
        if definition.name in taken or not definition.name.isprintable():
            raise IRError(f"{definition.name!r} cannot be an ELF symbol", definition.at)
    settings.check()
    compiled = compile_module(module, settings)
    data, zero_bytes, objects = _place_objects(module, compiled)
    externs = {extern: Symbol(extern, None) for extern in module.externs}

    code, relocations = bytearray(compiled.code), []
    offsets = compiled.symbols_at(0)
    taken_addresses = {
        offset + size - 4
        for offset, size, insn in compiled.listing
        if isinstance(insn, Insn) and insn.form is LEA[64]
    }
    for offset, target, addend in compiled.relocations:
        if target in offsets:
            distance = offsets[target] + addend - offset
            code[offset : offset + 4] = distance.to_bytes(4, "little", signed=True)
        elif target in externs and offset in taken_addresses and addend == -4:
            # From the global offset table, so that it equals the address that C takes.
            code[offset - 2] = _MOV
            relocations.append(Relocation(offset, elf.GOTPCREL, externs[target], addend))
        elif target in externs:
            relocations.append(Relocation(offset, elf.PLT32, externs[target], addend))
        elif target in module.constants:
            relocations.append(Relocation(offset, elf.PC32, objects[target], addend))
        else:
            # By its section, since a shared library may not refer straight to a global symbol.
            section, place = _SECTION_SYMBOLS[str(objects[target].section)], objects[target].offset
            relocations.append(Relocation(offset, elf.PC32, section, place + addend))

    parts = {0: compiled, **compiled.parts}
    listings = {
        function: (base, part.listed(function))
        for base, part in parts.items()
        for function in part.extents
    }
    functions = []
    for function, (_, listing) in listings.items():
        size = listing[-1].offset + listing[-1].size - listing[0].offset
        binding = Binding.GLOBAL if function in module.functions else Binding.LOCAL
        functions.append(
            Symbol(function, _TEXT, offsets[function], size, SymbolType.FUNCTION, binding)
        )
    # The unwinder's entries share their code, and so have no size and no frame of their own.
    stubs = [each for each in ROUTINES if each in offsets]
    functions += [
        Symbol(each, _TEXT, offsets[each], 0, SymbolType.FUNCTION, Binding.LOCAL) for each in stubs
    ]
    frames, starts = unwind_info(listings.values())
    to_code = [Relocation(at, elf.PC32, _SECTION_SYMBOLS[_TEXT], start) for at, start in starts]

    sections = [
        Section(_TEXT, elf.PROGBITS, elf.ALLOC | elf.EXECUTE, 64, bytes(code), relocations),
        Section(_DATA, elf.PROGBITS, elf.ALLOC | elf.WRITE, 64, data),
        Section(_ZEROS, elf.NOBITS, elf.ALLOC | elf.WRITE, 64, zero_bytes),
        Section(".eh_frame", elf.UNWIND, elf.ALLOC, 8, frames, to_code),
        # Its presence says that the stack need not be executable.
        Section(".note.GNU-stack", elf.PROGBITS, 0, 1, b""),
    ]
    state = objects[layout.STATE]._replace(
        name=state_symbol(name), binding=_SHARED[0], visibility=_SHARED[1]
    )
    used_externs = [externs[each] for each in compiled.undefined() if each in externs]
    symbols = [*_SECTION_SYMBOLS.values(), *functions, *objects.values(), state, *used_externs]
    return elf.write_elf(sections, symbols)


def _place_objects(module: Module, compiled: CodeObject) -> tuple[bytes, int, dict[str, Symbol]]:
    """The contents of the data section, the size of the section of zeros, and the symbols."""
    wanted = [(name, each.size, each.initial) for name, each in compiled.data.items()]
    undefined = compiled.undefined()
    wanted += [(name, size, b"") for name, size in layout.SCRATCH.items() if name in undefined]
    data, zero_bytes = bytearray(), 0
    symbols = {}
    for name, size, initial in wanted:
        room = max(size, 1) + -max(size, 1) % 16
        if any(initial):
            section, offset = _DATA, len(data)
            data += initial.ljust(room, b"\0")
        else:
            section, offset = _ZEROS, zero_bytes
            zero_bytes += room
        exposure = Binding.LOCAL, Visibility.DEFAULT
        if name in module.data:
            exposure = _SHARED
        elif name in module.constants:
            exposure = Binding.WEAK, Visibility.HIDDEN
        symbols[name] = Symbol(name, section, offset, size, SymbolType.OBJECT, *exposure)
    return bytes(data), zero_bytes, symbols
