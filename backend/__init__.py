"""The compiler: typed IR in, x86-64 machine code out. Needs only the standard library.

The names here are its public interface. Each is imported when it is first used, so that a command
which needs only the parser does not pay for the rest.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from backend.ir.builder import ModuleBuilder, op
    from backend.ir.errors import IRError
    from backend.ir.extension import define_operator
    from backend.ir.meaning import Trapped
    from backend.ir.parser import parse
    from backend.ir.printer import format_module
    from backend.ir.types import CC, F32, F64, I8, I16, I32, I64, PTR, REF, V64, V128, V256
    from backend.link.elf import elf_object
    from backend.link.library import Library, Raised, Trap, address_of, data_of, load, set_context
    from backend.settings import Settings
    from backend.wasm import import_wasm

__all__ = [
    "CC", "F32", "F64", "I8", "I16", "I32", "I64", "PTR", "REF", "V64", "V128", "V256",
    "IRError", "Library", "ModuleBuilder", "Raised", "Settings", "Trap", "Trapped",
    "address_of", "data_of", "define_operator", "elf_object", "format_module", "import_wasm",
    "load", "op", "parse", "set_context",
]  # fmt: skip

#: Lightest first.
_HOMES = (
    "ir.types", "ir.errors", "ir.meaning", "settings", "ir.builder", "ir.extension", "ir.parser",
    "ir.printer", "link.library", "link.elf", "wasm",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
