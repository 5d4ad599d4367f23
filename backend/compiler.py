"""From a module to one object: its functions, the run-time support that they need, and its data."""

from collections.abc import Sequence
from functools import cache

from backend.ir.limits import without_collection
from backend.ir.module import RUNTIME_PREFIX, Data, Module
from backend.ir.survey import Survey
from backend.pipeline import NO_OBSERVER, Observer, machine_code, optimized_ssa
from backend.runtime import layout, sources
from backend.runtime.layout import State
from backend.settings import Settings
from backend.x86 import stubs
from backend.x86.assembler import append_function, assemble
from backend.x86.insn import Insn, Mem
from backend.x86.linearize import linearize
from backend.x86.object import CodeObject


@without_collection()
def compile_module(
    module: Module,
    settings: Settings,
    observer: Observer = NO_OBSERVER,
    survey: Survey | None = None,
) -> CodeObject:
    """The module must have passed the checker. Only its externs and data are left to link."""
    survey = survey or Survey(module)
    functions = optimized_ssa(module, survey, settings, observer)
    selected = [machine_code(function, settings, observer) for function in functions]
    compiled = assemble(selected)
    for function, machine_function in zip(functions, selected, strict=True):
        function.peers = {}
        function.graph.dissolve()
        machine_function.graph.dissolve()
    add_runtime(compiled)
    compiled.data = _writable_objects(module, survey, settings)
    compiled.profiles = settings.profile
    return compiled


def add_runtime(compiled: CodeObject, also: Sequence[str] = ()) -> None:
    """Append the routines that the code refers to, those in `also`, and all that they need."""
    while True:
        wanted = [*compiled.undefined(), *(name for name in also if name not in compiled.internal)]
        missing = [name for name in wanted if name in _RUNTIME_ROUTINES]
        if not missing:
            return
        compiled.append(_runtime_part(_RUNTIME_ROUTINES[missing[0]]))


def _writable_objects(module: Module, survey: Survey, settings: Settings) -> dict[str, Data]:
    state = bytes(State.NURSERY) + settings.nursery.to_bytes(8, "little")
    objects = [
        Data(layout.STATE, layout.STATE_BYTES, state),
        Data(layout.LABELS, len(survey.labels)),
    ]
    objects += [constant.as_data() for constant in module.constants.values()]
    return {data.name: data for data in objects} | module.objects()


#: The source file of each routine of the run-time support. None stands for the stubs.
_RUNTIME_ROUTINES: dict[str, str | None] = {
    **{RUNTIME_PREFIX + name: file for name, file in sources.FILES.items()},
    **dict.fromkeys(stubs.ROUTINES),
}


@cache
def _runtime_part(file: str | None) -> CodeObject:
    """Compiled plainly, so that a bug in an optimisation shows only where it is."""
    if file is None:
        return stubs.unwinding_stubs()
    module, settings = sources.load_source(file), Settings(level=0)
    part = CodeObject()
    for function in optimized_ssa(module, Survey(module), settings):
        items = linearize(machine_code(function, settings))
        for item in items:
            if isinstance(item, Insn):
                _add_prefixes(item)
        append_function(part, RUNTIME_PREFIX + function.name, items)
    return part


def _add_prefixes(insn: Insn) -> None:
    for index, operand in enumerate(insn.operands):
        if isinstance(operand, str):
            insn.operands[index] = RUNTIME_PREFIX + operand
        elif isinstance(operand, Mem) and isinstance(operand.anchor, str):
            insn.operands[index] = operand._replace(anchor=RUNTIME_PREFIX + operand.anchor)
