"""DWARF call-frame information, for debuggers and profilers."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from backend.x86 import forms as f
from backend.x86.insn import Flow, Insn
from backend.x86.object import Listed
from backend.x86.registers import RBP, RBX, RSP

_ADVANCE_LOC4, _DEF_CFA_OFFSET, _OFFSET = 0x04, 0x0E, 0x80
# DWARF numbers r8 to r15 as the machine does.
_DWARF_NUMBERS = {RBX: 3, RBP: 6}

# Version 1; augmentation "zR"; code in bytes; data in steps of -8; the return address is column
# 16; addresses are 32 bits and relative. On entry the frame is rsp + 8, with the return address.
_COMMON_ENTRY = bytes.fromhex("00000000 01 7a5200 01 78 10 011b 0c0708 9001")


class UnwindInfo(NamedTuple):
    contents: bytes
    #: The places that must get the distance to an offset in the code, with that offset.
    relocations: list[tuple[int, int]]


def _unsigned(number: int) -> bytes:
    """LEB128"""
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + _unsigned(rest) if rest else bytes([low])


def _record(body: bytes) -> bytes:
    padded = body + bytes(-(len(body) + 4) % 8)
    return struct.pack("<I", len(padded)) + padded


def _rules(listing: list[Listed]) -> Iterator[bytes]:
    """Follow rsp through the prologue and each epilogue. Elsewhere it does not move."""
    described = listing[0].offset
    depth = in_body = 8
    for offset, size, insn in listing:
        if not isinstance(insn, Insn):
            continue
        saved, before = b"", depth
        if insn.form is f.PUSH:
            depth = in_body = depth + 8
            reg = insn.operands[0]
            saved = bytes([_OFFSET | _DWARF_NUMBERS.get(reg, reg)]) + _unsigned(depth // 8)
        elif insn.form is f.POP:
            depth -= 8
        elif insn.form.flow is Flow.EXIT:
            depth = in_body
        elif insn.operands[insn.form.written_at] == [RSP]:
            depth += insn.operands[1] if insn.form.mnemonic == "sub" else -insn.operands[1]
            in_body = max(in_body, depth)
        if depth != before:
            yield struct.pack("<BIB", _ADVANCE_LOC4, offset + size - described, _DEF_CFA_OFFSET)
            yield _unsigned(depth) + saved
            described = offset + size


def unwind_info(functions: Iterable[tuple[int, list[Listed]]]) -> UnwindInfo:
    """The .eh_frame section. Each function is a listing, and the offset that it counts from."""
    contents = bytearray(_record(_COMMON_ENTRY))
    relocations = []
    for base, listing in functions:
        start, end = listing[0].offset, listing[-1].offset + listing[-1].size
        relocations.append((len(contents) + 8, base + start))
        header = struct.pack("<IiIB", len(contents) + 4, 0, end - start, 0)
        contents += _record(header + b"".join(_rules(listing)))
    return UnwindInfo(bytes(contents), relocations)
