"""A campaign's progress on standard error: a live line on a terminal, plain lines in a log."""

import math
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fuzz.campaign.coordinator import Campaign, Watcher
from fuzz.triage.filing import Filed
from fuzz.wording import plural

if TYPE_CHECKING:
    from rich.progress import Progress

_LOG_SECONDS = 10
_MAX_SHOWN_LINES = 20


def _status(campaign: Campaign) -> str:
    tally, hits = campaign.journal.tally, campaign.filing.hits
    rate = tally.programs / max(campaign.seconds, 1e-3)
    findings = plural(hits.total() + len(campaign.drafts), "finding")
    buckets = f" with {plural(len(hits), 'reproducer')}" if hits else ""
    return f"{plural(tally.programs, 'program')} ({rate:.0f}/s), {findings}{buckets}"


class _Log:
    def __init__(self) -> None:
        self._next_line_at: float = _LOG_SECONDS

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def tick(self, campaign: Campaign) -> None:
        if campaign.seconds >= self._next_line_at:
            self._next_line_at = (campaign.seconds // _LOG_SECONDS + 1) * _LOG_SECONDS
            self.say(f"{campaign.seconds:5.0f}s  {_status(campaign)}")

    def filed(self, filed: Filed) -> None:
        cause, finding, seconds, c_source = filed.sorted
        if finding is None or not filed.is_kept:
            return
        size = plural(finding.ops, "operator")
        took = "" if seconds is None else f", reduced in {seconds:.1f}s"
        self.say(f"stored: {filed.path} ({size}{took})")
        if c_source:
            self.say(f"  as C: {filed.path.with_suffix('.c')}")
        source = finding.source if finding.source.count("\n") <= _MAX_SHOWN_LINES else ""
        self.say(textwrap.indent(f"; {cause}\n; {finding.summary[:300]}\n{source}", "    "))


class _Terminal(_Log):
    def __init__(self, progress: "Progress"):
        self._progress = progress
        self._task = progress.add_task("starting", total=1)

    def say(self, text: str) -> None:
        self._progress.console.out(text, highlight=False)

    def tick(self, campaign: Campaign) -> None:
        limits, tally = campaign.journal.limits, campaign.journal.tally
        done = max(
            campaign.seconds / (limits.seconds or math.inf),
            campaign.cpu_seconds / (limits.cpu_seconds or math.inf),
            tally.programs / (limits.programs or math.inf),
        )
        # A full bar would stop the clock, while findings may still be being reduced.
        completed = min(done, 0.999)
        self._progress.update(self._task, completed=completed, description=_status(campaign))
        self._progress.refresh()


@contextmanager
def watching() -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.TimeElapsedColumn(), "{task.description}"
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, auto_refresh=False, transient=True) as bar:
        yield _Terminal(bar)
