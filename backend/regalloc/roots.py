"""The references that the collector must find in each frame."""

from backend.cfg.graph import Instruction
from backend.cfg.properties import Reg
from backend.regalloc.liveness import compute_liveness
from backend.regalloc.problem import Problem


def live_roots(problem: Problem[Instruction]) -> dict[Instruction, list[Reg]]:
    """For each call, the references that outlive it. Ask before allocation.

    References get only registers that calls clobber. So after allocation, each of these is in its
    spill slot during the call, and is reloaded from there.
    """
    roots = {reg for reg, kind in enumerate(problem.classes) if kind.is_root}
    if not roots:
        return {}
    properties = problem.properties
    live_out = compute_liveness(problem.graph, properties).live_out
    found = {}
    for block in problem.graph.blocks:
        live = live_out[block.id] & roots
        for insn in reversed(block.insns):
            live.difference_update(properties.defs(insn))
            if live and properties.is_call(insn):
                found[insn] = sorted(live)
            live.update(roots.intersection(properties.uses(insn)))
    return found
