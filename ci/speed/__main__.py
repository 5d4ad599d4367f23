"""Prints each speed beside its peer's. Needs the `bench` extra, binaryen and Csmith."""

from collections.abc import Callable, Iterator

import click

from ci.speed import commands, compiling, fuzzing, growth
from ci.speed.measure import Row

_GROUPS: dict[str, Callable[[int], Iterator[Row]]] = {
    "fuzzing": fuzzing.rows,
    "compiling": compiling.rows,
    "growth": growth.compile_rows,
    "stages": growth.stage_rows,
    "commands": commands.rows,
}


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(list(_GROUPS)))
@click.option("--seed", default=0, show_default=True)
def main(groups: tuple[str, ...], seed: int) -> None:
    click.echo(f"{'':58}{'ours':>9}{'against':>9} {'':18}{'ratio':>7}  target")
    for name in groups or _GROUPS:
        for row in _GROUPS[name](seed):
            click.echo(row)


if __name__ == "__main__":
    main()
