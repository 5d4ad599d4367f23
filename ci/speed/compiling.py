"""Compile time, against LLVM through llvmlite and Cranelift through wasmtime."""

from collections.abc import Callable, Iterator
from functools import partial

import llvmlite.binding as llvm
import wasmtime

from backend.compiler import compile_module
from backend.ir.parser import parse
from backend.settings import Settings
from ci.speed.measure import Row, fastest
from ci.speed.shapes import as_ir, as_llvm, as_wat


def _ours(size: int, seed: int, level: int) -> Callable[[], object]:
    return partial(compile_module, parse(as_ir(size, seed)), Settings(level))


def _llvm(size: int, seed: int, level: int) -> Callable[[], object]:
    """Passes change a module, so each repeat gets one that was parsed beforehand."""
    machine = llvm.Target.from_triple("x86_64-unknown-linux-gnu").create_target_machine(opt=level)
    modules = [llvm.parse_assembly(as_llvm(size, seed)) for _ in range(3)]

    def build() -> object:
        module = modules.pop()
        if level:
            builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(level))
            builder.getModulePassManager().run(module, builder)
        return machine.emit_object(module)

    return build


def _cranelift(size: int, seed: int, level: int) -> Callable[[], object]:
    config = wasmtime.Config()
    config.parallel_compilation = False
    return partial(
        wasmtime.Module, wasmtime.Engine(config), bytes(wasmtime.wat2wasm(as_wat(size, seed)))
    )


def _microseconds(
    size: int, seed: int, level: int, prepare: Callable[[int, int, int], Callable[[], object]]
) -> float:
    seeds = range(seed, seed + max(1000 // size, 2))
    return 1e6 * sum(fastest(prepare(size, each, level)) for each in seeds) / size / len(seeds)


def rows(seed: int) -> Iterator[Row]:
    """From a parsed module to machine code. Only an operator of arithmetic counts as one."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for level, size, target in (2, 100, 0.5), (2, 5000, 0.5), (0, 100, 1.0), (0, 5000, None):
        cost = partial(_microseconds, size, seed, level)
        what, ours = f"compile at -O{level}, {size:,} operators: us each", cost(_ours)
        yield Row(what, ours, cost(_llvm), f"llvmlite -O{level}", target)
        if level:
            yield Row(what, ours, cost(_cranelift), "Cranelift")
