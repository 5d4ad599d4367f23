"""The subcommands that work on a corpus."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from backend.ir.errors import IRError, unknown
from fuzz.cli import common
from fuzz.cli.common import AGREED, BAD_INPUT, MISMATCH, finish, say
from fuzz.wording import plural
from oracles.roster import Panel

if TYPE_CHECKING:
    from fuzz.junit import Result
    from fuzz.triage.buckets import Bucket, Buckets

_CORPUS = click.Path(exists=True, file_okay=False, path_type=Path)
_corpus_option = click.option(
    "--corpus", "folder", type=_CORPUS, default="corpus", show_default=True
)


@click.command()
@_corpus_option
@click.option("--known", multiple=True, metavar="BUCKET", help="Mark a bucket as known.")
@click.option("--note", default="", metavar="TEXT", help="Why it is known, such as a ticket.")
@click.option("--unmark", multiple=True, metavar="BUCKET", help="Make a known bucket new again.")
@common.panel_options
@common.junit_option
@common.json_option
def triage(
    folder: Path,
    known: tuple[str, ...],
    note: str,
    unmark: tuple[str, ...],
    panel: Panel,
    junit: Path | None,
) -> None:
    """Replay the findings, and list them by cause. Exits with 1 if a bug is new or back again."""
    from fuzz.campaign.journal import read_journals
    from fuzz.corpus import Corpus
    from fuzz.junit import Result
    from fuzz.referee import Referee
    from fuzz.triage.buckets import Buckets
    from fuzz.triage.review import Review

    if note and not known:
        raise click.BadParameter("a note goes with --known", param_hint="--note")
    buckets = Buckets(Corpus(folder))
    with Referee(*panel) as referee:
        review = Review(referee, buckets)
        review.run()
        journals, damaged = read_journals(buckets.corpus)
        review.errors += damaged
        if not (journals or damaged or buckets.corpus.programs()):
            raise IRError("there is no .ir file here, and no campaign").locate(str(folder), "")
        if journals and journals[-1].form_problems:
            review.repeat_audit(journals[-1].plan.seed)
    marks = [(_bucket_named(name, buckets), name in known) for name in (*known, *unmark)]
    for bucket, is_known in marks:
        buckets.mark(bucket, is_known=is_known, note=note if is_known else "")

    listed = buckets.all()
    _show(listed)
    for path, witness in review.unchecked.items():
        say(f"{path} was not replayed: it needs {witness}")
    for problem in review.form_problems:
        say(f"instruction form {problem}")
    for error in review.errors:
        click.echo(str(error), err=True)
    if junit is not None:
        results = list(map(_junit_result, listed))
        results += [Result("forms", "failure", problem) for problem in review.form_problems]
        results += [Result(path.stem, "failure", "not yet reduced") for path in review.unseen]
        common.write_junit(junit, "trine.triage", results, review.errors)
    is_marking = bool(known or unmark)
    alarms = [*review.form_problems, *review.unseen, *(each for each in listed if each.is_alarm)]
    is_alarm = bool(alarms) and not is_marking
    report = {
        "buckets": [bucket.as_json() for bucket in listed],
        "form_problems": review.form_problems,
        "not_replayed": list(map(str, review.unchecked)),
        "errors": list(map(str, review.errors)),
    }
    finish(MISMATCH if is_alarm else BAD_INPUT if review.errors else AGREED, report)


def _bucket_named(text: str, buckets: "Buckets") -> "Bucket":
    """By its name, a part of that which no other has, or the path of a reproducer."""
    every, wanted = buckets.all(), Path(text).name.removesuffix(".ir")
    exact = [each for each in every if any(m.path.stem == wanted for m in each.members)]
    matching = exact or [each for each in every if wanted and wanted in each.name]
    if len(matching) > 1:
        raise click.UsageError(f"{text!r} could be {' or '.join(each.name for each in matching)}")
    if not matching:
        raise click.UsageError(unknown("bucket", wanted, [each.name for each in every]))
    return matching[0]


def _show(buckets: list["Bucket"]) -> None:
    for bucket in buckets:
        record = bucket.record
        size = f"{plural(bucket.findings, 'finding')}, {plural(record.ops, 'operator')}"
        say(f"{bucket.status.value:11}{bucket.path} ({size})")
        for line in record.cause, record.failure[:200], record.note:
            if line:
                say(f"{'':11}{line}")
    statuses = Counter(bucket.status.value for bucket in buckets)
    tally = ", ".join(f"{count} {status}" for status, count in statuses.items())
    say(f"{plural(len(buckets), 'bucket')}: {tally}" if buckets else "no buckets")


def _junit_result(bucket: "Bucket") -> "Result":
    from fuzz.corpus import read_leniently
    from fuzz.junit import Result
    from fuzz.triage.record import Status

    if bucket.status is Status.FIXED:
        return Result(bucket.name)
    message = f"{bucket.status.value}: {bucket.record.cause or bucket.record.failure}"
    source = read_leniently(bucket.path)
    return Result(bucket.name, "failure" if bucket.is_alarm else "skipped", message, source)


@click.command()
@_corpus_option
@click.option("-o", "output", type=common.DOCUMENT, required=True, help="The page to write.")
@common.json_option
def report(folder: Path, output: Path) -> None:
    """Write one HTML page about a corpus's findings and its latest campaign."""
    from fuzz.atomic import write_atomically
    from fuzz.corpus import Corpus
    from fuzz.pages.report import report_page

    page, errors = report_page(Corpus(folder))
    write_atomically(output, page.encode())
    _finish_with(errors, {"path": str(output)})


@click.command()
@click.argument("sources", nargs=-1, required=True, type=_CORPUS)
@click.option("--corpus", "folder", type=common.FOLDER, default="corpus", show_default=True)
@common.json_option
def merge(sources: tuple[Path, ...], folder: Path) -> None:
    """Add other corpora to this one. They are only read."""
    from fuzz.campaign.journal import copy_journals
    from fuzz.corpus import Corpus
    from fuzz.triage import merge as merging
    from fuzz.triage.buckets import Buckets

    for source in sources:
        if folder.resolve().is_relative_to(source.resolve()):
            raise click.UsageError(f"{source} is the corpus itself, or holds it")
    target = Corpus(folder)
    target.prepare()
    errors = []
    with target.locked():
        for other in map(Corpus, sources):
            errors += [*merging.merge(other, target), *copy_journals(other, target)]
    buckets = Buckets(target).all()
    say(f"{folder} has {plural(len(buckets), 'bucket')}")
    _finish_with(errors, {"buckets": [bucket.as_json() for bucket in buckets]})


def _finish_with(errors: list[IRError], facts: dict[str, Any]) -> None:
    for error in errors:
        click.echo(str(error), err=True)
    finish(BAD_INPUT if errors else AGREED, {**facts, "errors": list(map(str, errors))})
