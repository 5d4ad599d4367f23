"""Where a C compiler and its programs run: a local folder, or a container."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from oracles.child import Child, ChildDied
from oracles.errors import HarnessError


class Command(NamedTuple):
    words: tuple[str, ...]
    #: A file to write first, which is also the command's standard input.
    file: str
    contents: bytes
    #: By the wall clock, since a process can hang without using the CPU.
    seconds: float


class Ended(NamedTuple):
    #: None if it ran out of time.
    status: int | None
    stdout: bytes = b""
    stderr: bytes = b""


class Workplace(Protocol):
    def execute(self, command: Command) -> Ended:
        """After a command that did not succeed, the files of earlier ones may be gone."""

    def close(self) -> None: ...


class Folder:
    """A child process owns the folder and the commands, and clears both away if we are killed."""

    def __init__(self) -> None:
        self._child = Child(f"{__name__}:serve")

    def execute(self, command: Command) -> Ended:
        try:
            ended: Ended = self._child.ask(command)
        except ChildDied as death:
            return Ended(1, stderr=f"its supervisor died: {death}".encode())
        return ended

    def close(self) -> None:
        self._child.close()


@contextmanager
def serve() -> Iterator[Callable[[Command], Ended]]:
    with tempfile.TemporaryDirectory(prefix="trine-c-") as folder:
        yield lambda command: _execute(command, folder)


def _execute(command: Command, folder: str) -> Ended:
    file = Path(folder, command.file)
    try:
        file.write_bytes(command.contents)
    except OSError as error:
        raise HarnessError(f"cannot write in {folder}: {error.strerror}") from None
    with (
        file.open("rb") as stdin,
        subprocess.Popen(
            command.words,
            cwd=folder,
            env={**os.environ, "TMPDIR": folder, "LC_ALL": "C"},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
        ) as process,
    ):
        try:
            stdout, stderr = process.communicate(timeout=command.seconds)
        except subprocess.TimeoutExpired:
            return Ended(None)
        finally:
            if process.returncode is None:
                # The group, because a compiler's driver has children of its own.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    return Ended(process.returncode, stdout, stderr)
