"""One drill: plant a bug, run a campaign until it finds something, and prove the reproducer."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from fuzz.drill.planting import Bug, Trine, planted
from oracles.errors import HarnessError


class Result(NamedTuple):
    name: str
    #: Whether there is a reproducer that fails with the bug and passes without.
    found: bool
    cpu_seconds: float | None = None
    reduce_seconds: float | None = None
    ops: int | None = None
    buckets: int = 0
    path: str | None = None


def drill(bug: Bug, folder: Path, seed: int, seconds: float, oracles: str) -> Result:
    """The campaign starts from an empty corpus under `folder`, and shows its progress."""
    folder.mkdir(parents=True, exist_ok=True)
    corpus = tempfile.mkdtemp(prefix=f"{bug.name}-", dir=folder)
    corpus = str(folder / Path(corpus).name)

    def check(trine: Trine, path: str) -> int:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return trine.run("check", "--oracles", oracles, "--", path, **quiet).returncode

    with planted([bug]) as broken:
        options = f"--json --jobs 1 --max-findings 1 --seed {seed} --time {seconds}".split()
        options += ["--oracles", oracles, "--corpus", corpus]
        campaign = broken.run("fuzz", *options, stdout=subprocess.PIPE)
        if campaign.returncode not in (0, 1) or not campaign.stdout:
            raise HarnessError(
                f"the campaign for {bug.name} ended with status {campaign.returncode}"
            )
        report = json.loads(campaign.stdout)
        if not report["findings"]:
            return Result(bug.name, found=False)
        first = report["findings"][0]
        is_proven = check(broken, first["path"]) == 1 and check(Trine(), first["path"]) == 0
    return Result(
        bug.name,
        is_proven,
        report["cpu_seconds_to_first_finding"],
        first["reduce_seconds"],
        first["ops"],
        len(report["findings"]),
        first["path"],
    )
