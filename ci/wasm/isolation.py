"""Runs work in child processes, since wrong machine code can crash or hang whatever calls it."""

import multiprocessing
import resource
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NamedTuple, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_CPU_SECONDS = 600


class Died(NamedTuple):
    how: str


def _serve(work: Callable[[Task], object], task: Task, pipe: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pipe.send(work(task))


def each_in_a_child(
    work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int
) -> Iterator[tuple[Task, Result | Died]]:
    """In the order of the tasks, with up to `jobs` children at a time."""
    context = multiprocessing.get_context("fork")
    running: deque[tuple[Task, BaseProcess, Connection]] = deque()

    def collect() -> tuple[Task, Result | Died]:
        task, child, pipe = running.popleft()
        with pipe:
            try:
                return task, pipe.recv()
            except EOFError:
                child.join()
                status = child.exitcode or 0
                return task, Died(signal.Signals(-status).name if status < 0 else "an exception")
            finally:
                child.join()

    for task in tasks:
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_serve, args=(work, task, sender), daemon=True)
        child.start()
        sender.close()
        running.append((task, child, receiver))
        if len(running) >= jobs:
            yield collect()
    while running:
        yield collect()
