"""The entries to the unwinder, which must handle the stack and callee-saved registers directly."""

from backend.ir.limits import MAX_TRACE
from backend.ir.module import RUNTIME_PREFIX
from backend.runtime import layout
from backend.runtime.layout import Status
from backend.x86 import forms as f
from backend.x86.assembler import append_code
from backend.x86.insn import Insn, Label
from backend.x86.object import CodeObject
from backend.x86.registers import CALLEE_SAVED, R8, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP

#: The register in which a raise passes its exception, and the one in which a handler gets it.
EXCEPTION_OUT, EXCEPTION_IN = RDX, RCX

#: Each entry, with the status that it stands for and the most frames that it records.
ROUTINES = {
    layout.TRAP: (Status.TRAPPED, MAX_TRACE),
    layout.RAISE: (Status.RAISED, MAX_TRACE),
    layout.RAISE_NOTRACE: (Status.RAISED, 0),
}


def unwinding_stubs() -> CodeObject:
    """They may be called with the stack at any alignment."""
    move = f.MOV_RR[64]
    entries, common = {name: Label() for name in ROUTINES}, Label()
    items: list[Insn | Label] = []
    for name, (status, room) in ROUTINES.items():
        items += [entries[name], Insn(f.MOV_RI[32], [RCX, status.value])]
        items += [Insn(f.MOV_RI[32], [R8, room]), Insn(f.JMP, [common])]
    items += [
        common,
        Insn(move, [RDI, RSP]),
        *(Insn(f.PUSH, [reg]) for reg in reversed(CALLEE_SAVED)),
        Insn(move, [RSI, RSP]),
        Insn(move, [RBX, RSP]),
        Insn(move, [RBP, EXCEPTION_OUT]),
        Insn(f.AND.with_immediate(64, -16), [RSP, -16]),
        Insn(f.CALL, [RUNTIME_PREFIX + "unwind"]),
        Insn(move, [EXCEPTION_IN, RBP]),
        Insn(move, [RSP, RBX]),
        *(Insn(f.POP, [reg]) for reg in CALLEE_SAVED),
        # rax stays a readable address, for a C caller that takes it for its result area.
        Insn(move, [RSP, RAX]),
        Insn(f.TAIL_R, [RDX]),
    ]
    part = CodeObject()
    append_code(part, items)
    part.functions = {name: label.offset for name, label in entries.items()}
    return part
