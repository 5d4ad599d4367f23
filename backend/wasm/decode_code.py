"""From bytes to value types, instructions and function bodies."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, islice

from backend.ir.types import F32, F64, I32, I64, Signature, Type
from backend.wasm import proposals
from backend.wasm.errors import Invalid, Malformed, TooLarge, Unsupported, WasmError
from backend.wasm.limits import MAX_ARITY, MAX_ELEMENTS, MAX_LOCALS
from backend.wasm.opcodes import OPCODES, OPENERS, PREFIX, PREFIXED_OPCODES, Kind, Opcode
from backend.wasm.reader import Reader
from backend.wasm.structure import (
    BlockType,
    Code,
    Expression,
    IndirectCall,
    Instruction,
    Locals,
    MemoryArgument,
)

_VALUE_TYPES = {0x7F: I32, 0x7E: I64, 0x7D: F32, 0x7C: F64}
_NO_RESULT = 0x40
_LONG_CONSTANT = 16
#: The one-byte encodings of negative numbers, which are what type codes are.
_TYPE_CODES = range(0x40, 0x80)


def unrecognized(what: str, code: int, later: Mapping[int, str], offset: int) -> WasmError:
    """The error for a code that belongs to one of the `later` proposals, or else to nothing."""
    if code in later:
        return Unsupported(later[code], offset)
    return Malformed(f"unknown {what} {code:#04x}", offset)


def read_value_type(reader: Reader) -> Type:
    offset, code = reader.offset, reader.byte()
    if code not in _VALUE_TYPES:
        raise unrecognized("value type", code, proposals.BY_VALUE_TYPE, offset)
    return _VALUE_TYPES[code]


def read_code(reader: Reader) -> Code:
    """`reader` holds one function's locals and instructions."""
    offset, size = reader.offset, reader.remaining
    runs = reader.vector(_read_run_of_locals, "runs of locals", MAX_LOCALS)
    ends = list(accumulate(count for count, _ in runs))
    if ends and ends[-1] > MAX_LOCALS:
        error = Malformed if ends[-1] > I32.mask else TooLarge
        raise error(f"there are {ends[-1]} locals, and the limit is {MAX_LOCALS}", offset)
    instructions = list(_read_instructions(reader))
    reader.finish()
    return Code(Locals(ends, [type for _, type in runs]), instructions, size)


def _read_run_of_locals(reader: Reader) -> tuple[int, Type]:
    return reader.u32(), read_value_type(reader)


def read_constant_expression(reader: Reader) -> Expression:
    """It is validated later. Only one that is far too long is refused here."""
    offset = reader.offset
    instructions = list(islice(_read_instructions(reader), _LONG_CONSTANT))
    if len(instructions) == _LONG_CONSTANT:
        raise Invalid("a constant expression must be one instruction", offset)
    return instructions


def _read_instructions(reader: Reader) -> Iterator[Instruction]:
    """Up to the `end` that closes nothing inside."""
    open_blocks = [Kind.BLOCK]
    while open_blocks:
        offset, opcode = reader.offset, _read_opcode(reader)
        kind = opcode.kind
        immediate: object = None
        if kind is Kind.CONST:
            immediate = _read_constant(reader, opcode.results[0])
        elif kind in _IMMEDIATES:
            immediate = _IMMEDIATES[kind](reader)
        yield Instruction(opcode, immediate, offset)

        if kind in OPENERS:
            open_blocks.append(kind)
        elif kind is Kind.END:
            open_blocks.pop()
        elif kind is Kind.ELSE:
            if open_blocks[-1] is not Kind.IF:
                raise Malformed("this else has no if", offset)
            open_blocks[-1] = Kind.ELSE


def _read_opcode(reader: Reader) -> Opcode:
    offset, code = reader.offset, reader.byte()
    if code in OPCODES:
        return OPCODES[code]
    if code != PREFIX:
        raise unrecognized("opcode", code, proposals.BY_OPCODE, offset)
    code = reader.u32()
    if code not in PREFIXED_OPCODES:
        raise unrecognized(f"opcode {PREFIX:#x}", code, proposals.BY_PREFIXED_OPCODE, offset)
    return PREFIXED_OPCODES[code]


def _read_constant(reader: Reader, type: Type) -> int:
    if type.is_float:
        return int.from_bytes(reader.take(type.size), "little")
    return reader.integer(type.bits, signed=True) & type.mask


def _read_block_type(reader: Reader) -> BlockType:
    if reader.peek() == _NO_RESULT:
        reader.byte()
        return Signature((), ())
    if reader.peek() in _TYPE_CODES:
        return Signature((), (read_value_type(reader),))
    offset, index = reader.offset, reader.integer(33, signed=True)
    if index < 0:
        raise Malformed("a block's type index is negative", offset)
    return index


def _read_branch_table(reader: Reader) -> list[int]:
    return [*reader.vector(Reader.u32, "branch targets", MAX_ELEMENTS), reader.u32()]


def _read_memory_index(reader: Reader) -> None:
    """A module with a second memory has been refused by now, so this is a reserved byte."""
    offset = reader.offset
    if reader.byte():
        raise Malformed("the memory's index must be one zero byte", offset)


def _read_two_memory_indices(reader: Reader) -> None:
    _read_memory_index(reader)
    _read_memory_index(reader)


def _read_memory_argument(reader: Reader) -> MemoryArgument:
    offset, log2_alignment = reader.offset, reader.u32()
    if log2_alignment >= 32:
        raise Malformed(f"an alignment of 2^{log2_alignment} is not possible", offset)
    return MemoryArgument(log2_alignment, reader.u32())


_INDEXED = (
    Kind.BR, Kind.BR_IF, Kind.CALL,
    Kind.LOCAL_GET, Kind.LOCAL_SET, Kind.LOCAL_TEE, Kind.GLOBAL_GET, Kind.GLOBAL_SET,
)  # fmt: skip

_IMMEDIATES: dict[Kind, Callable[[Reader], object]] = {
    **dict.fromkeys(OPENERS, _read_block_type),
    **dict.fromkeys(_INDEXED, Reader.u32),
    Kind.BR_TABLE: _read_branch_table,
    Kind.CALL_INDIRECT: lambda reader: IndirectCall(reader.u32(), reader.u32()),
    Kind.TYPED_SELECT: lambda reader: reader.vector(read_value_type, "types", MAX_ARITY),
    Kind.LOAD: _read_memory_argument,
    Kind.STORE: _read_memory_argument,
    Kind.MEMORY_SIZE: _read_memory_index,
    Kind.MEMORY_GROW: _read_memory_index,
    Kind.MEMORY_FILL: _read_memory_index,
    Kind.MEMORY_COPY: _read_two_memory_indices,
}
