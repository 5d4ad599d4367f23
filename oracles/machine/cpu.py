"""The child process that runs code on the real CPU. x86-64 Linux only."""

import ctypes
import mmap
import os
import signal
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_int, c_long, c_size_t, c_void_p

from oracles.errors import HarnessError
from oracles.machine import layout
from oracles.machine.layout import Job, Region, Reply
from oracles.machine.sandbox import Sandbox

_MAP_NORESERVE, _MAP_FIXED_NOREPLACE = 0x4000, 0x10_0000
_SA_ONSTACK, _SA_NODEFER = 0x0800_0000, 0x4000_0000
_SIGACTION = struct.Struct("<Q128xi12x")  # handler, mask, flags, restorer
_SIGNAL_STACK = struct.Struct("<Qi4xQ")  # base, flags, size
_FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)

# The timer counts CPU time, so a busy machine raises no false alarm. Once one call has hung the
# program is a finding, and the others need less patience.
_PATIENCE_SECONDS, _PATIENCE_AFTER_HANG = 0.25, 0.01
_SECONDS_PER_INSTRUCTION = 2e-9

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = c_void_p
_libc.mmap.argtypes = [c_void_p, c_size_t, c_int, c_int, c_int, c_long]
_libc.mprotect.argtypes = [c_void_p, c_size_t, c_int]


def _require(succeeded: bool, what: str) -> None:
    if not succeeded:
        raise HarnessError(f"the native oracle cannot {what}: {os.strerror(ctypes.get_errno())}")


class Cpu(Sandbox):
    def __init__(self) -> None:
        super().__init__()
        self._driver = ctypes.CFUNCTYPE(None)(layout.ENTER)
        # The handler never returns from a fault, so the signal must not stay blocked; and the
        # fault may be an overflow of the stack.
        self._signal_stack = ctypes.create_string_buffer(1 << 17)
        stack = _SIGNAL_STACK.pack(ctypes.addressof(self._signal_stack), 0, len(self._signal_stack))
        _require(_libc.sigaltstack(stack, None) == 0, "set a signal stack")
        action = _SIGACTION.pack(layout.SIGNAL_HANDLER, _SA_ONSTACK | _SA_NODEFER)
        for number in (*_FAULTS, signal.SIGVTALRM):
            _require(_libc.sigaction(number, action, None) == 0, "catch signals")

    def _map(self, region: Region, *, executable: bool) -> memoryview:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE | _MAP_FIXED_NOREPLACE
        rights = mmap.PROT_READ | mmap.PROT_WRITE
        address = _libc.mmap(region.start, region.size, rights, flags, -1, 0)
        _require(address == region.start, "map its memory")
        return memoryview((ctypes.c_char * region.size).from_address(address)).cast("B")

    def _install(self, region: Region, code: bytes) -> None:
        def allow(right: int) -> None:
            status = _libc.mprotect(region.start, len(code), mmap.PROT_READ | right)
            _require(status == 0, "make memory executable")

        allow(mmap.PROT_WRITE)
        self._memory[region][: len(code)] = code
        allow(mmap.PROT_EXEC)

    def _enter(self, instruction_limit: int, *, after_hang: bool) -> Reply | None:
        patience = _PATIENCE_AFTER_HANG if after_hang else _PATIENCE_SECONDS
        seconds = patience + instruction_limit * _SECONDS_PER_INSTRUCTION
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
        self._driver()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        status, number, _ = self._status()
        if status != layout.SIGNALLED:
            return None
        if number == signal.SIGVTALRM:
            return Reply(layout.TIMED_OUT, f"not done after {seconds:.2f} CPU-seconds")
        return Reply(layout.FAULTED, signal.Signals(number).name)


@contextmanager
def serve() -> Iterator[Callable[[list[Job]], list[list[Reply]]]]:
    yield Cpu().run_all
