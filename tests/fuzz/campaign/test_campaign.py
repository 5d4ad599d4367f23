import json
import signal
import subprocess
import sys

import pytest

from backend.ir.printer import format_module
from fuzz.campaign.plan import BATCH, Plan, Recipe
from fuzz.campaign.supply import supply
from fuzz.drill.planting import load_bug, planted
from fuzz.finding import with_expectations
from oracles.roster import default_oracles
from tests.support import trine


def test_a_clean_campaign_counts_the_same_at_any_number_of_workers(tmp_path):
    reports = []
    for jobs in (1, 3):
        options = ["--programs=400", "--seed=5", "--size=20", "--inputs=2"]
        result = trine("fuzz", "--json", *options, "-j", jobs, "--corpus", tmp_path)
        assert result.returncode == 0, result.stderr
        reports.append(json.loads(result.stdout))
    one, three = reports
    assert (one["programs"], one["executions"], one["discarded"]) == (400, 800, 0)
    assert one["checked_by"] == dict.fromkeys(default_oracles(), 400)
    assert set(one["drivers"]) == {"seeded", "steered", "mutated", "hypothesis"}
    assert (one["ops"], one["reached"]) == (three["ops"], three["reached"])
    assert one["never_reached"]
    assert set(one["never_reached"]).isdisjoint(one["reached"])
    assert one["findings"] == list(tmp_path.iterdir()) == []


def test_a_campaign_goes_on_after_a_finding(tmp_path):
    with planted([load_bug("sign-extension")]) as broken:
        options = ["--programs=60", "--seed=1", "--size=40", "--oracles=unicorn"]
        result = trine("fuzz", "--json", *options, "--corpus", tmp_path, command=broken)
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert report["programs"] == 60
    assert len(report["findings"]) > 1
    assert sorted(each["path"] for each in report["findings"]) == sorted(
        map(str, tmp_path.iterdir())
    )


@pytest.mark.parametrize(("number", "driver"), [(8, "seeded"), (9, "steered"), (11, "mutated")])
def test_an_origin_is_a_command_that_gives_the_program(number, driver):
    seeds = [Recipe(seed, 25, like=4, mutations=(7,)) for seed in range(BATCH // 2)]
    case, used, origin, _ = supply(Plan(3, (), size=25, inputs=2), number, seeds)
    assert used == driver
    printed = trine(*origin.description.split()[1:]).stdout
    assert printed == format_module(with_expectations(case.module))


def test_a_terminated_campaign_still_reports(tmp_path):
    command = [sys.executable, "-m", "fuzz", "fuzz", "--json", "--time=1h", "--corpus", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline().startswith(b"seed")
        process.send_signal(signal.SIGTERM)
        stdout, stderr = process.communicate()
    assert process.returncode == 130
    assert json.loads(stdout)
    assert b"Traceback" not in stderr
