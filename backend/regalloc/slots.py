"""What becomes of spill slots, whichever allocator made them."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Generic

from backend.cfg.graph import Instruction
from backend.cfg.properties import Reg, RegClass, Slot
from backend.regalloc.liveness import compute_liveness
from backend.regalloc.problem import Event, Problem


def rematerialize(problem: Problem[Instruction]) -> None:
    """A spilled constant is not stored, and is made again where it would be reloaded."""
    recipes, properties = problem.constant_slots, problem.properties
    if not recipes:
        return
    problem.events.add(Event.REMADE)
    for block in problem.graph.blocks:
        kept = []
        for insn in block.insns:
            destination, source = properties.as_transfer(insn) or (None, None)
            if isinstance(source, Slot) and source in recipes and isinstance(destination, int):
                kept.append(properties.remake(recipes[source], destination))
            elif destination not in recipes:
                kept.append(insn)
        block.insns = kept
    problem.slots = [slot for slot in problem.slots if slot not in recipes]


class _SlotAccesses(Generic[Instruction]):
    """Presents slots to the liveness analysis as if they were registers."""

    def __init__(self, problem: Problem[Instruction]):
        numbers = {slot: (number,) for number, slot in enumerate(problem.slots)}
        self.spills: dict[Instruction, Sequence[int]] = {}
        self.reloads: dict[Instruction, Sequence[int]] = {}
        as_transfer = problem.properties.as_transfer
        for block in problem.graph.blocks:
            for insn in block.insns:
                if transfer := as_transfer(insn):
                    destination, source = transfer
                    if isinstance(destination, Slot):
                        self.spills[insn] = numbers[destination]
                    elif isinstance(source, Slot):
                        self.reloads[insn] = numbers[source]

    def defs(self, insn: Instruction) -> Sequence[Reg]:
        return self.spills.get(insn, ())

    def uses(self, insn: Instruction) -> Sequence[Reg]:
        return self.reloads.get(insn, ())


def share_slots(problem: Problem[Instruction]) -> dict[Instruction, list[Slot]]:
    """Let slots that are never live together be one. Returns the roots of each call.

    References get only registers that calls clobber. So those that outlive a call are exactly the
    ones in the slots that are live across it.
    """
    slots, properties = problem.slots, problem.properties
    if not slots:
        return {}
    accesses = _SlotAccesses(problem)
    live_out = compute_liveness(problem.graph, accesses).live_out
    holds_roots = {number for number, slot in enumerate(slots) if slot.holds and slot.holds.is_root}
    first, last = [0] * len(slots), [0] * len(slots)
    roots: dict[Instruction, list[int]] = {}
    position = 1 + sum(len(block.insns) + 2 for block in problem.graph.blocks)

    def touch(numbers: Iterable[int]) -> None:
        for number in numbers:
            first[number], last[number] = position, last[number] or position

    for block in reversed(problem.graph.blocks):
        live = set(live_out[block.id])
        position -= 1
        touch(live)
        for insn in reversed(block.insns):
            position -= 1
            if insn in accesses.spills:
                touch(accesses.spills[insn])
                live.difference_update(accesses.spills[insn])
            elif insn in accesses.reloads:
                touch(accesses.reloads[insn])
                live.update(accesses.reloads[insn])
            elif holds_roots and properties.is_call(insn):
                roots[insn] = sorted(live & holds_roots)
        position -= 1
        touch(live)

    shared = _pack(slots, first, last)
    for insn, (number,) in (accesses.spills | accesses.reloads).items():
        if shared[slots[number]] is not slots[number]:
            properties.change_slot(insn, shared)
    problem.slots = list(dict.fromkeys(shared.values()))
    if len(problem.slots) < len(slots):
        problem.events.add(Event.SHARED)
    if any(roots.values()):
        problem.events.add(Event.ROOTS)
    return {call: [shared[slots[number]] for number in live] for call, live in roots.items()}


def _pack(slots: Sequence[Slot], first: list[int], last: list[int]) -> dict[Slot, Slot]:
    """Each slot counts as live from its first position to its last."""
    busy: dict[RegClass | None, list[tuple[int, int]]] = defaultdict(list)
    shared = {}
    for number in sorted(range(len(slots)), key=first.__getitem__):
        alike = busy[slots[number].holds]
        owner = heapq.heappop(alike)[1] if alike and alike[0][0] < first[number] else number
        heapq.heappush(alike, (last[number], owner))
        shared[slots[number]] = slots[owner]
    return shared
