"""SSA values. An instruction and its result are one object.

Constants and addresses belong to no block: they are valid everywhere, and selection makes them
where they are needed.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import filterfalse
from typing import Any, NamedTuple

from backend.cfg.graph import Block, Edge, EdgeKind, Graph
from backend.ir.literals import format_literal
from backend.ir.module import Function, StackSlot
from backend.ir.operators import Op
from backend.ir.survey import Survey
from backend.ir.tokens import quote_name
from backend.ir.types import Type


class Opcode:
    """An instruction that is not an operator of the source language."""

    __slots__ = ("name", "text", "has_effect")

    def __init__(self, name: str, *, has_effect: bool = True):
        self.name = self.text = name
        self.has_effect = has_effect

    def __repr__(self) -> str:
        return self.name


# The comments give the arguments, then the `detail`.
CONST = Opcode("const", has_effect=False)  # -; the bit pattern
SYMBOL = Opcode("symbol", has_effect=False)  # -; the name of data or of a function
SLOT = Opcode("slot", has_effect=False)  # -; a StackSlot
PARAM = Opcode("param", has_effect=False)  # a block's parameter; the entry's are the function's
ENTRY = Opcode("entry")  # receives the function's arguments
CLEAR = Opcode("clear")  # -; the StackSlot to fill with zeros
STORE = Opcode("store")  # a pointer, or a ref and an offset, then the value; an Access
CALL = Opcode("call")  # the pointer if the call is indirect, then arguments; a CallSite
RESULT = Opcode("result", has_effect=False)  # the call; which of its results, or CAUGHT
DISTANCE = Opcode("distance", has_effect=False)  # two pointers, the second taken from the first
HOLD = Opcode("hold", has_effect=False)  # a constant or an address, made once and kept
CHECKBOUND = Opcode("checkbound")  # index, limit
KEEP = Opcode("keep")  # values that must be alive here
NOTE = Opcode("note")  # -; text for the listing

#: The "result" of a call along its exception edge.
CAUGHT = -1

# Each block ends with one of these, or with a call that has an exception edge. A call's results
# follow it directly: in its block, or at the start of a successor that has no other predecessor.
JUMP = Opcode("jump")
BRANCH = Opcode("branch")  # condition
SWITCH = Opcode("switch")  # index; the case values of each successor but the last, the default
RETURN = Opcode("return")  # results
TAIL_CALL = Opcode("tailcall")  # as for a call
RAISE = Opcode("raise")  # the exception; whether to record a trace
TRAP = Opcode("trap")  # -; the kind

FLOATING = frozenset({CONST, SYMBOL, SLOT})


class Value:
    __slots__ = ("id", "op", "type", "args", "detail", "line")

    def __init__(
        self, id: int, op: Op | Opcode, type: Type | None, args: list[Value], detail: Any, line: int
    ):
        self.id = id
        self.op = op
        #: None for an instruction that has no result.
        self.type = type
        self.args = args
        self.detail = detail
        self.line = line

    @property
    def result_type(self) -> Type:
        assert self.type is not None
        return self.type

    @property
    def is_floating(self) -> bool:
        """Whether it is a constant or an address, which belongs to no block."""
        return self.op in FLOATING

    @property
    def has_effect(self) -> bool:
        """Whether it must run even when nothing uses its result."""
        return self.op.has_effect if isinstance(self.op, Opcode) else bool(self.op.traps)

    def __repr__(self) -> str:
        if self.op is CONST:
            return format_literal(self.detail, self.result_type)
        if self.op is SYMBOL:
            return f"&{quote_name(self.detail)}"
        if self.op is SLOT:
            return f"&{self.detail.name}"
        return f"%{self.id}"


class CallSite(NamedTuple):
    callee: str | None  # None if the call is indirect
    results: tuple[Type, ...]
    is_extern: bool = False

    def __repr__(self) -> str:
        return "*" if self.callee is None else quote_name(self.callee)


class Access(NamedTuple):
    """The detail of a load or a store."""

    region: str | None = None
    initializes: bool = False
    #: A load that the source may not have made, so that no promise covers it.
    is_speculated: bool = False

    def __repr__(self) -> str:
        region = [] if self.region is None else [f"[{self.region}]"]
        return " ".join([*region, *["init"] * self.initializes])


#: A load of memory that nothing writes. No region in a program can have this name.
READ_ONLY = Access("read-only")


class SsaFunction:
    def __init__(self, source: Function, survey: Survey):
        self.survey = survey
        self.for_size = source.for_size
        #: The functions of the module that have been optimised so far.
        self.peers: Mapping[str, SsaFunction] = {}
        #: The rules and passes that have changed it.
        self.events: set[str] = set()
        self._source = source
        self.name = source.name
        self.signature = source.signature
        self.slots: list[StackSlot] = list(source.slots)
        self.graph: Graph[Value] = Graph()
        #: Above every value id.
        self.id_limit = 0
        self._floating: dict[tuple[Op | Opcode, Type, object], Value] = {}

    def new_value(
        self,
        op: Op | Opcode,
        type: Type | None,
        args: list[Value],
        detail: Any = None,
        line: int = 0,
    ) -> Value:
        self.id_limit += 1
        return Value(self.id_limit - 1, op, type, args, detail, line)

    def floating(self, op: Op | Opcode, type: Type, detail: object) -> Value:
        """The one value for this constant or address."""
        key = op, type, detail
        value = self._floating.get(key)
        if value is None:
            value = self._floating[key] = self.new_value(op, type, [], detail)
        return value

    def const(self, type: Type, bits: int) -> Value:
        return self.floating(CONST, type, bits)

    @property
    def size(self) -> int:
        return sum(len(block.insns) for block in self.graph.blocks)

    def copy_value(self, value: Value, copies: Mapping[Value, Value]) -> Value:
        args = [copies.get(arg, arg) for arg in value.args]
        return self.new_value(value.op, value.type, args, value.detail, value.line)

    def copy_blocks(self, other: SsaFunction) -> list[SsaBlock]:
        """Add a copy of another function's graph to this one's. Its entry comes first."""
        used = [arg for args in other.operand_lists() for arg in args if arg.is_floating]
        copies = {each: self.floating(each.op, each.result_type, each.detail) for each in used}
        blocks = {block: self.graph.new_block() for block in other.graph.blocks}
        for block, twin in blocks.items():
            for value in *block.params, *block.insns:
                copies[value] = self.copy_value(value, copies)
            twin.params = [copies[param] for param in block.params]
            twin.insns = [copies[insn] for insn in block.insns]
            twin.is_cold = block.is_cold
            for edge in block.succs:
                copy = self.graph.copy_edge(edge, twin, blocks[edge.target])
                copy.args = [copies[arg] for arg in edge.args]
        return list(blocks.values())

    def copy(self) -> SsaFunction:
        twin = SsaFunction(self._source, self.survey)
        twin.copy_blocks(self)
        return twin

    def always_take(self, edge: Edge[Value]) -> None:
        """Make a block end with a jump along one of its edges. The graph then needs sorting."""
        block = edge.source
        for other in [each for each in block.succs[::-1] if each is not edge]:
            self.graph.remove_edge(other)
        edge.kind, edge.chance = EdgeKind.JUMP, None
        block.insns[-1] = self.new_value(JUMP, None, [])

    def operand_lists(self) -> Iterator[list[Value]]:
        """The arguments of every instruction and every edge."""
        for block in self.graph.blocks:
            for insn in block.insns:
                yield insn.args
            for edge in block.succs:
                yield edge.args

    def substitute(self, replacements: dict[Value, Value]) -> None:
        """Make every use of a key use its replacement, which may itself have been replaced."""
        if not replacements:
            return
        for args in filterfalse(replacements.keys().isdisjoint, self.operand_lists()):
            for index, arg in enumerate(args):
                if arg in replacements:
                    args[index] = final_value(arg, replacements)


SsaBlock = Block[Value]


def chosen_edge(block: SsaBlock, bits: int) -> Edge[Value]:
    """The edge that a block's branch or switch takes for this value of its operand."""
    last = block.insns[-1]
    if last.op is BRANCH:
        return block.succs[0 if bits else 1]
    cases = zip(last.detail, block.succs, strict=False)
    return next((edge for values, edge in cases if bits in values), block.succs[-1])


def final_value(value: Value, replacements: dict[Value, Value]) -> Value:
    """Follow a chain of replacements to its end, and shorten it for the next time."""
    end = value
    while end in replacements:
        end = replacements[end]
    while value is not end:
        replacements[value], value = end, replacements[value]
    return end


def format_value(value: Value) -> str:
    words = [] if value.type is None else [f"{value!r}: {value.type} ="]
    words.append(value.op.text)
    if isinstance(value.detail, StackSlot):
        words.append(value.detail.name)
    elif value.detail is not None:
        words.append(repr(value.detail))
    if value.args:
        words.append(", ".join(map(repr, value.args)))
    return " ".join(filter(None, words))
