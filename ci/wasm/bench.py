"""The speed of imported code against wasmtime's: `python -m ci.wasm.bench`."""

import time
from collections.abc import Sequence
from functools import partial
from statistics import geometric_mean

import click

from backend.wasm import translate
from ci.wasm.build import PROGRAMS, build
from ci.wasm.instances import DEFAULT_ENGINES, Instance, engine_name, instantiate
from ci.wasm.isolation import Died, each_in_a_child
from ci.wasm.options import require_tool
from ci.wasm.peer import Peer

#: With no signal handler to rely on, Cranelift compares and branches before each access. The
#: memory is still reserved in full, so that its base is a constant, as ours is.
_EXPLICIT_CHECKS = {"signals_based_traps": False, "memory_may_move": False}


def measure(engine: str, rounds: int, repeats: int, name: str) -> Sequence[float] | None:
    """The best CPU seconds of ours, checked Cranelift and the default. None if results differ."""
    data = build(name)
    contenders: list[Instance | Peer] = [
        instantiate(engine, translate(data, f"{name}.wasm"), {}),
        Peer(data, {}, **_EXPLICIT_CHECKS),
        Peer(data, {}),
    ]
    results = set()
    seconds: list[list[float]] = [[] for _ in contenders]
    for _ in range(repeats):
        for contender, times in zip(contenders, seconds, strict=True):
            before = time.thread_time()
            results.add(tuple(contender.invoke("run", [rounds])))
            times.append(time.thread_time() - before)
    return [min(times) for times in seconds] if len(results) == 1 else None


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(PROGRAMS))
@click.option("--settings", type=engine_name, default=DEFAULT_ENGINES[-1], show_default=True)
@click.option("--rounds", default=5, show_default=True, help="The amount of work.")
@click.option("--repeats", default=7, show_default=True, help="The fastest of these counts.")
def main(names: tuple[str, ...], settings: str, rounds: int, repeats: int) -> None:
    """Time the C programs: ours, Cranelift with explicit bounds checks, and wasmtime's default."""
    require_tool("clang", "clang")
    columns = ["Trine ms", "checked ms", "default ms", "/ checked", "/ default"]
    click.echo(f"{'program':12}" + "".join(f"{column:>12}" for column in columns))
    to_checked, to_default = [], []
    work = partial(measure, settings, rounds, repeats)
    for name, seconds in each_in_a_child(work, names or PROGRAMS, jobs=1):
        if isinstance(seconds, Died):
            raise click.ClickException(f"the process for {name} ended with {seconds.how}")
        if seconds is None:
            raise click.ClickException(f"{name} gives other results than under wasmtime")
        ours, checked, default = seconds
        to_checked.append(ours / checked)
        to_default.append(ours / default)
        times = "".join(f"{1e3 * each:12.1f}" for each in seconds)
        click.echo(f"{name:12}{times}{to_checked[-1]:12.2f}{to_default[-1]:12.2f}")
    means = f"{geometric_mean(to_checked):12.2f}{geometric_mean(to_default):12.2f}"
    click.echo(f"{'geometric mean':48}{means}")


if __name__ == "__main__":
    main()
