"""What the Unicorn and real-CPU child processes have in common."""

import ctypes
from abc import ABC, abstractmethod
from pathlib import Path
from random import Random

from oracles.machine import layout
from oracles.machine.layout import Call, Job, Region, Reply

_BREAKPOINT = 0xCC
_STACK_GARBAGE = Random(0).randbytes(16 << 10)


class Sandbox(ABC):
    def __init__(self) -> None:
        #: Where each region is in this process.
        self._host = {
            region: self._map(region, executable=region in layout.EXECUTABLE)
            for region in layout.REGIONS
        }
        self._code_size = 0
        driver = bytes.fromhex(Path(__file__).with_name("driver.hex").read_text("ascii"))
        self._install(layout.DRIVER, driver)

    @abstractmethod
    def _map(self, region: Region, *, executable: bool) -> int:
        """Make a region, and return the address of its bytes in this process."""

    @abstractmethod
    def _install(self, region: Region, code: bytes) -> None:
        """Put code at the start of a region."""

    @abstractmethod
    def _enter(self, instruction_limit: int, *, after_hang: bool) -> Reply | None:
        """Run the driver. Returns None if it came back by itself."""

    def _status(self) -> tuple[int, int, int]:
        """The status, its detail, and how much of the script was used."""
        address = self._host[layout.EXCHANGE] + layout.STATUS
        words = ctypes.string_at(address, layout.STATUS_WORDS.size)
        status, detail, _, in_script, _ = layout.STATUS_WORDS.unpack(words)
        return status, detail & 0xFFFF_FFFF, in_script - layout.SCRIPT.start

    def run(self, job: Job) -> list[Reply]:
        # Nothing of an earlier program is left for a wild jump to land in.
        self._install(layout.CODE, job.code.ljust(self._code_size, bytes([_BREAKPOINT])))
        self._code_size = len(job.code)
        replies: list[Reply] = []
        after_hang = False
        for call in job.calls:
            replies.append(self._call(job, call, after_hang))
            after_hang |= replies[-1].status == layout.TIMED_OUT
        return replies

    def _call(self, job: Job, call: Call, after_hang: bool) -> Reply:
        exchange = self._host[layout.EXCHANGE]
        data = {self._host[at] + at.size - len(image): image for at, image in job.data.items()}
        stack = self._host[layout.STACK] + layout.STACK.size - len(call.stack)
        page = call.registers + layout.STATUS_WORDS.pack(0, 0, 0, layout.SCRIPT.start, job.links)
        ctypes.memmove(exchange, page, len(page))
        ctypes.memmove(self._host[layout.SCRIPT], call.script, len(call.script))
        for address, image in data.items():
            ctypes.memmove(address, image, len(image))
        ctypes.memmove(stack, call.stack, len(call.stack))
        ctypes.memmove(stack - len(_STACK_GARBAGE), _STACK_GARBAGE, len(_STACK_GARBAGE))
        stopped = self._enter(call.instruction_limit, after_hang=after_hang)
        if stopped is not None:
            return stopped
        status, detail, script_bytes = self._status()
        return Reply(
            status,
            detail,
            ctypes.string_at(exchange, len(call.registers)),
            ctypes.string_at(stack, len(call.stack)),
            [ctypes.string_at(address, len(image)) for address, image in data.items()],
            ctypes.string_at(
                self._host[layout.SCRIPT], min(max(script_bytes, 0), len(call.script))
            ),
            ctypes.string_at(self._host[layout.PROFILE], call.profile_bytes),
        )
