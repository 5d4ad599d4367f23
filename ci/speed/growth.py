"""How time and memory grow with ten times the input."""

import resource
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import wasmtime

from backend.compiler import compile_module
from backend.ir.checker import check_module
from backend.ir.parser import parse
from backend.ir.printer import format_module
from backend.settings import ALLOCATORS, Settings
from backend.wasm import import_wasm
from ci.speed.measure import Row, fastest
from ci.speed.shapes import GROWING, as_ir, as_wat
from fuzz.trial import Trial
from oracles.c.translate import standalone_c

_SMALL, _LARGE = 5000, 50_000
_MAX_SECONDS = 120


def _cost(shape: str, size: int, allocator: str) -> tuple[float, float]:
    """Seconds, and the most megabytes that compiling held at once."""
    resource.setrlimit(resource.RLIMIT_CPU, (_MAX_SECONDS, _MAX_SECONDS))
    build = partial(compile_module, parse(GROWING[shape](size)), Settings(allocator=allocator))
    seconds = fastest(build)
    # The process's own peak would hide the small size under what Python and the parent hold.
    tracemalloc.start()
    build()
    return seconds, tracemalloc.get_traced_memory()[1] / 2**20


def _in_a_new_process(shape: str, size: int, allocator: str) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(_cost, shape, size, allocator)
        return (float("inf"), float("inf")) if result.exception() else result.result()


def compile_rows(seed: int) -> Iterator[Row]:
    for shape in GROWING:
        for allocator in ALLOCATORS:
            small, large = (_in_a_new_process(shape, size, allocator) for size in (_SMALL, _LARGE))
            what = f"-O2, {shape}, {allocator}, {_LARGE:,}"
            yield Row(f"{what}: s", large[0], small[0], f"{_SMALL:,}", 13)
            yield Row(f"{what}: MB", large[1], small[1], f"{_SMALL:,}", 11)


def _stages(size: int, seed: int) -> dict[str, Callable[[], object]]:
    text = as_ir(size, seed)
    module = parse(text)
    return {
        "parse": partial(parse, text),
        "print": partial(format_module, module),
        "check": partial(check_module, module),
        "interpret": partial(Trial, module),
        "translate to C": partial(standalone_c, module),
        "import": partial(import_wasm, bytes(wasmtime.wat2wasm(as_wat(size, seed)))),
    }


def stage_rows(seed: int) -> Iterator[Row]:
    small, large = _stages(2000, seed), _stages(20_000, seed)
    for name in small:
        milliseconds = 1e3 * fastest(large[name]), 1e3 * fastest(small[name])
        yield Row(f"{name}, 20,000 operators: ms", *milliseconds, "2,000", 15)
