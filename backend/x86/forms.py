"""The instruction forms that the backend emits, one row each.

A name ends with its operands: R register, M memory, I immediate, X xmm register. A row that covers
several widths is a dictionary by width; for floats, that is the width of the number.
"""

from collections.abc import Sequence
from enum import IntEnum

from backend.x86.form_rows import (
    BOTH,
    CL,
    EVERY,
    IMM,
    IMM8,
    IMM32,
    MEM,
    OPCODE,
    REG,
    RM,
    VVVV,
    WIDE,
    XMM,
    form,
    read,
    scalar,
    sized,
    tied,
    write,
)
from backend.x86.insn import Field, Flags, Flow, Form, Operand
from backend.x86.registers import CALLER_SAVED, RAX, RDX

READS, CLOBBERS, RESULT = Flags.READS, Flags.CLOBBERS, Flags.RESULT


class Cond(IntEnum):
    """A condition on the flags, by its encoding."""

    O, NO, B, AE, E, NE, BE, A, S, NS, P, NP, L, GE, LE, G = range(16)  # noqa: E741

    @property
    def negated(self) -> "Cond":
        return Cond(self ^ 1)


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
ZERO = form("xor", "31", write(BOTH), width=32, flags=CLOBBERS)
LEA = sized("lea", "8d", write(REG), Operand(MEM), widths=WIDE)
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
MOVSX_RR, MOVSX_RM = (
    {
        8: sized("movsx", "0f be", write(REG), read(source, 8), widths=WIDE),
        16: sized("movsx", "0f bf", write(REG), read(source, 16), widths=WIDE),
        32: sized("movsxd", "63", write(REG), read(source, 32), widths=[64]),
    }
    for source in (RM, MEM)
)

# Integer arithmetic


class Alu:
    """One of the eight classic operations, whose number gives all its opcodes.

    `widths` are those of its forms on registers. In memory it works at every width.
    """

    def __init__(self, mnemonic: str, number: int, widths: Sequence[int]):
        first, flags = (read, CLOBBERS) if mnemonic == "cmp" else (tied, RESULT)
        to_rm, to_reg = f"{8 * number + 1:02x}", f"{8 * number + 3:02x}"
        self.rr = sized(mnemonic, to_rm, first(RM), read(REG), widths=widths, flags=flags)
        self.rm = sized(mnemonic, to_reg, first(REG), read(MEM), widths=widths, flags=flags)
        self.mr = sized(mnemonic, to_rm, first(MEM), read(REG), flags=flags)
        self._immediate = {}
        for field, own in (RM, widths), (MEM, EVERY):
            longer = [width for width in own if width > 8]
            for code, size, some in ("81", IMM, own), ("83", IMM8, longer):
                row = sized(
                    mnemonic, code, first(field), size, widths=some, digit=number, flags=flags
                )
                self._immediate[field, size is IMM8] = row

    def with_immediate(self, width: int, value: int, field: Field = RM) -> Form:
        return self._immediate[field, width > 8 and -128 <= value < 128][width]


ADD = Alu("add", 0, EVERY)
OR = Alu("or", 1, WIDE)
AND = Alu("and", 4, WIDE)
SUB = Alu("sub", 5, EVERY)
XOR = Alu("xor", 6, WIDE)
CMP = Alu("cmp", 7, EVERY)
TEST_RR = sized("test", "85", read(RM), read(REG), flags=CLOBBERS)
TEST_RI = sized("test", "f7", read(RM), IMM, digit=0, flags=CLOBBERS)
BT_RR = sized("bt", "0f a3", read(RM), read(REG), widths=WIDE, flags=CLOBBERS)
BT_RI = form("bt", "W 0f ba", read(RM), IMM8, digit=4, flags=CLOBBERS)
NOT = sized("not", "f7", tied(RM), digit=2, widths=WIDE)
NEG = sized("neg", "f7", tied(RM), digit=3, flags=RESULT)

IMUL_RR = sized("imul", "0f af", tied(REG), read(RM), widths=(16, 32, 64), flags=CLOBBERS)
IMUL_RM = sized("imul", "0f af", tied(REG), read(MEM), widths=WIDE, flags=CLOBBERS)
IMUL_RRI = sized("imul", "69", write(REG), read(RM), IMM, widths=WIDE, flags=CLOBBERS)
IMUL_RMI = sized("imul", "69", write(REG), read(MEM), IMM, widths=WIDE, flags=CLOBBERS)

