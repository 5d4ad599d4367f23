"""The speed of compiled code: each kernel at our -O2, against the same in C at plain gcc -O2."""

import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

import click

from backend import Settings, elf_object, parse

HERE = Path(__file__).parent
KERNELS = sorted(path.stem for path in (HERE / "kernels").glob("*.ir"))


def build(name: str, settings: Settings, folder: Path) -> tuple[Path, Path]:
    """Our program and gcc's. Both have the same `main`."""
    source = HERE / "kernels" / name
    module = parse(source.with_suffix(".ir").read_text("utf-8"), f"{name}.ir")
    (folder / "kernel.o").write_bytes(elf_object(module, settings, name=name))
    ours, theirs = folder / f"{name}-trine", folder / f"{name}-gcc"
    for program, kernel in (ours, folder / "kernel.o"), (theirs, source.with_suffix(".c")):
        subprocess.run(["gcc", "-O2", HERE / "time_kernel.c", kernel, "-o", program], check=True)
    return ours, theirs


def measure(program: Path, rounds: int) -> tuple[int, float]:
    result, seconds = subprocess.check_output([program, str(rounds)]).split()
    return int(result), float(seconds)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(KERNELS))
@click.option("--settings", type=Settings.parse, default="", help='Ours, as in "allocator=linear".')
@click.option("--rounds", default=20_000, show_default=True, help="The amount of work.")
@click.option("--repeats", default=5, show_default=True, help="The fastest of these counts.")
def main(names: tuple[str, ...], settings: Settings, rounds: int, repeats: int) -> None:
    ratios = []
    click.echo(f"{'kernel':16}{'Trine ms':>10}{'gcc ms':>10}{'ratio':>8}")
    for name in names or KERNELS:
        with tempfile.TemporaryDirectory() as folder:
            programs = build(name, settings, Path(folder))
            turns = [[measure(program, rounds) for program in programs] for _ in range(repeats)]
        if len({result for turn in turns for result, _ in turn}) != 1:
            raise click.ClickException(f"the two builds of {name} give different results")
        ours, theirs = (min(seconds for _, seconds in runs) for runs in zip(*turns, strict=True))
        ratios.append(ours / theirs)
        click.echo(f"{name:16}{1e3 * ours:10.1f}{1e3 * theirs:10.1f}{ratios[-1]:8.2f}")
    click.echo(f"{'geometric mean':36}{geometric_mean(ratios):8.2f}")


if __name__ == "__main__":
    main()
