"""What the subcommands share: options, output, and the way from errors to exit statuses."""

import functools
import io
import json
import os
import random
import re
import signal
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from backend.ir.errors import IRError
from backend.settings import Settings
from fuzz.bounds import DEFAULT_INPUTS, MAX_INPUTS, MAX_SIZE
from oracles.c.compiler import Compiler
from oracles.errors import HarnessError
from oracles.roster import INTERPRETER, ORACLES, Panel, check_name, default_oracles

if TYPE_CHECKING:
    from fuzz.junit import Result

Command = TypeVar("Command", bound=Callable[..., Any])

AGREED, MISMATCH, BAD_INPUT, HARNESS_FAILED = range(4)
#: Tells `git bisect run` that this commit cannot be tested.
UNTESTABLE = 125
INTERRUPTED = 130

_WANTS_JSON, _BISECTING = "--json", "--bisect"


def finish(status: int, report: Mapping[str, object]) -> NoReturn:
    """Print the report if `--json` was given, and exit."""
    meta = click.get_current_context().meta
    if meta.get(_WANTS_JSON):
        click.echo(json.dumps(report))
    sys.exit(UNTESTABLE if meta.get(_BISECTING) and status >= BAD_INPUT else status)


def say(text: str) -> None:
    """Text for people, which makes way for the JSON when that is wanted."""
    click.echo(text, err=bool(click.get_current_context().meta.get(_WANTS_JSON)))


def _refuse(error: click.UsageError) -> NoReturn:
    error.show()
    finish(BAD_INPUT, {"error": error.format_message()})


class Commands(click.Group):
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        # These two decide how an error is reported, and the error may be in the options.
        options = args[: args.index("--")] if "--" in args else args
        context.meta.update({flag: flag in options for flag in (_WANTS_JSON, _BISECTING)})
        try:
            return super().parse_args(context, args)
        except click.UsageError as error:
            _refuse(error)

    def invoke(self, context: click.Context) -> None:
        # So that SIGTERM unwinds, and ends child processes, just as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A file's name need not be text.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            super().invoke(context)
        except click.UsageError as error:
            _refuse(error)
        except IRError as error:
            click.echo(str(error), err=True)
            finish(BAD_INPUT, {"error": str(error)})
        except BrokenPipeError:
            raise
        except (HarnessError, OSError) as error:
            click.echo(f"trine: {error}", err=True)
            finish(HARNESS_FAILED, {"error": str(error)})
        except MemoryError as error:
            # The traceback holds on to what filled the memory.
            traceback.clear_frames(error.__traceback__)
            click.echo("trine: out of memory", err=True)
            finish(HARNESS_FAILED, {"error": "out of memory"})
        except KeyboardInterrupt:
            finish(INTERRUPTED, {"error": "interrupted"})
        except (click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            # Python's own status would be 1, which says that the oracles disagree.
            click.echo(f"trine: internal error\n{traceback.format_exc()}", err=True)
            finish(HARNESS_FAILED, {"error": repr(error)})


def _flag(name: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, is_flag=True, expose_value=False, help=help)


json_option = _flag(_WANTS_JSON, "Print one JSON object, and nothing else, on stdout.")
bisect_option = _flag(_BISECTING, "Exit with 125 in place of 2 and 3, for git bisect.")


def oracle_list(text: str) -> tuple[str, ...]:
    """The interpreter is always among them, since it judges whether a run counts."""
    names = dict.fromkeys([INTERPRETER, *(check_name(name.strip()) for name in text.split(","))])
    return tuple(name for name in dict.fromkeys([*ORACLES, *names]) if name in names)


def compiler(text: str) -> str:
    Compiler.parse(text)
    return text


def duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|m|min|h|)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise ValueError(f"{text!r} is not a time such as 90s, 10m or 8h")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2][:1], 1)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), default=_cores, metavar="N", help="[default: cores]"
)
oracles_option = click.option(
    "--oracles",
    type=oracle_list,
    default=",".join(default_oracles()),
    show_default=True,
    metavar="LIST",
    help="The oracles to ask.",
)
size_option = click.option(
    "--size",
    type=click.IntRange(1, MAX_SIZE),
    metavar="OPS",
    help="Operators in a program.  [default: mixed, 10 to 10,000]",
)
inputs_option = click.option(
    "--inputs",
    type=click.IntRange(1, MAX_INPUTS),
    default=DEFAULT_INPUTS,
    metavar="N",
    help="Runs of a program.",
)
file_argument = click.argument("file", type=click.Path(path_type=Path))
OUTPUT = click.Path(dir_okay=False, path_type=Path)


class _Document(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if Path(value).suffix.lower() in (".ir", ".wasm"):
            self.fail("this is the name of a program, which could be overwritten", param, ctx)
        return super().convert(value, param, ctx)


DOCUMENT = _Document(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
output_option = click.option("-o", "output", type=OUTPUT, help="Write here, not to stdout.")
junit_option = click.option("--junit", type=DOCUMENT, metavar="OUT", help="Also write JUnit XML.")
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=lambda: random.randrange(1 << 24),
    metavar="N",
    help="[default: random]",
)


def panel_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `--oracles` and `--cc` as one `panel`."""

    @oracles_option
    @click.option(
        "--cc",
        "compilers",
        type=compiler,
        multiple=True,
        metavar="COMMAND",
        help="A C compiler to test, such as 'clang -O2'; or docker:IMAGE, for the gcc oracle.",
    )
    @functools.wraps(command)
    def with_panel(oracles: tuple[str, ...], compilers: tuple[str, ...], **others: Any) -> None:
        command(panel=Panel(oracles, compilers), **others)

    return with_panel


def deliver(text: str, output: Path | None) -> None:
    from fuzz.atomic import write_atomically

    if output is None:
        say(text.removesuffix("\n"))
    else:
        write_atomically(output, text.encode())


def refuse_overwriting(source: Path, output: Path | None, option: str) -> None:
    if output is not None and output.resolve() == source.resolve():
        raise click.BadParameter("this would overwrite the source", param_hint=option)


def write_junit(
    path: Path, suite: str, results: Sequence["Result"], errors: Sequence[IRError]
) -> None:
    from fuzz.atomic import write_atomically
    from fuzz.junit import Result, junit_xml

    broken = [Result(error.path, "error", error.cause, str(error)) for error in errors]
    write_atomically(path, junit_xml(suite, [*results, *broken]))


def settings_options(command: Command) -> Command:
    level = click.option("-O", "level", type=click.Choice(["0", "2"]), help="Optimisation level.")
    others = click.option(
        "--settings",
        default="",
        metavar="TEXT",
        help='Compiler settings, as in a corpus file: "registers=4".',
    )
    return level(others(command))


def chosen_settings(recorded: Settings | None, level: str | None, settings: str) -> Settings:
    """The options override what the file records, which overrides the defaults."""
    words = [str(recorded or ""), settings, f"level={level}" if level else ""]
    try:
        return Settings.parse(" ".join(words))
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--settings") from None
