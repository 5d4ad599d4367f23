"""The caller's side of one run. Every bit that the convention leaves open is garbage."""

from collections.abc import Sequence
from random import Random

from backend.ir.module import Returns
from backend.ir.types import Signature
from oracles.machine import layout
from oracles.machine.system_v import garbage, passing, put, take
from oracles.outcome import SAVED_REGISTER, Aborted, Problem

# Registers, by their offsets in the exchange page.
_RAX, _RCX, _RDX, _RBX, _RSP, _RBP, _RSI, _RDI, _R8, _R9 = range(0, 80, 8)
_ARGUMENTS = (_RDI, _RSI, _RDX, _RCX, _R8, _R9)
_PRESERVED = {_RBX: "rbx", _RSP: "rsp", _RBP: "rbp"} | {8 * n: f"r{n}" for n in range(12, 16)}
_XMM = slice(layout.FIRST_XMM, layout.FIRST_XMM + 128)

_GARBAGE = Random(1).randbytes(layout.TARGET)
#: Stands for the caller's own frame, which the callee must not touch.
_CALLER_FRAME = Random(2).randbytes(64)


def _word(memory: bytes, offset: int) -> bytes:
    return memory[offset : offset + 8]


class Caller:
    def __init__(self, signature: Signature, target: int, args: Sequence[int]):
        self._passing = how = passing(signature)
        self._area_offset = how.stack_bytes + how.stack_bytes % 16
        general, sse, stack = garbage(48), bytearray(_GARBAGE[_XMM]), garbage(self._area_offset)
        put(args, how.params, [general, sse, stack])
        stack += garbage(how.area_bytes + how.area_bytes % 16)
        self.stack = bytes(stack) + _CALLER_FRAME

        stack_pointer = layout.STACK.end - len(self.stack)
        if how.area_bytes:
            general[:8] = (stack_pointer + self._area_offset).to_bytes(8, "little")
        page = bytearray(_GARBAGE)
        for index, place in enumerate(_ARGUMENTS):
            page[place : place + 8] = general[8 * index : 8 * index + 8]
        page[_XMM] = sse
        page[_RSP : _RSP + 8] = stack_pointer.to_bytes(8, "little")
        self.registers = bytes(page) + target.to_bytes(8, "little")

    def breach(self, reply: layout.Reply) -> Aborted | None:
        """What the callee must keep, whether it returned, raised or trapped."""
        for place, name in _PRESERVED.items():
            if _word(reply.registers, place) != _word(self.registers, place):
                return Aborted(Problem.ABI, f"{name} was not preserved", SAVED_REGISTER)
        padding = slice(self._passing.stack_bytes, self._area_offset)
        if not reply.stack.endswith(_CALLER_FRAME) or reply.stack[padding] != self.stack[padding]:
            return Aborted(Problem.ABI, "the caller's frame was overwritten")
        return None

    def results(self, reply: layout.Reply) -> Returns | Aborted:
        rax, rdx = _word(reply.registers, _RAX), _word(reply.registers, _RDX)
        if self._passing.area_bytes and rax != _word(self.registers, _RDI):
            return Aborted(Problem.ABI, "rax does not point to the results")
        stores = [rax + rdx, reply.registers[_XMM], reply.stack[self._area_offset :]]
        return Returns(take(self._passing.results, stores))
