"""What a campaign is to do, and the messages between its coordinator and its workers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import NamedTuple

from fuzz.blame.cause import Cause
from fuzz.case import Failure, Finding
from fuzz.corpus import digest_of
from fuzz.triage.filing import Known
from oracles.roster import Panel

WORKER = "fuzz.campaign.worker:serve"

#: Programs are numbered, and go to workers and to gcc in batches of this many.
BATCH = 64


class Recipe(NamedTuple):
    """How to make a program. `trine gen` takes the same as options."""

    seed: int
    size: int | None = None
    #: The seed whose features and settings it takes, if not its own.
    like: int | None = None
    mutations: tuple[int, ...] = ()
    #: A tile of the sweep, which has a size of its own.
    tile: int | None = None


class Reach(NamedTuple):
    """For each event, how many programs reached it, and the smallest, with its size and number."""

    counts: Counter[str]
    smallest: dict[str, tuple[tuple[int, int], Recipe]]

    @classmethod
    def nothing(cls) -> "Reach":
        return cls(Counter(), {})

    def add(self, other: "Reach") -> None:
        self.counts.update(other.counts)
        for event, (rank, recipe) in other.smallest.items():
            self.offer([event], rank, recipe)

    def offer(self, events: Iterable[str], rank: tuple[int, int], recipe: Recipe) -> None:
        smallest = self.smallest
        for event in events:
            if event not in smallest or rank < smallest[event][0]:
                smallest[event] = rank, recipe


class Plan(NamedTuple):
    seed: int
    panel: Panel
    #: None for mixed sizes.
    size: int | None
    inputs: int
    #: Whether the static checkers are on.
    checkers: bool = True
    #: The user's own programs, as text, to check and to mutate.
    seeds: tuple[str, ...] = ()
    #: The name and the source of each file that defines operators.
    operators: tuple[tuple[str, str], ...] = ()

    @property
    def fingerprint(self) -> str:
        """Stands for the commands and the code in it, which a corpus does not keep."""
        sources = [source for _, source in self.operators]
        return digest_of(ascii([self.panel.compilers, self.seeds, sources]))


class CheckTask(NamedTuple):
    """Programs by their number in the campaign, all from one batch."""

    numbers: range
    seeds: list[Recipe]
    seconds: float


class SortTask(NamedTuple):
    """A stored finding, to blame and perhaps to reduce. A worker is sent text, never a file."""

    path: Path
    text: str
    #: How it failed, if this campaign found it.
    seen: Failure | None = None
    known: Sequence[Known] = ()


class ReplayTask(NamedTuple):
    """A bucket's reproducer, to see whether it still fails."""

    path: Path
    text: str
    cause: Cause | None


class AuditTask(NamedTuple):
    """Hold the table of instruction forms against Capstone, and against the CPU if it is asked."""


Task = CheckTask | SortTask | ReplayTask | AuditTask


@dataclass
class Tally:
    programs: int = 0
    ops: int = 0
    executed_ops: int = 0
    executions: int = 0
    #: Programs with a run that the interpreter found undefined or inconclusive.
    discarded: int = 0
    checked_by: Counter[str] = field(default_factory=Counter)
    drivers: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        for each in fields(self):
            setattr(self, each.name, getattr(self, each.name) + getattr(other, each.name))


class Checked(NamedTuple):
    tally: Tally
    reach: Reach
    findings: list[Finding]
    #: What the worker left of its task, because of a finding, the time, or the size of the batch.
    left: range
    #: The CPU time that the task used after its first finding.
    cpu_after_finding: float
