"""Each fault is injected into a real campaign that has stored findings."""

import json
import os
import resource
import shutil
import signal
import subprocess

import psutil
import pytest

from fuzz import corpus
from fuzz.campaign.journal import read_journals
from fuzz.drill.planting import load_bug, planted
from fuzz.triage.buckets import Buckets
from tests.support import is_gone, started, trine, wait_until

PLAN = "--seed=1", "--size=20", "--inputs=4", "--json"


@pytest.fixture(scope="module")
def broken():
    with planted([load_bug("byte-register")]) as command:
        yield command


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files, which must end up empty."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def buckets_of(folder):
    return Buckets(corpus.Corpus(folder)).all()


def assert_whole(folder):
    store = Buckets(corpus.Corpus(folder))
    store.all()
    assert (store.errors, read_journals(store.corpus)[1]) == ({}, [])
    assert all(corpus.load(path).witness for path in folder.glob("*.ir"))


def workers_of(campaign):
    own, *descendants = campaign.family()
    return [each for each in descendants if each.ppid() == own.pid]


@pytest.mark.parametrize(
    ("number", "to_group"),
    [
        (signal.SIGINT, True),
        (signal.SIGTERM, False),
        (signal.SIGTERM, True),
        (signal.SIGKILL, False),
    ],
)
def test_a_signal_loses_nothing_and_the_campaign_resumes(
    broken, tmp_path, scratch, number, to_group
):
    folder = tmp_path / "corpus"
    with started("fuzz", *PLAN, "-j2", "--time=1h", "--corpus", folder, command=broken) as campaign:
        (bucket,) = wait_until(lambda: buckets_of(folder))
        family = campaign.family()
        (os.killpg if to_group else os.kill)(campaign.pid, number)
        stdout, stderr = campaign.communicate()
    wait_until(lambda: all(map(is_gone, family)))
    assert "Traceback" not in stderr
    assert list(scratch.iterdir()) == []
    assert_whole(folder)
    assert bucket.path.exists()
    if number != signal.SIGKILL:
        assert campaign.returncode == 1
        listed = {each["path"] for each in json.loads(stdout)["findings"]}
        assert listed == set(map(str, folder.glob("*.ir")))

    resumed = trine(
        "fuzz", "--resume", "--programs=8", "--json", "--corpus", folder, command=broken
    )
    assert json.loads(resumed.stdout)["programs"] >= 8
    assert list(folder.glob("*.ir")) == [bucket.path]


def test_a_killed_worker_costs_no_program(tmp_path, scratch):
    options = "fuzz", *PLAN, "--programs=200", "-j2", "--corpus", tmp_path / "corpus"
    with started(*options) as campaign:
        victim = wait_until(lambda: [w for w in workers_of(campaign) if len(w.children()) > 1])[0]
        orphans = victim.children(recursive=True)
        victim.kill()
        stdout, stderr = campaign.communicate()
    assert campaign.returncode == 0, stderr
    assert "a worker died" in stderr
    assert json.loads(stdout)["ops"] == json.loads(trine(*options).stdout)["ops"]
    wait_until(lambda: all(map(is_gone, orphans)))
    assert list(scratch.iterdir()) == []


def fake_gcc(folder, monkeypatch, hangs_if):
    """It leaves the id of each process that hangs in `hung`."""
    script = folder / "gcc"
    hang = f"sleep 600 & echo $! >>{folder}/hung; wait"
    script.write_text(
        f'#!/bin/sh\nif {hangs_if}; then {hang}; fi\nexec {shutil.which("gcc")} "$@"\n'
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return lambda: [int(line) for line in (folder / "hung").read_text().split()]


def has_ended(pid):
    return not psutil.pid_exists(pid) or is_gone(psutil.Process(pid))


def test_a_gcc_that_hangs_once_is_ended_and_its_programs_are_still_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("TRINE_CC_SECONDS", "2")
    hung = fake_gcc(tmp_path, monkeypatch, f"[ -f batch.c ] && [ ! -f {tmp_path}/hung ]")
    result = trine("fuzz", *PLAN, "--programs=3", "--corpus", tmp_path / "corpus")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["checked_by"]["gcc"] == 3
    (pid,) = hung()
    wait_until(lambda: has_ended(pid))


def test_a_gcc_that_always_hangs_is_a_harness_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("TRINE_CC_SECONDS", "0")
    hung = fake_gcc(tmp_path, monkeypatch, "true")
    result = trine("fuzz", *PLAN, "--programs=3", "--corpus", tmp_path / "corpus")
    assert (result.returncode, "not done after" in result.stderr) == (3, True)
    wait_until(lambda: all(map(has_ended, hung())))


@pytest.mark.parametrize("victim", ["coordinator", "worker"])
def test_a_hung_gcc_does_not_outlive_a_kill(tmp_path, monkeypatch, victim):
    monkeypatch.setenv("TRINE_CC_SECONDS", "600")
    hung = fake_gcc(tmp_path, monkeypatch, "true")
    with started("fuzz", *PLAN, "-j1", "--programs=1", "--corpus", tmp_path / "corpus") as campaign:
        pid = wait_until(lambda: (tmp_path / "hung").exists() and hung())[0]
        (campaign if victim == "coordinator" else workers_of(campaign)[0]).kill()
        wait_until(lambda: has_ended(pid))
    wait_until(lambda: all(map(has_ended, hung())))


def test_a_full_disk_ends_the_campaign_and_the_finding_is_printed(broken, tmp_path):
    """A limit on the size of files fails a write in the middle, as a full disk does."""
    options = "fuzz", *PLAN, "-j1", "--time=1h", "--oracles=unicorn", "--corpus", tmp_path
    with started(*options, command=broken) as campaign:
        (bucket,) = wait_until(lambda: buckets_of(tmp_path))
        resource.prlimit(campaign.pid, resource.RLIMIT_FSIZE, (100, 100))
        family = campaign.family()
        _, stderr = campaign.communicate()
    assert campaign.returncode == 3
    assert "cannot write" in stderr
    assert "Traceback" not in stderr
    assert bucket.path.exists()
    assert_whole(tmp_path)
    assert list(tmp_path.rglob("*.partial")) == []
    wait_until(lambda: all(map(is_gone, family)))


def test_a_really_full_disk(broken, tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=4k", "tmpfs", tmp_path]
    if shutil.which("mount") is None or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user cannot mount a small file system")
    try:
        result = trine("fuzz", *PLAN, "--oracles=unicorn", "--corpus", tmp_path, command=broken)
        assert (result.returncode, "No space left" in result.stderr) == (3, True)
        assert "could not be stored:\n; trine-corpus" in result.stderr
        assert_whole(tmp_path)
    finally:
        subprocess.run(["umount", tmp_path], check=True)


def test_two_campaigns_share_a_corpus(broken, tmp_path):
    options = "fuzz", "--size=20", "--programs=24", "--oracles=unicorn", "-j1", "--json"
    with (
        started(*options, "--seed=1", "--corpus", tmp_path, command=broken) as one,
        started(*options, "--seed=2", "--corpus", tmp_path, command=broken) as other,
    ):
        reports = [json.loads(each.communicate()[0]) for each in (one, other)]
    (bucket,) = buckets_of(tmp_path)
    assert list(tmp_path.glob("*.ir")) == [bucket.path]
    hits = [sum(each["hits"] for each in report["findings"]) for report in reports]
    assert max(hits) < bucket.findings <= sum(hits)
    assert_whole(tmp_path)
