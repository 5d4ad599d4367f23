"""The caller's side of System V, for one run.

It is written apart from the backend's own ABI code on purpose: a mistake that both shared would
cancel out.
"""

from collections.abc import Sequence
from random import Random

from backend.ir.module import Returns
from backend.ir.types import Signature, Type
from oracles.machine import layout
from oracles.outcome import Aborted, Problem

# Registers, as words of the exchange page.
_RAX, _RDX, _RSP, _RDI = 0, 2, 4, 7
_INTEGER_ARGUMENTS = (_RDI, 6, _RDX, 1, 8, 9)
_FLOAT_ARGUMENTS = tuple(range(layout.FIRST_XMM_WORD, layout.FIRST_XMM_WORD + 16, 2))
_PRESERVED = {3: "rbx", _RSP: "rsp", 5: "rbp", 12: "r12", 13: "r13", 14: "r14", 15: "r15"}

_GARBAGE = layout.REGISTER_WORDS.unpack(Random(1).randbytes(layout.REGISTER_WORDS.size))
#: Stands for the caller's own frame, which the callee must not touch.
_CALLER_FRAME = Random(2).randbytes(64)


def _with_garbage(value: int, type: Type, garbage: int) -> int:
    bits = 8 * type.size
    return garbage >> bits << bits | value


def _word(memory: bytes, offset: int) -> int:
    return int.from_bytes(memory[offset : offset + 8], "little")


class Caller:
    """Every bit that the convention leaves open is garbage."""

    def __init__(self, signature: Signature, target: int, args: Sequence[int]):
        self._results = signature.results
        self._area_bytes = 8 * len(self._results) if len(self._results) > 2 else 0
        integers = list(_INTEGER_ARGUMENTS[1:] if self._area_bytes else _INTEGER_ARGUMENTS)
        floats = list(_FLOAT_ARGUMENTS)
        words = list(_GARBAGE)
        stack = bytearray()
        for value, type in zip(args, signature.params, strict=True):
            free = floats if type.is_float else integers
            if free:
                word = free.pop(0)
                words[word] = _with_garbage(value, type, words[word])
            else:
                stack += _with_garbage(value, type, _GARBAGE[_RAX]).to_bytes(8, "little")

        self._area_offset = len(stack)
        stack += b"\xa5" * self._area_bytes
        self._caller_frame = _CALLER_FRAME[: len(_CALLER_FRAME) - len(stack) % 16]
        self.stack = bytes(stack) + self._caller_frame
        words[_RSP] = layout.STACK.end - len(self.stack)
        if self._area_bytes:
            words[_RDI] = words[_RSP] + self._area_offset
        words[layout.TARGET_WORD] = target
        self._words = words
        self.registers = layout.REGISTER_WORDS.pack(*words)

    def after_return(self, reply: layout.Reply) -> Returns | Aborted:
        words = layout.REGISTER_WORDS.unpack(reply.registers)
        for word, name in _PRESERVED.items():
            if words[word] != self._words[word]:
                return Aborted(Problem.ABI, f"{name} was not preserved")
        if not reply.stack.endswith(self._caller_frame):
            return Aborted(Problem.ABI, "the caller's frame was overwritten")

        if self._area_bytes:
            if words[_RAX] != self._words[_RDI]:
                return Aborted(Problem.ABI, "rax does not point to the results")
            offsets = range(self._area_offset, self._area_offset + self._area_bytes, 8)
            values = [_word(reply.stack, offset) for offset in offsets]
        else:
            integers, floats = iter((_RAX, _RDX)), iter(_FLOAT_ARGUMENTS)
            values = [words[next(floats if type.is_float else integers)] for type in self._results]
        typed = zip(values, self._results, strict=True)
        return Returns(tuple([value & ((1 << 8 * type.size) - 1) for value, type in typed]))
