"""The local C compiler, and the programs that it builds."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oracles.errors import HarnessError

# No contraction into fused multiply-adds, and no library call just to set errno.
_FLAGS = ("-O0", "-w", "-pipe", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing")
# Leaves out what gcc would spend time on and no run needs.
_LEAN = ("-fno-asynchronous-unwind-tables", "-fno-stack-protector")


class Toolchain:
    """Works in a folder of its own, which `close` removes."""

    def __init__(self, command: Sequence[str] = ("gcc",)):
        self._command = [*command[:1], *_FLAGS, *_LEAN, *command[1:]]
        self._folder = tempfile.TemporaryDirectory(prefix="trine-c-")

    def compile(self, source: str, *arguments: str) -> None:
        # Generous, since it is only there to end a compiler that hangs.
        seconds = 120 + len(source) / 1000
        self._execute([*self._command, "-xc", "-", "-xnone", *arguments], source.encode(), seconds)

    def run(self, program: str, requests: bytes, seconds: float) -> bytes:
        return self._execute([str(Path(self._folder.name, program))], requests, seconds)

    def _execute(self, command: list[str], stdin: bytes, seconds: float) -> bytes:
        name = Path(command[0]).name
        with subprocess.Popen(
            command,
            cwd=self._folder.name,
            env={**os.environ, "TMPDIR": self._folder.name},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
        ) as process:
            try:
                stdout, stderr = process.communicate(stdin, seconds)
            except subprocess.TimeoutExpired:
                raise HarnessError(f"{name} did not finish in {seconds:.0f} seconds") from None
            finally:
                if process.returncode is None:
                    # The group, because the gcc driver has children of its own.
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        if process.returncode != 0:
            output = stderr.decode(errors="replace")[:2000]
            raise HarnessError(f"{name} failed with status {process.returncode}:\n{output}")
        return stdout

    def close(self) -> None:
        self._folder.cleanup()
