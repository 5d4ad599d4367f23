"""What the Unicorn and real-CPU child processes have in common."""

from abc import ABC, abstractmethod
from pathlib import Path
from random import Random

from oracles.machine import layout
from oracles.machine.layout import Call, Job, Region, Reply

_BREAKPOINT = 0xCC
_STACK_GARBAGE = Random(0).randbytes(16 << 10)
_EXCHANGED = layout.STATUS + layout.STATUS_WORDS.size


class Sandbox(ABC):
    def __init__(self) -> None:
        self._memory = {
            region: self._map(region, executable=region in layout.EXECUTABLE)
            for region in layout.REGIONS
        }
        self._code_size = 0
        driver = bytes.fromhex(Path(__file__).with_name("driver.hex").read_text("ascii"))
        self._install(layout.DRIVER, driver)

    @abstractmethod
    def _map(self, region: Region, *, executable: bool) -> memoryview:
        """Make a region, and return its bytes."""

    @abstractmethod
    def _install(self, region: Region, code: bytes) -> None:
        """Put code at the start of a region."""

    @abstractmethod
    def _enter(self, instruction_limit: int, *, after_hang: bool) -> Reply | None:
        """Run the driver. Returns None if it came back by itself."""

    def _status(self) -> tuple[int, int, int]:
        """The status, its detail, and how much of the script was used."""
        exchange = self._memory[layout.EXCHANGE]
        status, detail, _, in_script, _ = layout.STATUS_WORDS.unpack_from(exchange, layout.STATUS)
        return status, detail & 0xFFFF_FFFF, in_script - layout.SCRIPT.start

    def run_all(self, jobs: list[Job]) -> list[list[Reply]]:
        return [self.run(job) for job in jobs]

    def run(self, job: Job) -> list[Reply]:
        # Nothing of an earlier program is left for a wild jump to land in.
        self._install(layout.CODE, job.code.ljust(self._code_size, bytes([_BREAKPOINT])))
        self._code_size = len(job.code)
        data = [self._memory[at][at.size - len(image) :] for at, image in job.data.items()]
        status = layout.STATUS_WORDS.pack(0, 0, 0, layout.SCRIPT.start, job.links)
        replies: list[Reply] = []
        after_hang = False
        for call in job.calls:
            for window, image in zip(data, job.data.values(), strict=True):
                window[:] = image
            self._memory[layout.EXCHANGE][:_EXCHANGED] = call.registers + status
            replies.append(self._call(call, data, after_hang))
            after_hang |= replies[-1].status == layout.TIMED_OUT
        return replies

    def _call(self, call: Call, data: list[memoryview], after_hang: bool) -> Reply:
        memory = self._memory
        script, stack = memory[layout.SCRIPT][: len(call.script)], memory[layout.STACK]
        top = len(stack) - len(call.stack)
        script[:] = call.script
        stack[top:] = call.stack
        stack[top - len(_STACK_GARBAGE) : top] = _STACK_GARBAGE

        stopped = self._enter(call.instruction_limit, after_hang=after_hang)
        if stopped is not None:
            return stopped
        status, detail, script_bytes = self._status()
        return Reply(
            status,
            detail,
            memory[layout.EXCHANGE][: len(call.registers)].tobytes(),
            stack[top:].tobytes(),
            [window.tobytes() for window in data],
            script[: max(script_bytes, 0)].tobytes(),
            memory[layout.PROFILE][: call.profile_bytes].tobytes(),
        )
