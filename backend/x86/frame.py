"""Stack frames. From high addresses to low:

    incoming arguments | return address | saved registers | slots | outgoing arguments

rsp is constant between prologue and epilogue, and a multiple of 16 if the function calls. Slots
are addressed from it, so a frame pointer is there only for profilers and debuggers to follow.
"""

from backend.x86 import forms as f
from backend.x86.abi import round_up
from backend.x86.function import MachineFunction
from backend.x86.insn import Flow, Insn
from backend.x86.properties import PROPERTIES
from backend.x86.registers import CALLEE_SAVED, RBP, RSP


def build_frame(function: MachineFunction, *, frame_pointer: bool) -> None:
    """Give every slot its offset, and add the prologue and epilogues. Requires allocation."""
    blocks = function.graph.blocks
    written = {RBP} if frame_pointer else set()
    makes_calls = False
    for block in blocks:
        for insn in block.insns:
            written.update(PROPERTIES.defs(insn))
            makes_calls |= insn.form.is_call
    saved = function.saved = [reg for reg in CALLEE_SAVED if reg in written]

    size = function.outgoing.size
    # Small slots go first, where a one-byte displacement reaches them.
    for slot in sorted(function.slots, key=lambda slot: slot.size):
        slot.offset = size
        size += round_up(slot.size, 8)
    pushed = 8 + 8 * len(saved)
    if makes_calls:
        size = round_up(size + pushed, 16) - pushed
    function.incoming.offset = size + pushed

    def adjust(direction: f.Alu) -> list[Insn]:
        return [Insn(direction.with_immediate(64, size), [RSP, size])] if size else []

    prologue = [*(Insn(f.PUSH, [reg]) for reg in saved), *adjust(f.SUB)]
    if frame_pointer:
        prologue.insert(1, Insn(f.MOV_RR[64], [RBP, RSP]))
    blocks[0].insns[:0] = prologue
    for block in blocks:
        if block.insns[-1].form.flow is Flow.EXIT:
            block.insns[-1:-1] = [*adjust(f.ADD), *(Insn(f.POP, [reg]) for reg in saved[::-1])]
