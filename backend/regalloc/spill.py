"""Rewriting code so that the registers which got no colour live in memory."""

from collections.abc import Mapping, Sequence
from typing import Generic

from backend.cfg.graph import Block, Instruction
from backend.cfg.properties import Location, Reg, Slot
from backend.regalloc.interference import Interference
from backend.regalloc.problem import Event, Problem


class Spiller(Generic[Instruction]):
    def __init__(self, problem: Problem[Instruction]):
        self._problem = problem
        self._properties = problem.properties
        #: The registers that carry a spilled value for one instruction.
        self.temporaries: set[Reg] = set()
        #: The slots that hold a value only for the length of a call.
        self._save_slots: set[Location] = set()
        self._renaming: list[Location] = []

    def spill(self, groups: Mapping[Reg, Sequence[Reg]], graph: Interference[Instruction]) -> None:
        """The registers of a group do not interfere, so they share a slot.

        A value that is used more often than it meets a call stays in a register between calls.
        """
        problem = self._problem
        everywhere: dict[Reg, Slot] = {}
        around_calls: dict[Reg, Slot] = {}
        for leader, members in groups.items():
            slot = problem.new_slot(problem.classes[leader], leader if len(members) == 1 else None)
            crossings = sum(graph.crossings[reg] for reg in members)
            is_cheaper = 0 < 2 * crossings < sum(graph.accesses[reg] for reg in members)
            (around_calls if is_cheaper else everywhere).update(dict.fromkeys(members, slot))
            problem.events.add(Event.SAVED if is_cheaper else Event.SPILLED)
            if len(members) > 1:
                problem.events.add(Event.SPILLED_GROUP)
        self._save_slots.update(around_calls.values())
        for block in problem.graph.blocks if around_calls else ():
            live = graph.liveness.live_out[block.id].intersection(around_calls)
            self._save_around_calls(block, live, around_calls)
        self.spill_everywhere(everywhere)

    def spill_everywhere(self, slots: Mapping[Reg, Slot]) -> None:
        self._renaming = list(range(len(self._problem.classes)))
        for block in self._problem.graph.blocks if slots else ():
            block.insns = [new for insn in block.insns for new in self._rewrite(insn, slots)]

    def _move(self, destination: Location, source: Location, reg: Reg) -> Instruction:
        return self._properties.move(destination, source, self._problem.classes[reg])

    def _save_around_calls(
        self, block: Block[Instruction], live: set[Reg], slots: Mapping[Reg, Slot]
    ) -> None:
        properties = self._properties
        backwards: list[Instruction] = []
        for insn in reversed(block.insns):
            live.difference_update(properties.defs(insn))
            if live and properties.is_call(insn):
                saved = sorted(live)
                if backwards:
                    backwards += [self._move(reg, slots[reg], reg) for reg in saved]
                backwards += insn, *(self._move(slots[reg], reg, reg) for reg in saved)
            else:
                backwards.append(insn)
            live |= slots.keys() & properties.uses(insn)
        # A call that ends its block has successors of its own, and they reload.
        arrival = block.preds[0].source.insns[-1] if block.preds else None
        if arrival is not None and properties.is_call(arrival):
            backwards += [self._move(reg, slots[reg], reg) for reg in sorted(live)]
        block.insns = backwards[::-1]

    def _temporary(self, reg: Reg) -> Reg:
        classes = self._problem.classes
        classes.append(classes[reg])
        self.temporaries.add(len(classes) - 1)
        return len(classes) - 1

    def _rewrite(self, insn: Instruction, slots: Mapping[Reg, Slot]) -> list[Instruction]:
        properties = self._properties
        read, written, spilled = properties.uses(insn), properties.defs(insn), slots.keys()
        if spilled.isdisjoint(read) and spilled.isdisjoint(written):
            return [insn]
        uses = [reg for reg in dict.fromkeys(read) if reg in slots]
        defs = [reg for reg in written if reg in slots]
        if self._save_slots.intersection(properties.as_transfer(insn) or ()):
            return []
        move = properties.as_move(insn)
        if move is not None:
            destination, source = (slots.get(reg, reg) for reg in move)
            if destination is source:
                return []
            if not (uses and defs):
                return [self._move(destination, source, (uses or defs)[0])]

        carriers = {reg: self._temporary(reg) for reg in dict.fromkeys(uses + defs)}
        for reg, carrier in carriers.items():
            self._renaming[reg] = carrier
        properties.rename(insn, self._renaming)
        for reg in carriers:
            self._renaming[reg] = reg
        reloads = [self._move(carriers[reg], slots[reg], reg) for reg in uses]
        return [*reloads, insn, *(self._move(slots[reg], carriers[reg], reg) for reg in defs)]
