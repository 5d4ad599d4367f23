"""The stages of compilation, in order."""

from collections.abc import Callable

from backend.cfg.graph import depth_first
from backend.cfg.jumps import duplicate_tails, skip_jumps
from backend.cfg.layout import align_code, lay_out
from backend.ir import tree
from backend.ir.module import Module
from backend.ir.survey import Survey
from backend.regalloc import coloring, linear_scan
from backend.regalloc.problem import Problem
from backend.regalloc.slots import rematerialize, share_slots
from backend.settings import Settings
from backend.ssa.build import build_ssa
from backend.ssa.passes.apply_algebra import apply_algebra
from backend.ssa.passes.convert_ifs import convert_ifs
from backend.ssa.passes.divide_by_constants import divide_by_constants
from backend.ssa.passes.form_hyperblocks import form_hyperblocks
from backend.ssa.passes.forward_loads import forward_loads
from backend.ssa.passes.hoist_invariants import hoist_invariants
from backend.ssa.passes.inline_calls import inline_calls
from backend.ssa.passes.number_values import number_values
from backend.ssa.passes.propagate_constants import propagate_constants
from backend.ssa.passes.remove_bounds_checks import remove_bounds_checks
from backend.ssa.passes.remove_dead_code import remove_dead_code
from backend.ssa.passes.rotate_loops import rotate_loops
from backend.ssa.passes.simplify_cfg import simplify_cfg
from backend.ssa.passes.thread_jumps import thread_jumps
from backend.ssa.values import SsaFunction
from backend.x86.frame import build_frame
from backend.x86.function import MachineFunction
from backend.x86.insn import Insn
from backend.x86.legalize import legalize_for_baseline
from backend.x86.peephole import improve_flags
from backend.x86.properties import PROPERTIES
from backend.x86.registers import usable_registers
from backend.x86.select import Selection, select

#: The passes of -O2. -O0 runs none. A pass is skipped if nothing has changed since it last ran.
PASSES: list[Callable[[SsaFunction], bool]] = [
    # Clean up first, so that sizes are true when inlining goes by them.
    simplify_cfg,
    inline_calls,
    # Arguments have met parameters. Constants decide branches, and algebra makes forms canonical.
    propagate_constants,
    apply_algebra,
    simplify_cfg,
    # These two copy blocks, and so come before the passes that find what the copies share.
    thread_jumps,
    rotate_loops,
    apply_algebra,
    simplify_cfg,
    # Equal addresses must be one value before loads can be matched, and so must indices and limits.
    number_values,
    forward_loads,
    remove_bounds_checks,
    # After the bounds checks, which know what a remainder is.
    divide_by_constants,
    apply_algebra,
    # Dead code would make an arm look too long, or an effect seem to be in the way.
    remove_dead_code,
    simplify_cfg,
    convert_ifs,
    simplify_cfg,
    form_hyperblocks,
    apply_algebra,
    number_values,
    # A dead use would keep selection from folding a value into its one real use.
    remove_dead_code,
    simplify_cfg,
    # Last, since the constants that it holds in registers are hidden from the other passes.
    hoist_invariants,
]

_ALLOCATORS: dict[str, Callable[[Problem[Insn]], None]] = {
    "linear": linear_scan.allocate,
    "coloring": coloring.allocate,
}
# The interference graph grows with the square of the values that are live together.
_MAX_COLORED_REGISTERS = 20_000


class Observer:
    """Is shown each stage. Checkers override what they need."""

    def after_pass(self, name: str, function: SsaFunction) -> None:
        """After SSA construction, and after each pass that changed something."""

    def after_selection(self, selection: Selection) -> None:
        pass

    def before_allocation(self, function: MachineFunction) -> None:
        pass

    def after_assignment(self, function: MachineFunction, allocator: str) -> None:
        """Registers are assigned. Spill slots are not yet shared, and calls have no roots."""

    def after_allocation(self, function: MachineFunction) -> None:
        pass

    def after_layout(self, function: MachineFunction) -> None:
        pass


NO_OBSERVER = Observer()


def optimized_ssa(
    module: Module, survey: Survey, settings: Settings, observer: Observer = NO_OBSERVER
) -> list[SsaFunction]:
    done: dict[str, SsaFunction] = {}
    for name in _callees_first(module, survey):
        function = build_ssa(module, survey, module.functions[name], profile=settings.profile)
        function.peers = done
        observer.after_pass("build_ssa", function)
        unchanged_since: set[object] = set()
        for run_pass in PASSES:
            if settings.runs(run_pass.__name__) and run_pass not in unchanged_since:
                if run_pass(function):
                    unchanged_since.clear()
                    function.events.add(f"pass {run_pass.__name__}")
                    observer.after_pass(run_pass.__name__, function)
                unchanged_since.add(run_pass)
        done[name] = function
    return [done[name] for name in module.functions]


def _callees_first(module: Module, survey: Survey) -> list[str]:
    callees: dict[str | None, list[str | None]] = {name: [] for name in module.functions}
    for caller, node in survey.sites:
        if isinstance(node, tree.AnyCall) and node.callee in module.functions:
            callees[caller].append(node.callee)
    callees[None] = [*module.functions]
    order = depth_first(None, callees.__getitem__)
    return [name for name in reversed(order) if name is not None]


def machine_code(
    ssa: SsaFunction, settings: Settings, observer: Observer = NO_OBSERVER
) -> MachineFunction:
    if not settings.has("v2") and legalize_for_baseline(ssa):
        observer.after_pass(legalize_for_baseline.__name__, ssa)
    selection = select(ssa, settings)
    observer.after_selection(selection)
    function = selection.function
    graph, optimizes = function.graph, settings.level > 0
    if optimizes:
        lay_out(graph)

    observer.before_allocation(function)
    _allocate(function, settings, observer)
    observer.after_allocation(function)

    if settings.runs("improve_flags") and improve_flags(function):
        function.events.add("pass improve_flags")
    build_frame(function, frame_pointer=settings.frame_pointer)
    skip_jumps(graph, PROPERTIES)
    if optimizes:
        may_duplicate = settings.runs("duplicate_tails") and not ssa.for_size
        if may_duplicate and duplicate_tails(graph, PROPERTIES):
            function.events.add("pass duplicate_tails")
        lay_out(graph)
        if not ssa.for_size:
            align_code(graph)
    observer.after_layout(function)
    return function


def _allocate(function: MachineFunction, settings: Settings, observer: Observer) -> None:
    allocator = settings.allocator
    if allocator == "auto":
        is_affordable = len(function.classes) <= _MAX_COLORED_REGISTERS
        allocator = "coloring" if settings.level > 0 and is_affordable else "linear"
    usable = usable_registers(settings.registers, frame_pointer=settings.frame_pointer)
    problem = Problem(function.graph, PROPERTIES, function.classes, usable, function.constants)
    _ALLOCATORS[allocator](problem)
    observer.after_assignment(function, allocator)
    rematerialize(problem)
    for call, roots in share_slots(problem).items():
        call.detail.roots = roots
    function.slots += problem.slots
    function.events.update(event.value for event in problem.events)
