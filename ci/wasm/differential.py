"""Holds random modules from binaryen against wasmtime: `python -m ci.wasm.differential`.

Each export is called several times on one instance. Results, traps, calls of imports and the final
memory must be the same.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from random import Random
from typing import NamedTuple

import click

from backend import Trapped
from backend.ir import floats
from backend.ir.types import Type
from backend.wasm import Translation, translate
from ci.wasm.instances import HostFunction, Instance, instantiate
from ci.wasm.isolation import Died, each_in_a_child
from ci.wasm.options import engines_option, jobs_option, require_tool
from ci.wasm.peer import Peer

#: The generator's modules count loops and calls, and return early when the count runs out.
_RENEW_HANG_LIMIT = "hangLimitInitializer"
_ENTROPY_BYTES = (1000, 4096, 16_000, 40_000)
_ROUNDS = 3


class Event(NamedTuple):
    """A call of an import, or the end of a call of an export."""

    function: str
    args: tuple[int, ...]
    results: tuple[int, ...] = ()
    trap: str | None = None


class Verdict(NamedTuple):
    differences: list[str]
    counts: Counter[str]


def generate(seed: int, flags: str) -> bytes:
    random = Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        entropy, module = Path(folder, "entropy"), Path(folder, "module.wasm")
        entropy.write_bytes(random.randbytes(random.choice(_ENTROPY_BYTES)))
        command = ["wasm-opt", str(entropy), "-ttf", *flags.split(), "-o", str(module)]
        # It warns of every NaN in a global's initializer.
        finished = subprocess.run(command, capture_output=True, text=True)
        if finished.returncode:
            raise RuntimeError(f"wasm-opt failed: {finished.stderr}")
        return module.read_bytes()


def _argument(random: Random, type: Type) -> int:
    small = random.randint(-4, 20)
    if type.is_float:
        return floats.ENCODE[type](random.choice([small, random.uniform(-1e9, 1e9)]))
    return random.choice([small, type.sign + small, random.getrandbits(type.bits)]) & type.mask


def _plan(translation: Translation, random: Random) -> list[tuple[str, tuple[int, ...]]]:
    calls: list[tuple[str, tuple[int, ...]]] = []
    for export, name in [*translation.exports.items()] * _ROUNDS:
        if _RENEW_HANG_LIMIT in translation.exports:
            calls.append((_RENEW_HANG_LIMIT, ()))
        params = translation.module.signature(name).params
        calls.append((export, tuple(_argument(random, type) for type in params)))
    return calls


def _comparable(values: Sequence[int], types: Sequence[Type]) -> tuple[int, ...]:
    """wasmtime's Python interface does not keep a NaN's bits. Those in memory are compared."""
    return tuple(
        floats.quiet_nan(type) if type.is_float and floats.is_nan(type, bits) else bits
        for bits, type in zip(values, types, strict=True)
    )


class _Witness:
    """Records what one instance does."""

    def __init__(self, translation: Translation):
        self._translation = translation
        self.events: list[Event] = []
        self.imports: dict[str, HostFunction] = {
            extern: partial(self._import, extern) for extern in translation.imports
        }

    def _import(self, extern: str, args: Sequence[int]) -> Sequence[int]:
        params, results = self._translation.module.signature(extern)
        self.events.append(Event(extern, _comparable(args, params)))
        return [0] * len(results)

    def call(self, instance: Instance | Peer, export: str, args: tuple[int, ...]) -> None:
        types = self._translation.module.signature(self._translation.exports[export]).results
        try:
            results = instance.invoke(export, args)
            self.events.append(Event(export, args, _comparable(results, types)))
        except Trapped as trapped:
            self.events.append(Event(export, args, trap=trapped.kind))


def _agrees(theirs: Event | None, ours: Event | None) -> bool:
    if theirs and ours and (theirs.trap, ours.trap) == ("overflow", "bad_conversion"):
        # wasmtime has one code for MIN / -1 and for a float that is out of range.
        return theirs[:2] == ours[:2]
    return theirs == ours


def compare(data: bytes, seed: int, engines: Sequence[str]) -> Verdict:
    translation = translate(data)
    plan = _plan(translation, Random(seed))

    reference = _Witness(translation)
    imports = {translation.imports[extern]: each for extern, each in reference.imports.items()}
    peer = Peer(data, imports, cranelift_nan_canonicalization=True)
    for call in plan:
        reference.call(peer, *call)
    memory = peer.memory()

    differences = []
    for engine in engines:
        witness = _Witness(translation)
        instance = instantiate(engine, translation, witness.imports)
        for call in plan:
            witness.call(instance, *call)
        pairs = zip_longest(reference.events, witness.events)
        first = next((pair for pair in pairs if not _agrees(*pair)), None)
        if first is not None:
            differences.append(f"[{engine}] has {first[1]}, but wasmtime has {first[0]}")
        elif memory is not None and not instance.memory().startswith(memory):
            differences.append(f"[{engine}] leaves another memory than wasmtime")

    counts = Counter(f"traps {event.trap}" for event in reference.events if event.trap)
    counts["calls of exports"] = sum(export != _RENEW_HANG_LIMIT for export, _ in plan)
    counts["calls of imports"] = len(reference.events) - len(plan)
    counts["memories compared"] = memory is not None
    counts["bytes of modules"] = len(data)
    return Verdict(differences, counts)


def _try_seed(engines: Sequence[str], flags: str, seed: int) -> Verdict:
    return compare(generate(seed, flags), seed, engines)


@click.command()
@click.option("--modules", default=500, show_default=True, type=click.IntRange(min=1))
@click.option("--seed", default=0, show_default=True, help="That of the first module.")
@click.option("--flags", default="--mvp-features --denan", show_default=True, help="For wasm-opt.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, exists=True, path_type=Path),
    help="Write the modules that differ to this folder.",
)
@engines_option
@jobs_option
def main(
    modules: int, seed: int, flags: str, keep: Path | None, engines: tuple[str, ...], jobs: int
) -> None:
    """Compare random modules with wasmtime. The status is 1 if any differs."""
    require_tool("wasm-opt", "binaryen")
    totals: Counter[str] = Counter()
    differing = 0
    seeds = range(seed, seed + modules)
    for own_seed, verdict in each_in_a_child(partial(_try_seed, engines, flags), seeds, jobs):
        if isinstance(verdict, Died):
            verdict = Verdict([f"its process ended with {verdict.how}"], Counter())
        totals += verdict.counts
        differing += bool(verdict.differences)
        for difference in verdict.differences:
            click.echo(f"seed {own_seed}: {difference}")
        if verdict.differences and keep is not None:
            (keep / f"seed-{own_seed}.wasm").write_bytes(generate(own_seed, flags))
    for what, count in sorted(totals.items()):
        click.echo(f"{count:10} {what}")
    click.echo(f"{differing} of {modules} modules differ on: {'; '.join(engines)}")
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
