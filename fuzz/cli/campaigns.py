"""The subcommands that run campaigns."""

import math
import os
import random
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from backend.ir.errors import unknown
from fuzz.cli import common
from fuzz.cli.common import AGREED, INTERRUPTED, MISMATCH, finish, say
from fuzz.wording import plural

if TYPE_CHECKING:
    from fuzz.campaign.coordinator import Campaign

_POSITIVE = click.IntRange(min=1)
_MAX_LISTED = 12
_ENOUGH_PROGRAMS = 1000
_FOLDER = click.Path(file_okay=False, path_type=Path)

_seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=lambda: random.randrange(1 << 24),
    metavar="N",
    help="[default: random]",
)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@click.command()
@click.option("--time", "seconds", type=common.duration, help="[default: 60s, if no other limit]")
@click.option("--cpu-time", type=common.duration, help="Stop after this much CPU time in all.")
@click.option("--programs", type=_POSITIVE, metavar="N", help="Stop after this many programs.")
@click.option("--max-findings", type=_POSITIVE, metavar="N", help="Stop after this many failures.")
@_seed_option
@click.option("-j", "--jobs", type=_POSITIVE, default=_cores, metavar="N", help="[default: cores]")
@common.size_option
@common.inputs_option
@common.oracles_option
@click.option("--checkers/--no-checkers", default=True, help="The checks that need no run.")
@click.option("--corpus", "folder", type=_FOLDER, default="corpus", show_default=True)
@common.json_option
def fuzz(
    seconds: float | None,
    cpu_time: float | None,
    programs: int | None,
    max_findings: int | None,
    seed: int,
    jobs: int,
    size: int | None,
    inputs: int,
    oracles: tuple[str, ...],
    checkers: bool,
    folder: Path,
) -> None:
    """Run a campaign: generate programs, compare the oracles, reduce and store what fails."""
    from fuzz.campaign.coordinator import Campaign, Limits
    from fuzz.campaign.display import watching
    from fuzz.campaign.plan import Plan
    from fuzz.corpus import Corpus
    from oracles.roster import require_oracles

    if len(oracles) == 1:
        raise click.BadParameter("the interpreter needs another oracle", param_hint="--oracles")
    require_oracles(oracles)
    corpus = Corpus(folder)
    seconds = seconds or (math.inf if programs or cpu_time else 60)
    limits = Limits(seconds, programs, max_findings, cpu_time or math.inf)
    click.echo(f"seed {seed}, {plural(jobs, 'worker')}, on {', '.join(oracles)}", err=True)
    status = AGREED
    with watching() as watcher:
        campaign = Campaign(Plan(seed, oracles, size, inputs, checkers), limits, corpus, watcher)
        try:
            campaign.run(jobs)
        except KeyboardInterrupt:
            status = INTERRUPTED
    report = _report(campaign)
    _summarize(report)
    finish(MISMATCH if report["findings"] or report["form_problems"] else status, report)


def _report(campaign: "Campaign") -> dict[str, Any]:
    from fuzz.case import Kind
    from fuzz.coverage import known_events
    from oracles.child import cpu_seconds

    tally = campaign.tally
    findings = [
        {
            "path": str(path),
            "kind": finding.kind.value,
            "ops": finding.ops,
            "failure": finding.summary,
            "reduce_seconds": reduce_seconds,
        }
        for path, finding, reduce_seconds in campaign.findings.values()
    ]
    return {
        **vars(tally),
        "checked_by": {name: tally.checked_by[name] for name in campaign.plan.oracles},
        "seed": campaign.plan.seed,
        "seconds": campaign.seconds,
        "cpu_seconds": cpu_seconds(),
        "cpu_seconds_to_first_finding": campaign.cpu_seconds_to_finding,
        "findings": [each for each in findings if each["kind"] != Kind.EMULATOR.value],
        "emulator_faults": [each for each in findings if each["kind"] == Kind.EMULATOR.value],
        "reached": dict(sorted(campaign.feedback.counts.items())),
        "never_reached": [each for each in known_events() if each not in campaign.feedback.counts],
        "form_problems": campaign.form_problems,
    }


def _summarize(report: dict[str, Any]) -> None:
    programs, findings = report["programs"], report["findings"]
    drivers = ", ".join(f"{count:,} {driver}" for driver, count in report["drivers"].items())
    executed = report["executed_ops"] / max(report["ops"], 1)
    rate = programs / report["cpu_seconds"]
    say(f"{plural(programs, 'program')} in {report['seconds']:.0f}s, {rate:.0f} a CPU-second")
    say(f"  by driver: {drivers or 'none'}; {report['discarded']:,} more discarded")
    say(f"  {report['ops']:,} operators, {executed:.0%} executed; {report['executions']:,} runs")
    # A campaign that stopped at an early finding has reached little, and the list would hide it.
    if report["reached"] and (programs >= _ENOUGH_PROGRAMS or not findings):
        missed = report["never_reached"]
        more = ", ... (--json has them all)" if len(missed) > _MAX_LISTED else ""
        say(f"  never reached: {', '.join(missed[:_MAX_LISTED]) or 'nothing'}{more}")
    say(plural(len(findings), "finding") if findings else "no findings")
    _list(findings)
    if report["emulator_faults"]:
        say(f"{plural(len(report['emulator_faults']), 'fault')} of Unicorn's alone")
        _list(report["emulator_faults"])
    for problem in report["form_problems"] or ():
        say(f"instruction form {problem}")


def _list(findings: list[dict[str, Any]]) -> None:
    for finding in findings:
        say(f"  {finding['path']} ({plural(finding['ops'], 'operator')}): {finding['failure']}")


def _bug_name(text: str) -> str:
    from fuzz.drill.planting import bug_names

    if text not in bug_names():
        raise ValueError(f"{unknown('bug', text, bug_names())} (see trine drill --list)")
    return text


@click.command()
@click.argument("names", nargs=-1, type=_bug_name, metavar="[BUG]...")
@click.option("--list", "only_list", is_flag=True, help="Describe the bugs, and plant none.")
@click.option("--time", "seconds", type=common.duration, default="60s", help="CPU time a bug.")
@_seed_option
@common.oracles_option
@click.option("--corpus", "folder", type=_FOLDER, default="drill-findings", show_default=True)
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
    from oracles.roster import require_oracles

    bugs = [load_bug(name) for name in names or bug_names()]
    if only_list:
        for bug in bugs:
            say(f"{bug.name:28}{bug.description}")
        finish(
            AGREED, {"bugs": [{"name": bug.name, "description": bug.description} for bug in bugs]}
        )

    require_oracles(oracles)
    results = []
    options = folder, seed, seconds, ",".join(oracles)
    for bug in bugs:
        click.echo(f"\n== {bug.name}: {bug.description}", err=True)
        results.append(exercise.drill(bug, *options))

    say(
        f"\n{'bug':28}{'CPU-s to find':>14}{'by execution':>14}{'s to reduce':>13}{'operators':>11}"
    )
    for each in results:
        times = each.cpu_seconds, each.cpu_seconds_by_execution
        found = "".join(f"{'not found' if time is None else f'{time:.2f}':>14}" for time in times)
        reduced = f"{each.reduce_seconds:13.2f}{each.ops:11}  {each.path}" if each.found else ""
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
