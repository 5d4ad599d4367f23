"""The frame table: what the unwinder and the collector know about each return address."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from backend.runtime.layout import FRAME_ENTRY, FrameEntry
from backend.x86.function import MachineFunction
from backend.x86.insn import CallPoint, Insn
from backend.x86.registers import CALLEE_SAVED


class PlacedCall(NamedTuple):
    function: MachineFunction
    insn: Insn
    return_offset: int


def frame_table(calls: Sequence[PlacedCall], start: int) -> bytes:
    """The table for these calls, in order, as it must be at offset `start` of the code."""
    entries = bytearray(struct.pack("<i", len(calls)))
    pool_start = len(entries) + FRAME_ENTRY.size * len(calls)
    pool = bytearray()
    pooled: dict[bytes, int] = {}

    def intern(contents: bytes) -> int:
        if contents not in pooled:
            pooled[contents] = pool_start + len(pool)
            pool.extend(contents)
        return pooled[contents]

    def string(text: str) -> int:
        return intern(text.encode() + b"\0")

    for function, insn, return_offset in calls:
        point: CallPoint = insn.detail
        # A slot's offset counts from just above the return address.
        roots = [8 + slot.offset for slot in point.roots]
        entry = FrameEntry(
            return_address=return_offset - start,
            frame_bytes=function.incoming.offset,
            handler=point.handler.offset - start if point.handler else 0,
            saved=sum(1 << CALLEE_SAVED.index(reg) for reg in function.saved),
            roots=intern(struct.pack(f"<i{len(roots)}i", len(roots), *roots)) if roots else 0,
            line=insn.line,
            trap_kind=string(point.trap_kind) if point.trap_kind else 0,
            function=string(function.name) if point.is_traced else 0,
        )
        entries += FRAME_ENTRY.pack(*entry)
    return bytes(entries + pool)
