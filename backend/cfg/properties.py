"""All that target-independent code may know about machine instructions."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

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

    __slots__ = ("name", "size", "offset")

    def __init__(self, name: str, size: int):
        self.name = name
        self.size = size
        self.offset = 0

    def __repr__(self) -> str:
        return self.name


Location = Reg | Slot


class InsnProperties(Protocol[Instruction]):
    """An instruction reads all its uses before it writes any of its definitions."""

    first_virtual: Reg

    def uses(self, insn: Instruction) -> Sequence[Reg]:
        """The registers read, fixed ones included."""

    def defs(self, insn: Instruction) -> Sequence[Reg]:
        """The registers written or clobbered."""

    def as_move(self, insn: Instruction) -> tuple[Reg, Reg] | None:
        """The destination and source, if the instruction only copies a register."""

    def is_call(self, insn: Instruction) -> bool:
        """Whether the collector may run during the instruction."""

    def rename(self, insn: Instruction, assignment: Sequence[Location]) -> None:
        """Replace each register r by `assignment[r]`, which for this instruction is a register."""

    def move(self, destination: Location, source: Location, kind: RegClass) -> Instruction:
        """A copy, spill or reload that changes nothing else, not even the flags."""

    def jump(self) -> Instruction:
        """The last instruction of a block that has one successor."""
