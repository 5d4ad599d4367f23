"""The subcommands that work on .ir files."""

from pathlib import Path

import click

from backend.ir.errors import IRError
from fuzz.cli import common
from fuzz.cli.common import AGREED, BAD_INPUT, MISMATCH, finish, say
from fuzz.wording import plural
from oracles.roster import INTERPRETER

_SEED = click.IntRange(min=0)
_STAGES = ("ir", "ssa", "mir", "asm", "c", "dot")

_output_option = click.option(
    "-o",
    "output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write here, not to stdout.",
)


def _deliver(text: str, output: Path | None) -> None:
    from fuzz.corpus import write_atomically

    if output is None:
        say(text.removesuffix("\n"))
    else:
        write_atomically(output, text.encode())


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@common.oracles_option
@common.bisect_option
@common.json_option
def check(paths: tuple[Path, ...], oracles: tuple[str, ...]) -> None:
    """Run every `run` line of these files or folders on every oracle."""
    from fuzz.referee import Referee
    from fuzz.replay import replay

    runs = failed = 0
    files = set()
    failures: list[str] = []
    errors: list[str] = []
    with Referee(oracles) as referee:
        for result in replay(referee, paths):
            if isinstance(result, IRError):
                errors.append(str(result))
                click.echo(errors[-1], err=True)
                continue
            files.add(result.path)
            runs += len(result.module.runs)
            failed += result.failed_runs
            for message in result.messages():
                failures.append(message)
                say(message)

    summary = f"{plural(runs, 'run')} in {plural(len(files), 'file')}"
    unchecked = f"; {plural(len(errors), 'path')} could not be checked" if errors else ""
    if files:
        say(f"{summary} on {', '.join(oracles)}: {failed} failed{unchecked}")
    report = {"runs": runs, "failed": failed, "files": len(files), "oracles": oracles}
    status = BAD_INPUT if errors else MISMATCH if failed else AGREED
    finish(status, {**report, "failures": failures, "errors": errors})


# Unknown options pass through, since an argument may be a negative number.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@common.file_argument
@click.argument("function")
@click.argument("args", nargs=-1)
@click.option("--on", "oracle", type=common.oracle_name, default=INTERPRETER, metavar="ORACLE")
@click.option("--profile", is_flag=True, help="Count calls and allocations by calling context.")
@common.settings_options
@common.json_option
def run(
    file: Path,
    function: str,
    args: tuple[str, ...],
    oracle: str,
    profile: bool,
    level: str | None,
    settings: str,
) -> None:
    """Run one function and print its outcome. The default oracle is the interpreter."""
    from backend.ir.parser import parse_run
    from fuzz.corpus import load
    from fuzz.referee import Referee
    from oracles.describe import show_outcome

    entry = load(file)
    module = entry.module._replace(runs=(parse_run(entry.module, function, args),))
    chosen = common.chosen_settings(entry.settings, level, settings)
    with Referee([oracle]) as referee:
        trial = referee.examine(module, [chosen._replace(profile=profile or chosen.profile)])
    outcomes = trial.outcomes.get(oracle)
    lines = list(show_outcome(module, module.runs[0], outcomes[0])) if outcomes else []
    for line in lines:
        say(line)
    problems = [f"{file}: {each.symptom.witness}: {each.message}" for each in trial.failures]
    for problem in problems:
        click.echo(problem, err=True)
    finish(MISMATCH if problems else AGREED, {"outcome": lines, "failures": problems})


@click.command()
@click.option("--seed", type=_SEED, required=True, metavar="N")
@common.size_option
@common.inputs_option
@click.option("--like", type=_SEED, metavar="N", help="Take the features of this seed.")
@click.option("--mutate", type=_SEED, multiple=True, metavar="N", help="Then mutate by this seed.")
@click.option("--tile", type=_SEED, metavar="N", help="Make this tile of the sweep.")
@common.json_option
def gen(
    seed: int,
    size: int | None,
    inputs: int,
    like: int | None,
    mutate: tuple[int, ...],
    tile: int | None,
) -> None:
    """Print one generated program with its `run` lines."""
    from backend.ir.printer import format_module
    from backend.ir.traverse import count_ops
    from fuzz.campaign.plan import Recipe
    from fuzz.campaign.supply import cook
    from fuzz.finding import with_expectations

    if tile is not None and (size or like is not None or mutate):
        raise click.BadParameter("a tile takes no size, model or mutation", param_hint="--tile")
    module = with_expectations(cook(Recipe(seed, size, like, mutate, tile), inputs).module)
    text = format_module(module)
    _deliver(text, None)
    finish(AGREED, {"text": text, "ops": count_ops(module)})


