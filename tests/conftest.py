import os

import hypothesis
import pytest

from fuzz.referee import Referee

# Every run of the tests draws the same examples. HYPOTHESIS_PROFILE=explore draws new ones.
_COMMON = {"deadline": None, "suppress_health_check": list(hypothesis.HealthCheck)}
hypothesis.settings.register_profile("seeded", derandomize=True, max_examples=60, **_COMMON)
hypothesis.settings.register_profile("explore", max_examples=1000, **_COMMON)
hypothesis.settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture(scope="session")
def referee():
    """Every oracle that this host has."""
    with Referee() as everyone:
        yield everyone


@pytest.fixture(scope="session")
def backend_referee():
    """No gcc, which is slow for one program at a time."""
    with Referee(["unicorn"]) as unicorn:
        yield unicorn
