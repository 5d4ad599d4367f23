"""Small improvements to allocated code, which depend on what the flags hold."""

from backend.cfg.graph import Block
from backend.x86 import forms as f
from backend.x86.forms import Cond
from backend.x86.function import MachineFunction
from backend.x86.insn import Flags, Insn

# `test r, r` and an instruction that computed r agree on these conditions, and on no others.
_ON_THE_RESULT = frozenset({Cond.E, Cond.NE, Cond.S, Cond.NS})
_READS = Flags.READS
_EVERY_CONDITION = frozenset(Cond)
_TESTS = frozenset(f.TEST_RR.values())
_COMPARES = frozenset(
    [*f.CMP.rr.values(), *(f.CMP.with_immediate(width, n) for width in f.CMP.rr for n in (0, 999))]
)


def improve_flags(function: MachineFunction) -> bool:
    """Drop each comparison whose outcome the flags hold already, and clear registers with xor."""
    changed = False
    for block in function.graph.blocks:
        wanted = _EVERY_CONDITION if _passes_flags_on(block) else frozenset()
        insns = block.insns
        for index in reversed(range(len(insns))):
            insn = insns[index]
            form = insn.form
            if form.flags is _READS:
                wanted |= {f.CONDITION_OF[form]}
            elif form.flags:
                if _is_redundant(insns, index, wanted):
                    del insns[index]
                    changed = True
                else:
                    wanted = frozenset()
            elif form is f.MOV_RI[32] and insn.operands[1] == 0 and not wanted:
                insns[index] = Insn(f.ZERO, insn.operands[:1], insn.line)
                changed = True
    return changed


def _passes_flags_on(block: Block[Insn]) -> bool:
    """Rules read the flags at most one branch after setting them, but moves may lie between."""
    pending = [(edge.target, 2) for edge in block.succs]
    while pending:
        successor, reach = pending.pop()
        for insn in successor.insns:
            if insn.form.flags is _READS:
                return True
            if insn.form.flags:
                break
        else:
            if reach and len(successor.succs) == 1:
                pending.append((successor.succs[0].target, reach - 1))
    return False


def _is_redundant(insns: list[Insn], index: int, wanted: frozenset[Cond]) -> bool:
    insn = insns[index]
    if insn.form not in _TESTS and insn.form not in _COMPARES:
        return False
    compared = insn.operands[insn.form.read_at]
    for earlier in reversed(insns[max(index - 6, 0) : index]):
        form = earlier.form
        written = [*earlier.operands[form.written_at], *form.fixed_writes]
        if form.flags is Flags.RESULT and insn.form in _TESTS:
            is_same_value = compared == written * 2 and form.width == insn.form.width
            return is_same_value and wanted <= _ON_THE_RESULT
        if form.flags in (Flags.CLOBBERS, Flags.RESULT):
            return form is insn.form and earlier.operands == insn.operands
        if any(reg in compared for reg in written):
            break
    return False
