"""Thinning out a function in which very many values are live together.

The interference graph grows with the square of their number, and nearly all would be spilled.
"""

from backend.cfg.frequency import Frequencies
from backend.cfg.graph import Instruction
from backend.cfg.properties import Reg
from backend.regalloc.liveness import compute_liveness
from backend.regalloc.problem import Problem

_VALUES_PER_REGISTER = 12


def most_live(problem: Problem[Instruction]) -> int:
    """More live values than this are a crowd."""
    return _VALUES_PER_REGISTER * min(map(len, problem.usable.values()))


def least_used_of_crowds(problem: Problem[Instruction]) -> list[Reg]:
    """Registers without which no crowd is left."""
    graph, properties = problem.graph, problem.properties
    frequency = graph.table(Frequencies).of
    accesses = [0.0] * len(problem.classes)
    for block in graph.blocks:
        for insn in block.insns:
            for reg in *properties.uses(insn), *properties.defs(insn):
                accesses[reg] += frequency[block.id]

    limit, live_out = most_live(problem), compute_liveness(graph, properties).live_out
    exempt = set(range(properties.first_virtual))
    chosen: list[Reg] = []
    for block in graph.blocks:
        live = live_out[block.id] - exempt
        for insn in reversed(block.insns):
            # Halving, so that the sorting is seldom needed.
            if len(live) > limit // 2:
                surplus = sorted(live, key=lambda reg: (-accesses[reg], reg))[limit // 4 :]
                chosen += surplus
                exempt.update(surplus)
                live.difference_update(surplus)
            live.difference_update(properties.defs(insn))
            live.update(reg for reg in properties.uses(insn) if reg not in exempt)
    return chosen
