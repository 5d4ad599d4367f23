"""From a graph of blocks to a sequence of labels and instructions."""

from backend.cfg.graph import Block
from backend.x86 import forms as f
from backend.x86.function import MachineFunction, TrapSite
from backend.x86.insn import Insn, Label
from backend.x86.object import TRAP_HANDLER
from backend.x86.registers import RDI


def linearize(function: MachineFunction, trap_numbers: dict[TrapSite, int]) -> list[Insn | Label]:
    """Control falls through where it can. Trap sites are numbered across the module."""
    blocks = function.graph.blocks
    destination = _skip_empty_blocks(blocks)
    blocks = [block for block in blocks if destination[block] is block]
    labels = {block: Label(f".{block}") for block in blocks}

    items: list[Insn | Label] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if block.preds:
            items.append(labels[block])
        if not block.succs:
            items += block.insns
            continue
        *body, last = block.insns
        items += body
        targets = [destination[edge.target] for edge in block.succs]
        if len(targets) == 2:
            cond = f.CONDITION_OF[last.form]
            if targets[0] is following:
                cond, targets = cond.negated, targets[::-1]
            items.append(Insn(f.JCC[cond], [labels[targets[0]]], last.line))
        if targets[-1] is not following:
            items.append(Insn(f.JMP, [labels[targets[-1]]], last.line))

    for site, label in function.traps.items():
        number = trap_numbers.setdefault(site, len(trap_numbers))
        items.append(label)
        items.append(Insn(f.MOV_RI[32], [RDI, number], site.line))
        items.append(Insn(f.CALL, [TRAP_HANDLER], site.line))
    return items


def _skip_empty_blocks(blocks: list[Block[Insn]]) -> dict[Block[Insn], Block[Insn]]:
    """Where control really arrives when it is sent to each block."""
    destination: dict[Block[Insn], Block[Insn]] = {blocks[0]: blocks[0]}
    for block in blocks:
        passed = {}
        while block not in destination and block not in passed:
            passed[block] = True
            if len(block.insns) == 1 and len(block.succs) == 1:
                block = block.succs[0].target
        for each in passed:
            destination[each] = destination.get(block, block)
    return destination
