"""`InsnProperties` for x86-64, read off the forms."""

from collections.abc import Mapping, Sequence
from typing import Any

from backend.cfg.properties import Location, Reg, RegClass, Slot
from backend.x86 import forms as f
from backend.x86.insn import Insn, Mem
from backend.x86.registers import FIRST_VIRTUAL, GENERAL_BANK, RSP, SSE_BANK

#: By the register's bank, and the bytes moved. A narrow load clears the rest of the register.
LOADS = {
    **{(GENERAL_BANK, bits // 8): form for bits, form in f.MOVZX_RM.items()},
    **{(SSE_BANK, bits // 8): form for bits, form in f.MOVS_XM.items()},
    (SSE_BANK, 16): f.MOVUPS_XM,
}
STORES = {
    **{(GENERAL_BANK, bits // 8): form for bits, form in f.MOV_MR.items()},
    **{(SSE_BANK, bits // 8): form for bits, form in f.MOVS_MX.items()},
    (SSE_BANK, 16): f.MOVUPS_MX,
}


def slot_address(slot: Slot, displacement: int = 0) -> Mem:
    return Mem(RSP, displacement, slot)


class X86Properties:
    """rsp is left out of all uses and definitions: only the frame code changes it."""

    first_virtual = FIRST_VIRTUAL

    def uses(self, insn: Insn) -> Sequence[Reg]:
        form, operands = insn.form, insn.operands
        regs = operands[form.read_at]
        if form.memory_at is not None:
            address = operands[form.memory_at]
            if address.base is not None and address.base != RSP:
                regs.append(address.base)
            if address.index_reg is not None:
                regs.append(address.index_reg)
        if form.fixed_reads or insn.also_reads:
            regs += *form.fixed_reads, *insn.also_reads
        return regs

    def defs(self, insn: Insn) -> Sequence[Reg]:
        return insn.operands[insn.form.written_at] or insn.form.fixed_writes

    def as_move(self, insn: Insn) -> tuple[Reg, Reg] | None:
        if insn.form.is_move:
            return insn.operands[0], insn.operands[1]
        return None

    def as_transfer(self, insn: Insn) -> tuple[Location, Location] | None:
        at = insn.form.memory_at
        if at is None:
            return None
        slot = insn.operands[at].anchor
        if not isinstance(slot, Slot) or slot.holds is None:
            return None
        return (slot, insn.operands[1]) if at == 0 else (insn.operands[0], slot)

    def is_jump(self, insn: Insn) -> bool:
        return insn.form is f.JMP and not insn.operands

    def is_call(self, insn: Insn) -> bool:
        return insn.form.is_call

    def rename(self, insn: Insn, assignment: Sequence[Any]) -> None:
        form, operands = insn.form, insn.operands
        for at in form.registers_at:
            operands[at] = assignment[operands[at]]
        if form.memory_at is not None:
            base, displacement, anchor, index, scale = operands[form.memory_at]
            if index is None and (base is None or base == RSP):
                return
            base = None if base is None else assignment[base]
            index = None if index is None else assignment[index]
            operands[form.memory_at] = Mem(base, displacement, anchor, index, scale)

    def change_slot(self, insn: Insn, slots: Mapping[Slot, Slot]) -> None:
        at = insn.form.memory_at or 0
        insn.operands[at] = slot_address(slots[insn.operands[at].anchor])

    def replicate(self, insn: Insn) -> Insn:
        twin = Insn(insn.form, list(insn.operands), insn.line)
        twin.also_reads, twin.detail = insn.also_reads, insn.detail
        return twin

    def remake(self, constant: Insn, destination: Reg) -> Insn:
        return Insn(constant.form, [destination, *constant.operands[1:]], constant.line)

    def move(self, destination: Location, source: Location, kind: RegClass) -> Insn:
        if isinstance(destination, Slot):
            return Insn(STORES[kind.bank, kind.size], [slot_address(destination), source])
        if isinstance(source, Slot):
            return Insn(LOADS[kind.bank, kind.size], [destination, slot_address(source)])
        copy = f.MOV_RR[64] if kind.bank == GENERAL_BANK else f.MOVAPS_XX
        return Insn(copy, [destination, source])

    def jump(self) -> Insn:
        return Insn(f.JMP, [])


PROPERTIES = X86Properties()