@click.command()
@common.file_argument
@click.option("--emit", "stage", type=click.Choice(_STAGES), help="Print this stage.")
@click.option("--function", metavar="NAME", help="Show only this function.")
@click.option("--blocks", metavar="LIST", help="With dot: only these blocks, as in b2,b5.")
@click.option("--loop", metavar="BLOCK", help="With dot: only the loop around this block.")
@click.option("--annotate", metavar="LIST", help="With ssa, mir: of frequency,preds,lines,live.")
@common.settings_options
@_output_option
@common.json_option
def compile(
    file: Path,
    stage: str | None,
    level: str | None,
    settings: str,
    output: Path | None,
    **view: str | None,
) -> None:
    """Write an ELF object, by default FILE's name with .o, or print a stage of compilation."""
    from backend.dump import DUMPS, View
    from backend.link.elf import elf_object
    from fuzz.corpus import load, write_atomically
    from oracles.c.translate import standalone_c

    entry = load(file)
    chosen = common.chosen_settings(entry.settings, level, settings)
    output = output or (None if stage else Path(file.with_suffix(".o").name))
    if output is not None and output.resolve() == file.resolve():
        raise click.BadParameter("this would overwrite the source", param_hint="-o")
    try:
        if stage is None:
            assert output is not None
            write_atomically(output, elf_object(entry.module, chosen, name=output.stem))
            finish(AGREED, {"path": str(output)})
        if stage == "c":
            text = standalone_c(entry.module)
        else:
            text = DUMPS[stage](entry.module, chosen, View(**view))
    except IRError as error:
        raise error.locate(str(file), "") from None
    _deliver(text, output)
    finish(AGREED, {"text": text})


@click.command()
@common.file_argument
@_output_option
@click.option(
    "--time", "seconds", type=common.duration, default="10m", help="Stop after this long."
)
@common.oracles_option
@common.json_option
def reduce(file: Path, output: Path | None, seconds: float, oracles: tuple[str, ...]) -> None:
    """Minimize a file on which the oracles disagree. The file itself is left as it is."""
    from backend.settings import Settings
    from fuzz.case import Case
    from fuzz.corpus import format_finding, load
    from fuzz.finding import make_finding
    from fuzz.reduce.reducer import Reducer
    from fuzz.referee import Referee
    from fuzz.replay import check_everywhere

    entry = load(file)
    with Referee(oracles) as referee:
        trial = check_everywhere(referee, entry.module, entry.settings)
        referee.check_c([trial])
        if not trial.failures or not entry.module.runs:
            cause = (
                "the oracles agree on every run" if entry.module.runs else "there is no run line"
            )
            raise IRError(f"nothing to reduce: {cause}").locate(str(file), "")
        failure = (trial.findings or trial.failures)[0]
        if not trial.findings:
            at = entry.module.runs[failure.run or 0].at
            cause = f"nothing to reduce: no oracle is wrong, but {failure.message}"
            raise IRError(cause, at).locate(str(file), "")
        case = Case(entry.module, failure.settings or Settings())
        reducer = Reducer(referee, case, failure, seconds)
        try:
            reducer.run()
        except KeyboardInterrupt:
            click.echo("interrupted; this is the smallest so far", err=True)

    finding = make_finding(reducer.best, reducer.failure, entry.origin)
    text = format_finding(finding)
    _deliver(text, output)
    click.echo(f"reduced from {trial.ops} to {plural(finding.ops, 'operator')}", err=True)
    finish(AGREED, {"text": text, "ops": finding.ops, "kind": finding.kind.value})
