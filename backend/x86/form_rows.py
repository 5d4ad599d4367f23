"""The notation in which forms.py writes its rows."""

from collections.abc import Iterable
from typing import TypedDict, Unpack

from backend.cfg.properties import Reg
from backend.x86.insn import Field, Flags, Flow, Form, Operand

ALL_FORMS: list[Form] = []
Sized = dict[int, Form]

EVERY = (8, 16, 32, 64)
WIDE = (32, 64)
XMM = 128

REG, RM, MEM, OPCODE = Field.REG, Field.RM, Field.MEM, Field.OPCODE
VVVV, BOTH = Field.VVVV, Field.BOTH


class _Details(TypedDict, total=False):
    digit: int
    fixed: tuple[tuple[Reg, ...], tuple[Reg, ...]]
    flow: Flow
    flags: Flags
    cpu: str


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
    """`code` is in the manual's style: a prefix, `W` for REX.W, `V` for VEX, and opcode bytes."""
    words = code.split()
    prefix = bytes.fromhex(words.pop(0)) if words[0] in ("66", "f2", "f3") else b""
    opcode = bytes.fromhex("".join(word for word in words if word not in ("W", "V")))
    wide, vex = "W" in words, "V" in words
    made = Form(
        mnemonic, width, operands, opcode=opcode, prefix=prefix, wide=wide, vex=vex, **details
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
    codes = {8: f"{code[:-2]}{int(code[-2:], 16) & ~1:02x}", 16: f"66 {code}", 32: code}
    forms = {}
    for width in widths:
        # Only `movabs` has room for a 64-bit immediate.
        fitted = [IMM32 if each is IMM and width == 64 else each for each in operands]
        forms[width] = form(
            mnemonic, codes.get(width, f"{code} W"), *fitted, width=width, **details
        )
    return forms


def scalar(stem: str, code: str, *operands: Operand) -> Sized:
    """An SSE operation on one f32 or one f64."""
    return {
        32: form(f"{stem}ss", f"f3 {code}", *operands, width=32),
        64: form(f"{stem}sd", f"f2 {code}", *operands, width=64),
    }
