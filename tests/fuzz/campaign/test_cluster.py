"""With a real scheduler and real workers, on loopback."""

import json
import subprocess
import sys

import psutil
import pytest

from fuzz.drill.planting import load_bug, planted
from tests.support import is_gone, started, trine, wait_until

pytest.importorskip("distributed")

PLAN = "--seed=4", "--programs=320", "--size=20", "--inputs=2", "--json"
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and its workers. Each process has a folder of its own."""
    processes = []

    def start(name, program, *arguments):
        (tmp_path / name).mkdir()
        command = [sys.executable, "-m", f"distributed.cli.{program}", *LOOPBACK, *arguments]
        processes.append(subprocess.Popen(command, cwd=tmp_path / name, stderr=subprocess.DEVNULL))
        return psutil.Process(processes[-1].pid)

    try:
        file = tmp_path / "scheduler.json"
        start("scheduler", "dask_scheduler", "--port=0", f"--scheduler-file={file}")
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = address, "--nthreads=1", "--no-nanny", "--local-directory=."
        yield address, [start(name, "dask_worker", *options) for name in ("one", "two")]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_same_campaign_though_a_worker_is_killed_midway(cluster, tmp_path):
    address, (victim, survivor) = cluster
    with started("fuzz", *PLAN, "--scheduler", address, "--corpus", tmp_path / "a") as campaign:
        orphans = wait_until(lambda: len(family := victim.children(recursive=True)) > 1 and family)
        victim.kill()
        stdout, stderr = campaign.communicate()
    assert campaign.returncode == 0, stderr
    there, here = (
        json.loads(stdout),
        json.loads(trine("fuzz", *PLAN, "--corpus", tmp_path / "b").stdout),
    )
    for key in "programs", "ops", "checked_by", "reached":
        assert there[key] == here[key]
    wait_until(lambda: all(map(is_gone, orphans + survivor.children())))

    # The workers have a sound backend installed, and must test the coordinator's.
    with planted([load_bug("byte-register")]) as broken:
        options = "--max-findings=1", "--scheduler", address, "--corpus", tmp_path / "c"
        (finding,) = json.loads(trine("fuzz", *PLAN, *options, command=broken).stdout)["findings"]
    assert finding["cause"]["stage"] == "encoding"


def test_a_bad_address_is_a_harness_failure(tmp_path):
    result = trine("fuzz", "--scheduler", "nonsense://127.0.0.1:0", "--corpus", tmp_path)
    assert (result.returncode, "cannot reach the scheduler" in result.stderr) == (3, True)
