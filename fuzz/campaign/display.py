"""A campaign's progress on standard error: a live line on a terminal, plain lines in a log."""

import math
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fuzz.campaign.coordinator import Campaign, Stored, Watcher
from fuzz.wording import plural

if TYPE_CHECKING:
    from rich.progress import Progress

_LOG_SECONDS = 10
_MAX_SHOWN_LINES = 20


def _status(campaign: Campaign) -> str:
    tally = campaign.tally
    rate = tally.programs / max(campaign.seconds, 1e-3)
    counts = [plural(tally.programs, "program"), plural(len(campaign.findings), "finding")]
    return f"{counts[0]} ({rate:.0f}/s), {counts[1]}"


class _Log:
    def __init__(self) -> None:
        self._next_line_at = _LOG_SECONDS

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def tick(self, campaign: Campaign) -> None:
        if campaign.seconds >= self._next_line_at:
            self._next_line_at += _LOG_SECONDS
            self.say(f"{campaign.seconds:5.0f}s  {_status(campaign)}")

    def found(self, stored: Stored) -> None:
        finding = stored.finding
        self.say(f"found: {finding.kind.value} in {plural(finding.ops, 'operator')}; reducing")

    def reduced(self, stored: Stored, is_repeat: bool) -> None:
        finding = stored.finding
        if is_repeat:
            self.say(f"again: {stored.path}")
            return
        size = plural(finding.ops, "operator")
        self.say(f"stored: {stored.path} ({size}, reduced in {stored.reduce_seconds:.1f}s)")
        source = finding.source if finding.source.count("\n") <= _MAX_SHOWN_LINES else ""
        self.say(textwrap.indent(f"; {finding.summary}\n{source}", "    "))


class _Terminal(_Log):
    def __init__(self, progress: "Progress"):
        self._progress = progress
        self._task = progress.add_task("starting", total=1)

    def say(self, text: str) -> None:
        self._progress.console.out(text, highlight=False)

    def tick(self, campaign: Campaign) -> None:
        limits, tally = campaign.limits, campaign.tally
        done = max(
            campaign.seconds / limits.seconds, tally.programs / (limits.programs or math.inf)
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
