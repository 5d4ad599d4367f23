"""From bytes to a module's sections. Indices are not looked at until validation."""

from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from backend.ir.types import Signature
from backend.wasm import proposals
from backend.wasm.decode_code import (
    read_code,
    read_constant_expression,
    read_value_type,
    unrecognized,
)
from backend.wasm.errors import Malformed, TooLarge, Unsupported, WasmError
from backend.wasm.limits import (
    MAX_ARITY,
    MAX_CODE_BYTES,
    MAX_DEFINITIONS,
    MAX_ELEMENTS,
    MAX_MODULE_BYTES,
)
from backend.wasm.reader import Reader
from backend.wasm.structure import (
    DataSegment,
    ElementSegment,
    Export,
    Global,
    Import,
    Limits,
    Placement,
    Reference,
    Space,
    WasmModule,
)

_MAGIC = b"\0asm"
_VERSION, _COMPONENT_LAYER = b"\1\0\0\0", b"\1\0"
_CUSTOM_SECTION, _DATA_SECTION, _TAG_SECTION = 0, 11, 13
_MODULE_NAME, _FUNCTION_NAMES = 0, 1
_FUNCTION_TYPE, _FUNCREF, _TABLE_WITH_INITIALIZER = 0x60, 0x70, 0x40
_REF_NULL, _REF_FUNC, _END = 0xD0, 0xD2, 0x0B
# The flags of a segment. In an inactive one, the second tells a declaration from a passive one.
_INACTIVE, _NAMES_TARGET, _HAS_EXPRESSIONS = 1, 2, 4


def decode(data: bytes) -> WasmModule:
    if len(data) > MAX_MODULE_BYTES:
        raise TooLarge(f"the module is larger than the limit of {MAX_MODULE_BYTES >> 20} MiB")
    reader = Reader(data, 0, len(data), "the module")
    _read_header(reader)
    return _Sections(WasmModule(len(data))).read(reader)


def _read_header(reader: Reader) -> None:
    start = reader.take(min(len(_MAGIC), reader.remaining))
    if start != _MAGIC:
        hint = "; wat2wasm converts the text format" if start.startswith((b"(", b";;")) else ""
        raise Malformed(f"this is not a WebAssembly binary{hint}")
    offset, version = reader.offset, reader.take(len(_VERSION))
    if version.endswith(_COMPONENT_LAYER):
        raise Unsupported(proposals.COMPONENTS, offset)
    if version != _VERSION:
        raise Malformed(f"unknown version {int.from_bytes(version, 'little')}", offset)


