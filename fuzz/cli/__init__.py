"""The `trine` command. Each subcommand imports what it needs when it runs, to start quickly."""

from pathlib import Path

import click

from fuzz.cli.campaigns import fuzz
from fuzz.cli.common import Commands
from fuzz.cli.drills import drill, plant
from fuzz.cli.failures import explain, export, reduce
from fuzz.cli.files import check, compile, gen, run
from fuzz.cli.triage import merge, report, triage
from fuzz.cli.wasm import import_
from fuzz.extensions import load_operators


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="trine")
@click.option(
    "--operators",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE.py",
    help="Run a Python file that defines operators.",
)
def main(operators: tuple[Path, ...]) -> None:
    """An x86-64 compiler backend, and the differential fuzzer built around it.

    Exit status: 0 all agree; 1 a mismatch or an unmet expectation; 2 bad usage or input; 3 the
    harness could not do its job.
    """
    load_operators(operators)


for _command in (fuzz, check, run, gen, compile, import_, reduce, explain, export):
    main.add_command(_command)
for _command in (triage, report, merge, drill, plant):
    main.add_command(_command)
