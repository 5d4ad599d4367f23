import os
import signal
from contextlib import contextmanager

import pytest

from oracles.child import Child, ChildDied
from oracles.errors import HarnessError


@contextmanager
def serve():
    yield eval


@pytest.fixture
def child():
    process = Child("tests.oracles.test_child:serve")
    yield process
    process.close()


def test_a_child_starts_again_after_it_dies(child):
    first = child.ask("os.getpid()")
    os.kill(first, signal.SIGKILL)
    with pytest.raises(ChildDied, match="Killed"):
        child.ask("1")
    assert child.ask("os.getpid()") not in (first, os.getpid())


def test_an_exception_comes_back_as_a_harness_error(child):
    with pytest.raises(HarnessError, match="ZeroDivisionError"):
        child.ask("1 / 0")
    assert child.ask("1 + 1") == 2
