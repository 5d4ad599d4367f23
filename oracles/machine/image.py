"""Compiled code, linked and packed with its runs for a machine to execute."""

from backend.ir.module import Address, Datum, Traps
from backend.ir.types import I64
from backend.x86.object import TRAP_HANDLER, CodeObject
from oracles.errors import HarnessError
from oracles.machine import layout
from oracles.machine.caller import Caller
from oracles.outcome import Aborted, Ending, Outcome, Problem
from oracles.subject import Subject

#: Lies before each data object, to show a stray store.
_FENCE = b"\xfd" * 16
_DRIVER_INSTRUCTIONS = 1000


class Image:
    def __init__(self, subject: Subject, compiled: CodeObject):
        module = subject.module
        self.compiled = compiled
        data = bytearray()
        self._extents: dict[str, slice] = {}
        for name, definition in module.data.items():
            data += _FENCE
            self._extents[name] = slice(len(data), len(data) + definition.size)
            data += definition.image
        if len(compiled.code) > layout.CODE.size or len(data) > layout.DATA.size:
            raise HarnessError("the program is too large for the harness's address space")

        data_start = layout.DATA.end - len(data)
        self._objects = {name: data_start + extent.start for name, extent in self._extents.items()}
        #: The address of every symbol.
        self.addresses = {
            **self._objects,
            **compiled.symbols_at(layout.CODE.start),
            TRAP_HANDLER: layout.TRAP_HANDLER,
        }
        self._callers = [
            Caller(
                module.functions[run.function].signature,
                self.addresses[run.function],
                [self._bits(arg) for arg in run.args],
            )
            for run in module.runs
        ]
        # One step may be a wide call, or an edge on which many values move; both make code large.
        per_step = 64 + len(compiled.code) // 16
        calls = [
            layout.Call(
                caller.registers, caller.stack, _DRIVER_INSTRUCTIONS + per_step * each.steps
            )
            for caller, each in zip(self._callers, subject.references, strict=True)
        ]
        self.job = layout.Job(compiled.link(layout.CODE.start, self.addresses), bytes(data), calls)

    def _bits(self, datum: Datum) -> int:
        if isinstance(datum, Address):
            assert datum.symbol is not None
            return (self.addresses[datum.symbol] + datum.offset) & I64.mask
        return datum

    def outcome(self, index: int, reply: layout.Reply) -> Outcome:
        if isinstance(reply.detail, str):
            problem = Problem.HANG if reply.status == layout.TIMED_OUT else Problem.FAULT
            return Outcome(Aborted(problem, reply.detail))
        for name, extent in self._extents.items():
            if not reply.data.endswith(_FENCE, 0, extent.start):
                return Outcome(Aborted(Problem.FAULT, f"a store just before {name!r}"))

        ending: Ending
        if reply.status == layout.RETURNED:
            ending = self._callers[index].after_return(reply)
        elif reply.status == layout.TRAPPED and reply.detail < len(self.compiled.traps):
            ending = Traps(self.compiled.traps[reply.detail].kind)
        else:
            ending = Aborted(Problem.FAULT, "a stray jump into the harness")
        data = {name: reply.data[extent] for name, extent in self._extents.items()}
        return Outcome(ending, data, addresses=self._objects)
