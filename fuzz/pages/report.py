"""The page of `trine report`. It reads the corpus, and runs nothing."""

import time
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

from backend.ir.errors import IRError
from fuzz.campaign.journal import Journal, Sample, read_journals
from fuzz.corpus import Corpus, is_finding, read_leniently
from fuzz.coverage import known_events
from fuzz.pages import render
from fuzz.pages.plot import HEIGHT, WIDTH, Plot, plot
from fuzz.triage.buckets import Buckets

_MAX_SOURCE = 20_000
_RATE_POINTS = 60


def report_page(corpus: Corpus) -> tuple[str, list[IRError]]:
    """Also gives the problems of the records that could not be read."""
    store = Buckets(corpus)
    buckets = store.all()
    journals, errors = read_journals(corpus)
    errors += store.errors.values()
    latest = journals[-1] if journals else None
    recorded = {member.path for bucket in buckets for member in bucket.members}
    page = render(
        "report.html",
        folder=corpus.folder,
        buckets=buckets,
        unsorted=[path for path in corpus.programs() if path not in recorded and is_finding(path)],
        errors=errors,
        journals=journals,
        latest=latest,
        plots=_plots(latest) if latest else [],
        plot_size=(WIDTH, HEIGHT),
        events=known_events(),
        never_reached=[each for each in known_events() if latest and each not in latest.reached],
        source_of=_source_of,
        date_of=lambda seconds: time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds)),
        length_of=lambda seconds: timedelta(seconds=round(seconds)),
    )
    return page, errors


def _source_of(path: Path) -> str:
    text = read_leniently(path)
    return text if len(text) <= _MAX_SOURCE else f"{text[:_MAX_SOURCE]}\n..."


def _plots(journal: Journal) -> list[Plot]:
    samples = journal.samples
    return [
        plot("Throughput: programs a second", _rates(samples)),
        plot("Coverage: events reached", [(each.seconds, each.events) for each in samples]),
        plot("Buckets hit", [(each.seconds, each.buckets) for each in samples]),
    ]


def _rates(samples: Sequence[Sample]) -> list[tuple[float, float]]:
    """Programs arrive in batches, so a rate is taken over several samples."""
    step = max(len(samples) // _RATE_POINTS, 3)
    chosen = [samples[0], *samples[step : -step // 2 : step], samples[-1]]
    rates = [
        (after.seconds, (after.programs - before.programs) / (after.seconds - before.seconds))
        for before, after in pairwise(chosen)
        if after.seconds > before.seconds
    ]
    return [(0.0, rate) for _, rate in rates[:1]] + rates