_RAX, _PAIR = (RAX,), (RAX, RDX)
IMUL_AL = form("imul", "f6", read(RM), width=8, digit=5, fixed=(_RAX, _RAX), flags=CLOBBERS)
MUL_RAX = form("mul", "W f7", read(RM), digit=4, fixed=(_RAX, _PAIR), flags=CLOBBERS)
IMUL_RAX = form("imul", "W f7", read(RM), digit=5, fixed=(_RAX, _PAIR), flags=CLOBBERS)
DIV = sized("div", "f7", read(RM), widths=WIDE, digit=6, fixed=(_PAIR, _PAIR), flags=CLOBBERS)
IDIV = sized("idiv", "f7", read(RM), widths=WIDE, digit=7, fixed=(_PAIR, _PAIR), flags=CLOBBERS)
SIGN_TO_RDX = {
    32: form("cdq", "99", width=32, fixed=(_RAX, (RDX,))),
    64: form("cqo", "W 99", fixed=(_RAX, (RDX,))),
}


class Shift:
    """A count of zero leaves the flags as they were, so they never tell of the result."""

    def __init__(self, mnemonic: str, digit: int):
        self.ri = sized(mnemonic, "c1", tied(RM), IMM8, digit=digit, flags=CLOBBERS)
        self.cl = sized(mnemonic, "d3", tied(RM), CL, digit=digit, flags=CLOBBERS)


ROL, ROR = Shift("rol", 0), Shift("ror", 1)
SHL, SHR, SAR = Shift("shl", 4), Shift("shr", 5), Shift("sar", 7)

# For a source of zero, bsf and bsr leave nothing useful in their destination.
BSF = sized("bsf", "0f bc", write(REG), read(RM), widths=WIDE, flags=CLOBBERS)
BSR = sized("bsr", "0f bd", write(REG), read(RM), widths=WIDE, flags=CLOBBERS)
BSWAP = sized("bswap", "0f c8", tied(OPCODE), widths=WIDE)

# Beyond the baseline: popcnt is in x86-64-v2, and the rest are in v3.
POPCNT, TZCNT, LZCNT = (
    sized(name, f"f3 0f {code}", write(REG), read(RM), widths=WIDE, flags=CLOBBERS, cpu=cpu)
    for name, code, cpu in [("popcnt", "b8", "v2"), ("tzcnt", "bc", "v3"), ("lzcnt", "bd", "v3")]
)
SHLX, SARX, SHRX = (
    sized(name, f"{prefix} V 0f 38 f7", write(REG), read(RM), read(VVVV), widths=WIDE, cpu="v3")
    for name, prefix in [("shlx", "66"), ("sarx", "f3"), ("shrx", "f2")]
)
RORX = sized("rorx", "f2 V 0f 3a f0", write(REG), read(RM), IMM8, widths=WIDE, cpu="v3")
ANDN = sized(
    "andn", "V 0f 38 f2", write(REG), read(VVVV), read(RM), widths=WIDE, flags=RESULT, cpu="v3"
)
BLSR = sized(
    "blsr", "V 0f 38 f3", write(VVVV), read(RM), widths=WIDE, digit=1, flags=RESULT, cpu="v3"
)

# Conditions and control

_SUFFIXES: dict[Cond, str] = {
    cond: cond.name.lower() for cond in Cond if cond not in (Cond.O, Cond.NO)
}
# Overflow only ever leads to a trap.
_JUMP_SUFFIXES = {Cond.O: "o", **_SUFFIXES}
_REL8, _REL32 = Operand(Field.TARGET, 8), Operand(Field.TARGET, 32)

SETCC = {
    cond: form(f"set{name}", f"0f {0x90 + cond:x}", write(RM), width=8, digit=0, flags=READS)
    for cond, name in _SUFFIXES.items()
}
CMOV = {
    cond: sized(f"cmov{name}", f"0f {0x40 + cond:x}", tied(REG), read(RM), widths=WIDE, flags=READS)
    for cond, name in _SUFFIXES.items()
}
JCC = {
    cond: form(f"j{name}", f"0f {0x80 + cond:x}", _REL32, flow=Flow.BRANCH, flags=READS)
    for cond, name in _JUMP_SUFFIXES.items()
}
CONDITION_OF = {each: cond for table in (JCC, SETCC) for cond, each in table.items()}
CONDITION_OF |= {each: cond for cond, row in CMOV.items() for each in row.values()}
JMP = form("jmp", "e9", _REL32, flow=Flow.JUMP)
SHORT_JUMP = {
    JMP: form("jmp", "eb", _REL8, flow=Flow.JUMP),
    **{
        JCC[cond]: form(f"j{name}", f"{0x70 + cond:x}", _REL8, flow=Flow.BRANCH, flags=READS)
        for cond, name in _JUMP_SUFFIXES.items()
    },
}
JMP_R = form("jmp", "ff", read(RM), digit=4, flow=Flow.TABLE)
CALL = form("call", "e8", _REL32, fixed=((), CALLER_SAVED), flow=Flow.CALL, flags=CLOBBERS)
CALL_R = form(
    "call", "ff", read(RM), digit=2, fixed=((), CALLER_SAVED), flow=Flow.CALL, flags=CLOBBERS
)
RET = form("ret", "c3", flow=Flow.EXIT)
TAIL = form("jmp", "e9", _REL32, flow=Flow.EXIT)
TAIL_R = form("jmp", "ff", read(RM), digit=4, flow=Flow.EXIT)

