"""Checking many files on several cores."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from backend.ir.errors import IRError
from fuzz.extensions import load_operators
from fuzz.referee import Referee
from fuzz.replay import Replayed, replay
from fuzz.sources import find_files
from fuzz.workers import Workers
from oracles.child import ChildDied
from oracles.errors import HarnessError
from oracles.roster import Panel

# About a second's work, which pays for starting a worker, and for each start of gcc.
_SHARE_BYTES = 50_000


class _Share(NamedTuple):
    number: int
    paths: list[Path]


def replay_on_cores(
    panel: Panel, paths: Sequence[Path], jobs: int
) -> Generator[Replayed | IRError, None, None]:
    """As `replay`, and in the same order for any number of jobs."""
    panel.require()
    found = list(dict.fromkeys(find_files(paths)))
    yield from (each for each in found if isinstance(each, IRError))
    shares = _shares([each for each in found if isinstance(each, Path)])
    if min(jobs, len(shares)) > 1:
        with closing(Workers[_Share](jobs, f"{__name__}:serve", panel)) as workers:
            yield from _in_order(workers, shares)
    else:
        with Referee(*panel) as referee:
            for share in shares:
                yield from replay(referee, share.paths)


def _shares(files: list[Path]) -> list[_Share]:
    shares: list[_Share] = []
    size = _SHARE_BYTES
    for file in files:
        if size >= _SHARE_BYTES:
            shares.append(_Share(len(shares), []))
            size = 0
        shares[-1].paths.append(file)
        # Whoever reads the file will say what is wrong with it.
        with suppress(OSError):
            size += file.stat().st_size
    return shares


def _in_order(workers: Workers[_Share], shares: list[_Share]) -> Iterator[Replayed | IRError]:
    waiting = deque(shares)
    done: dict[int, list[Replayed | IRError]] = {}
    for number in range(len(shares)):
        while number not in done:
            while waiting and workers.has_room():
                workers.submit(waiting.popleft())
            for share, answer in workers.collect(None):
                if isinstance(answer, ChildDied):
                    raise HarnessError(f"a worker died ({answer}) at or after {share.paths[0]}")
                if isinstance(answer, HarnessError):
                    raise answer
                done[share.number] = answer
        yield from done.pop(number)


@contextmanager
def serve(panel: Panel) -> Iterator[Callable[[_Share], list[Replayed | IRError]]]:
    load_operators()
    with Referee(*panel) as referee:
        yield lambda share: list(replay(referee, share.paths))
