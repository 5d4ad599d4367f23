"""What an allocator is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic

from backend.cfg.graph import Graph, Instruction
from backend.cfg.properties import InsnProperties, Reg, RegClass, Slot


@dataclass
class Problem(Generic[Instruction]):
    """Machine code over virtual registers, which an allocator rewrites in place.

    The code need not be in SSA form, but every register is written before it is read. Fixed
    registers appear in it directly, with copies to and from them.
    """

    graph: Graph[Instruction]
    properties: InsnProperties[Instruction]
    #: The class of every register, fixed or virtual.
    classes: list[RegClass]
    #: For each class, the registers that may be handed out, best first.
    usable: Mapping[RegClass, Sequence[Reg]]
    #: The spill slots that the allocator made.
    slots: list[Slot] = field(default_factory=list)
    #: The one slot of each register that is ever spilled.
    slot_of: dict[Reg, Slot] = field(default_factory=dict)

    def new_slot(self, size: int) -> Slot:
        self.slots.append(Slot(f"spill{len(self.slots)}", size))
        return self.slots[-1]

    def spill_slot(self, reg: Reg) -> Slot:
        if reg not in self.slot_of:
            self.slot_of[reg] = self.new_slot(self.classes[reg].size)
        return self.slot_of[reg]
