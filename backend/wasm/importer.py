"""From a WebAssembly binary to a module of the IR."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from backend.ir.errors import IRError
from backend.ir.limits import without_collection
from backend.ir.module import Declaration, Module
from backend.ir.parser import parse
from backend.ir.printer import format_module
from backend.ir.tree import Expr
from backend.wasm.boundary import Boundary
from backend.wasm.calls import Calls
from backend.wasm.decode import decode
from backend.wasm.errors import Unsupported, WasmError
from backend.wasm.function import Surroundings, translate_function
from backend.wasm.limits import MAX_MODULE_BYTES, MAX_PAGES, STACK_BYTES
from backend.wasm.names import Names
from backend.wasm.opcodes import Kind
from backend.wasm.state import Globals, Memory
from backend.wasm.structure import Space, WasmModule
from backend.wasm.support import routines_text
from backend.wasm.validate import validate


class Translation(NamedTuple):
    #: The module's line numbers are those of `text`.
    module: Module
    text: str
    #: From each exported function's name to its name in the IR, which is nearly always the same.
    exports: Mapping[str, str]
    #: From each extern to the module and the name that it was imported by.
    imports: Mapping[str, tuple[str, str]]
    #: An expression for the value of each exported global.
    globals: Mapping[str, Expr]
    #: The data object that holds the memory.
    memory: str | None
    #: A function that runs the start function, which otherwise the first call of an export does.
    start: str | None


def import_wasm(data: bytes, path: str = "") -> Module:
    """Raises `IRError` if the module is malformed, invalid, unsupported or too large."""
    return translate(data, path).module


@without_collection()
def translate(
    data: bytes, path: str = "", *, spare_pages: int = MAX_PAGES, stack_bytes: int = STACK_BYTES
) -> Translation:
    """`import_wasm`, with all that a host needs to know about the result.

    The memory can grow by `spare_pages` at most, and calls can take `stack_bytes`.
    """
    if spare_pages < 0 or not 0 <= stack_bytes < 1 << 63:
        raise ValueError("spare_pages and stack_bytes must be sizes, from 0 up")
    try:
        return _translate(decode(bytes(data)), path, spare_pages, stack_bytes)
    except WasmError as error:
        raise error.locate(path, "") from None


def read_wasm(path: Path) -> bytes:
    """No more of the file than it takes to see that it is too large. Raises `IRError`."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_MODULE_BYTES + 1)
    except OSError as problem:
        raise IRError(f"cannot read the file: {problem.strerror}").locate(str(path), "") from None


def _translate(source: WasmModule, path: str, spare_pages: int, stack_bytes: int) -> Translation:
    usages = validate(source)
    for imported in source.imports:
        if imported.space is not Space.FUNCTION:
            raise Unsupported(f"importing a {imported.space}", imported.offset)

    names = Names(source)
    memory_kinds = {kind for usage in usages.values() for kind in usage.memory}
    memory = Memory(source, names, spare_pages, has_grow=Kind.MEMORY_GROW in memory_kinds)
    calls = Calls(source, usages, names)
    shared = Surroundings(source, names, calls, Globals(source, names), memory)
    boundary = Boundary(source, names, calls, stack_bytes)
    translated = format_module(_assemble(shared, boundary))
    text = "\n".join([translated, *routines_text(memory_kinds, memory, names)]).lstrip()

    imports = zip(names.externs, source.imports, strict=True)
    globals_ = [each for each in source.exports if each.space is Space.GLOBAL]
    return Translation(
        # Parsing gives every node its line, and has the checker look over the translation.
        module=parse(text, f"{path} (translated)"),
        text=text,
        exports=names.exports,
        imports={extern: (each.module, each.name) for extern, each in imports},
        globals={each.name: shared.globals.read(each.target) for each in globals_},
        memory=memory.name if source.memories else None,
        start=boundary.start,
    )


def _assemble(shared: Surroundings, boundary: Boundary) -> Module:
    source, names = shared.module, shared.names
    data = [*shared.memory.objects(), *shared.globals.objects()]
    functions = [
        boundary.exported(names.exports[export.name], export.target)
        for export in source.exports
        if export.space is Space.FUNCTION
    ]
    if boundary.start is not None:
        starter, progress = boundary.starter()
        functions.append(starter)
        data.append(progress)
    functions += [boundary.imported(index) for index in range(len(names.externs))]
    functions += [translate_function(index, shared) for index in source.code]
    functions += shared.calls.dispatchers()
    externs = [Declaration(name, source.signature(at)) for at, name in enumerate(names.externs)]
    return Module(
        data={each.name: each for each in data},
        functions={each.name: each for each in functions},
        externs={each.name: each for each in externs},
    )
