"""A symbolic check of register allocation, with a dataflow of its own.

The code from before and after allocation runs side by side on symbols. Each *name* (a register of
the code before) and each *location* (a register or slot of the code after) holds a symbol. Wherever
an instruction read a name, it must now read a location that holds the same symbol, on every path.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count

from backend.cfg.graph import Block, reverse_postorder
from backend.cfg.properties import Reg, Slot
from backend.cfg.verify import BrokenInvariant, require
from backend.x86.function import MachineFunction
from backend.x86.insn import Insn
from backend.x86.properties import PROPERTIES
from backend.x86.registers import FIRST_VIRTUAL, register_name
from backend.x86.syntax import format_insn

# Name r is kept under the key ~r, apart from register r. A constant is a location that nothing
# can overwrite, under the key of the instruction that loads it.
_State = dict[Hashable, int]


#: A state with more entries than this is searched for names that are of no more use.
_CROWDED = 96

#: An instruction, or None for a copy, which the allocator is free to move or drop; and then the
#: names that it read and wrote.
_Original = tuple[Insn | None, Sequence[Reg], Sequence[Reg]]


def _constant_key(insn: Insn) -> Hashable:
    return insn.form, *insn.operands[1:]


class AllocationChecker:
    def __init__(self, function: MachineFunction):
        """Call this before allocation, and `check` after it."""
        self._function = function
        uses, defs = PROPERTIES.uses, PROPERTIES.defs
        self._before: dict[Block[Insn], list[_Original]] = {}
        #: No other name needs a symbol.
        self._read: set[Reg] = set()
        for block in function.graph.blocks:
            originals = self._before[block] = []
            for insn in block.insns:
                read = uses(insn)
                self._read.update(read)
                originals.append((None if insn.form.is_move else insn, read, defs(insn)))
        self._roots = [~reg for reg, kind in enumerate(function.classes) if kind.is_root]
        self._symbols = count()
        keys = {reg: _constant_key(insn) for reg, insn in function.constants.items()}
        self._constant_symbols = dict(zip(keys.values(), self._symbols, strict=False))
        self._constant_names = {reg: self._constant_symbols[key] for reg, key in keys.items()}
        self._constants = set(self._constant_symbols.values())

    def check(self, *, collects: bool = True) -> None:
        """Raises `BrokenInvariant`. States only lose facts, so a failure on the way is real.

        Unless it `collects`, no object moves, and the calls' roots are not looked at.
        """
        self._collects = collects
        graph = self._function.graph
        start: _State = {}
        for reg in self._read.intersection(range(FIRST_VIRTUAL)):
            start[reg] = start[~reg] = next(self._symbols)
        arriving = {graph.entry: start}
        dirty = {graph.entry}
        order = reverse_postorder(graph)
        while dirty:
            for block in order:
                if block not in dirty:
                    continue
                dirty.remove(block)
                leaving = self._run(block, arriving[block].copy())
                for edge in block.succs:
                    target = edge.target
                    old = arriving.get(target) if len(target.preds) > 1 else None
                    new = arriving[target] = leaving if old is None else self._meet(old, leaving)
                    if old is None or target in dirty or self._lost_a_fact(old, new):
                        dirty.add(target)

    def _meet(self, old: _State, new: _State) -> _State:
        """Keep the equalities that hold on both paths."""
        symbols: dict[tuple[int, int], int] = defaultdict(self._symbols.__next__)
        return {
            key: symbol if symbol == new[key] else symbols[symbol, new[key]]
            for key, symbol in old.items()
            if key in new
        }

    def _lost_a_fact(self, old: _State, merged: _State) -> bool:
        before, after = set(old.values()), set(merged.values())
        if len(merged) < len(old) or len(after) > len(before):
            return True
        return len(after & self._constants) < len(before & self._constants)

    def _run(self, block: Block[Insn], state: _State) -> _State:
        insns = iter(block.insns)
        for original, read, written in self._before.get(block, ()):
            if original is None:
                self._copy(state, ~written[0], ~read[0])
                continue
            for insn in insns:
                if insn is original:
                    self._execute(state, insn, read, written)
                    break
                self._added(state, insn)
            else:
                require(False, "an instruction was lost", block)
        for insn in insns:
            self._added(state, insn)
        return self._without_lost_names(state) if len(state) > _CROWDED else state

    def _without_lost_names(self, state: _State) -> _State:
        """A name whose symbol is nowhere can never be read again."""
        held = {symbol for key, symbol in state.items() if not (type(key) is int and key < 0)}
        held |= self._constants
        return {key: symbol for key, symbol in state.items() if symbol in held}

    def _copy(self, state: _State, destination: Hashable, source: Hashable) -> None:
        state[destination] = state[source] if source in state else next(self._symbols)

    def _added(self, state: _State, insn: Insn) -> None:
        transfer = PROPERTIES.as_move(insn) or PROPERTIES.as_transfer(insn)
        if transfer is not None:
            self._copy(state, transfer[0], transfer[1])
        elif not PROPERTIES.is_jump(insn):
            symbol = self._constant_symbols.get(_constant_key(insn))
            if symbol is None:
                raise BrokenInvariant("an instruction came from nowhere", format_insn(insn))
            state[insn.operands[0]] = symbol

    def _execute(
        self, state: _State, insn: Insn, read: Sequence[Reg], written: Sequence[Reg]
    ) -> None:
        locations = PROPERTIES.uses(insn)
        for index, name in enumerate(read):
            if state.get(~name, -1) != state.get(locations[index]):
                where = f"{register_name(name)} in `{format_insn(insn)}`"
                raise BrokenInvariant("an instruction reads the wrong value", where)
        if insn.form.is_call and self._collects:
            self._collect(state, insn.detail.roots)
        for index, location in enumerate(PROPERTIES.defs(insn)):
            if location >= FIRST_VIRTUAL:
                raise BrokenInvariant("a register was not allocated", str(insn.form))
            name = written[index]
            if name not in self._read:
                state.pop(location, None)
            elif name in self._constant_names:
                state[~name] = state[location] = self._constant_names[name]
            else:
                state[~name] = state[location] = next(self._symbols)

    def _collect(self, state: _State, roots: Sequence[Slot]) -> None:
        """Every object moves, and only the slots in the frame table are told where to."""
        references = {state[name] for name in self._roots if name in state} - self._constants
        moved = {symbol: next(self._symbols) for symbol in references}
        for slot in roots:
            is_reference = state.get(slot) in moved or state.get(slot) in self._constants
            require(is_reference, "a frame table names a slot that holds no ref", slot)
            state[slot] = moved.get(state[slot], state[slot])
        for name in self._roots:
            if state.get(name) in moved:
                state[name] = moved[state[name]]
