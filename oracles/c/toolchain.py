"""A C compiler in its workplace, and the programs that it builds."""

import errno
import os
import re
import signal
from functools import cached_property

from oracles.c.compiler import Compiler
from oracles.c.workplace import Command, Ended, Folder, Workplace
from oracles.errors import HarnessError
from oracles.outcome import Aborted, Problem

#: Seconds that a compiler has for a short file. Set this on a very slow machine.
PATIENCE_VARIABLE = "TRINE_CC_SECONDS"

# Some fifty times what compiling takes, since the limit is only there to end a compiler that hangs.
_PATIENCE = 20
_BYTES_PER_SECOND, _OPTIMISED_BYTES_PER_SECOND = 10_000, 1000
_DISK_FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "File size limit exceeded")


class ToolFailed(Exception):
    """The compiler or its program did not end well. That may be the fault of one input."""

    def __init__(self, problem: Problem, detail: str):
        super().__init__(detail)
        # Two crashes are told apart by their last words, less positions and names.
        words = detail.rpartition("error")[2] if problem is Problem.COMPILER_CRASH else ""
        self.ending = Aborted(problem, detail, re.sub(r"\w*\d\w*", "N", words).strip(": "))


class Toolchain:
    def __init__(self, compiler: Compiler):
        self.compiler = compiler
        self._workplace: Workplace
        if compiler.image is None:
            self._workplace = Folder()
        else:
            from oracles.c.container import Container  # slow to import

            self._workplace = Container(compiler.image)
        try:
            self._patience = float(os.environ.get(PATIENCE_VARIABLE, _PATIENCE))
        except ValueError:
            raise HarnessError(f"{PATIENCE_VARIABLE} must be a number of seconds") from None

    def compile(self, file: str, source: str, *arguments: str) -> None:
        speed = _OPTIMISED_BYTES_PER_SECOND if self.compiler.is_target else _BYTES_PER_SECOND
        words = (*self.compiler.command, file, *arguments)
        command = Command(words, file, source.encode(), self._patience + len(source) / speed)
        self._execute(command, Problem.COMPILER_CRASH, Problem.COMPILER_HANG)

    def run(self, program: str, stdin: bytes, seconds: float) -> bytes:
        command = Command((f"./{program}",), "input", stdin, self._patience + seconds)
        return self._execute(command, Problem.FAULT, Problem.HANG).stdout

    @cached_property
    def version(self) -> str:
        """The first line that the compiler gives about itself."""
        words = self.compiler.command[0], "--version"
        ended = self._workplace.execute(Command(words, "input", b"", self._patience))
        if ended.status != 0:
            ended = self._workplace.execute(Command((words[0], "-v"), "input", b"", self._patience))
        return (ended.stdout + ended.stderr).decode(errors="replace").partition("\n")[0].strip()

    def _execute(self, command: Command, failure: Problem, lateness: Problem) -> Ended:
        ended = self._workplace.execute(command)
        if ended.status is None:
            raise ToolFailed(lateness, f"not done after {command.seconds:.0f} seconds")
        if ended.status == 0:
            return ended
        lines = (ended.stderr or ended.stdout[:300]).decode(errors="replace").splitlines()
        for line in lines:
            if any(words in line for words in _DISK_FULL):
                raise HarnessError(f"{self.compiler.name}: {line}")
        status = signal.strsignal(-ended.status) if ended.status < 0 else f"status {ended.status}"
        # The driver's last word on a failed link says less than the linker's first.
        errors = [line for line in lines if "error" in line and "collect2" not in line] or lines
        raise ToolFailed(failure, ": ".join([str(status), *errors[:1]])[:300])

    def close(self) -> None:
        self._workplace.close()
