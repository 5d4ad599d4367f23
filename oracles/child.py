"""Long-lived child processes that answer requests, and the CPU time that they use.

Run as a program, this module is the child: it builds a handler and serves until its parent goes.
"""

import gc
import importlib
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from backend.ir.limits import without_collection
from oracles.errors import HarnessError

_GRACE_SECONDS = 5
# Python's default of 700 would walk a program's graphs while they are in use, and with ten times
# this, the garbage has left the cache by the time that it is freed.
_OBJECTS_PER_COLLECTION = 8000
_running: set["Child"] = set()


def cpu_seconds() -> float:
    """This process's CPU time with its descendants', the running ones as of their last answer."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    ended = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return ended + sum(child.cpu_seconds for child in _running)


def import_path() -> str:
    """The PYTHONPATH with which a child imports the very packages that this process did."""
    return os.pathsep.join(map(os.path.abspath, sys.path))


class ChildDied(Exception):
    pass


class Child:
    """A process that starts on the first request, and again after it has died.

    `service` is "module:name" of a context manager that takes `args` and yields the handler.
    """

    def __init__(self, service: str, *args: object, first: str | None = None):
        """`first` is a folder whose packages come before this process's own."""
        self._path = os.pathsep.join(filter(None, [first, import_path()]))
        self._greeting = service, args
        self._process: subprocess.Popen[bytes] | None = None
        self.connection: Connection
        #: A pipe that is never written to, so that the child's read ends when we do.
        self._lifeline = -1
        #: Both as of its last answer. The unit of memory depends on the system.
        self.cpu_seconds = 0.0
        self.peak_memory = 0

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        lifeline, self._lifeline = os.pipe()
        descriptors = theirs.fileno(), lifeline
        with theirs, open(lifeline, "rb"):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *map(str, descriptors)],
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": self._path},
            )
        self.connection = Connection(ours.detach())
        self.cpu_seconds = 0.0
        _running.add(self)
        with suppress(OSError):
            self.connection.send(self._greeting)

    def send(self, request: object) -> None:
        if self._process is None:
            self._start()
        # If the child is dead, `receive` will say so.
        with suppress(OSError):
            self.connection.send(request)

    def receive(self) -> Any:
        try:
            answer, self.cpu_seconds, self.peak_memory = self.connection.recv()
        except (EOFError, OSError):
            status = self.close()
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            raise ChildDied(cause) from None
        if isinstance(answer, HarnessError):
            raise answer
        return answer

    def ask(self, request: object) -> Any:
        self.send(request)
        return self.receive()

    def interrupt(self) -> None:
        """From another thread, end the request in progress. `receive` then raises."""
        if process := self._process:
            process.terminate()

    def close(self) -> int:
        """End the process, and return its status. A request in progress is abandoned."""
        process, self._process = self._process, None
        if process is None:
            return 0
        self.connection.close()
        os.close(self._lifeline)
        try:
            process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
        _running.discard(self)
        return process.wait()


@contextmanager
def _until_cleanup() -> Iterator[None]:
    """SIGTERM ends the work, but must not cut short the cleaning up that follows."""

    def end(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        sys.exit(128 + number)

    signal.signal(signal.SIGTERM, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _end_with_parent(lifeline: int) -> None:
    """A parent that is killed cannot say so, and the request at hand may take long, or hang."""
    os.read(lifeline, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def _serve(connection: Connection, lifeline: int) -> None:
    # Ctrl-C reaches the whole process group, and the parent decides what follows from it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    with ExitStack() as stack, suppress(EOFError, ConnectionError), _until_cleanup():
        # The watcher inherits a full mask, since signals of faults and timers are not for it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        service, args = connection.recv()
        module, _, name = service.partition(":")
        handler: Callable[[object], object] | None = None
        while True:
            request = connection.recv()
            try:
                if handler is None:
                    # What is imported stays, so no collection need ever look at it.
                    with without_collection():
                        opener = getattr(importlib.import_module(module), name)
                        handler = stack.enter_context(opener(*args))
                        gc.freeze()
                answer = handler(request)
            except HarnessError as error:
                answer = error
            except OSError as error:
                answer = HarnessError(str(error))
            except Exception:
                answer = HarnessError(f"internal error in {module}:\n{traceback.format_exc()}")
            peak_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            connection.send((answer, cpu_seconds(), peak_memory))


if __name__ == "__main__":
    # Handlers import this module by name, and must share its list of running children.
    importlib.import_module("oracles.child")._serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
