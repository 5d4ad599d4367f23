"""The caller's side of a run. Every bit that the convention leaves open is garbage."""

from collections.abc import Sequence
from operator import itemgetter
from random import Random

from backend.ir.module import Returns
from backend.ir.types import Signature
from oracles.machine import layout
from oracles.machine.system_v import GENERAL, SSE, Spot, garbage, passing, put, take
from oracles.outcome import SAVED_REGISTER, Aborted, Problem

# Registers, by their offsets in the exchange page.
_RAX, _RCX, _RDX, _RBX, _RSP, _RBP, _RSI, _RDI, _R8, _R9 = range(0, 80, 8)
_ARGUMENTS = (_RDI, _RSI, _RDX, _RCX, _R8, _R9)
_PRESERVED = {_RBX: "rbx", _RSP: "rsp", _RBP: "rbp"} | {8 * n: f"r{n}" for n in range(12, 16)}
_read_preserved = itemgetter(*(slice(place, place + 8) for place in _PRESERVED))
_XMM = slice(layout.FIRST_XMM, layout.FIRST_XMM + 128)

_GARBAGE = Random(1).randbytes(layout.TARGET)
#: Stands for the caller's own frame, which the callee must not touch.
_CALLER_FRAME = Random(2).randbytes(64)


def _in_page(spot: Spot) -> Spot:
    """An argument's register as the exchange page has it."""
    store, offset, size = spot
    if store == GENERAL:
        return Spot(store, _ARGUMENTS[offset // 8], size)
    return Spot(store, layout.FIRST_XMM + offset, size) if store == SSE else spot


class Caller:
    """Of one function."""

    def __init__(self, signature: Signature, target: int):
        self._passing = how = passing(signature)
        self._area_offset = how.stack_bytes + how.stack_bytes % 16
        area = garbage(how.area_bytes + how.area_bytes % 16)
        self._stack = bytes(garbage(self._area_offset) + area) + _CALLER_FRAME
        stack_pointer = layout.STACK.end - len(self._stack)

        page = bytearray(_GARBAGE) + target.to_bytes(8, "little")
        for place in _ARGUMENTS:
            page[place : place + 8] = garbage(8)
        page[_RSP : _RSP + 8] = stack_pointer.to_bytes(8, "little")
        self._area_pointer = (stack_pointer + self._area_offset).to_bytes(8, "little")
        if how.area_bytes:
            page[_RDI : _RDI + 8] = self._area_pointer
        self._page = bytes(page)
        self._preserved = _read_preserved(self._page)
        self._spots = [_in_page(spot) for spot in how.params]

    def state_for(self, args: Sequence[int]) -> tuple[bytes, bytes]:
        """The registers, and the top of the stack."""
        page, stack = bytearray(self._page), bytearray(self._stack)
        put(args, self._spots, [page, page, stack])
        return bytes(page), bytes(stack)

    def breach(self, reply: layout.Reply) -> Aborted | None:
        """What the callee must keep, whether it returned, raised or trapped."""
        found = _read_preserved(reply.registers)
        if found != self._preserved:
            kept = list(map(bytes.__eq__, found, self._preserved))
            name = list(_PRESERVED.values())[kept.index(False)]
            return Aborted(Problem.ABI, f"{name} was not preserved", SAVED_REGISTER)
        padding = slice(self._passing.stack_bytes, self._area_offset)
        if not reply.stack.endswith(_CALLER_FRAME) or reply.stack[padding] != self._stack[padding]:
            return Aborted(Problem.ABI, "the caller's frame was overwritten")
        return None

    def results(self, reply: layout.Reply) -> Returns | Aborted:
        rax, rdx = reply.registers[_RAX : _RAX + 8], reply.registers[_RDX : _RDX + 8]
        if self._passing.area_bytes and rax != self._area_pointer:
            return Aborted(Problem.ABI, "rax does not point to the results")
        stores = [rax + rdx, reply.registers[_XMM], reply.stack[self._area_offset :]]
        return Returns(take(self._passing.results, stores))
