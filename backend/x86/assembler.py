"""From machine functions to one object, with each jump as short as it can be."""

import struct
from collections.abc import Iterable
from itertools import accumulate

from backend.runtime import layout
from backend.x86 import forms as f
from backend.x86.encoder import encode
from backend.x86.frame_table import PlacedCall, frame_table
from backend.x86.function import MachineFunction
from backend.x86.insn import Flow, Insn, JumpTable, Label
from backend.x86.linearize import linearize
from backend.x86.object import CodeObject, Listed

_SHORT_JUMP_BYTES = 2
#: By length.
_NOPS = [b"", b"\x90", b"\x66\x90", b"\x0f\x1f\x00", b"\x0f\x1f\x40\x00", b"\x0f\x1f\x44\x00\x00"]
_NOPS += [b"\x66" + _NOPS[5], b"\x0f\x1f\x80" + bytes(4), b"\x0f\x1f\x84" + bytes(5)]


def assemble(functions: Iterable[MachineFunction]) -> CodeObject:
    """The code, and after it the frame table, the jump tables and the constant pool."""
    result = CodeObject()
    result.internal[layout.CODE_START] = 0
    calls: list[PlacedCall] = []
    tables: list[JumpTable] = []
    pool: dict[str, bytes] = {}
    for function in functions:
        append_code(result, [Label(alignment=function.graph.entry.alignment)])
        append_function(result, function.name, linearize(function))
        pool |= function.pool
        result.events |= function.events
        for offset, size, item in result.listed(function.name):
            if isinstance(item, Insn) and item.detail is not None:
                if item.form.flow is Flow.CALL:
                    calls.append(PlacedCall(function, item, offset + size))
                elif item.form.flow is Flow.TABLE:
                    tables.append(item.detail)

    result.align(4)
    result.internal[layout.FRAMES] = len(result.code)
    result.code += frame_table(calls, len(result.code))
    for table in tables:
        result.align(4)
        start = result.internal[table.symbol] = len(result.code)
        distances = [table.targets[entry].offset - start for entry in table.entries]
        result.code += struct.pack(f"<{len(distances)}i", *distances)
    for symbol, constant in sorted(pool.items(), key=lambda item: -len(item[1])):
        result.align(min(len(constant), 16))
        result.internal[symbol] = len(result.code)
        result.code += constant
    return result


def append_function(result: CodeObject, name: str, items: list[Insn | Label]) -> None:
    result.functions[name], first = len(result.code), len(result.listing)
    append_code(result, items)
    result.extents[name] = slice(first, len(result.listing))


def append_code(result: CodeObject, items: list[Insn | Label]) -> None:
    """Encode a sequence whose jumps all lead to its own labels."""
    encoded = {}
    sizes = []
    jumps: dict[int, Insn] = {}
    label_index = {}
    for index, item in enumerate(items):
        if isinstance(item, Label):
            label_index[item] = index
            sizes.append(0)
        elif item.form in f.SHORT_JUMP and isinstance(item.operands[0], Label):
            jumps[index] = item
            sizes.append(_SHORT_JUMP_BYTES)
        else:
            encoded[index] = encode(item)
            sizes.append(len(encoded[index][0]))

    offsets = _relax(jumps, label_index, sizes, len(result.code))
    for label, index in label_index.items():
        label.offset = offsets[index + 1]

    for index, item in enumerate(items):
        if isinstance(item, Label):
            result.listing.append(Listed(offsets[index], sizes[index], item))
            result.code += _padding(sizes[index])
            continue
        if index in jumps:
            form = f.SHORT_JUMP[item.form] if sizes[index] == _SHORT_JUMP_BYTES else item.form
            item = Insn(form, item.operands, item.line)
            encoded[index] = encode(Insn(form, [item.operands[0].offset - offsets[index + 1]]))
        code, relocation = encoded[index]
        if relocation is not None:
            result.relocations.append(relocation.moved(offsets[index]))
        result.listing.append(Listed(offsets[index], len(code), item))
        result.code += code


def _padding(size: int) -> bytes:
    whole, rest = divmod(size, len(_NOPS) - 1)
    return _NOPS[-1] * whole + _NOPS[rest]


def _relax(
    jumps: dict[int, Insn], label_index: dict[Label, int], sizes: list[int], start: int
) -> list[int]:
    """Lengthen jumps until all reach, and return every item's offset. Jumps only grow.

    The size of a label is that of the padding before it.
    """
    short = dict(jumps)
    aligned = [
        (index, label.alignment) for label, index in label_index.items() if label.alignment > 1
    ]
    while True:
        offset, done = start, 0
        for index, alignment in aligned:
            offset += sum(sizes[done:index])
            sizes[index], done = -offset % alignment, index
        offsets = list(accumulate(sizes, initial=start))
        too_far = [
            index
            for index, jump in short.items()
            if not -128 <= offsets[label_index[jump.operands[0]] + 1] - offsets[index + 1] < 128
        ]
        if not too_far:
            return offsets
        for index in too_far:
            sizes[index] = len(short.pop(index).form.opcode) + 4
