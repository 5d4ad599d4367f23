"""A corpus that is damaged, newer or hostile."""

import json
import os
import shutil
from copy import deepcopy
from random import Random

import pytest

from backend.ir.errors import IRError
from fuzz.campaign.journal import read_journals
from fuzz.corpus import Corpus, parse_entry
from fuzz.drill.planting import load_bug, planted
from fuzz.pages.report import report_page
from fuzz.triage.buckets import Buckets
from tests.support import trine

ODD_VALUES = [None, "", "\ud800", -1, 0, 10**400, 1e300, float("nan"), [], {}, [[]], True]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    options = "--seed=1", "--size=40", "--oracles=unicorn", "--max-findings=1", "-j1"
    with planted([load_bug("sign-extension")]) as broken:
        assert trine("fuzz", *options, "--corpus", folder, command=broken).returncode == 1
    return folder


@pytest.fixture
def night(original, tmp_path):
    return shutil.copytree(original, tmp_path / "night")


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


def triage(folder):
    return trine("triage", "--oracles=unicorn", "--corpus", folder)


def spoilt(value, random):
    """A copy with one part, at any depth, replaced or taken out."""
    value = inner = deepcopy(value)
    while True:
        key = random.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
        if not (isinstance(inner[key], dict | list) and inner[key] and random.random() < 0.8):
            break
        inner = inner[key]
    if random.random() < 0.2:
        del inner[key]
    else:
        inner[key] = random.choice(ODD_VALUES)
    return value


@pytest.mark.parametrize("pattern", ["records/campaigns/*.json", "records/reproducers/*.json"])
def test_any_record_is_shown_or_named(night, pattern):
    path, random = only(night, pattern), Random(0)
    fields, refused = json.loads(path.read_text()), 0
    for _ in range(150):
        path.write_text(json.dumps(spoilt(fields, random)))
        page, errors = report_page(Corpus(night))
        assert page.encode()
        assert [error.path for error in errors] in ([], [str(path)])
        refused += len(errors)
    assert 75 < refused < 150


def test_any_header_gives_an_entry_or_a_located_error(night):
    text, random = only(night, "*.ir").read_text(), Random(0)
    for _ in range(500):
        at = random.randrange(text.index("func"))
        piece = random.choice(["", ":", "=", "\n", ";", "9" * 5000, "\0", "é", ","])
        try:
            assert parse_entry(text[:at] + piece + text[at + 1 :], "f.ir").module.runs
        except IRError as error:
            assert error.path == "f.ir" and error.at.line


def test_a_schedule_that_does_not_fit_together_is_not_resumed(night):
    path = only(night, "records/campaigns/*.json")
    fields = json.loads(path.read_text())
    fields["schedule"]["pending"] = [[0, 64, [[1, None, None, [], None]]]]
    path.write_text(json.dumps(fields))
    assert "not a part of a batch" in str(read_journals(Corpus(night))[1][0])
    assert trine("fuzz", "--resume", "--corpus", night).returncode == 2


@pytest.mark.parametrize("change", [("func", "fu"), ("trine-corpus: 1", "Trine-Corpus: 2")])
def test_an_unsound_file_does_not_displace_a_sound_one(original, night, tmp_path, change):
    target = shutil.copytree(original, tmp_path / "target")
    file, record = only(night, "*.ir"), only(night, "records/reproducers/*.json")
    file.write_text(file.read_text().replace(*change))
    record.write_text(json.dumps(json.loads(record.read_text()) | {"ops": 0}))
    result = trine("merge", night, "--corpus", target)
    assert result.returncode == 2 and str(file) in result.stderr
    assert only(target, "*.ir").read_text() == only(original, "*.ir").read_text()


def test_a_merge_leaves_newer_records_and_a_users_c_alone(original, night, tmp_path):
    source = shutil.copytree(original, tmp_path / "source")
    (source / "own.ir").write_text("func f() { }\nrun f()")
    (source / "own.c").write_text("theirs")
    kept = dict.fromkeys(night.rglob("*.json"), '{"format": 2}') | {night / "own.c": "mine"}
    for path, text in kept.items():
        path.write_text(text)
    result = trine("merge", source, "--corpus", night)
    assert result.returncode == 2 and result.stderr.count("format 2 is not known") == 2
    assert {path: path.read_text() for path in kept} == kept


def test_no_write_follows_a_link_out(night, tmp_path):
    outside, record = tmp_path / "precious", only(night, "records/reproducers/*.json")
    outside.write_text("precious")
    record.unlink()
    record.symlink_to(outside)
    triage(night)
    assert outside.read_text() == "precious" and Buckets(Corpus(night)).all()

    (tmp_path / "elsewhere").mkdir()
    shutil.rmtree(record.parent)
    record.parent.symlink_to(tmp_path / "elsewhere")
    assert "leads out of the corpus" in triage(night).stderr
    assert not any((tmp_path / "elsewhere").iterdir())


def test_odd_files_are_named_and_do_not_stop_the_others(night):
    text, record = only(night, "*.ir").read_text(), only(night, "records/reproducers/*.json")
    record.write_text('{"note": "cut sh')
    (night / "no-run.ir").write_text("func f() { }")
    (night / f"{'long' * 63}.ir").write_text(text)
    os.mkfifo(night / "records/campaigns/pipe.json")
    result = triage(night)
    assert result.returncode == 2 and "1 fixed" in result.stdout
    for name in "no-run.ir", "longlong", "pipe.json", record.name:
        assert name in result.stderr
    assert "cut sh" in record.with_suffix(".bad").read_text()


def test_a_folder_that_is_no_corpus_does_not_pass(tmp_path):
    assert triage(tmp_path).returncode == 2


def test_a_page_does_not_take_a_programs_place(night):
    file = only(night, "*.ir")
    assert trine("report", "--corpus", night, "-o", file).returncode == 2
    assert trine("check", file, "--junit", file).returncode == 2
    assert "func" in file.read_text()
