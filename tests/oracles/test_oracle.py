"""The manual's example of another package's oracle."""

import json
import tomllib

from fuzz.drill.planting import Trine
from tests.support import ROOT, trine

EXAMPLE = ROOT / "docs/examples/oracle"


def installed(folder):
    """The metadata that installing the example would write."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    ((group, points),) = project["entry-points"].items()
    metadata = folder / "toy_oracle-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\ntoy = {points['toy']}\n")
    return Trine([folder, EXAMPLE])


def test_it_gets_generation_reduction_and_triage(tmp_path):
    command, options = installed(tmp_path), ("--oracles=unicorn,toy", "--corpus", tmp_path / "c")
    plan = "--seed=1", "--max-findings=1", "--inputs=4", "--json"
    (finding,) = json.loads(trine("fuzz", *plan, *options, command=command).stdout)["findings"]
    assert finding["cause"] == {"party": "toy", "stage": "mismatch", "rule": "divs.int"}
    assert finding["ops"] == 2
    assert trine("triage", *options, command=command).returncode == 1
    assert trine("triage", *options).returncode == 2
