import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from fuzz.drill.planting import Trine, load_bug, planted
from tests.support import ROOT, trine

#: As the first release stored it: with no cause, and no record.
STORED = """; trine-corpus: 1
; kind: mismatch
; failure: unicorn: main() returns 1, but the interpreter returns -1
; settings: level=0
; seed: 4294967304
; origin: trine gen --seed 4294967304

func main() -> i8 {
  return rems.i8(-1, 2)
}

run main() == -1
"""


@pytest.fixture(scope="module")
def broken():
    with planted([load_bug("sign-extension")]) as command:
        yield command


def triage(folder, *options, command=Trine()):  # noqa: B008
    result = trine(
        "triage", "--json", "--oracles=unicorn", "--corpus", folder, *options, command=command
    )
    return result.returncode, [each["status"] for each in json.loads(result.stdout)["buckets"]]


def test_the_life_of_a_bug_in_a_corpus_of_the_first_release(broken, tmp_path):
    (tmp_path / "mismatch-1.ir").write_text(STORED)
    (tmp_path / "mismatch-2.ir").write_text(STORED.replace("-1, 2", "-3, 2"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert triage(tmp_path, command=broken) == (1, ["new"])
    assert triage(tmp_path, "--known=mismatch-2", "--note=ticket", command=broken) == (0, ["known"])
    assert triage(tmp_path, command=broken) == (0, ["known"])
    assert triage(tmp_path) == (0, ["fixed"])
    assert triage(tmp_path, "--junit", tmp_path / "j.xml", command=broken) == (1, ["back again"])
    assert ElementTree.parse(tmp_path / "j.xml").find(".//failure").text == STORED
    assert all(path.read_bytes() == contents for path, contents in before.items())


def test_a_finding_whose_oracle_is_absent_is_not_called_fixed(tmp_path):
    (tmp_path / "a.ir").write_text(STORED.replace("unicorn:", f"touch {tmp_path}/ran:"))
    (tmp_path / "damaged.ir").write_text("func (")
    result = trine("triage", "--corpus", tmp_path)
    assert result.returncode == 2
    assert "a.ir was not replayed" in result.stdout
    assert "damaged.ir:1:" in result.stderr
    assert not (tmp_path / "ran").exists()


def test_check_writes_junit(tmp_path):
    (tmp_path / "right.ir").write_text(STORED)
    (tmp_path / "wrong<\x01>.ir").write_text(STORED.replace("== -1", "== 5"))
    (tmp_path / "bad.ir").write_text("func (")
    trine("check", tmp_path, "--junit", tmp_path / "j.xml")
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]


def test_a_night_fails_only_on_a_new_or_returned_bug(tmp_path):
    def night(command):
        wrapper = tmp_path / "trine"
        wrapper.write_text(f'#!/bin/sh\nexec {sys.executable} -P -m fuzz "$@"\n')
        wrapper.chmod(0o755)
        plan = "--seed=1 --size=20 --programs=12 --max-findings=1 -j1"
        environment = command.environment() | {"TRINE": str(wrapper), "FUZZ_OPTIONS": plan}
        words = [ROOT / "ci/nightly", "corpus", "1h", "out", "--oracles=unicorn"]
        return subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True).returncode

    with planted([load_bug("byte-register")]) as broken:
        assert night(broken) == 1
        assert {each.name for each in (tmp_path / "out").iterdir()} == {
            "campaign.json",
            "junit.xml",
            "report.html",
        }
        assert triage(tmp_path / "corpus", "--known=encoding", command=broken) == (0, ["known"])
        assert [night(broken), night(Trine()), night(broken)] == [0, 0, 1]


@pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
def test_git_bisect_finds_the_commit(broken, tmp_path):
    def git(*words):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.run(
            ["git", *who, *words], cwd=work, env=environment, capture_output=True, text=True
        ).stdout

    work, environment = (
        tmp_path / "work",
        os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"},
    )
    shutil.copytree(
        ROOT / "backend", work / "backend", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "bug.ir").write_text(STORED)
    selector = "backend/x86/selector.py"
    sound, faulty = (ROOT / selector).read_text(), (broken.first[0] / selector).read_text()
    commits = {
        "start": sound,
        "half done": "def (",
        "finish": sound,
        "culprit": faulty,
        "later": faulty,
    }
    git("init")
    for subject, text in commits.items():
        (work / selector).write_text(text)
        git("add", ".")
        git("commit", "--allow-empty", "-m", subject)
    git("bisect", "start", "HEAD", "HEAD~4")
    command = sys.executable, "-m", "fuzz", "check", "--bisect", "--oracles=unicorn", "../bug.ir"
    assert "culprit" in git("bisect", "run", *command).partition("first bad commit")[2]
    git("checkout", git("rev-list", "--all", "--grep=half done").strip())
    assert subprocess.run(command, cwd=work, env=environment, capture_output=True).returncode == 125


def test_a_known_reproducer_that_comes_to_fail_for_another_cause(broken, tmp_path):
    program = "func f(x: i8, a: f64) -> i32, f64 { return sx.i32.i8(x), add.f64(a, 0.0) }"
    header = "; trine-corpus: 1\n; failure: unicorn: wrong\n; settings: level=2"
    (tmp_path / "x.ir").write_text(f"{header}\n{program}\nrun f(-1, -0.0) == 255, 0.0")
    assert triage(tmp_path, "--known=x", command=broken) == (0, ["known"])
    with planted([load_bug("plus-zero")]) as other:
        assert triage(tmp_path, command=other) == (1, ["new", "fixed"])


@pytest.mark.parametrize("edit", [("run main() == -1", ""), ("rems.i8(-1, 2)", "load.i8(null)")])
def test_a_reproducer_that_cannot_be_replayed_is_not_called_fixed(tmp_path, edit):
    (tmp_path / "x.ir").write_text(STORED.replace(*edit))
    assert triage(tmp_path) == (2, [])


def test_a_users_failing_file_counts_once_and_a_damaged_record_is_made_anew(broken, tmp_path):
    (tmp_path / "mine.ir").write_text(STORED.partition("\n\n")[2])
    for _ in range(2):
        result = trine("triage", "--json", "--corpus", tmp_path, command=broken)
        assert [each["count"] for each in json.loads(result.stdout)["buckets"]] == [1]
    (record,) = tmp_path.rglob("*.json")
    record.write_text("")
    assert triage(tmp_path, command=broken) == (1, ["new"])


def test_check_does_not_pass_a_finding_without_its_oracle(tmp_path):
    (tmp_path / "x.ir").write_text(STORED.replace("unicorn:", "tcc:"))
    assert trine("check", "--bisect", tmp_path).returncode == 125


def test_a_campaign_reports_a_bug_that_its_replay_shows_to_be_back(broken, tmp_path):
    (tmp_path / "x.ir").write_text(STORED)
    assert triage(tmp_path) == (0, ["fixed"])
    options = "--programs=1", "--size=1", "--seed=1", "--json", "--corpus", tmp_path
    findings = json.loads(trine("fuzz", *options, command=broken).stdout)["findings"]
    assert [each["status"] for each in findings] == ["back again"]
