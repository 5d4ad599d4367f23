"""From one instruction to its bytes."""

from functools import lru_cache
from typing import Any, NamedTuple

from backend.cfg.properties import Slot
from backend.x86.insn import Field, Form, Insn, Mem

_REX, _REX_W, _REX_R, _REX_X, _REX_B = 0x40, 0x48, 0x44, 0x42, 0x41
_VEX_ESCAPES = {b"\x0f\x38": 2, b"\x0f\x3a": 3}
_VEX_PREFIXES = {b"": 0, b"\x66": 1, b"\xf3": 2, b"\xf2": 3}
_SCALE_BITS = {1: 0x00, 2: 0x40, 4: 0x80, 8: 0xC0}
# Values of ModRM.rm, or of a SIB field, that do not mean the register with that number.
_SIB_FOLLOWS = _NO_INDEX = 4
_RIP_RELATIVE = 5
_REG, _RM, _MEM, _OPCODE, _IMM, _TARGET = (
    Field.REG, Field.RM, Field.MEM, Field.OPCODE, Field.IMM, Field.TARGET,
)  # fmt: skip


class Relocation(NamedTuple):
    """The 32 bits at `offset` become symbol + addend - their own address."""

    offset: int
    symbol: str
    addend: int

    def moved(self, distance: int) -> "Relocation":
        return Relocation(self.offset + distance, self.symbol, self.addend)


def encode(insn: Insn) -> tuple[bytes, Relocation | None]:
    """A target is a symbol, or the distance from the end of the instruction."""
    form = insn.form
    return (_encode_again if form.memory_at is None else _encode)(form, *insn.operands)


def _encode(form: Form, *operands: Any) -> tuple[bytes, Relocation | None]:
    if not form.opcode:
        return b"", None
    rex = _REX_W if form.wide else 0
    opcode = form.opcode
    reg_field = form.digit or 0
    address = bytearray()
    trailer = b""
    extra_register = 0
    symbol, addend, symbol_tail = None, 0, 0

    for operand, value in zip(form.operands, operands, strict=True):
        field = operand.field
        if field is _IMM or field is _TARGET:
            if isinstance(value, str):
                symbol, symbol_tail, value = value, 4, 0
            trailer = value.to_bytes(operand.bits // 8, "little", signed=True)
            continue
        if field is _MEM:
            rex |= _encode_address(value, address)
            if isinstance(value.anchor, str):
                symbol, addend = value.anchor, value.displacement
            continue
        # Without a REX prefix, byte registers 4 to 7 would be ah, ch, dh and bh.
        if operand.bits == 8 and 4 <= value < 8:
            rex |= _REX
        if field is _REG:
            reg_field = value & 7
            rex |= _REX_R if value & 8 else 0
        elif field is _RM:
            address.append(0xC0 | value & 7)
            rex |= _REX_B if value & 8 else 0
        elif field is _OPCODE:
            opcode = opcode[:-1] + bytes([opcode[-1] | value & 7])
            rex |= _REX_B if value & 8 else 0
        elif field is Field.BOTH:
            reg_field = value & 7
            address.append(0xC0 | value & 7)
            rex |= _REX_R | _REX_B if value & 8 else 0
        elif field is Field.VVVV:
            extra_register = value

    if address:
        address[0] |= reg_field << 3
    if form.vex:
        code = _vex(form, rex, extra_register) + address + trailer
    else:
        code = form.prefix + (bytes([rex]) if rex else b"") + opcode + address + trailer
    if symbol is None:
        return code, None
    # The CPU counts from the end of the instruction, which lies past any immediate.
    tail = symbol_tail or 4 + len(trailer)
    return code, Relocation(len(code) - tail, symbol, addend - tail)


#: Instructions on registers alone come up over and over.
_encode_again = lru_cache(maxsize=1 << 14)(_encode)


def _vex(form: Form, rex: int, register: int) -> bytes:
    """Three bytes that stand for the prefix, REX and the opcode's escape; then the opcode."""
    escape = _VEX_ESCAPES[form.opcode[:-1]]
    last = (rex & 8) << 4 | (~register & 15) << 3 | _VEX_PREFIXES[form.prefix]
    return bytes([0xC4, (~rex & 7) << 5 | escape, last, form.opcode[-1]])


def _encode_address(address: Mem, out: bytearray) -> int:
    """Append ModRM, SIB and displacement. Returns the REX bits that they need."""
    base, displacement, anchor, index, scale = address
    if base is None:
        out += bytes([_RIP_RELATIVE, 0, 0, 0, 0])
        return 0
    if isinstance(anchor, Slot):
        displacement += anchor.offset

    # With no displacement, rbp and r13 would mean rip-relative.
    if displacement == 0 and base & 7 != _RIP_RELATIVE:
        mode, size = 0x00, 0
    elif -128 <= displacement < 128:
        mode, size = 0x40, 1
    else:
        mode, size = 0x80, 4

    rex = _REX_B if base & 8 else 0
    if index is not None:
        out += bytes([mode | _SIB_FOLLOWS, _SCALE_BITS[scale] | (index & 7) << 3 | base & 7])
        rex |= _REX_X if index & 8 else 0
    elif base & 7 == _SIB_FOLLOWS:
        out += bytes([mode | _SIB_FOLLOWS, _NO_INDEX << 3 | base & 7])
    else:
        out.append(mode | base & 7)
    out += displacement.to_bytes(size, "little", signed=True)
    return rex
