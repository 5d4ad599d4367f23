"""From an SSA function to machine code over virtual registers."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from backend.cfg.graph import Block, EdgeKind, Graph
from backend.cfg.properties import Reg
from backend.settings import Settings
from backend.ssa.values import SsaFunction, Value
from backend.x86 import forms as f
from backend.x86 import rules  # noqa: F401  (importing the rules registers them)
from backend.x86.function import MachineFunction
from backend.x86.insn import Flow, Insn, Label
from backend.x86.selector import Selector, rule


class Piece(NamedTuple):
    """What one SSA value became, and by which rules."""

    value: Value
    code: list[Insn | Label]
    rules: list[str]


class Selection(NamedTuple):
    function: MachineFunction
    pieces: list[Piece]
    #: The virtual register of each value that has one.
    registers: Mapping[Value, Reg]


def select(source: SsaFunction, settings: Settings) -> Selection:
    """Requires the blocks in reverse postorder, so that backwards every use precedes its value."""
    s = Selector(source, settings)
    pieces: list[Piece] = []
    backwards: list[Insn | Label] = []
    for block in reversed(source.graph.blocks):
        s.block = block
        for value in reversed(block.insns):
            if value in s.regs or value.has_effect:
                s.value, s.code, s.rules_used = value, [], []
                rule.apply(s, value)
                pieces.append(Piece(value, s.code, s.rules_used))
                backwards += reversed(s.code)
        s.labels[block].is_cold = block.is_cold
        backwards.append(s.labels[block])
    _cut_into_blocks(s.function, [*reversed(backwards), *s.cold])
    return Selection(s.function, pieces, s.regs)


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
            current.is_cold = item.is_cold
            order.append(current)
            continue
        assert current is not None, "code after a jump needs a label"
        current.insns.append(item)
        flow = item.form.flow
        if not flow:
            continue
        if flow is Flow.BRANCH and item.operands[0] not in side_exits:
            current = _branch(graph, current, blocks[item.operands.pop()], item)
            order.append(current)
        elif flow is Flow.CALL and item.detail.handler is not None:
            order.append(graph.connect(current, graph.new_block()).target)
            graph.connect(current, blocks[item.detail.handler], EdgeKind.EXCEPTION)
            current = order[-1]
        elif flow is Flow.TABLE:
            for target in item.detail.targets:
                graph.connect(current, blocks[target], EdgeKind.SWITCH)
            current = None
        elif flow is Flow.JUMP or flow is Flow.EXIT:
            if flow is Flow.JUMP and item.operands and item.operands[0] not in side_exits:
                graph.connect(current, blocks[item.operands.pop()])
            current = None
    graph.blocks = order


def _branch(graph: Graph[Insn], block: Block[Insn], target: Block[Insn], jump: Insn) -> Block[Insn]:
    """Returns the block in which the code goes on."""
    edges = [
        graph.connect(block, target, EdgeKind.TAKEN),
        graph.connect(block, graph.new_block(), EdgeKind.NOT_TAKEN),
    ]
    # The branch of a source program passes on what is known of its two edges.
    for edge, original in zip(edges, jump.detail or (), strict=False):
        edge.kind, edge.chance = original.kind, original.chance
    jump.detail = None
    return edges[1].target
