"""The child process that runs one call in Unicorn, and tells what each instruction saw."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from unicorn import unicorn_const as uc
from unicorn import x86_const as x86

from oracles.machine import layout
from oracles.machine.emulator import Emulator

MAX_STEPS = 100_000

_GENERAL = [
    "RAX",
    "RCX",
    "RDX",
    "RBX",
    "RSP",
    "RBP",
    "RSI",
    "RDI",
    *(f"R{n}" for n in range(8, 16)),
]
_REGISTERS = [
    getattr(x86, f"UC_X86_REG_{name}") for name in [*_GENERAL, *(f"XMM{n}" for n in range(16))]
]


class Watch(NamedTuple):
    """The registers to look at before an instruction, and after it."""

    reads: tuple[int, ...]
    writes: tuple[int, ...]


class Step(NamedTuple):
    address: int
    read: list[int]
    #: Empty if the instruction did not finish.
    written: list[int]


class TraceJob(NamedTuple):
    job: layout.Job
    #: By address. Other instructions leave no step.
    watches: Mapping[int, Watch]


class Tracer(Emulator):
    def __init__(self) -> None:
        super().__init__()
        self._watches: Mapping[int, Watch] = {}
        self._steps: list[Step] = []
        self._unfinished: Step | None = None
        self._engine.hook_add(uc.UC_HOOK_CODE, self._on_instruction)

    def trace(self, request: TraceJob) -> list[Step]:
        self._watches, self._steps, self._unfinished = request.watches, [], None
        self.run(request.job)
        return self._steps

    def _values(self, registers: tuple[int, ...]) -> list[int]:
        return [self._engine.reg_read(_REGISTERS[number]) for number in registers]

    def _on_instruction(self, engine: object, address: int, size: int, user_data: object) -> None:
        if self._unfinished is not None:
            self._unfinished.written.extend(
                self._values(self._watches[self._unfinished.address].writes)
            )
            self._unfinished = None
        if len(self._steps) == MAX_STEPS:
            self._engine.emu_stop()
        elif address in self._watches:
            self._unfinished = Step(address, self._values(self._watches[address].reads), [])
            self._steps.append(self._unfinished)


@contextmanager
def serve() -> Iterator[Callable[[TraceJob], list[Step]]]:
    yield Tracer().trace
