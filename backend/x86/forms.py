"""The instruction forms that the backend emits, one row each.

A name ends with its operands: R register, M memory, I immediate, X xmm register. A row that covers
several widths is a dictionary by width; for floats, that is the width of the number.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import TypedDict, Unpack

from backend.cfg.properties import Reg
from backend.x86.insn import Field, Flow, Form, Operand
from backend.x86.registers import CALLER_SAVED, RAX, RDX

ALL_FORMS: list[Form] = []
Sized = dict[int, Form]

EVERY = (8, 16, 32, 64)
WIDE = (32, 64)
XMM = 128


class Cond(IntEnum):
    """A condition on the flags, by its encoding."""

    O, NO, B, AE, E, NE, BE, A, S, NS, P, NP, L, GE, LE, G = range(16)  # noqa: E741

    @property
    def negated(self) -> "Cond":
        return Cond(self ^ 1)


class _Details(TypedDict, total=False):
    digit: int
    fixed_reads: tuple[Reg, ...]
    fixed_writes: tuple[Reg, ...]
    flow: Flow


REG, RM, MEM, OPCODE = Field.REG, Field.RM, Field.MEM, Field.OPCODE


def read(field: Field, bits: int = 0) -> Operand:
    return Operand(field, bits, reads=True)


def write(field: Field, bits: int = 0) -> Operand:
    return Operand(field, bits, writes=True)


def tied(field: Field, bits: int = 0) -> Operand:
    return Operand(field, bits, reads=True, writes=True)


IMM = Operand(Field.IMM)
IMM8 = Operand(Field.IMM, 8)
IMM32 = Operand(Field.IMM, 32)
CL = read(Field.IMPLIED, 8)


def form(
    mnemonic: str, code: str, *operands: Operand, width: int = 64, **details: Unpack[_Details]
) -> Form:
    """`code` is in the manual's style: an optional prefix, `W` for REX.W, then opcode bytes."""
    words = code.split()
    prefix = bytes.fromhex(words.pop(0)) if words[0] in ("66", "f2", "f3") else b""
    opcode = bytes.fromhex("".join(word for word in words if word != "W"))
    made = Form(
        mnemonic, width, operands, opcode=opcode, prefix=prefix, wide="W" in words, **details
    )
    ALL_FORMS.append(made)
    return made


def sized(
    mnemonic: str,
    code: str,
    *operands: Operand,
    widths: Iterable[int] = EVERY,
    **details: Unpack[_Details],
) -> Sized:
    """Integer forms, given the code for 32 bits. A byte form has its last bit clear."""
    codes = {
        8: f"{code[:-2]}{int(code[-2:], 16) & ~1:02x}",
        16: f"66 {code}",
        32: code,
        64: f"{code[:3]}W {code[3:]}" if code.startswith("f3") else f"W {code}",
    }
    forms = {}
    for width in widths:
        # Only `movabs` has room for a 64-bit immediate.
        fitted = [IMM32 if each is IMM and width == 64 else each for each in operands]
        forms[width] = form(mnemonic, codes[width], *fitted, width=width, **details)
    return forms


def scalar(stem: str, code: str, *operands: Operand) -> Sized:
    """An SSE operation on one f32 or one f64."""
    return {
        32: form(f"{stem}ss", f"f3 {code}", *operands, width=32),
        64: form(f"{stem}sd", f"f2 {code}", *operands, width=64),
    }


# Moves

MOV_RR = sized("mov", "89", write(RM), read(REG), widths=WIDE)
MOV_RM = sized("mov", "8b", write(REG), read(MEM), widths=WIDE)
MOV_MR = sized("mov", "89", write(MEM), read(REG))
MOV_MI = sized("mov", "c7", write(MEM), IMM, digit=0)
MOV_RI = {
    32: form("mov", "b8", write(OPCODE), IMM, width=32),
    64: form("mov", "W c7", write(RM), IMM32, digit=0),
}
MOVABS = form("movabs", "W b8", write(OPCODE), IMM)
LEA = form("lea", "W 8d", write(REG), Operand(MEM))
PUSH = form("push", "50", read(OPCODE))
POP = form("pop", "58", write(OPCODE))

