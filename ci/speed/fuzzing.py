"""Programs checked a CPU-second, against binaryen with wasmtime and against Csmith with gcc."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import wasmtime

from ci.speed.measure import Row, cpu_seconds
from fuzz.drill.planting import Trine

_SECONDS = 10
# Long enough that starting, and the one audit of the forms, count for little.
_CAMPAIGN_SECONDS = 40
_SMALL_CSMITH = (
    "--max-funcs 1 --max-block-depth 2 --max-block-size 4 --max-expr-complexity 6 "
    "--max-array-dim 1 --max-array-len-per-dim 4 --no-structs --no-unions --no-pointers "
    "--no-volatiles --no-argc"
)


def _campaign(seed: int, *options: str, cores: set[int] | None = None) -> dict[str, Any]:
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores or every)
    try:
        with tempfile.TemporaryDirectory() as corpus:
            plan = f"--json --size 100 --inputs 16 --seed {seed} --time {_CAMPAIGN_SECONDS}".split()
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            ended = Trine().run("fuzz", *plan, *options, "--corpus", corpus, **streams)
    finally:
        os.sched_setaffinity(0, every)
    ended.check_returncode()
    report: dict[str, Any] = json.loads(ended.stdout)
    return report


def _run(folder: str, command: str, seconds: float | None = None) -> None:
    subprocess.run(command.split(), cwd=folder, capture_output=True, check=True, timeout=seconds)


def _one_wasm_module(engine: wasmtime.Engine, folder: str, seed: int) -> None:
    Path(folder, "entropy").write_bytes(Random(seed).randbytes(4096))
    _run(folder, "wasm-opt entropy -ttf --mvp-features --denan -o t.wasm")
    _run(folder, "wasm-opt t.wasm --mvp-features --fuzz-exec-before -q")
    store, module = wasmtime.Store(engine), wasmtime.Module.from_file(engine, f"{folder}/t.wasm")
    types: list[Any] = [each.type for each in module.imports]
    logs = [wasmtime.Func(store, each, lambda *values: None) for each in types]
    exports: Any = wasmtime.Instance(store, module, logs).exports(store)
    for function in exports.values():
        if isinstance(function, wasmtime.Func):
            exports["hangLimitInitializer"](store)
            zeros = [0.0 if "f" in str(each) else 0 for each in function.type(store).params]
            with suppress(wasmtime.Trap):
                function(store, *zeros)


def _one_c_program(folder: str, seed: int) -> None:
    _run(folder, f"csmith --seed {seed} {_SMALL_CSMITH} -o t.c")
    for level in 0, 2:
        _run(folder, f"gcc -w -O{level} -I/usr/include/csmith t.c -o t")
        _run(folder, "./t", seconds=0.2)


def _rate(check: Callable[[str, int], None], seed: int) -> float:
    """A program that does not end costs its time, and is not counted."""
    start, usable = cpu_seconds(), 0
    with tempfile.TemporaryDirectory() as folder:
        while cpu_seconds() - start < _SECONDS:
            seed += 1
            with suppress(subprocess.TimeoutExpired):
                check(folder, seed)
                usable += 1
    return usable / (cpu_seconds() - start)


def rows(seed: int) -> Iterator[Row]:
    config = wasmtime.Config()
    config.parallel_compilation = False
    wasm = _rate(partial(_one_wasm_module, wasmtime.Engine(config)), seed)
    pinned = _campaign(seed, "-j1", cores={min(os.sched_getaffinity(0))})
    ours, what = pinned["programs"] / pinned["cpu_seconds"], "programs a CPU-second"
    yield Row(what, ours, wasm, "wasm-opt, wasmtime", 2, is_floor=True)
    yield Row(what, ours, _rate(_one_c_program, seed), "small Csmith", 12, is_floor=True)
    lean = _campaign(seed, "-j1", "--oracles=interp,unicorn")
    ours = lean["programs"] / lean["cpu_seconds"]
    yield Row(f"{what}, interp and unicorn", ours, wasm, "wasm-opt, wasmtime", 4, is_floor=True)
    rates = [each["programs"] / each["seconds"] for each in (_campaign(seed, "-j2"), pinned)]
    yield Row(
        "programs a second, two workers", rates[0], rates[1], "one, pinned", 1.85, is_floor=True
    )
