"""What runs in a Dask worker, from the Trine that is installed there.

That may be another version than the coordinator's, so it never looks inside a task or an answer.
"""

import io
import pickle
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from oracles.child import Child

#: A coordinator that is killed cannot say that its campaign is over.
_IDLE_SECONDS = 20


class _Station:
    """One worker process with the coordinator's code."""

    def __init__(self, code: bytes, greeting: tuple[str, bytes]):
        self._folder = tempfile.TemporaryDirectory(prefix="trine-code-")
        zipfile.ZipFile(io.BytesIO(code)).extractall(self._folder.name)
        self.child = Child(f"{__name__}:serve", *greeting, first=self._folder.name)
        self.is_busy = False
        self.timer: threading.Timer | None = None

    def close(self) -> None:
        if self.timer is not None:
            self.timer.cancel()
        self.child.close()
        self._folder.cleanup()


_lock = threading.Lock()
#: By campaign and thread.
_stations: dict[tuple[str, int], _Station] = {}


def perform(
    campaign: str, code: bytes, greeting: tuple[str, bytes], task: bytes
) -> tuple[bytes, float]:
    """Returns the answer, and the CPU time that it took."""
    key = campaign, threading.get_ident()
    with _lock:
        station = _stations[key] = _stations.get(key) or _Station(code, greeting)
        station.is_busy = True
        if station.timer is not None:
            station.timer.cancel()
    try:
        station.child.send(task)
        before = station.child.cpu_seconds
        return station.child.receive(), station.child.cpu_seconds - before
    finally:
        with _lock:
            station.is_busy = False
            station.timer = threading.Timer(
                _IDLE_SECONDS if key in _stations else 0, _retire, [key, station]
            )
            station.timer.daemon = True
            station.timer.start()


def _retire(key: tuple[str, int], station: _Station) -> None:
    with _lock:
        if not station.is_busy:
            _stations.pop(key, None)
            station.close()


def end(campaign: str) -> None:
    with _lock:
        for key in [key for key in _stations if key[0] == campaign]:
            station = _stations.pop(key)
            if station.is_busy:
                station.child.interrupt()
            else:
                station.close()


@contextmanager
def serve(service: str, plan: bytes) -> Iterator[Callable[[bytes], bytes]]:
    """This one runs in the worker process, and so is the coordinator's version."""
    module, _, name = service.partition(":")
    with getattr(import_module(module), name)(pickle.loads(plan)) as handle:
        yield lambda task: pickle.dumps(handle(pickle.loads(task)))
