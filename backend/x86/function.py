"""A function as machine code."""

from typing import NamedTuple

from backend.cfg.graph import Graph
from backend.cfg.properties import Reg, RegClass, Slot
from backend.x86.insn import Insn, Label
from backend.x86.registers import FIXED_CLASSES


class TrapSite(NamedTuple):
    kind: str
    line: int


class MachineFunction:
    """The jump that ends a block has no operand: its targets are the block's successors.

    A jump with an operand is a side exit to one of `traps`. It reads no register, so it may stand
    anywhere in a block, and needs no edge.
    """

    def __init__(self, name: str, events: set[str]):
        self.name = name
        #: The rules, passes and choices of the allocator that went into it.
        self.events = events
        self.graph: Graph[Insn] = Graph()
        self.classes: list[RegClass] = list(FIXED_CLASSES)
        self.traps: dict[TrapSite, Label] = {}
        #: The source's stack slots, areas for returned results, and spills.
        self.slots: list[Slot] = []
        #: The stack arguments of calls, at the bottom of the frame.
        self.outgoing = Slot("outgoing", 0)
        #: This function's own stack arguments, above the return address.
        self.incoming = Slot("incoming", 0)
        #: The callee-saved registers that the prologue pushes.
        self.saved: list[Reg] = []
        #: The registers whose only definition loads a constant.
        self.constants: dict[Reg, Insn] = {}
        #: The constants that instructions read from memory, by symbol.
        self.pool: dict[str, bytes] = {}
