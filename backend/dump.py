"""The stages of compilation as text."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from backend.cfg.frequency import Frequencies
from backend.cfg.graph import Block, Graph
from backend.cfg.loops import Loops
from backend.cfg.views import Annotation, format_dot, format_graph
from backend.compiler import compile_module
from backend.ir.errors import IRError, unknown
from backend.ir.module import Module
from backend.ir.printer import format_function, format_module
from backend.ir.survey import Survey
from backend.ir.tokens import quote_name
from backend.pipeline import machine_code, optimized_ssa
from backend.regalloc.liveness import compute_liveness
from backend.settings import Settings
from backend.ssa.values import SsaFunction, format_value
from backend.x86.insn import CallPoint, Insn, Label
from backend.x86.properties import PROPERTIES
from backend.x86.registers import CALLEE_SAVED, RSP, register_name
from backend.x86.syntax import format_insn


class View(NamedTuple):
    """Which part to show, and with which side tables. Lists are separated by commas."""

    function: str | None = None
    blocks: str | None = None
    loop: str | None = None
    annotate: str | None = None

    def functions(self, module: Module) -> list[str]:
        if self.function is None:
            return list(module.functions)
        if self.function not in module.functions:
            raise IRError(unknown("function", self.function, module.functions))
        return [self.function]


def _ssa_functions(module: Module, settings: Settings, view: View) -> list[SsaFunction]:
    wanted = view.functions(module)
    return [each for each in optimized_ssa(module, Survey(module), settings) if each.name in wanted]


def _listing(label: str, words: Iterable[object]) -> str:
    text = " ".join(map(str, words))
    return f"{label} {text}" if text else ""


def _lines(block: Block[Any]) -> str:
    lines = sorted({insn.line for insn in block.insns} - {0})
    return _listing("lines", ["-".join(map(str, dict.fromkeys(lines[:1] + lines[-1:])))])


def _annotations(graph: Graph[Any], wanted: str, **more: Annotation[Any]) -> list[Annotation[Any]]:
    known: dict[str, Annotation[Any]] = {
        "frequency": lambda block: f"frequency {graph.table(Frequencies).of[block.id]:.3g}",
        "preds": lambda block: _listing("from", [edge.source for edge in block.preds]),
        "lines": _lines,
        **more,
    }
    for name in filter(None, wanted.split(",")):
        if name not in known:
            raise IRError(unknown("annotation", name, known))
    return [known[name] for name in wanted.split(",") if name]


def dump_ir(module: Module, settings: Settings, view: View) -> str:
    if view.function is None:
        return format_module(module)
    return format_function(module, module.functions[view.functions(module)[0]]) + "\n"


def dump_ssa(module: Module, settings: Settings, view: View) -> str:
    texts = []
    for function in _ssa_functions(module, settings, view):
        annotations = _annotations(function.graph, view.annotate or "")
        body = format_graph(function.graph, format_value, annotations)
        texts.append(f"func {quote_name(function.name)}\n{body}")
    return "\n".join(texts)


def dump_dot(module: Module, settings: Settings, view: View) -> str:
    graphs = {quote_name(each.name): each.graph for each in _ssa_functions(module, settings, view)}
    if view.blocks is None and view.loop is None:
        return format_dot(graphs, format_value)
    if len(graphs) != 1:
        raise IRError("blocks can be chosen only within one function; give its name")
    (graph,) = graphs.values()
    by_name = {repr(block): block for block in graph.blocks}
    names = (view.loop or view.blocks or "").split(",")
    for name in names:
        if name not in by_name:
            raise IRError(f"there is no block {name!r}; --emit ssa shows the blocks")
    chosen = [by_name[name] for name in names]
    if view.loop is not None:
        loop = graph.table(Loops).around(chosen[0])
        if loop is None:
            raise IRError(f"{view.loop} is in no loop")
        chosen = list(loop.blocks())
    return format_dot(graphs, format_value, chosen)


def _with_remark(insn: Insn) -> str:
    remark = ""
    if transfer := PROPERTIES.as_transfer(insn):
        remark = "reload" if isinstance(transfer[0], int) else "spill"
    elif isinstance(insn.detail, CallPoint):
        remark = _listing("roots", insn.detail.roots)
    return f"{format_insn(insn)}  ; {remark}" if remark else format_insn(insn)


def _format_machine_graph(graph: Graph[Insn], annotate: str) -> str:
    live_in = compute_liveness(graph, PROPERTIES).live_in
    live_in[graph.entry.id] -= set(CALLEE_SAVED)

    def live(block: Block[Insn]) -> str:
        return _listing("live", map(register_name, sorted(live_in[block.id] - {RSP})))

    return format_graph(graph, _with_remark, _annotations(graph, annotate, live=live))


def dump_mir(module: Module, settings: Settings, view: View) -> str:
    annotate = "frequency,live" if view.annotate is None else view.annotate
    return "\n".join(
        f"func {quote_name(each.name)}\n"
        + _format_machine_graph(machine_code(each, settings).graph, annotate)
        for each in _ssa_functions(module, settings, view)
    )


def dump_asm(module: Module, settings: Settings, view: View) -> str:
    compiled = compile_module(module, settings)
    lines = []
    for name in view.functions(module):
        lines.append(f"{quote_name(name)}:")
        source_line = 0
        for offset, size, item in compiled.listed(name):
            if isinstance(item, Label):
                lines.append(f"{item.name}:" + f"  ; {size} bytes of padding" * bool(size))
                continue
            code = compiled.code[offset : offset + size].hex()
            text = f"  {offset:5x}  {code:24}{format_insn(item)}"
            if item.line not in (0, source_line):
                source_line = item.line
                text = f"{text:80} ; line {source_line}"
            lines.append(text)
    return "".join(line + "\n" for line in lines)


DUMPS: dict[str, Callable[[Module, Settings, View], str]] = {
    "ir": dump_ir,
    "ssa": dump_ssa,
    "mir": dump_mir,
    "asm": dump_asm,
    "dot": dump_dot,
}
