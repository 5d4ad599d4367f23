"""The subcommand that runs a campaign."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from fuzz.cli import common
from fuzz.cli.common import AGREED, INTERRUPTED, MISMATCH, finish, say
from fuzz.wording import plural
from oracles.roster import Panel

if TYPE_CHECKING:
    from fuzz.campaign.journal import Journal, Limits
    from fuzz.campaign.plan import Plan
    from fuzz.campaign.pool import Pool
    from fuzz.corpus import Corpus

_POSITIVE = click.IntRange(min=1)
_DEFAULT_SECONDS = 60


@click.command()
@click.option(
    "--time",
    "seconds",
    type=common.duration,
    help="[default: 60s, without --programs or --cpu-time]",
)
@click.option("--cpu-time", type=common.duration, help="Stop after this much CPU time in all.")
@click.option("--programs", type=_POSITIVE, metavar="N", help="Stop after this many programs.")
@click.option("--max-findings", type=_POSITIVE, metavar="N", help="Stop after this many failures.")
@common.seed_option
@common.jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@common.size_option
@common.inputs_option
@common.panel_options
@click.option("--checkers/--no-checkers", default=True, help="The checks that need no run.")
@click.option(
    "--from",
    "sources",
    multiple=True,
    type=Path,
    metavar="PATH",
    help="Also check and mutate these .ir and .wasm files.",
)
@click.option("--corpus", "folder", type=common.FOLDER, default="corpus", show_default=True)
@click.option("--resume", is_flag=True, help="Go on with the corpus's latest campaign.")
@common.json_option
def fuzz(
    seconds: float | None,
    cpu_time: float | None,
    programs: int | None,
    max_findings: int | None,
    seed: int,
    jobs: int,
    scheduler: str | None,
    size: int | None,
    inputs: int,
    panel: Panel,
    checkers: bool,
    sources: tuple[Path, ...],
    folder: Path,
    resume: bool,
) -> None:
    """Run a campaign: generate programs, compare the oracles, reduce and store what fails."""
    from fuzz import extensions
    from fuzz.campaign.coordinator import Campaign
    from fuzz.campaign.display import watching
    from fuzz.campaign.journal import Journal, Limits
    from fuzz.campaign.plan import Plan
    from fuzz.corpus import Corpus

    if len(panel.names) == 1:
        raise click.BadParameter("the interpreter needs another oracle", param_hint="--oracles")
    operators = tuple(extensions.loaded.items())
    plan = Plan(seed, panel, size, inputs, checkers, _seed_texts(sources), operators)
    limits, corpus = Limits(seconds, programs, max_findings, cpu_time), Corpus(folder)
    if not (seconds or programs or cpu_time or (resume and not max_findings)):
        limits = limits._replace(seconds=_DEFAULT_SECONDS)
    journal = _resumed(corpus, plan, limits) if resume else Journal.begin(plan, limits)
    plan = journal.plan
    if scheduler is None:
        plan.panel.require()
    corpus.prepare()

    pool = _pool(plan, jobs, scheduler)
    workers = f"the workers of {scheduler}" if scheduler else plural(jobs, "worker")
    again = f", resuming after {plural(journal.tally.programs, 'program')}" if resume else ""
    click.echo(f"seed {plan.seed}, {workers}, on {', '.join(plan.panel.names)}{again}", err=True)
    with watching() as watcher:
        campaign = Campaign(journal, corpus, pool, watcher)
        campaign.run()
    # Only now, since it imports the whole backend, and a first finding must not wait for that.
    from fuzz.campaign.summary import report_of, summary_lines

    report = report_of(campaign)
    for line in summary_lines(report):
        say(line)
    status = INTERRUPTED if campaign.was_interrupted else AGREED
    finish(MISMATCH if report["findings"] or report["form_problems"] else status, report)


def _seed_texts(sources: tuple[Path, ...]) -> tuple[str, ...]:
    if not sources:
        return ()
    from backend.ir.errors import IRError
    from backend.ir.printer import format_module
    from fuzz.sources import find_files, load_runnable

    texts = []
    for path in find_files(sources):
        if isinstance(path, IRError):
            raise path
        texts.append(format_module(load_runnable(path).module))
    return tuple(texts)


def _pool(plan: "Plan", jobs: int, scheduler: str | None) -> "Pool":
    from fuzz.campaign.pool import LocalPool

    if scheduler is None:
        return LocalPool(plan, jobs)
    from fuzz.campaign.cluster import ClusterPool

    return ClusterPool(plan, scheduler)


def _resumed(corpus: "Corpus", plan: "Plan", limits: "Limits") -> "Journal":
    """Times count from now, and programs from the campaign's start."""
    from fuzz.campaign.journal import read_journals

    def is_given(option: str) -> bool:
        return (
            click.get_current_context().get_parameter_source(option) is not ParameterSource.DEFAULT
        )

    journals, errors = read_journals(corpus)
    for error in errors:
        click.echo(str(error), err=True)
    fitting = [each for each in journals if each.plan.seed == plan.seed or not is_given("seed")]
    if not fitting or fitting[-1].schedule is None:
        raise click.UsageError(f"{corpus.folder} has no such campaign to resume")
    journal = fitting[-1]
    old = journal.plan
    pairs = {
        "size": (plan.size, old.size),
        "inputs": (plan.inputs, old.inputs),
        "checkers": (plan.checkers, old.checkers),
        "oracles": (plan.panel.oracles, old.panel.oracles),
    }
    for option, (now, then) in pairs.items():
        if is_given(option) and now != then:
            shown = ",".join(then) if isinstance(then, tuple) else then
            raise click.UsageError(f"the campaign must keep its --{option}, which was {shown}")
    # Nothing that a corpus records is ever run, so these must be given again.
    if plan.fingerprint != journal.fingerprint:
        raise click.UsageError("give the same --cc, --from and --operators as when it began")
    try:
        panel = Panel(common.oracle_list(",".join(old.panel.oracles)), plan.panel.compilers)
    except ValueError as error:
        raise click.UsageError(f"the campaign {journal.name} has an {error}") from None
    journal.plan = old._replace(panel=panel, seeds=plan.seeds, operators=plan.operators)
    if any(limits):
        used = journal.samples[-1]
        journal.limits = limits._replace(
            seconds=limits.seconds and limits.seconds + used.seconds,
            cpu_seconds=limits.cpu_seconds and limits.cpu_seconds + used.cpu_seconds,
        )
    return journal
