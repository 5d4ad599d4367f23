"""All that target-independent code may know about machine instructions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

from backend.cfg.graph import Instruction

#: A register. Numbers below `InsnProperties.first_virtual` are the machine's own.
Reg = int


class RegClass(NamedTuple):
    """What a virtual register holds."""

    bank: int  # which of the machine's register files
    size: int  # the bytes that a spill must save
    is_root: bool = False  # a reference, which the collector must find and may change


class Slot:
    """A piece of the stack frame. Its offset is known once the frame is laid out."""

    __slots__ = ("name", "size", "holds", "offset")

    def __init__(self, name: str, size: int, holds: RegClass | None = None):
        self.name = name
        self.size = size
        #: None unless it is a spill slot.
        self.holds = holds
        self.offset = 0

    def __repr__(self) -> str:
        return self.name


Location = Reg | Slot


_Read = TypeVar("_Read", contravariant=True)


class DefUse(Protocol[_Read]):
    """An instruction reads all its uses before it writes any of its definitions."""

    def uses(self, insn: _Read) -> Sequence[Reg]:
        """The registers read, fixed ones included."""

    def defs(self, insn: _Read) -> Sequence[Reg]:
        """The registers written or clobbered."""


class InsnProperties(DefUse[Instruction], Protocol[Instruction]):
    first_virtual: Reg

    def as_move(self, insn: Instruction) -> tuple[Reg, Reg] | None:
        """The destination and source, if the instruction only copies a register."""

    def as_transfer(self, insn: Instruction) -> tuple[Location, Location] | None:
        """The destination and source, if the instruction is a spill or a reload."""

    def is_jump(self, insn: Instruction) -> bool:
        """Whether it does nothing but go to its block's one successor."""

    def is_call(self, insn: Instruction) -> bool:
        """Whether the collector may run during the instruction."""

    def rename(self, insn: Instruction, assignment: Sequence[Location]) -> None:
        """Replace each register r by `assignment[r]`, which for this instruction is a register."""

    def change_slot(self, insn: Instruction, slots: Mapping[Slot, Slot]) -> None:
        """Make a spill or a reload use another slot."""

    def replicate(self, insn: Instruction) -> Instruction: ...

    def remake(self, constant: Instruction, destination: Reg) -> Instruction:
        """An instruction that loads the same constant into another register."""

    def move(self, destination: Location, source: Location, kind: RegClass) -> Instruction:
        """A copy, spill or reload that changes nothing else, not even the flags."""

    def jump(self) -> Instruction:
        """The last instruction of a block that has one successor."""
