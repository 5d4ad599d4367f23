"""Helpers that tests in several folders use."""

import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from backend.ir.parser import parse
from backend.link.host import can_run_natively
from backend.settings import Settings
from fuzz.drill.planting import Trine
from fuzz.generate.choices import SeededChoices
from fuzz.generate.program import generate
from fuzz.replay import all_settings

ROOT = Path(__file__).parent.parent

needs_x86 = pytest.mark.skipif(not can_run_natively(), reason="needs x86-64 Linux")


def seeded_case(seed, size=None, inputs=4):
    return generate(SeededChoices(seed), size, inputs)


def assert_passes(referee, text):
    """Every oracle gives what the `run` lines expect, with plenty of registers and with few."""
    module = parse(text)
    assert module.runs
    trial = referee.examine(module, all_settings(Settings(registers=4)))
    assert [(each.symptom, each.message) for each in trial.failures] == []


def trine(*args, command=Trine()):  # noqa: B008
    return command.run(*map(str, args), stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def wait_until(condition):
    """The limit is only there to end a test that would hang."""
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline, "what the test waits for never happened"
        time.sleep(0.05)
    return result


class Running(subprocess.Popen):
    def family(self):
        """This process, and all that descend from it now."""
        own = psutil.Process(self.pid)
        return [own, *own.children(recursive=True)]


@contextmanager
def started(*args, command=Trine(), **options):  # noqa: B008
    """The command, in a process group of its own as at a terminal."""
    words = command.python("-m", "fuzz", *map(str, args))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with Running(words, env=command.environment(), process_group=0, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True
