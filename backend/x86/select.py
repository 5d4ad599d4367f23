"""From an SSA function to machine code over virtual registers."""

from collections import defaultdict

from backend.cfg.graph import Block, EdgeKind
from backend.ssa.values import SsaFunction
from backend.x86 import forms as f
from backend.x86 import rules  # noqa: F401  (importing the rules registers them)
from backend.x86.function import MachineFunction
from backend.x86.insn import Insn, Label
from backend.x86.selector import Selector, rule


def select(source: SsaFunction) -> MachineFunction:
    """Requires the blocks in reverse postorder, so that backwards every use precedes its value."""
    s = Selector(source)
    pieces: list[list[Insn | Label]] = []
    for block in reversed(source.graph.blocks):
        s.block = block
        s.in_block = set(block.insns)
        for value in reversed(block.insns):
            if value in s.regs or value.has_effect:
                s.code = []
                s.line = value.line
                rule.apply(s, value)
                pieces.append(s.code)
        pieces.append([s.labels[block]])
    _cut_into_blocks(s.function, [item for piece in reversed(pieces) for item in piece])
    return s.function


def _cut_into_blocks(function: MachineFunction, code: list[Insn | Label]) -> None:
    """Rules write straight code with labels; the allocator needs a graph."""
    graph = function.graph
    side_exits = set(function.traps.values())
    blocks: dict[Label, Block[Insn]] = defaultdict(graph.new_block)
    order = []
    current: Block[Insn] | None = None
    for item in code:
        if isinstance(item, Label):
            if current is not None:
                current.insns.append(Insn(f.JMP, []))
                graph.connect(current, blocks[item])
            current = blocks[item]
            order.append(current)
            continue
        assert current is not None, "code after a jump needs a label"
        current.insns.append(item)
        if item.form in f.CONDITION_OF and item.operands[0] not in side_exits:
            following = graph.new_block()
            graph.connect(current, blocks[item.operands.pop()], EdgeKind.TAKEN)
            graph.connect(current, following, EdgeKind.NOT_TAKEN)
            current = following
            order.append(current)
        elif item.form is f.JMP or item.form is f.RET:
            if item.operands and item.operands[0] not in side_exits:
                graph.connect(current, blocks[item.operands.pop()])
            current = None
    graph.blocks = order
