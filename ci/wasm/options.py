"""What the command lines of these tools share."""

import os
import shutil

import click

from ci.wasm.instances import DEFAULT_ENGINES, engine_name

engines_option = click.option(
    "--on",
    "engines",
    multiple=True,
    type=engine_name,
    default=DEFAULT_ENGINES,
    show_default=True,
    metavar="ENGINE",
    help="The interpreter, or machine code with these settings. It may be repeated.",
)
jobs_option = click.option(
    "-j", "jobs", type=click.IntRange(min=1), default=os.cpu_count() or 1, help="Child processes."
)


class MissingTool(click.ClickException):
    exit_code = 3


def require_tool(program: str, package: str) -> None:
    if shutil.which(program) is None:
        raise MissingTool(f"{program} was not found; it comes with {package}")
