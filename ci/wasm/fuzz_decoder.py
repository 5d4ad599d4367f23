"""Fuzzes the decoder and the validator: `python -m ci.wasm.fuzz_decoder PATH...`.

A damaged module must be translated, or refused with a `WasmError`. wasmtime's validator must agree
with each acceptance, and with each finding that a module is malformed or invalid.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

import click
import wasmtime

from backend.wasm import WasmError, translate
from backend.wasm.errors import Invalid, Malformed
from ci.wasm.damage import damaged

#: These proposals make modules valid that use nothing by which they could be recognised.
_RELAXATIONS = ("wasm_gc", "wasm_function_references", "wasm_multi_memory", "wasm_memory64")


def _validator() -> wasmtime.Engine:
    config = wasmtime.Config()
    for name in _RELAXATIONS:
        setattr(config, name, False)
    return wasmtime.Engine(config)


def _their_objection(engine: wasmtime.Engine, data: bytes) -> str | None:
    try:
        wasmtime.Module.validate(engine, data)
    except wasmtime.WasmtimeError as error:
        return str(error)
    return None


def examine(engine: wasmtime.Engine, data: bytes) -> tuple[str, str | None]:
    """What became of the module, and what is wrong with that."""
    try:
        translate(data)
    except (Malformed, Invalid) as error:
        is_valid = _their_objection(engine, data) is None
        problem = f"wasmtime accepts it, in spite of {error}" if is_valid else None
        return type(error).__name__, problem
    except WasmError as error:
        return type(error).__name__, None
    except Exception as error:
        return "crashed", repr(error)
    objection = _their_objection(engine, data)
    return "translated", objection and f"wasmtime refuses it: {objection}"


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--tries", default=100_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(paths: tuple[Path, ...], tries: int, seed: int) -> None:
    """Damage these .wasm files, and those in these folders. The status is 1 after any problem."""
    files = [each for path in paths for each in (path.rglob("*.wasm") if path.is_dir() else [path])]
    engine, random = _validator(), Random(seed)
    originals = [file.read_bytes() for file in sorted(files)]
    # Damage to what is malformed already would seldom get any further.
    originals = [data for data in originals if examine(engine, data)[0] != Malformed.__name__]
    if not originals:
        raise click.UsageError("there is no well-formed .wasm file to start from")
    fates: Counter[str] = Counter()
    problems, slowest = 0, 0.0
    for _ in range(tries):
        data = damaged(random.choice(originals), random)
        before = time.process_time()
        fate, problem = examine(engine, data)
        slowest = max(slowest, time.process_time() - before)
        fates[fate] += 1
        if problem is not None:
            problems += 1
            click.echo(f"{problem}\n    {data.hex()}")
    for fate, count in fates.most_common():
        click.echo(f"{count:10} {fate}")
    click.echo(f"{problems} problems; the slowest try took {slowest:.2f} CPU-seconds")
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    main()
