"""Against a real engine."""

import json
import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import docker
import psutil
import pytest

from oracles.c.container import LABEL, Container, require_image
from oracles.c.workplace import Command
from oracles.errors import HarnessError
from tests import images
from tests.support import ROOT, started, trine, wait_until


@pytest.fixture(scope="module")
def engine():
    try:
        client = docker.from_env()
        client.ping()
    except docker.errors.DockerException as error:
        pytest.skip(f"no Docker engine answers: {error}")
    yield client
    client.close()


@pytest.fixture(scope="module")
def image(engine):
    tag = f"trine-test-gcc-{os.getpid()}"
    images.import_image(engine, tag, images.gcc_files())
    yield tag
    engine.images.remove(tag, force=True)


def containers(engine, image):
    listed = engine.api.containers(all=True, filters={"label": LABEL})
    return [each["Id"] for each in listed if each["Image"] == image]


def test_a_campaign_needs_no_local_gcc_and_leaves_no_container(
    engine, image, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    options = "--programs=70", "--size=20", "--seed=1", "-j2", "--json", "--corpus", tmp_path
    result = trine("fuzz", "--cc", f"docker:{image}", *options)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["checked_by"]["gcc"] == 70
    wait_until(lambda: not containers(engine, image))


def test_one_confined_container_serves_many_commands_and_a_late_one_ends_it(engine, image):
    container = Container(image)
    try:
        large = bytes(3 << 20)
        assert container.execute(Command(("cat",), "kept", large, 60)) == (0, large, b"")
        (first,) = containers(engine, image)
        failing = container.execute(
            Command(("sh", "-c", "cat kept >/dev/null && >/x"), "i", b"", 60)
        )
        assert b"Read-only" in failing.stderr
        assert containers(engine, image) == [first]
        settings = engine.api.inspect_container(first)["HostConfig"]
        assert settings["NetworkMode"] == "none"
        assert settings["Memory"] and settings["PidsLimit"] and settings["NanoCpus"]

        assert container.execute(Command(("sleep", "600"), "i", b"", 0.2)).status is None
        assert container.execute(Command(("cat",), "i", b"again", 60)).stdout == b"again"
    finally:
        container.close()
    wait_until(lambda: not containers(engine, image))


def test_containers_go_when_the_whole_campaign_is_killed(engine, image, tmp_path):
    with started("fuzz", "--cc", f"docker:{image}", "-j1", "--corpus", tmp_path) as campaign:
        wait_until(lambda: engine.api.containers(filters={"ancestor": image, "status": "running"}))
        for process in campaign.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
    wait_until(lambda: not containers(engine, image))


def test_a_missing_image_or_engine_is_a_harness_failure(engine, tmp_path, monkeypatch):
    command = "fuzz", "--cc", "docker:trine-test-no-such-image", "--corpus", tmp_path
    result = trine(*command)
    assert (result.returncode, "has no image" in result.stderr) == (3, True)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    result = trine(*command)
    assert (result.returncode, "Traceback" in result.stderr) == (3, False)


def test_the_campaign_image_builds_and_runs_a_night(engine):
    pytest.importorskip("hatchling")
    if not Path(sysconfig.get_path("stdlib")).is_relative_to(sys.base_prefix):
        pytest.skip("this Python cannot be copied into an image")
    base, tag = f"trine-test-base-{os.getpid()}", f"trine-test-{os.getpid()}"
    path = f"{Path(sys.executable).resolve().parent}:/usr/local/bin:/usr/bin:/bin"
    offline = f"ENV PATH={path} PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0"
    files = images.gcc_files() | images.python_files("trine", "pip", "hatchling")
    images.import_image(engine, base, files, offline)
    try:
        build = {"buildargs": {"BASE": base}, "network_mode": "none", "forcerm": True, "rm": True}
        engine.images.build(path=str(ROOT), dockerfile="ci/Dockerfile", tag=tag, **build)
        output = engine.containers.run(
            tag, ["corpus", "1s", "out"], network_mode="none", remove=True, stderr=True
        )
        assert b"a CPU-second" in output
    finally:
        for each in tag, base:
            with suppress(docker.errors.ImageNotFound):
                engine.images.remove(each, force=True)


def test_an_engine_behind_ssh_is_refused(monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "ssh://localhost")
    with pytest.raises(HarnessError, match="Unix socket or plain TCP"):
        require_image("any")