class _Sections:
    def __init__(self, module: WasmModule):
        self._module = module
        self._imported_functions = self._code_bytes = 0
        self._data_count: int | None = None
        self._has_names = False

    def read(self, reader: Reader) -> WasmModule:
        still_allowed = list(self._SECTIONS)
        sections = 0
        while reader.remaining:
            offset, number = reader.offset, reader.byte()
            sections += 1
            if sections > MAX_DEFINITIONS:
                raise TooLarge(f"there are more than {MAX_DEFINITIONS} sections", offset)
            if number == _CUSTOM_SECTION:
                self._custom(reader.part("a custom section"))
                continue
            if number not in self._SECTIONS:
                raise unrecognized("section", number, {_TAG_SECTION: proposals.EXCEPTIONS}, offset)
            name, read_contents = self._SECTIONS[number]
            if number not in still_allowed:
                raise Malformed(f"the {name} section is repeated, or out of order", offset)
            del still_allowed[: still_allowed.index(number) + 1]
            section = reader.part(f"the {name} section")
            if number != _DATA_SECTION:
                self._count_as_code(section)
            read_contents(self, section)
            section.finish()

        self._require_bodies(len(self._module.code), reader.offset)
        if self._data_count not in (None, len(self._module.data)):
            counts = f"{self._data_count} data segments, but there are {len(self._module.data)}"
            raise Malformed(f"the data count section promises {counts}", reader.offset)
        return self._module

    def _count_as_code(self, section: Reader) -> None:
        self._code_bytes += section.remaining
        if self._code_bytes > MAX_CODE_BYTES:
            cause = f"the code and declarations are past the limit of {MAX_CODE_BYTES >> 20} MiB"
            raise TooLarge(cause, section.offset)

    def _require_bodies(self, count: int, offset: int) -> None:
        declared = len(self._module.functions) - self._imported_functions
        if count != declared:
            raise Malformed(f"{declared} functions are declared, but {count} have code", offset)

    def _custom(self, section: Reader) -> None:
        if section.name() != "name" or self._has_names:
            return
        self._has_names = True
        # The specification lets no fault in a custom section's contents count against the module.
        with suppress(WasmError):
            if section.peek() == _MODULE_NAME:
                section.byte()
                section.part("the module's name")
            if section.byte() == _FUNCTION_NAMES:
                part = section.part("the names of functions")
                names = part.vector(_read_indexed_name, "names", 2 * MAX_DEFINITIONS)
                self._module.function_names = dict(names)

    def _types(self, section: Reader) -> None:
        self._module.types = section.vector(_read_signature, "types", MAX_DEFINITIONS)

    def _imports(self, section: Reader) -> None:
        self._module.imports = section.vector(self._import, "imports", MAX_DEFINITIONS)
        self._imported_functions = len(self._module.functions)

    def _import(self, reader: Reader) -> Import:
        offset, module = reader.offset, self._module
        imported = Import(reader.name(), reader.name(), _read_space(reader), offset)
        if imported.space is Space.FUNCTION:
            module.functions.append(_read_reference(reader))
        elif imported.space is Space.TABLE:
            self._table(reader)
        elif imported.space is Space.MEMORY:
            self._memory(reader)
        else:
            module.globals.append(_read_global_type(reader))
        return imported

    def _functions(self, section: Reader) -> None:
        self._module.functions += section.vector(_read_reference, "functions", MAX_DEFINITIONS)

    def _tables(self, section: Reader) -> None:
        section.vector(self._table, "tables", MAX_DEFINITIONS)

    def _table(self, reader: Reader) -> None:
        if reader.peek() == _TABLE_WITH_INITIALIZER:
            raise Unsupported(proposals.FUNCTION_REFERENCES, reader.offset)
        offset = reader.offset
        _read_element_type(reader)
        self._module.tables.append(_read_limits(reader))
        if len(self._module.tables) > 1:
            raise Unsupported(f"{proposals.REFERENCE_TYPES} (a second table)", offset)

    def _memories(self, section: Reader) -> None:
        section.vector(self._memory, "memories", MAX_DEFINITIONS)

    def _memory(self, reader: Reader) -> None:
        self._module.memories.append(_read_limits(reader))
        if len(self._module.memories) > 1:
            raise Unsupported(proposals.MULTIPLE_MEMORIES, self._module.memories[1].offset)

    def _globals(self, section: Reader) -> None:
        self._module.globals += section.vector(_read_global, "globals", MAX_DEFINITIONS)

    def _exports(self, section: Reader) -> None:
        self._module.exports = section.vector(_read_export, "exports", MAX_DEFINITIONS)

    def _start(self, section: Reader) -> None:
        self._module.start = _read_reference(section)

    def _elements(self, section: Reader) -> None:
        self._module.elements = section.vector(_read_elements, "segments", MAX_DEFINITIONS)

    def _count_of_data(self, section: Reader) -> None:
        self._data_count = section.u32()

    def _code(self, section: Reader) -> None:
        offset = section.offset
        bodies = section.vector(lambda each: each.part("the function"), "bodies", MAX_DEFINITIONS)
        self._require_bodies(len(bodies), offset)
        for index, body in enumerate(bodies, self._imported_functions):
            try:
                self._module.code[index] = read_code(body)
            except WasmError as error:
                raise error.within(index) from None

    def _data(self, section: Reader) -> None:
        self._module.data = section.vector(_read_data, "segments", MAX_DEFINITIONS)

    #: In the order that they must have.
    _SECTIONS: ClassVar[dict[int, tuple[str, Callable[["_Sections", Reader], None]]]] = {
        1: ("type", _types),
        2: ("import", _imports),
        3: ("function", _functions),
        4: ("table", _tables),
        5: ("memory", _memories),
        6: ("global", _globals),
        7: ("export", _exports),
        8: ("start", _start),
        9: ("element", _elements),
        12: ("data count", _count_of_data),
        10: ("code", _code),
        11: ("data", _data),
    }


