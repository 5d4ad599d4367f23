"""What an allocator is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Generic

from backend.cfg.graph import Graph, Instruction
from backend.cfg.properties import InsnProperties, Reg, RegClass, Slot


class Event(Enum):
    """The choices of an allocator that a fuzzer should come to see."""

    SPLIT = "linear scan splits an interval"
    EVICTED = "linear scan evicts"
    EDGE_SPLIT = "linear scan splits an edge"
    CYCLE = "linear scan breaks a cycle of moves"
    COALESCED = "coloring coalesces"
    SAVED = "coloring saves a value around calls"
    SPILLED = "coloring spills a value everywhere"
    SPILLED_GROUP = "coloring spills coalesced values"
    THINNED = "coloring thins out a crowd"
    REMADE = "a constant is made again"
    SHARED = "a slot is shared"
    ROOTS = "a call has roots"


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
    usable: Mapping[RegClass, tuple[Reg, ...]]
    #: The registers whose only definition loads a constant, without changing the flags.
    constants: Mapping[Reg, Instruction]
    #: The spill slots that the allocator made, and the recipes of those that hold a constant.
    slots: list[Slot] = field(default_factory=list)
    constant_slots: dict[Slot, Instruction] = field(default_factory=dict)
    events: set[Event] = field(default_factory=set)

    def new_slot(self, kind: RegClass, only_for: Reg | None = None) -> Slot:
        slot = Slot(f"spill{len(self.slots)}", kind.size, kind)
        self.slots.append(slot)
        if only_for is not None and only_for in self.constants:
            self.constant_slots[slot] = self.constants[only_for]
        return slot