# Extensions, by the source's width. Writing 32 bits clears the upper half.
MOVZX_RR = {
    8: form("movzx", "0f b6", write(REG), read(RM, 8), width=32),
    16: form("movzx", "0f b7", write(REG), read(RM, 16), width=32),
    32: MOV_RR[32],
}
MOVZX_RM = {
    8: form("movzx", "0f b6", write(REG), read(MEM, 8), width=32),
    16: form("movzx", "0f b7", write(REG), read(MEM, 16), width=32),
    **MOV_RM,
}
MOVSX_RR = {
    8: sized("movsx", "0f be", write(REG), read(RM, 8), widths=WIDE),
    16: sized("movsx", "0f bf", write(REG), read(RM, 16), widths=WIDE),
    32: sized("movsxd", "63", write(REG), read(RM, 32), widths=[64]),
}
MOVSXD_RM = form("movsxd", "W 63", write(REG), read(MEM, 32))

# Integer arithmetic


class Alu:
    """One of the eight classic operations, whose number gives all its opcodes."""

    def __init__(self, mnemonic: str, number: int, widths: Iterable[int]):
        first = read if mnemonic == "cmp" else tied
        code = f"{8 * number + 1:02x}"
        self.rr = sized(mnemonic, code, first(RM), read(REG), widths=widths)
        self.ri = sized(mnemonic, "81", first(RM), IMM, widths=widths, digit=number)
        longer = [width for width in widths if width > 8]
        self._ri8 = sized(mnemonic, "83", first(RM), IMM8, widths=longer, digit=number)

    def with_immediate(self, width: int, value: int) -> Form:
        return self._ri8[width] if width > 8 and -128 <= value < 128 else self.ri[width]


ADD = Alu("add", 0, EVERY)
OR = Alu("or", 1, WIDE)
AND = Alu("and", 4, WIDE)
SUB = Alu("sub", 5, EVERY)
XOR = Alu("xor", 6, WIDE)
CMP = Alu("cmp", 7, EVERY)
CMP_RM = form("cmp", "W 3b", read(REG), read(MEM))
TEST_RR = sized("test", "85", read(RM), read(REG))
NOT = sized("not", "f7", tied(RM), digit=2, widths=WIDE)
NEG = sized("neg", "f7", tied(RM), digit=3)

IMUL_RR = sized("imul", "0f af", tied(REG), read(RM), widths=(16, 32, 64))
IMUL_RRI = sized("imul", "69", write(REG), read(RM), IMM, widths=WIDE)
IMUL_AL = form("imul", "f6", read(RM), width=8, digit=5, fixed_reads=(RAX,), fixed_writes=(RAX,))
MUL_RAX = form("mul", "W f7", read(RM), digit=4, fixed_reads=(RAX,), fixed_writes=(RAX, RDX))
IMUL_RAX = form("imul", "W f7", read(RM), digit=5, fixed_reads=(RAX,), fixed_writes=(RAX, RDX))

_PAIR = (RAX, RDX)
DIV = sized("div", "f7", read(RM), widths=WIDE, digit=6, fixed_reads=_PAIR, fixed_writes=_PAIR)
IDIV = sized("idiv", "f7", read(RM), widths=WIDE, digit=7, fixed_reads=_PAIR, fixed_writes=_PAIR)
SIGN_TO_RDX = {
    32: form("cdq", "99", width=32, fixed_reads=(RAX,), fixed_writes=(RDX,)),
    64: form("cqo", "W 99", fixed_reads=(RAX,), fixed_writes=(RDX,)),
}


class Shift:
    def __init__(self, mnemonic: str, digit: int):
        self.ri = sized(mnemonic, "c1", tied(RM), IMM8, digit=digit)
        self.cl = sized(mnemonic, "d3", tied(RM), CL, digit=digit)


ROL, ROR = Shift("rol", 0), Shift("ror", 1)
SHL, SHR, SAR = Shift("shl", 4), Shift("shr", 5), Shift("sar", 7)

# For a source of zero, bsf and bsr leave nothing useful in their destination.
BSF = sized("bsf", "0f bc", write(REG), read(RM), widths=WIDE)
BSR = sized("bsr", "0f bd", write(REG), read(RM), widths=WIDE)
POPCNT = sized("popcnt", "f3 0f b8", write(REG), read(RM), widths=WIDE)
BSWAP = sized("bswap", "0f c8", tied(OPCODE), widths=WIDE)

# Conditions and control


def _suffix(cond: Cond) -> str:
    return cond.name.lower()


SETCC = {
    cond: form(f"set{_suffix(cond)}", f"0f {0x90 + cond:x}", write(RM), width=8, digit=0)
    for cond in Cond
}
CMOV = {
    cond: sized(f"cmov{_suffix(cond)}", f"0f {0x40 + cond:x}", tied(REG), read(RM), widths=WIDE)
    for cond in Cond
}

