"""Collects .ir files as tests, each checked as `trine check` would.

pytest loads this in every project where Trine is installed, so it imports little until it must.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from fuzz.referee import Referee

_REFEREE = pytest.StashKey["Referee"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("trine")
    group.addoption("--trine-oracles", metavar="LIST", help="The oracles for .ir files.")
    group.addoption(
        "--trine-cc", action="append", default=[], metavar="COMMAND", help="A C compiler to test."
    )
    parser.addini("trine_files", "Patterns of the IR files to collect.", "args", ["*.ir"])


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "IRFile | None":
    if file_path.suffix.lower() != ".ir":
        return None
    patterns = parent.config.getini("trine_files")
    is_wanted = any(file_path.with_suffix(".ir").match(pattern) for pattern in patterns)
    if is_wanted or parent.session.isinitpath(file_path):
        return IRFile.from_parent(parent, path=file_path)
    return None


def pytest_unconfigure(config: pytest.Config) -> None:
    if _REFEREE in config.stash:
        config.stash[_REFEREE].close()


def _referee(config: pytest.Config) -> "Referee":
    """One for each process, and so for each worker of `-n`."""
    from fuzz.extensions import load_operators
    from fuzz.referee import Referee

    if _REFEREE not in config.stash:
        load_operators()
        names = config.getoption("--trine-oracles")
        oracles = names and [name.strip() for name in names.split(",")]
        config.stash[_REFEREE] = Referee(oracles, config.getoption("--trine-cc"))
    return config.stash[_REFEREE]


class IRFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield IRRuns.from_parent(self, name="runs")


class IRRuns(pytest.Item):
    def runtest(self) -> None:
        from backend.ir.errors import IRError
        from fuzz.replay import replay
        from oracles.errors import HarnessError

        problems: list[str] = []
        is_expected = False
        try:
            for result in replay(_referee(self.config), [self.path]):
                if isinstance(result, IRError):
                    problems.append(str(result))
                elif result.failed_runs:
                    problems += result.messages()
                else:
                    is_expected |= result.is_expected_failure
        except (HarnessError, IRError, ValueError) as error:
            problems.append(f"trine: {error}")
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)
        if is_expected:
            pytest.xfail("this version of the tool is known to fail")

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.path.name
