"""Plants several bugs at once, runs one campaign, and says which bug each bucket's findings have.

The truth about a finding is the set of those bugs under which, each planted alone, it still fails.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import click

from fuzz.bounds import DEFAULT_INPUTS
from fuzz.campaign.coordinator import Campaign
from fuzz.campaign.journal import Journal, Limits
from fuzz.campaign.plan import Plan
from fuzz.campaign.pool import LocalPool
from fuzz.corpus import Corpus, load
from fuzz.drill.planting import Trine, bug_names, load_bug, planted
from fuzz.finding import recurrence
from fuzz.referee import Referee
from fuzz.triage.filing import Filed
from oracles.roster import Panel, default_oracles

_MAX_SAMPLED = 150


class Keeper:
    """Copies each draft before the campaign deletes it, and notes its bucket."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.homes: dict[str, Path] = {}

    def tick(self, campaign: Campaign) -> None:
        for path in campaign.drafts:
            shutil.copy(path, self.folder)

    def filed(self, filed: Filed) -> None:
        self.homes[filed.draft.name] = filed.path

    def say(self, text: str) -> None:
        click.echo(text, err=True)


def run_campaign(folder: str, seed: str, seconds: str) -> dict[str, list[str]]:
    """For each bucket, its reproducer and then an even sample of its findings."""
    corpus, keeper = Corpus(Path(folder, "corpus")), Keeper(Path(folder))
    corpus.prepare()
    plan = Plan(int(seed), Panel(tuple(default_oracles())), None, DEFAULT_INPUTS)
    journal = Journal.begin(plan, Limits(cpu_seconds=float(seconds)))
    campaign = Campaign(journal, corpus, LocalPool(plan, 1), keeper)
    campaign.run()
    keeper.say(f"{journal.tally.programs:,} programs")
    found = {}
    for bucket in campaign.buckets.all():
        paths = {member.path for member in bucket.members}
        drafts = [str(Path(folder, name)) for name, home in keeper.homes.items() if home in paths]
        sample = drafts[:: len(drafts) // _MAX_SAMPLED + 1]
        found[str(bucket.record.cause) + f" ({bucket.name[-6:]})"] = [str(bucket.path), *sample]
    return found


def failing(*files: str) -> list[str]:
    with Referee() as referee:
        return [file for file in files if recurrence(referee, load(Path(file)))]


def _in(trine: Trine, function: str, *args: str) -> object:
    """Call one of the functions above in a process that has the planted backend."""
    command = trine.python(__file__, "--call", function, *args)
    return json.loads(subprocess.check_output(command, env=trine.environment()))


@click.command(help=__doc__)
@click.argument("names", nargs=-1, metavar="[BUG]...")
@click.option("--seed", default=0, help="Also chooses five bugs, if none is named.")
@click.option("--seconds", default=120, show_default=True, help="CPU time of the campaign.")
def main(names: tuple[str, ...], seed: int, seconds: int) -> None:
    bugs = [load_bug(name) for name in names or Random(seed).sample(bug_names(), 5)]
    click.echo(f"seed {seed}: {', '.join(bug.name for bug in bugs)}")
    with tempfile.TemporaryDirectory() as folder:
        with planted(bugs) as broken:
            buckets = _in(broken, "run_campaign", folder, str(seed), str(seconds))
        assert isinstance(buckets, dict)
        truth: dict[str, set[str]] = {file: set() for files in buckets.values() for file in files}
        for bug in bugs:
            with planted([bug]) as broken:
                files = _in(broken, "failing", *truth)
            assert isinstance(files, list)
            for file in files:
                truth[file].add(bug.name)

    mixed = 0
    for name, (reproducer, *findings) in buckets.items():
        own = truth[reproducer]
        strays = Counter(min(truth[f]) for f in findings if truth[f] and not truth[f] & own)
        mixed += bool(strays)
        others = f"; also {dict(strays)}" if strays else ""
        click.echo(f"  {len(findings):4} {name}: {', '.join(sorted(own)) or 'no one bug'}{others}")
    shown = set().union(*(truth[files[0]] for files in buckets.values()))
    click.echo(f"{len(buckets)} buckets, {mixed} mixed; {len(shown)} of {len(bugs)} bugs have one")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        print(json.dumps(globals()[sys.argv[2]](*sys.argv[3:])))
    else:
        main()
