"""Machine instructions, and the description of their forms."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from backend.cfg.properties import Reg, Slot


class Label:
    """A place in a function's code."""

    __slots__ = ("name", "offset", "alignment", "is_cold")

    def __init__(self, name: str = "", alignment: int = 1):
        self.name = name
        self.alignment = alignment
        self.is_cold = False
        #: From the start of the module's code, once it is assembled.
        self.offset = 0


class Mem(NamedTuple):
    """`[base + index * scale + anchor + displacement]`

    A slot as the anchor goes with rsp as the base. A symbol goes with no base and no index, and is
    addressed relative to rip.
    """

    base: Reg | None
    displacement: int = 0
    anchor: Slot | str | None = None
    index_reg: Reg | None = None
    scale: int = 1


class Field(IntEnum):
    """Where an operand goes in the encoding."""

    REG = 0  # ModRM.reg
    RM = 1  # ModRM.rm, as a register
    MEM = 2  # ModRM.rm, as an address
    OPCODE = 3  # the low bits of the last opcode byte
    IMPLIED = 4  # a register that the opcode fixes, such as cl
    IMM = 5
    TARGET = 6  # a Label or a symbol, relative to the next instruction
    VVVV = 7  # the extra register of a VEX prefix
    BOTH = 8  # one register as both ModRM.reg and ModRM.rm


class Operand(NamedTuple):
    field: Field
    #: The width that is accessed or encoded. 0 stands for the form's width, 128 for an xmm name.
    bits: int = 0
    reads: bool = False
    writes: bool = False


class Flow(IntEnum):
    """What an instruction does to the flow of control."""

    NEXT = 0
    CALL = 1
    JUMP = 2
    BRANCH = 3
    TABLE = 4  # a jump to one of the labels of a `JumpTable`
    EXIT = 5  # a return or a tail call, which the epilogue must precede


class Flags(IntEnum):
    """What an instruction does with the flags."""

    NONE = 0
    READS = 1
    CLOBBERS = 2  # nothing may be assumed of them afterwards but what the instruction is for
    RESULT = 3  # clobbers them, and leaves zero and sign as a test of its result would


class Form:
    """One encoding of one instruction. Def/use, encoder and listing all read this row."""

    __slots__ = (
        "name", "mnemonic", "width", "operands", "prefix", "wide", "opcode", "digit",
        "fixed_reads", "fixed_writes", "flow", "flags", "vex", "cpu",
        "read_at", "written_at", "registers_at", "memory_at", "is_move", "is_call",
    )  # fmt: skip

    def __init__(
        self,
        mnemonic: str,
        width: int,
        operands: Sequence[Operand],
        *,
        opcode: bytes,
        prefix: bytes = b"",
        wide: bool = False,
        digit: int | None = None,
        vex: bool = False,
        fixed: tuple[tuple[Reg, ...], tuple[Reg, ...]] = ((), ()),
        flags: Flags = Flags.NONE,
        cpu: str = "baseline",
        flow: Flow = Flow.NEXT,
    ):
        self.mnemonic = mnemonic
        self.width = width
        self.operands = tuple(each._replace(bits=each.bits or width) for each in operands)
        self.name = " ".join([mnemonic, *map(_operand_kind, self.operands)])
        self.name += " (exit)" * (flow is Flow.EXIT)
        self.prefix = prefix
        self.wide = wide  # REX.W
        self.opcode = opcode
        self.digit = digit  # the opcode's extension in ModRM.reg
        self.vex = vex
        self.fixed_reads, self.fixed_writes = fixed  # registers that no operand names
        self.flags = flags
        self.cpu = cpu
        self.flow = flow
        self.is_move = False
        self.is_call = flow is Flow.CALL

        registers = [at for at, each in enumerate(operands) if each.field in _REGISTER_FIELDS]
        self.registers_at = tuple(registers)
        self.read_at = _span([at for at in registers if operands[at].reads])
        self.written_at = _span([at for at in registers if operands[at].writes])
        memory = [at for at, each in enumerate(operands) if each.field is Field.MEM]
        self.memory_at = memory[0] if memory else None

    def __repr__(self) -> str:
        return self.name


_REGISTER_FIELDS = (Field.REG, Field.RM, Field.OPCODE, Field.IMPLIED, Field.VVVV, Field.BOTH)
_KINDS = {Field.MEM: "m", Field.IMM: "imm", Field.TARGET: "rel", Field.IMPLIED: "fixed"}


def _span(places: list[int]) -> slice:
    """A slice is the quickest way to take several operands."""
    first = places[0] if places else 0
    assert places == list(range(first, first + len(places))), "the operands must be neighbours"
    return slice(first, first + len(places))


def _operand_kind(operand: Operand) -> str:
    if operand.bits == 128 and operand.field is not Field.MEM:
        return "xmm"
    return f"{_KINDS.get(operand.field, 'r')}{operand.bits}"


class CallPoint:
    """What the frame table says of a call."""

    __slots__ = ("handler", "roots", "trap_kind", "is_traced")

    def __init__(self, *, trap_kind: str | None = None, is_traced: bool = True):
        #: Where a raise from the callee goes on, with the exception in rcx.
        self.handler: Label | None = None
        self.roots: Sequence[Slot] = ()
        self.trap_kind = trap_kind
        self.is_traced = is_traced


class JumpTable(NamedTuple):
    """32-bit distances from the table's own symbol."""

    symbol: str
    #: The block's successors, and for each entry, which of them it leads to.
    targets: list[Label]
    entries: list[int]


class Insn:
    """Each operand is a register, a `Mem`, a signed immediate or a target, as its form says."""

    __slots__ = ("form", "operands", "also_reads", "line", "detail")

    def __init__(self, form: Form, operands: list[Any], line: int = 0):
        self.form = form
        self.operands = operands
        #: The argument registers of a call, or the result registers of a return.
        self.also_reads: Sequence[Reg] = ()
        self.line = line
        #: A `CallPoint` for a call, a `JumpTable` for a jump through one, the SSA edges that a
        #: branch was selected from, or the text of a note.
        self.detail: Any = None
