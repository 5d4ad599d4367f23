import json

import pytest

from backend.ir.printer import format_module
from fuzz.campaign.plan import BATCH, Plan, Recipe
from fuzz.campaign.supply import supply
from fuzz.corpus import Corpus
from fuzz.drill.planting import load_bug, planted
from fuzz.finding import with_expectations
from fuzz.triage.buckets import Buckets
from oracles.roster import Panel, default_oracles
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
    assert one["findings"] == list(tmp_path.rglob("*.ir")) == []


def test_a_campaign_goes_on_after_a_finding(tmp_path):
    with planted([load_bug("sign-extension")]) as broken:
        options = ["--programs=60", "--seed=1", "--size=40", "--oracles=unicorn"]
        result = trine("fuzz", "--json", *options, "--corpus", tmp_path, command=broken)
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert report["programs"] == 60
    assert sum(each["hits"] for each in report["findings"]) > len(report["findings"]) > 0
    corpus = Corpus(tmp_path)
    assert not corpus.drafts()
    stored = {str(bucket.path) for bucket in Buckets(corpus).all()}
    assert {each["path"] for each in report["findings"]} == stored


@pytest.mark.parametrize(("number", "driver"), [(8, "seeded"), (9, "steered"), (11, "mutated")])
def test_an_origin_is_a_command_that_gives_the_program(number, driver):
    seeds = [Recipe(seed, 25, like=4, mutations=(7,)) for seed in range(BATCH // 2)]
    _, case, used, origin, _ = supply(Plan(3, Panel(()), size=25, inputs=2), number, seeds)
    assert used == driver
    printed = trine(*origin.description.split()[1:]).stdout
    assert printed == format_module(with_expectations(case.module))


def test_a_tile_has_an_origin_too():
    _, case, used, origin, _ = supply(Plan(3, Panel(()), size=None, inputs=2), 2)
    assert used == "swept"
    printed = trine(*origin.description.split()[1:]).stdout
    assert printed == format_module(with_expectations(case.module))


def test_a_campaign_that_is_resumed_checks_the_programs_of_one_that_never_stopped(tmp_path):
    def campaign(corpus, *options):
        result = trine("fuzz", "--json", "--corpus", tmp_path / corpus, *options)
        assert result.returncode == 0, result.stderr
        report = json.loads(result.stdout)
        return [report[key] for key in ("programs", "ops", "drivers", "reached")]

    plan = "--seed=2", "--size=12", "--inputs=2", "--oracles=unicorn"
    campaign("parts", *plan, "--programs=150")
    assert campaign("parts", "--resume", "--programs=300") == campaign(
        "whole", *plan, "--programs=300"
    )
    for change in "--size=13", "--cc=gcc", "--seed=3":
        assert trine("fuzz", "--resume", change, "--corpus", tmp_path / "parts").returncode == 2


def test_a_users_programs_seed_a_campaign(tmp_path):
    source = tmp_path / "halves.ir"
    source.write_text("func half(x: i8) -> i64 { return sx.i64.i8(x) }\nrun half(-2)")
    options = "--programs=1", "--oracles=unicorn", "--from", source, "--corpus", tmp_path / "corpus"
    report = json.loads(trine("plant", "sign-extension", "fuzz", "--json", *options).stdout)
    assert (report["drivers"], len(report["findings"])) == ({"given": 1}, 1)


@pytest.mark.parametrize(
    ("bug", "stage"), [("byte-register", "encoding"), ("slot-in-use", "allocation")]
)
def test_a_checkers_many_objections_are_counted_in_one_bucket(bug, stage, tmp_path):
    options = ["--programs=100", "--seed=1", "--size=60", "--oracles=unicorn", "--jobs=1"]
    report = json.loads(
        trine("plant", bug, "fuzz", "--json", *options, "--corpus", tmp_path).stdout
    )
    (finding,) = report["findings"]
    assert (report["programs"], finding["cause"]["stage"]) == (100, stage)
    assert finding["hits"] > 10
    assert not Corpus(tmp_path).drafts()
