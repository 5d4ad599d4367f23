"""The subcommands that work on one failing file."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from backend.ir.errors import IRError
from fuzz.cli import common
from fuzz.cli.common import AGREED, deliver, finish, say
from fuzz.wording import plural
from oracles.roster import Panel

if TYPE_CHECKING:
    from fuzz.case import Case, Failure
    from fuzz.corpus import Entry
    from fuzz.referee import Referee


def _first_failure(
    referee: "Referee", file: Path, entry: "Entry", verb: str
) -> tuple["Case", "Failure"]:
    from fuzz.finding import can_replay
    from fuzz.replay import first_failure

    try:
        if found := first_failure(referee, entry):
            return found
    except IRError as error:
        raise IRError(f"nothing to {verb}: {error.cause}", error.at).locate(
            str(file), entry.text
        ) from None
    cause = f"nothing to {verb}: the oracles agree on every run"
    if entry.witness and not can_replay(referee, entry):
        cause += f"; it was found with {entry.witness}, which --cc or --oracles can add"
    raise IRError(cause).locate(str(file), "")


@click.command()
@common.file_argument
@common.output_option
@click.option(
    "--time", "seconds", type=common.duration, default="10m", help="Stop after this long."
)
@common.panel_options
@common.json_option
def reduce(file: Path, output: Path | None, seconds: float, panel: Panel) -> None:
    """Minimize a file on which the oracles disagree. The result goes to stdout, or to -o."""
    from backend.ir.traverse import count_ops
    from fuzz.corpus import format_finding
    from fuzz.finding import make_finding
    from fuzz.reduce.reducer import Reducer
    from fuzz.referee import Referee
    from fuzz.sources import load_runnable

    entry = load_runnable(file)
    with Referee(*panel) as referee:
        reducer = Reducer(referee, *_first_failure(referee, file, entry, "reduce"), seconds)
        try:
            reducer.run()
        except KeyboardInterrupt:
            click.echo("interrupted; this is the smallest so far", err=True)
    with Referee(*panel) as referee:
        finding = make_finding(reducer.best, reducer.failure, entry.origin, referee)
    text = format_finding(finding)
    deliver(text, output)
    click.echo(
        f"reduced from {count_ops(entry.module)} to {plural(finding.ops, 'operator')}", err=True
    )
    finish(AGREED, {"text": text, "ops": finding.ops, "kind": finding.kind.value})


@click.command()
@common.file_argument
@click.option(
    "--html", type=common.DOCUMENT, metavar="OUT", help="Also write all stages as a page."
)
@common.panel_options
@common.json_option
def explain(file: Path, html: Path | None, panel: Panel) -> None:
    """Say where a failing file goes wrong, and why."""
    from fuzz.atomic import write_atomically
    from fuzz.blame.explanation import explain_failure
    from fuzz.referee import Referee
    from fuzz.sources import load_runnable

    common.refuse_overwriting(file, html, "--html")
    entry = load_runnable(file)
    with Referee(*panel) as referee:
        case, failure = _first_failure(referee, file, entry, "explain")
        explanation = explain_failure(referee, case, failure, file.name, entry.text)
    for label, words in explanation.facts():
        say(f"{label:12}{words}")
    for heading, listing in explanation.listings():
        say(f"\n{heading}:\n{textwrap.indent(listing, '  ')}")
    if html is not None:
        from fuzz.pages.stages import stages_page

        write_atomically(html, stages_page(explanation).encode())
    finish(common.MISMATCH, explanation.as_json())


@click.command()
@common.file_argument
@common.output_option
@click.option(
    "--cc",
    "command",
    type=common.compiler,
    metavar="COMMAND",
    help="Write it the way that this compiler gets wrong.",
)
@common.json_option
def export(file: Path, output: Path | None, command: str | None) -> None:
    """Write a program and its right answers as one C file, which needs no Trine."""
    from fuzz.export import export_entry
    from fuzz.sources import load_runnable

    common.refuse_overwriting(file, output, "-o")
    try:
        text = export_entry(load_runnable(file), command)
    except IRError as error:
        raise (error if error.path else error.locate(str(file), "")) from None
    deliver(text, output)
    finish(AGREED, {"text": text})
