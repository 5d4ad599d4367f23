"""The subcommands that work on .ir files."""

from contextlib import closing
from pathlib import Path

import click

from backend.ir.errors import IRError
from fuzz.cli import common
from fuzz.cli.common import AGREED, BAD_INPUT, MISMATCH, deliver, finish, say
from fuzz.wording import plural
from oracles.roster import INTERPRETER, Panel, check_name

_SEED = click.IntRange(min=0)
_STAGES = ("ir", "ssa", "mir", "asm", "c", "dot")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@common.panel_options
@common.jobs_option
@common.junit_option
@common.bisect_option
@common.json_option
def check(paths: tuple[Path, ...], panel: Panel, jobs: int, junit: Path | None) -> None:
    """Run every `run` line of these files or folders on every oracle."""
    from fuzz.junit import Result
    from fuzz.parallel_replay import replay_on_cores

    runs = failed = 0
    files: dict[Path, Result] = {}
    failures: list[str] = []
    errors: list[IRError] = []
    with closing(replay_on_cores(panel, paths, jobs)) as results:
        for result in results:
            if isinstance(result, IRError):
                errors.append(result)
                click.echo(str(result), err=True)
                continue
            runs += len(result.runs)
            failed += result.failed_runs
            messages, name = list(result.messages()), str(result.path)
            failures += messages
            for message in messages:
                say(message)
            if result.failed_runs:
                files[result.path] = Result(name, "failure", messages[0], "\n".join(messages))
            elif result.is_expected_failure:
                files[result.path] = Result(name, "skipped", "an expected failure")
                say(f"{name}: fails as expected")
            files.setdefault(result.path, Result(name))

    summary = f"{plural(runs, 'run')} in {plural(len(files), 'file')}"
    unchecked = f"; {plural(len(errors), 'path')} could not be checked" if errors else ""
    if files:
        say(f"{summary} on {', '.join(panel.names)}: {failed} failed{unchecked}")
    if junit is not None:
        common.write_junit(junit, "trine.check", list(files.values()), errors)
    report = {"runs": runs, "failed": failed, "files": len(files), "oracles": panel.names}
    status = BAD_INPUT if errors else MISMATCH if failed else AGREED
    finish(status, {**report, "failures": failures, "errors": list(map(str, errors))})


# Unknown options pass through, since an argument may be a negative number.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@common.file_argument
@click.argument("function")
@click.argument("args", nargs=-1)
@click.option("--on", "oracle", type=check_name, default=INTERPRETER, metavar="ORACLE")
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
    from fuzz.referee import Referee
    from fuzz.sources import load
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
    deliver(text, None)
    finish(AGREED, {"text": text, "ops": count_ops(module)})


@click.command()
@common.file_argument
@click.option("--emit", "stage", type=click.Choice(_STAGES), help="Print this stage.")
@click.option("--function", metavar="NAME", help="Show only this function.")
@click.option("--blocks", metavar="LIST", help="With dot: only these blocks, as in b2,b5.")
@click.option("--loop", metavar="BLOCK", help="With dot: only the loop around this block.")
@click.option("--annotate", metavar="LIST", help="With ssa, mir: of frequency,preds,lines,live.")
@common.settings_options
@common.output_option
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
    from fuzz.atomic import write_atomically
    from fuzz.sources import load
    from oracles.c.translate import standalone_c

    entry = load(file)
    chosen = common.chosen_settings(entry.settings, level, settings)
    output = output or (None if stage else Path(file.with_suffix(".o").name))
    common.refuse_overwriting(file, output, "-o")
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
    deliver(text, output)
    finish(AGREED, {"text": text})
