"""The machine's registers. The low four bits of each number are its encoding."""

from functools import cache

from backend.cfg.properties import Reg, RegClass
from backend.ir.types import REF, Type

RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 = range(16)
XMM = tuple(range(16, 32))
FIRST_VIRTUAL = 32

GENERAL_BANK, SSE_BANK = range(2)
WORD = RegClass(GENERAL_BANK, 8)
ROOT = RegClass(GENERAL_BANK, 8, is_root=True)
SCALAR = RegClass(SSE_BANK, 8)
VECTOR = RegClass(SSE_BANK, 16)
FIXED_CLASSES = [WORD] * 16 + [SCALAR] * 16

#: In the order in which a prologue pushes them, which a frame pointer needs to begin with rbp.
CALLEE_SAVED = (RBP, RBX, R12, R13, R14, R15)
CALLER_SAVED = (RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, *XMM)

# The caller-saved general registers, best first.
# No instruction that needs a free register fixes one of the first three, so
# those are enough to compile every program.
_GENERAL_ORDER = (RSI, RDI, R8, RAX, RCX, RDX, R9, R10, R11)


@cache
def usable_registers(limit: int, *, frame_pointer: bool) -> dict[RegClass, tuple[Reg, ...]]:
    """For each class, the registers to allocate, at most `limit` of them."""
    preserved = CALLEE_SAVED[frame_pointer:]
    general = (*_GENERAL_ORDER, *preserved)[:limit]
    if limit <= len(_GENERAL_ORDER):
        # Keep one that survives calls, so that a short list still exercises both kinds.
        general = (*general[:-1], preserved[limit % len(preserved)])
    # During a call, a reference must be in its slot, where the collector finds it.
    for_roots = tuple(reg for reg in general if reg not in CALLEE_SAVED)
    # The last never holds an argument, so it is free while a call's arguments are being made.
    sse = (*XMM[: limit - 1], XMM[-1])
    return {WORD: general, ROOT: for_roots, SCALAR: sse, VECTOR: sse}


def class_of(type: Type) -> RegClass:
    """A v256 takes two registers of its class."""
    if type.is_float or type.is_vector:
        return VECTOR if type.size > 8 else SCALAR
    return ROOT if type is REF else WORD


_LEGACY = ("ax", "cx", "dx", "bx", "sp", "bp", "si", "di")
_NUMBERED = [f"r{number}" for number in range(8, 16)]
_NAMES = {
    8: ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", *(name + "b" for name in _NUMBERED)],
    16: [*_LEGACY, *(name + "w" for name in _NUMBERED)],
    32: [*("e" + name for name in _LEGACY), *(name + "d" for name in _NUMBERED)],
    64: [*("r" + name for name in _LEGACY), *_NUMBERED],
}
_VIRTUAL_SUFFIX = {8: "b", 16: "w", 32: "d"}


def register_name(reg: Reg, bits: int = 64) -> str:
    if reg >= FIRST_VIRTUAL:
        return f"v{reg}{_VIRTUAL_SUFFIX.get(bits, '')}"
    if reg >= XMM[0]:
        return f"xmm{reg - XMM[0]}"
    return _NAMES[bits][reg]
