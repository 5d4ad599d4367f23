"""The child process that runs code in Unicorn."""

import ctypes
import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from unicorn import unicorn_const as uc
from unicorn import x86_const as x86
from unicorn.unicorn_py3.unicorn import Uc, UcError

from oracles.machine import layout
from oracles.machine.layout import Job, Region, Reply
from oracles.machine.sandbox import Sandbox


class Emulator(Sandbox):
    def __init__(self) -> None:
        self._engine = Uc(uc.UC_ARCH_X86, uc.UC_MODE_64)
        # Older models run lzcnt and tzcnt as bsr and bsf.
        self._engine.ctl_set_cpu_model(x86.UC_CPU_X86_HASWELL)
        # By default, translated code piles up to a gigabyte.
        self._engine.ctl_set_tcg_buffer_size(16 << 20)
        # By default, an address with a high bit set aliases low memory and does not fault.
        self._engine.ctl_set_tlb_mode(uc.UC_TLB_VIRTUAL)
        super().__init__()
        self._clean_state = self._engine.context_save()

    def _map(self, region: Region, *, executable: bool) -> memoryview:
        """The engine points into the bytes, so they must live as long as it does."""
        memory = memoryview(mmap.mmap(-1, region.size, flags=mmap.MAP_PRIVATE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        rights = uc.UC_PROT_READ | (uc.UC_PROT_EXEC if executable else uc.UC_PROT_WRITE)
        self._engine.mem_map_ptr(region.start, region.size, rights, address)
        return memory

    def _install(self, region: Region, code: bytes) -> None:
        self._memory[region][: len(code)] = code
        # Or the engine would run its translation of the old bytes.
        self._engine.ctl_remove_cache(region.start, region.start + len(code) + 1)

    def _enter(self, instruction_limit: int, *, after_hang: bool) -> Reply | None:
        # A CPU exception leaves state behind that would silence later ones.
        self._engine.context_restore(self._clean_state)
        try:
            self._engine.emu_start(layout.EMULATOR_ENTER, 0, count=instruction_limit)
        except UcError as error:
            return Reply(layout.FAULTED, str(error).partition(" (")[0].lower())
        # `hlt` and a spent count both return normally.
        if self._engine.reg_read(x86.UC_X86_REG_RIP) != layout.EMULATOR_STOP + 1:
            return Reply(layout.TIMED_OUT, f"not done after {instruction_limit} instructions")
        return None


@contextmanager
def serve() -> Iterator[Callable[[list[Job]], list[list[Reply]]]]:
    yield Emulator().run_all
