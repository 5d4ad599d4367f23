"""The stages of compilation as text."""

from collections.abc import Callable

from backend.cfg.views import format_dot, format_graph
from backend.compiler import compile_module
from backend.ir.module import Module
from backend.ir.printer import format_module
from backend.ir.survey import Survey
from backend.ir.tokens import quote_name
from backend.pipeline import machine_code, optimized_ssa
from backend.settings import Settings
from backend.ssa.values import SsaFunction, format_value
from backend.x86.insn import Label
from backend.x86.syntax import format_insn


def _ssa_functions(module: Module, settings: Settings) -> dict[str, SsaFunction]:
    functions = optimized_ssa(module, Survey(module), settings)
    return {quote_name(function.name): function for function in functions}


def dump_ssa(module: Module, settings: Settings) -> str:
    return "\n".join(
        f"func {name}\n{format_graph(function.graph, format_value)}"
        for name, function in _ssa_functions(module, settings).items()
    )


def dump_dot(module: Module, settings: Settings) -> str:
    graphs = {name: function.graph for name, function in _ssa_functions(module, settings).items()}
    return format_dot(graphs, format_value)


def dump_mir(module: Module, settings: Settings) -> str:
    return "\n".join(
        f"func {name}\n{format_graph(machine_code(function, settings).graph, format_insn)}"
        for name, function in _ssa_functions(module, settings).items()
    )


def dump_asm(module: Module, settings: Settings) -> str:
    compiled = compile_module(module, settings)
    entries = {offset: name for name, offset in compiled.functions.items()}
    lines = []
    for offset, size, item in compiled.listing:
        if offset in entries:
            lines.append(f"{quote_name(entries.pop(offset))}:")
        if isinstance(item, Label):
            lines.append(f"{item.name}:")
        else:
            code = compiled.code[offset : offset + size].hex()
            lines.append(f"  {offset:5x}  {code:24}{format_insn(item)}")
    return "".join(line + "\n" for line in lines)


DUMPS: dict[str, Callable[[Module, Settings], str]] = {
    "ir": lambda module, settings: format_module(module),
    "ssa": dump_ssa,
    "mir": dump_mir,
    "asm": dump_asm,
    "dot": dump_dot,
}
