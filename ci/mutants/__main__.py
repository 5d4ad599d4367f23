"""Gives each of many random edits of the backend a short campaign, and lists the survivors."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import click

from ci.mutants.edits import edits_of
from fuzz.drill.planting import Bug, Hunk, Trine, planted

ROOT = Path(__file__).parents[2]
#: The stages that make code. The oracles share `ir/`, and campaigns do not use `link/`.
STAGES = ("cfg", "regalloc", "runtime", "ssa", "x86")
_SAMPLE_PROGRAMS = 150
_SAMPLE_SECONDS = 30


class Fate(Enum):
    CRASHES = "crashes the compiler"
    SAME_CODE = "emits the same code"
    CAUGHT = "caught"
    SURVIVES = "survives"
    #: The campaign itself failed, which is a fault of the fuzzer's.
    DERAILS = "derails"


class Verdict(NamedTuple):
    mutant: Bug
    fate: Fate
    cpu_seconds: float | None = None


def mutants(seed: int, count: int) -> Iterator[Bug]:
    files = sorted(path for stage in STAGES for path in (ROOT / "backend" / stage).rglob("*.py"))
    sources = {str(path.relative_to(ROOT)): path.read_text("utf-8") for path in files}
    edits = [(path, edit) for path, source in sources.items() for edit in edits_of(source)]
    for path, edit in Random(seed).sample(edits, min(count, len(edits))):
        source = sources[path]
        hunk = Hunk(path, source, edit.applied_to(source))
        yield Bug(f"{path}:{edit.line}", edit.describe(source), [hunk])


def fingerprint(trine: Trine) -> str | None:
    """None if the compiler crashes or hangs on the sample."""
    script = Path(__file__).with_name("fingerprint.py")
    try:
        return subprocess.run(
            trine.python(script, str(_SAMPLE_PROGRAMS)),
            env=trine.environment(),
            capture_output=True,
            text=True,
            timeout=_SAMPLE_SECONDS,
            check=True,
        ).stdout
    except subprocess.SubprocessError:
        return None


def judge(mutant: Bug, clean: str, seed: int, seconds: float) -> Verdict:
    with planted([mutant]) as broken, tempfile.TemporaryDirectory() as corpus:
        digest = fingerprint(broken)
        if digest in (None, clean):
            return Verdict(mutant, Fate.SAME_CODE if digest else Fate.CRASHES)
        options = f"--json --jobs 1 --max-findings 1 --seed {seed} --cpu-time {seconds}".split()
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        campaign = broken.run("fuzz", *options, "--corpus", corpus, **streams)
    if campaign.returncode not in (0, 1):
        click.echo(campaign.stderr, err=True)
        return Verdict(mutant, Fate.DERAILS)
    found_at = json.loads(campaign.stdout)["cpu_seconds_to_first_finding"]
    is_caught = campaign.returncode == 1 and (found_at or 0) <= seconds
    return Verdict(mutant, Fate.CAUGHT if is_caught else Fate.SURVIVES, found_at)


@click.command(help=__doc__)
@click.option("--edits", default=100, show_default=True, help="How many edits to try.")
@click.option("--seed", default=0, show_default=True)
@click.option("--seconds", default=20.0, show_default=True, help="The CPU time of a campaign.")
@click.option("-j", "--jobs", default=os.cpu_count(), help="[default: cores]")
def main(edits: int, seed: int, seconds: float, jobs: int) -> None:
    clean = fingerprint(Trine())
    if clean is None:
        raise click.ClickException("the backend fails on the sample with no edit at all")
    fates: Counter[Fate] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        judged = partial(judge, clean=clean, seed=seed, seconds=seconds)
        for mutant, fate, cpu_seconds in pool.map(judged, mutants(seed, edits)):
            fates[fate] += 1
            if fate not in (Fate.CRASHES, Fate.SAME_CODE):
                time = "" if cpu_seconds is None else f"{cpu_seconds:.1f} s"
                click.echo(f"{fate.value:9}{time:>7}  {mutant.name}: {mutant.description}")
    click.echo(", ".join(f"{fate.value}: {fates[fate]}" for fate in Fate))


if __name__ == "__main__":
    main()
