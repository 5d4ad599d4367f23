"""The subcommands that plant bugs."""

import sys
from pathlib import Path

import click

from backend.ir.errors import unknown
from fuzz.cli import common
from fuzz.cli.common import AGREED, MISMATCH, finish, say


def _bug_name(text: str) -> str:
    from fuzz.drill.planting import bug_names

    if text not in bug_names():
        raise ValueError(f"{unknown('bug', text, bug_names())} (see trine drill --list)")
    return text


@click.command()
@click.argument("names", nargs=-1, type=_bug_name, metavar="[BUG]...")
@click.option("--list", "only_list", is_flag=True, help="Describe the bugs, and plant none.")
@click.option("--time", "seconds", type=common.duration, default="60s", help="CPU time a bug.")
@common.seed_option
@common.oracles_option
@click.option("--corpus", "folder", type=common.FOLDER, default="drill-findings", show_default=True)
@common.json_option
def drill(
    names: tuple[str, ...],
    only_list: bool,
    seconds: float,
    seed: int,
    oracles: tuple[str, ...],
    folder: Path,
) -> None:
    """Plant known bugs, one at a time, and time their discovery."""
    from fuzz.drill import exercise
    from fuzz.drill.planting import bug_names, load_bug
    from oracles.roster import Panel

    bugs = [load_bug(name) for name in names or bug_names()]
    if only_list:
        for bug in bugs:
            say(f"{bug.name:28}{bug.description}")
        finish(
            AGREED, {"bugs": [{"name": bug.name, "description": bug.description} for bug in bugs]}
        )

    Panel(oracles).require()
    results = []
    options = folder, seed, seconds, ",".join(oracles)
    for bug in bugs:
        click.echo(f"\n== {bug.name}: {bug.description}", err=True)
        results.append(exercise.drill(bug, *options))

    headings = f"{'CPU-s to find':>14}{'by execution':>14}{'s to reduce':>13}{'operators':>11}"
    say(f"\n{'bug':28}{headings}  blamed")
    for each in results:
        times = each.cpu_seconds, each.cpu_seconds_by_execution
        found = "".join(f"{'not found' if time is None else f'{time:.2f}':>14}" for time in times)
        took = "not reduced" if each.reduce_seconds is None else f"{each.reduce_seconds:.2f}"
        reduced = f"{took:>13}{each.ops:11}  {each.blamed:22}{each.path}" if each.found else ""
        say(f"{each.name:28}{found}{reduced}")
    status = AGREED if all(each.found for each in results) else MISMATCH
    finish(status, {"seed": seed, "bugs": [each._asdict() for each in results]})


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("bugs", type=lambda text: [_bug_name(name) for name in text.split(",")])
@click.argument("command", nargs=-1, required=True)
def plant(bugs: list[str], command: tuple[str, ...]) -> None:
    """Run another command with bugs planted: `trine plant BUG[,BUG] check FILE`."""
    from fuzz.drill.planting import load_bug, planted

    with planted([load_bug(name) for name in bugs]) as broken:
        sys.exit(broken.run(*command).returncode)