def _expect(reader: Reader, wanted: int, what: str, later: dict[int, str]) -> None:
    offset, code = reader.offset, reader.byte()
    if code != wanted:
        raise unrecognized(what, code, later, offset)


def _read_indexed_name(reader: Reader) -> tuple[int, str]:
    return reader.u32(), reader.name()


def _read_reference(reader: Reader) -> Reference:
    offset = reader.offset
    return Reference(reader.u32(), offset)


def _read_signature(reader: Reader) -> Signature:
    _expect(reader, _FUNCTION_TYPE, "form of type", proposals.BY_TYPE_FORM)
    params = reader.vector(read_value_type, "parameters", MAX_ARITY)
    results = reader.vector(read_value_type, "results", MAX_ARITY)
    return Signature(tuple(params), tuple(results))


def _read_space(reader: Reader) -> Space:
    offset, code = reader.offset, reader.byte()
    if code >= len(Space):
        raise unrecognized("kind of import or export", code, proposals.BY_IMPORT_KIND, offset)
    return Space(code)


def _read_element_type(reader: Reader) -> None:
    _expect(reader, _FUNCREF, "element type", proposals.BY_VALUE_TYPE)


def _read_limits(reader: Reader) -> Limits:
    offset, flags = reader.offset, reader.byte()
    if flags > 1:
        raise unrecognized("kind of limits", flags, proposals.BY_LIMITS_FLAGS, offset)
    return Limits(reader.u32(), reader.u32() if flags else None, offset)


def _read_global_type(reader: Reader) -> Global:
    type = read_value_type(reader)
    offset, mutability = reader.offset, reader.byte()
    if mutability > 1:
        raise unrecognized("mutability", mutability, {}, offset)
    return Global(type, bool(mutability))


def _read_global(reader: Reader) -> Global:
    return _read_global_type(reader)._replace(initializer=read_constant_expression(reader))


def _read_export(reader: Reader) -> Export:
    offset = reader.offset
    return Export(reader.name(), _read_space(reader), reader.u32(), offset)


def _read_placement(reader: Reader, flags: int) -> Placement | None:
    if flags & _INACTIVE:
        return None
    target = reader.u32() if flags & _NAMES_TARGET else 0
    return Placement(target, read_constant_expression(reader))


def _read_elements(reader: Reader) -> ElementSegment:
    offset, flags = reader.offset, reader.u32()
    if flags > _INACTIVE | _NAMES_TARGET | _HAS_EXPRESSIONS:
        raise unrecognized("kind of element segment", flags, {}, offset)
    placement = _read_placement(reader, flags)
    states_type = flags & (_INACTIVE | _NAMES_TARGET)
    read_element: Callable[[Reader], int | None] = Reader.u32
    if flags & _HAS_EXPRESSIONS:
        read_element = _read_element_expression
        if states_type:
            _read_element_type(reader)
    elif states_type:
        _expect(reader, 0, "kind of element", {})
    return ElementSegment(placement, reader.vector(read_element, "elements", MAX_ELEMENTS), offset)


def _read_element_expression(reader: Reader) -> int | None:
    """The two forms that need no more than a table of functions."""
    offset, opcode = reader.offset, reader.byte()
    function = reader.u32() if opcode == _REF_FUNC else None
    is_plain = opcode == _REF_FUNC or (opcode == _REF_NULL and reader.byte() == _FUNCREF)
    if not is_plain or reader.byte() != _END:
        raise Unsupported(f"{proposals.REFERENCE_TYPES} (a computed element)", offset)
    return function


def _read_data(reader: Reader) -> DataSegment:
    offset, flags = reader.offset, reader.u32()
    if flags > _NAMES_TARGET:
        raise unrecognized("kind of data segment", flags, {}, offset)
    return DataSegment(_read_placement(reader, flags), reader.take(reader.u32()), offset)
