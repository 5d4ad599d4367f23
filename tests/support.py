"""Helpers that tests in several folders use."""

import subprocess
from pathlib import Path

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
