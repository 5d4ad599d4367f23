"""A module as it was decoded. Each part keeps its offset in the file, for error messages."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from backend.ir.types import Signature, Type
from backend.wasm.opcodes import Opcode


class Space(Enum):
    """What an import or an export can be, by its number in the binary format."""

    FUNCTION = 0
    TABLE = 1
    MEMORY = 2
    GLOBAL = 3

    def __str__(self) -> str:
        return self.name.lower()


class Instruction(NamedTuple):
    opcode: Opcode
    #: By the opcode's kind: an index, a constant's bits, a `BlockType`, a `MemoryArgument`, an
    #: `IndirectCall`, the depths of a `br_table` with its default last, or a `select`'s types.
    immediate: Any
    offset: int


#: A signature that is written in place, or the index of one.
BlockType = Signature | int
#: Instructions, of which the last is `end`.
Expression = Sequence[Instruction]


class MemoryArgument(NamedTuple):
    log2_alignment: int
    displacement: int


class IndirectCall(NamedTuple):
    type_index: int
    table: int


class Limits(NamedTuple):
    """The size of a table in elements, or of a memory in pages."""

    initial: int
    maximum: int | None
    offset: int


class Import(NamedTuple):
    module: str
    name: str
    space: Space
    offset: int


class Export(NamedTuple):
    name: str
    space: Space
    target: int
    offset: int


class Reference(NamedTuple):
    """An index into one of the module's lists."""

    target: int
    offset: int


class Global(NamedTuple):
    type: Type
    is_mutable: bool
    #: None for an import.
    initializer: Expression | None = None


class Placement(NamedTuple):
    """The table or memory that an active segment fills, and where in it."""

    target: int
    start: Expression


class ElementSegment(NamedTuple):
    placement: Placement | None
    #: None stands for a null element.
    functions: Sequence[int | None]
    offset: int


class DataSegment(NamedTuple):
    placement: Placement | None
    contents: bytes
    offset: int


class Locals(NamedTuple):
    """Runs of locals of one type. They stay runs, since three bytes can declare thousands."""

    ends: Sequence[int]
    types: Sequence[Type]

    def type_of(self, index: int, params: Sequence[Type]) -> Type | None:
        """Parameters take the first indices."""
        if index < len(params):
            return params[index]
        run = bisect_right(self.ends, index - len(params))
        return self.types[run] if run < len(self.types) else None


class Code(NamedTuple):
    locals: Locals
    instructions: Expression
    size: int


@dataclass
class WasmModule:
    """In the lists of functions, tables, memories and globals, the imported ones come first."""

    size: int
    types: list[Signature] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    #: The type of each function.
    functions: list[Reference] = field(default_factory=list)
    tables: list[Limits] = field(default_factory=list)
    memories: list[Limits] = field(default_factory=list)
    globals: list[Global] = field(default_factory=list)
    exports: list[Export] = field(default_factory=list)
    start: Reference | None = None
    elements: list[ElementSegment] = field(default_factory=list)
    #: By function index.
    code: dict[int, Code] = field(default_factory=dict)
    data: list[DataSegment] = field(default_factory=list)
    #: What the name section calls each function.
    function_names: dict[int, str] = field(default_factory=dict)

    def imports_of(self, space: Space) -> list[Import]:
        return [each for each in self.imports if each.space is space]

    def signature(self, function: int) -> Signature:
        return self.types[self.functions[function].target]

    def block_signature(self, block_type: BlockType) -> Signature:
        return self.types[block_type] if isinstance(block_type, int) else block_type
