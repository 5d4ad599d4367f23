"""A symbolic check of register allocation, with a dataflow of its own.

The code from before and after allocation runs side by side on symbols. Each *name* (a register of
the code before) and each *location* (a register or slot of the code after) holds a symbol. Wherever
an instruction read a name, it must now read a location that holds the same symbol, on every path.
"""

from collections.abc import Hashable, Sequence
from itertools import count
from typing import NamedTuple

from backend.cfg.graph import Block
from backend.cfg.properties import Reg, Slot
from backend.cfg.verify import require
from backend.x86.function import MachineFunction
from backend.x86.insn import Flow, Insn
from backend.x86.properties import PROPERTIES
from backend.x86.registers import FIRST_VIRTUAL, register_name
from backend.x86.syntax import format_insn

# Name r is kept under the key ~r, apart from register r. A constant is a location that nothing
# can overwrite, under the key of the instruction that loads it.
_State = dict[Hashable, int]


class _Original(NamedTuple):
    #: None for a copy, which the allocator is free to move or drop.
    insn: Insn | None
    uses: Sequence[Reg]
    defs: Sequence[Reg]


def _constant_key(insn: Insn) -> Hashable:
    return insn.form, *insn.operands[1:]


class AllocationChecker:
    def __init__(self, function: MachineFunction):
        """Call this before allocation, and `check` after it."""
        self._function = function
        self._before = {
            block: [
                _Original(
                    None if insn.form.is_move else insn,
                    PROPERTIES.uses(insn),
                    PROPERTIES.defs(insn),
                )
                for insn in block.insns
            ]
            for block in function.graph.blocks
        }
        self._constants = {~reg: _constant_key(insn) for reg, insn in function.constants.items()}
        self._roots = [~reg for reg, kind in enumerate(function.classes) if kind.is_root]
        self._symbols = count()
        self._constant_symbols = {key: next(self._symbols) for key in self._constants.values()}

    def check(self, *, collects: bool = True) -> None:
        """Raises `BrokenInvariant`. States only lose facts, so a failure on the way is real.

        Unless it `collects`, no object moves, and the calls' roots are not looked at.
        """
        self._collects = collects
        graph = self._function.graph
        start: _State = {}
        for reg in range(FIRST_VIRTUAL):
            start[reg] = start[~reg] = next(self._symbols)
        arriving = {graph.entry: start}
        dirty = {graph.entry}
        while dirty:
            for block in graph.blocks:
                if block in dirty:
                    dirty.remove(block)
                    leaving = self._run(block, dict(arriving[block]))
                    for edge in block.succs:
                        if self._arrive(arriving, edge.target, leaving):
                            dirty.add(edge.target)

    def _arrive(self, states: dict[Block[Insn], _State], block: Block[Insn], new: _State) -> bool:
        """Keep the equalities that hold on both paths, and say whether any was lost."""
        old = states.get(block)
        if old is None or len(block.preds) == 1:
            states[block] = new
            return True
        fixed = set(self._constant_symbols.values())
        symbols: dict[tuple[int, int], int] = {(each, each): each for each in fixed}
        merged: _State = {}
        for key, symbol in old.items():
            if key in new:
                pair = symbol, new[key]
                if pair not in symbols:
                    symbols[pair] = next(self._symbols)
                merged[key] = symbols[pair]
        states[block] = merged
        if len(merged) < len(old) or len(set(merged.values())) > len(set(old.values())):
            return True
        return len(fixed.intersection(merged.values())) < len(fixed.intersection(old.values()))

    def _run(self, block: Block[Insn], state: _State) -> _State:
        originals = self._before.get(block, [])[::-1]
        for insn in block.insns:
            while originals and originals[-1].insn is None:
                _, (source,), (destination,) = originals.pop()
                self._copy(state, ~destination, ~source)
            if originals and originals[-1].insn is insn:
                self._execute(state, insn, originals.pop())
            elif not PROPERTIES.is_jump(insn):
                self._added(state, insn)
        require(not originals, "an instruction was lost", block)
        # A name whose symbol is nowhere can never be read again.
        held = {symbol for key, symbol in state.items() if not (type(key) is int and key < 0)}
        held.update(self._constant_symbols.values())
        return {key: symbol for key, symbol in state.items() if symbol in held}

    def _copy(self, state: _State, destination: Hashable, source: Hashable) -> None:
        state[destination] = state[source] if source in state else next(self._symbols)

    def _added(self, state: _State, insn: Insn) -> None:
        transfer = PROPERTIES.as_move(insn) or PROPERTIES.as_transfer(insn)
        if transfer is not None:
            self._copy(state, *transfer)
            return
        symbol = self._constant_symbols.get(_constant_key(insn))
        require(symbol is not None, "an instruction came from nowhere", format_insn(insn))
        state[insn.operands[0]] = symbol or 0

    def _execute(self, state: _State, insn: Insn, original: _Original) -> None:
        for name, location in zip(original.uses, PROPERTIES.uses(insn), strict=True):
            if ~name not in state or state[~name] != state.get(location):
                where = f"{register_name(name)} in `{format_insn(insn)}`"
                require(False, "an instruction reads the wrong value", where)
        if insn.form.flow is Flow.CALL and self._collects:
            self._collect(state, insn.detail.roots)
        for name, location in zip(original.defs, PROPERTIES.defs(insn), strict=True):
            require(location < FIRST_VIRTUAL, "a register was not allocated", insn.form)
            constant = self._constants.get(~name)
            symbol = next(self._symbols) if constant is None else self._constant_symbols[constant]
            state[~name] = state[location] = symbol

    def _collect(self, state: _State, roots: Sequence[Slot]) -> None:
        """Every object moves, and only the slots in the frame table are told where to."""
        constants = set(self._constant_symbols.values())
        references = {state[name] for name in self._roots if name in state} - constants
        moved = {symbol: next(self._symbols) for symbol in references}
        for slot in roots:
            is_reference = state.get(slot) in moved or state.get(slot) in constants
            require(is_reference, "a frame table names a slot that holds no ref", slot)
            state[slot] = moved.get(state[slot], state[slot])
        for name in self._roots:
            if state.get(name) in moved:
                state[name] = moved[state[name]]
