"""The files that commands take: IR text, or WebAssembly."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from backend.ir.errors import IRError
from backend.ir.module import Run
from fuzz import corpus
from fuzz.corpus import Entry

# Every oracle copies and compares all data on every run.
_SPARE_PAGES = 4
_INPUTS_PER_EXPORT = 4
_STEPS_PER_INPUT = 1_000_000


def _is_wasm(path: Path) -> bool:
    return path.suffix.lower() == ".wasm"


def find_files(paths: Iterable[Path]) -> Iterator[Path | IRError]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        inside = (each for each in path.rglob("*") if each.suffix.lower() in (".ir", ".wasm"))
        files = sorted(each for each in inside if not each.is_dir())
        if not files:
            yield IRError("there is no .ir or .wasm file in this folder").locate(str(path), "")
        for file in files:
            # Reading a pipe might never end.
            yield IRError("this is a pipe").locate(str(file), "") if file.is_fifo() else file


def load(path: Path) -> Entry:
    """Raises `IRError`."""
    if not _is_wasm(path):
        return corpus.load(path)
    from backend.wasm import import_wasm, read_wasm

    return Entry(import_wasm(read_wasm(path), str(path)))


def load_runnable(path: Path) -> Entry:
    """It has at least one run. Those of a WebAssembly module are made up. Raises `IRError`."""
    entry = _with_made_up_runs(path) if _is_wasm(path) else corpus.load(path)
    if not entry.module.runs:
        cause = "no exported function ends in time" if _is_wasm(path) else "there is no run line"
        raise IRError(f"{cause}, so nothing can be checked").locate(str(path), "")
    return entry


def _with_made_up_runs(path: Path) -> Entry:
    """An input on which the module does not end is no fault of the module's, and is left out."""
    from backend.wasm import read_wasm, translate
    from fuzz.generate.choices import SeededChoices
    from fuzz.generate.inputs import NO_ROOM, distinct_inputs
    from fuzz.generate.mutate import with_defined_runs
    from oracles.interp.engine import Budget

    translation = translate(read_wasm(path), str(path), spare_pages=_SPARE_PAGES)
    if not translation.exports:
        raise IRError("it exports no function, so nothing can be checked").locate(str(path), "")
    module, choices = translation.module, SeededChoices(0)
    runs = []
    for name in translation.exports.values():
        types = module.signature(name).params
        small = [(1,) * len(types)] if all(type.is_int for type in types) else []
        inputs = [*small, *distinct_inputs(choices, types, {}, NO_ROOM, _INPUTS_PER_EXPORT)]
        runs += [Run(name, args, at=module.functions[name].at) for args in dict.fromkeys(inputs)]
    module = with_defined_runs(module._replace(runs=tuple(runs)), Budget(_STEPS_PER_INPUT))
    return Entry(module, text=translation.text)
