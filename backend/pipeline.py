"""The stages of compilation, in order."""

from collections.abc import Callable

from backend.ir.module import Function, Module
from backend.regalloc import linear_scan
from backend.regalloc.problem import Problem
from backend.settings import Settings
from backend.ssa.build import build_ssa
from backend.ssa.fold import fold_constants
from backend.ssa.values import SsaFunction
from backend.x86.assembler import assemble
from backend.x86.frame import build_frame
from backend.x86.function import MachineFunction
from backend.x86.insn import Insn
from backend.x86.object import CodeObject
from backend.x86.properties import PROPERTIES
from backend.x86.registers import usable_registers
from backend.x86.select import select

#: The passes of -O2. -O0 runs none.
PASSES: list[Callable[[SsaFunction], None]] = [fold_constants]

_ALLOCATORS: dict[str, Callable[[Problem[Insn]], None]] = {"linear": linear_scan.allocate}


def optimized_ssa(module: Module, source: Function, settings: Settings) -> SsaFunction:
    function = build_ssa(module, source)
    if settings.level > 0:
        for run_pass in PASSES:
            run_pass(function)
    return function


def machine_code(ssa: SsaFunction, settings: Settings) -> MachineFunction:
    function = select(ssa)
    usable = usable_registers(settings.registers)
    problem = Problem(function.graph, PROPERTIES, function.classes, usable)
    _ALLOCATORS[settings.allocator](problem)
    function.slots += problem.slots
    build_frame(function)
    return function


def compile_module(module: Module, settings: Settings) -> CodeObject:
    """The module must have passed the checker."""
    return assemble(
        machine_code(optimized_ssa(module, function, settings), settings)
        for function in module.functions.values()
    )
