"""One drill: plant a bug, run a campaign until it finds something, and prove the reproducer."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from fuzz.case import Kind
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
    #: The same, with the static checkers off.
    found_by_execution: bool = False
    cpu_seconds_by_execution: float | None = None
    #: The stage that the bug is in, and the one that was blamed.
    stage: str = ""
    blamed: str = ""


def drill(bug: Bug, folder: Path, seed: int, seconds: float, oracles: str) -> Result:
    """Each campaign starts from an empty corpus under `folder`, and shows its progress."""

    def check(trine: Trine, path: str) -> int:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return trine.run("check", "--oracles", oracles, "--", path, **quiet).returncode

    def hunt(*more: str) -> tuple[Result, Kind | None]:
        folder.mkdir(parents=True, exist_ok=True)
        corpus = folder / Path(tempfile.mkdtemp(prefix=f"{bug.name}-", dir=folder)).name
        options = f"--json --jobs 1 --max-findings 1 --seed {seed} --cpu-time {seconds}".split()
        options += ["--oracles", oracles, "--corpus", str(corpus), *more]
        campaign = broken.run("fuzz", *options, stdout=subprocess.PIPE)
        if campaign.returncode not in (0, 1) or not campaign.stdout:
            raise HarnessError(
                f"the campaign for {bug.name} ended with status {campaign.returncode}"
            )
        report = json.loads(campaign.stdout)
        first = next(iter(report["findings"]), None)
        if not first or check(broken, first["path"]) != 1 or check(Trine(), first["path"]) != 0:
            return Result(bug.name, found=False), None
        figures = report["cpu_seconds_to_first_finding"], first["reduce_seconds"], first["ops"]
        result = Result(bug.name, True, *figures, len(report["findings"]), first["path"])
        blamed = first.get("cause", {}).get("stage", "")
        return result._replace(blamed=blamed), Kind(first["kind"])

    with planted([bug]) as broken:
        result, kind = hunt()
        # If a run showed the bug first, the checkers had no part in it.
        by_execution = hunt("--no-checkers")[0] if kind and kind.is_objection else result
    return result._replace(
        stage=bug.stage,
        found_by_execution=by_execution.found,
        cpu_seconds_by_execution=by_execution.cpu_seconds,
    )