_REL8, _REL32 = Operand(Field.TARGET, 8), Operand(Field.TARGET, 32)
JMP = form("jmp", "e9", _REL32, flow=Flow.JUMP)
JCC = {
    cond: form(f"j{_suffix(cond)}", f"0f {0x80 + cond:x}", _REL32, flow=Flow.BRANCH)
    for cond in Cond
}
CONDITION_OF = {jump: cond for cond, jump in JCC.items()}
SHORT_JUMP = {
    JMP: form("jmp", "eb", _REL8),
    **{JCC[cond]: form(JCC[cond].mnemonic, f"{0x70 + cond:x}", _REL8) for cond in Cond},
}
JMP_R = form("jmp", "ff", read(RM), digit=4, flow=Flow.TABLE)
CALL = form("call", "e8", _REL32, fixed_writes=CALLER_SAVED, flow=Flow.CALL)
CALL_R = form("call", "ff", read(RM), digit=2, fixed_writes=CALLER_SAVED, flow=Flow.CALL)
RET = form("ret", "c3", flow=Flow.EXIT)
TAIL = form("jmp", "e9", _REL32, flow=Flow.EXIT)
TAIL_R = form("jmp", "ff", read(RM), digit=4, flow=Flow.EXIT)

# These have no bytes, and show only in listings.
KEEP = Form("; live", 64, [read(Field.IMPLIED)], opcode=b"")
NOTE = Form(";", 64, [], opcode=b"")
#: Ends a block after a call that never returns.
NO_RETURN = Form("; no return", 64, [], opcode=b"", flow=Flow.JUMP)

# SSE

_TO, _FROM, _BOTH = write(REG, XMM), read(RM, XMM), tied(REG, XMM)

MOVAPS_XX = form("movaps", "0f 28", _TO, _FROM)
MOVS_XM = scalar("mov", "0f 10", _TO, read(MEM))
MOVS_MX = scalar("mov", "0f 11", write(MEM), read(REG, XMM))
# Nothing promises that a vector in memory is aligned.
MOVUPS_XM = form("movups", "0f 10", _TO, read(MEM), width=XMM)
MOVUPS_MX = form("movups", "0f 11", write(MEM), read(REG, XMM), width=XMM)
MOVLHPS = form("movlhps", "0f 16", _BOTH, _FROM)
MOVD_XR = {
    32: form("movd", "66 0f 6e", _TO, read(RM), width=32),
    64: form("movq", "66 W 0f 6e", _TO, read(RM)),
}
MOVD_RX = {
    32: form("movd", "66 0f 7e", write(RM), read(REG, XMM), width=32),
    64: form("movq", "66 W 0f 7e", write(RM), read(REG, XMM)),
}

ADDS = scalar("add", "0f 58", _BOTH, _FROM)
MULS = scalar("mul", "0f 59", _BOTH, _FROM)
SUBS = scalar("sub", "0f 5c", _BOTH, _FROM)
MINS = scalar("min", "0f 5d", _BOTH, _FROM)
DIVS = scalar("div", "0f 5e", _BOTH, _FROM)
MAXS = scalar("max", "0f 5f", _BOTH, _FROM)
SQRTS = scalar("sqrt", "0f 51", _TO, _FROM)
ROUNDS = {
    32: form("roundss", "66 0f 3a 0a", _TO, _FROM, IMM8, width=32),
    64: form("roundsd", "66 0f 3a 0b", _TO, _FROM, IMM8),
}
ANDPS = form("andps", "0f 54", _BOTH, _FROM)
ORPS = form("orps", "0f 56", _BOTH, _FROM)
XORPS = form("xorps", "0f 57", _BOTH, _FROM)
UCOMIS = {
    32: form("ucomiss", "0f 2e", read(REG, XMM), _FROM, width=32),
    64: form("ucomisd", "66 0f 2e", read(REG, XMM), _FROM),
}

# Conversions, by the width of the float that they read or, for integer sources, write.
CVT_FLOAT = {
    32: form("cvtss2sd", "f3 0f 5a", _TO, _FROM, width=32),
    64: form("cvtsd2ss", "f2 0f 5a", _TO, _FROM),
}
CVT_FROM_INT = scalar("cvtsi2", "W 0f 2a", _TO, read(RM, 64))
CVT_TO_INT = {
    32: form("cvttss2si", "f3 W 0f 2c", write(REG, 64), _FROM, width=32),
    64: form("cvttsd2si", "f2 W 0f 2c", write(REG, 64), _FROM),
}

MOV_RR[64].is_move = MOVAPS_XX.is_move = True
