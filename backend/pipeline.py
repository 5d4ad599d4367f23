"""The stages of compilation, in order."""

from collections.abc import Callable, Iterator

from backend.ir.module import Module
from backend.ir.survey import Survey
from backend.regalloc import linear_scan
from backend.regalloc.problem import Problem
from backend.regalloc.roots import live_roots
from backend.settings import Settings
from backend.ssa.build import build_ssa
from backend.ssa.fold import fold_constants
from backend.ssa.values import SsaFunction
from backend.x86.frame import build_frame
from backend.x86.function import MachineFunction
from backend.x86.insn import Insn
from backend.x86.properties import PROPERTIES
from backend.x86.registers import usable_registers
from backend.x86.select import select

#: The passes of -O2. -O0 runs none.
PASSES: list[Callable[[SsaFunction], None]] = [fold_constants]

_ALLOCATORS: dict[str, Callable[[Problem[Insn]], None]] = {"linear": linear_scan.allocate}


def optimized_ssa(module: Module, survey: Survey, settings: Settings) -> Iterator[SsaFunction]:
    for source in module.functions.values():
        function = build_ssa(module, survey, source, profile=settings.profile)
        if settings.level > 0:
            for run_pass in PASSES:
                run_pass(function)
        yield function


def machine_code(ssa: SsaFunction, settings: Settings) -> MachineFunction:
    function = select(ssa)
    usable = usable_registers(settings.registers)
    problem = Problem(function.graph, PROPERTIES, function.classes, usable)
    roots = live_roots(problem)
    _ALLOCATORS[settings.allocator](problem)
    for call, regs in roots.items():
        call.detail.roots = [problem.slot_of[reg] for reg in regs]
    function.slots += problem.slots
    build_frame(function)
    return function
