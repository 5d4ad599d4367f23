"""A campaign's tasks on Dask distributed. The machines share no files.

The coordinator sends its own copy of Trine along, so that what is tested is its backend, whatever
the workers have installed. Each thread of a Dask worker drives one of our usual worker processes.
"""

import io
import logging
import pickle
import time
import uuid
import zipfile
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from fuzz.campaign import remote
from fuzz.campaign.plan import WORKER, Plan, Task
from oracles.child import ChildDied
from oracles.errors import HarnessError

_CONNECT_SECONDS = 10
_FETCH_SECONDS = 30
#: How long a campaign waits while the scheduler has no worker at all.
_WORKERLESS_SECONDS = 60


def _own_code() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for package in "backend", "oracles", "fuzz":
            root = Path(str(import_module(package).__file__)).parent
            for file in root.rglob("*"):
                if file.is_file() and "__pycache__" not in file.parts:
                    zipped.write(file, file.relative_to(root.parent))
    return archive.getvalue()


class ClusterPool:
    def __init__(self, plan: Plan, address: str):
        try:
            self._dask = import_module("distributed")
        except ImportError:
            raise HarnessError("--scheduler needs Dask: install Trine with [cluster]") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            # The client would go on trying an address that can never work.
            self._dask.comm.resolve_address(address)
            self._client = self._dask.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise HarnessError(f"cannot reach the scheduler at {address}: {error}") from None
        self.remote_cpu_seconds = 0.0
        self._name = uuid.uuid4().hex
        # As the result of a task, Dask can make it again when the workers that held it are gone.
        self._code = self._client.submit(bytes, _own_code(), key=f"trine-code-{self._name}")
        self._greeting = WORKER, pickle.dumps(plan)
        self._running: dict[Any, Task] = {}
        self._threads = 0
        self._manned_at = time.monotonic()
        self._count_threads()

    def _count_threads(self) -> None:
        try:
            self._threads = sum(self._client.nthreads().values())
        except (OSError, RuntimeError) as error:
            raise HarnessError(f"the scheduler has gone: {error}") from None
        if self._threads:
            self._manned_at = time.monotonic()
        elif time.monotonic() - self._manned_at > _WORKERLESS_SECONDS:
            raise HarnessError(f"the scheduler has had no worker for {_WORKERLESS_SECONDS} seconds")

    def has_room(self) -> bool:
        # With no worker yet, one task waits at the scheduler for the first.
        return len(self._running) < max(self._threads, 1)

    def submit(self, task: Task) -> None:
        arguments = self._name, self._code, self._greeting, pickle.dumps(task)
        self._running[self._client.submit(remote.perform, *arguments, pure=False)] = task

    def collect(self, seconds: float) -> list[tuple[Task, Any]]:
        with self._client.as_current(), suppress(TimeoutError, CancelledError):
            self._dask.wait(list(self._running), seconds, return_when="FIRST_COMPLETED")
        self._count_threads()
        done = [future for future in self._running if future.done()]
        return [(self._running.pop(future), self._answer_of(future)) for future in done]

    def _answer_of(self, future: Any) -> Any:
        try:
            answer, cpu_seconds = future.result(_FETCH_SECONDS)
        except (self._dask.KilledWorker, ChildDied, TimeoutError) as death:
            return ChildDied(str(death) or "its answer was lost")
        except Exception as error:
            return HarnessError(f"on the cluster: {error}")
        self.remote_cpu_seconds += cpu_seconds
        return pickle.loads(answer)

    def close(self) -> None:
        with suppress(Exception):
            self._client.cancel(list(self._running))
            self._client.run(
                remote.end, self._name, on_error="ignore", callback_timeout=_CONNECT_SECONDS
            )
        self._client.close(_CONNECT_SECONDS)