# These have no bytes, and show only in listings.
KEEP = Form("; live", 64, [read(Field.IMPLIED)], opcode=b"")
NOTE = Form(";", 64, [], opcode=b"")
#: Ends a block after a call that never returns.
NO_RETURN = Form("; no return", 64, [], opcode=b"", flow=Flow.JUMP)

# SSE. An operation on one number keeps the rest of its destination, which then counts as garbage.

_TO, _FROM, _ONTO = write(REG, XMM), read(RM, XMM), tied(REG, XMM)

MOVAPS_XX = form("movaps", "0f 28", _TO, _FROM, width=XMM)
ZERO_X = form("xorps", "0f 57", write(BOTH, XMM), width=XMM)
MOVS_XM = scalar("mov", "0f 10", _TO, read(MEM))
MOVS_MX = scalar("mov", "0f 11", write(MEM), read(REG, XMM))
# Nothing promises that a vector in memory is aligned.
MOVUPS_XM = form("movups", "0f 10", _TO, read(MEM), width=XMM)
MOVUPS_MX = form("movups", "0f 11", write(MEM), read(REG, XMM), width=XMM)
MOVD_XR = {
    32: form("movd", "66 0f 6e", _TO, read(RM), width=32),
    64: form("movq", "66 W 0f 6e", _TO, read(RM)),
}
MOVD_RX = {
    32: form("movd", "66 0f 7e", write(RM), read(REG, XMM), width=32),
    64: form("movq", "66 W 0f 7e", write(RM), read(REG, XMM)),
}


class Sse:
    def __init__(self, stem: str, code: str):
        self.xx = scalar(stem, code, _ONTO, _FROM)
        self.xm = scalar(stem, code, _ONTO, read(MEM))


ADDS, MULS = Sse("add", "0f 58"), Sse("mul", "0f 59")
SUBS, DIVS = Sse("sub", "0f 5c"), Sse("div", "0f 5e")
MINS, MAXS = scalar("min", "0f 5d", _ONTO, _FROM), scalar("max", "0f 5f", _ONTO, _FROM)
SQRTS = scalar("sqrt", "0f 51", tied(BOTH, XMM))
ROUNDS = {
    32: form("roundss", "66 0f 3a 0a", tied(BOTH, XMM), IMM8, width=32, cpu="v2"),
    64: form("roundsd", "66 0f 3a 0b", tied(BOTH, XMM), IMM8, cpu="v2"),
}
ANDPS_XX = form("andps", "0f 54", _ONTO, _FROM, width=XMM)
ORPS_XX = form("orps", "0f 56", _ONTO, _FROM, width=XMM)
# These read 16 bytes, which must be aligned. Only the constant pool is fit for them.
ANDPS_XM = form("andps", "0f 54", _ONTO, read(MEM), width=XMM)
XORPS_XM = form("xorps", "0f 57", _ONTO, read(MEM), width=XMM)
UCOMIS_XX, UCOMIS_XM = (
    {
        32: form("ucomiss", "0f 2e", read(REG, XMM), source, width=32, flags=CLOBBERS),
        64: form("ucomisd", "66 0f 2e", read(REG, XMM), source, flags=CLOBBERS),
    }
    for source in (_FROM, read(MEM))
)

# Conversions, by the width of the float that they write or, for integer results, read.
CVT_FLOAT = {
    32: form("cvtsd2ss", "f2 0f 5a", tied(BOTH, XMM), width=32),
    64: form("cvtss2sd", "f3 0f 5a", tied(BOTH, XMM)),
}
CVT_FROM_INT = scalar("cvtsi2", "W 0f 2a", _ONTO, read(RM, 64))
CVT_TO_INT = {
    32: form("cvttss2si", "f3 W 0f 2c", write(REG, 64), _FROM, width=32),
    64: form("cvttsd2si", "f2 W 0f 2c", write(REG, 64), _FROM),
}

MOV_RR[64].is_move = MOVAPS_XX.is_move = True
