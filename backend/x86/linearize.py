"""From a graph of blocks to a sequence of labels and instructions."""

from collections.abc import Iterator

from backend.runtime import layout
from backend.x86 import forms as f
from backend.x86.function import MachineFunction
from backend.x86.insn import CallPoint, Flow, Insn, Label


def linearize(function: MachineFunction) -> list[Insn | Label]:
    """Control falls through where it can, and the calls of the trap routine come last."""
    blocks = function.graph.blocks
    labels = {block: Label(f".{block}", block.alignment) for block in blocks}

    items: list[Insn | Label] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if block.preds:
            items.append(labels[block])
        if block.succs:
            items += block.insns[:-1]
            targets = [labels[edge.target] for edge in block.succs]
            items += _leave(block.insns[-1], targets, labels[following] if following else None)
        else:
            items += block.insns

    for site, label in function.traps.items():
        call = Insn(f.CALL, [layout.TRAP], site.line)
        call.detail = CallPoint(trap_kind=site.kind)
        items += [label, call]
    return items


def _leave(last: Insn, targets: list[Label], following: Label | None) -> Iterator[Insn]:
    """Give a block's last instruction its targets."""
    if last.form.flow is Flow.TABLE:
        last.detail.targets[:] = targets
        yield last
        return
    onward = targets[0]
    if last.form.flow is Flow.CALL:
        last.detail.handler = targets[1]
        yield last
    elif last.form.flow is Flow.BRANCH:
        cond, (taken, onward) = f.CONDITION_OF[last.form], targets
        if taken is following:
            cond, taken, onward = cond.negated, onward, taken
        yield Insn(f.JCC[cond], [taken], last.line)
    if onward is not following:
        yield Insn(f.JMP, [onward], last.line)
