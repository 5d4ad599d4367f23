"""One compilation, with a record of every stage."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from backend.cfg.graph import Graph, Instruction
from backend.cfg.views import format_graph
from backend.ir.types import V256
from backend.ssa.values import SsaFunction, format_value
from backend.x86.function import MachineFunction
from backend.x86.insn import Flow, Insn, Label
from backend.x86.properties import PROPERTIES
from backend.x86.select import Piece, Selection
from backend.x86.syntax import format_insn
from fuzz import stages
from fuzz.blame.lift import Lifted, Place, lift
from fuzz.blame.objections import FineCheckers

# While it is recorded, each instruction has a line of its own, above any real one. Every later
# stage keeps an instruction's line, even where it makes the instruction anew.
_FIRST_TAG = 1 << 28


class Row(NamedTuple):
    """A line of a listing, with the SSA value that it is or came from, and its source line."""

    text: str
    value: int | None = None
    line: int = 0
    #: The SSA values that a machine instruction reads.
    reads: tuple[int, ...] = ()


class Snapshot(NamedTuple):
    stage: str
    function: str
    rows: list[Row]
    #: Each block's successors.
    graph: dict[str, list[str]]
    #: For an SSA stage: the function in a form that runs, and one that a pass can be tried on.
    lifted: Lifted | None = None
    copy: SsaFunction | None = None


class Held(NamedTuple):
    value: int
    #: 1 for the upper half of a v256.
    part: int = 0


class Tag(NamedTuple):
    """Where a machine instruction came from."""

    function: str
    piece: Piece
    #: For each register that it reads, the SSA value that should be there, if that is known.
    reads: tuple[Held | None, ...]
    #: Whether it runs exactly once each time that its piece does.
    is_certain: bool

    @property
    def place(self) -> Place:
        return self.function, self.piece.value.id


class Recorder(FineCheckers):
    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        #: By the line that an instruction is given.
        self.tags: dict[int, Tag] = {}
        self.pieces: dict[Place, Piece] = {}

    def after_pass(self, name: str, function: SsaFunction) -> None:
        rows = _rows(function.graph, lambda v: Row(format_value(v), v.id, v.line))
        self.snapshots.append(Snapshot(name, function.name, rows, _shape(function.graph)))
        super().after_pass(name, function)
        self.snapshots[-1] = self.snapshots[-1]._replace(
            lifted=lift(function), copy=function.copy()
        )

    def after_selection(self, selection: Selection) -> None:
        values = {}
        for value, reg in selection.registers.items():
            for part in range(2 if value.type is V256 else 1):
                values[reg + part] = Held(value.id, part)
        for piece in selection.pieces:
            for insn, tag in _tagged(selection.function.name, piece, values):
                insn.line = _FIRST_TAG + len(self.tags)
                self.tags[insn.line] = tag
                self.pieces[tag.place] = piece
        self._note(stages.SELECTION, selection.function)

    def after_allocation(self, function: MachineFunction) -> None:
        self._note(stages.ALLOCATION, function)
        super().after_allocation(function)

    def after_layout(self, function: MachineFunction) -> None:
        self._note(stages.LAYOUT, function)
        super().after_layout(function)

    def row_of(self, insn: Insn) -> Row:
        tag = self.tags.get(insn.line)
        if tag is None:
            return Row(format_insn(insn))
        reads = tuple(each.value for each in tag.reads if each is not None)
        return Row(format_insn(insn), tag.piece.value.id, tag.piece.value.line, reads)

    def _note(self, stage: str, function: MachineFunction) -> None:
        rows = _rows(function.graph, self.row_of)
        self.snapshots.append(Snapshot(stage, function.name, rows, _shape(function.graph)))


def _tagged(function: str, piece: Piece, values: dict[int, Held]) -> Iterator[tuple[Insn, Tag]]:
    """Follows each value through the copies that the rule makes of it."""
    held: dict[int, Held | None] = {}

    def value_in(reg: int) -> Held | None:
        value = held.get(reg, values.get(reg))
        return None if value is None or value.value == piece.value.id else value

    is_certain = True
    for item in piece.code:
        if isinstance(item, Label):
            is_certain = False
            held = dict.fromkeys(held)
            continue
        reads = tuple(map(value_in, PROPERTIES.uses(item)))
        yield item, Tag(function, piece, reads, is_certain)
        move = PROPERTIES.as_move(item)
        copied = held.get(move[1], values.get(move[1])) if move else None
        held |= dict.fromkeys(PROPERTIES.defs(item), copied)
        is_certain &= item.form.flow is Flow.NEXT


def _rows(graph: Graph[Instruction], describe: Callable[[Instruction], Row]) -> list[Row]:
    lines = iter(format_graph(graph, lambda insn: describe(insn).text).split("\n"))
    rows = []
    for block in graph.blocks:
        rows.append(Row(next(lines)))
        rows += [describe(insn)._replace(text=next(lines)) for insn in block.insns]
    return rows


def _shape(graph: Graph[Instruction]) -> dict[str, list[str]]:
    return {repr(block): [repr(edge.target) for edge in block.succs] for block in graph.blocks}
