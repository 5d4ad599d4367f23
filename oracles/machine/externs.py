"""The callee's side of external calls. driver.s plays a script that is written here."""

from collections.abc import Collection, Sequence
from struct import Struct

from backend.ir.module import Module
from backend.ir.types import I64
from oracles.machine import layout
from oracles.machine.system_v import garbage, passing, put, take
from oracles.outcome import STACK_ALIGNMENT, Aborted, ExternCall, Problem
from oracles.standins import standin_results

#: The extern's number, the bytes of stack arguments and of the result area; the rsp, general and
#: xmm registers that were seen; the return address, and where the innermost link says that it is;
#: the general and xmm registers to give back.
_RECORD = Struct("<3Q Q48s128s 2Q 16s32s")
_END = I64.mask.to_bytes(8, "little")
THUNK_BYTES = 16


def thunks(count: int, address: int) -> bytes:
    """For each extern, `mov eax, number` and a jump to the driver."""
    code = b""
    for number in range(count):
        distance = layout.EXTERN - (address + len(code) + 10)
        load = b"\xb8" + number.to_bytes(4, "little")
        jump = b"\xe9" + distance.to_bytes(4, "little", signed=True)
        code += (load + jump).ljust(THUNK_BYTES, b"\xcc")
    return code


def write_script(module: Module, calls: Sequence[ExternCall]) -> bytes:
    if not calls:
        return _END
    numbers = {name: number for number, name in enumerate(module.externs)}
    script = bytearray()
    for index, call in enumerate(calls):
        signature = module.signature(call.name)
        how = passing(signature)
        general, sse, area = stores = [garbage(16), garbage(32), garbage(how.area_bytes)]
        put(standin_results(call.name, index, signature.results), how.results, stores)
        sizes = numbers[call.name], how.stack_bytes, how.area_bytes
        script += _RECORD.pack(*sizes, 0, b"", b"", 0, 0, general, sse)
        script += bytes(how.stack_bytes) + area
    return bytes(script) + _END


def read_calls(
    module: Module, expected: Sequence[ExternCall], played: bytes, linking: Collection[int]
) -> list[ExternCall] | Aborted:
    """The calls that were made. The driver lets through only those to the expected externs.

    A real callee could call back and start a collection. So a call that returns to one of `linking`
    must have put its frame where the collector finds it.
    """
    calls = []
    offset = 0
    for name, _ in expected:
        if offset + _RECORD.size > len(played):
            break
        how = passing(module.signature(name))
        *_, rsp, general, sse, return_address, linked, _, _ = _RECORD.unpack_from(played, offset)
        if rsp % 16 != 8:
            return Aborted(
                Problem.ABI, f"the stack is misaligned in a call of {name!r}", STACK_ALIGNMENT
            )
        if return_address in linking and linked != rsp:
            return Aborted(Problem.ABI, f"the collector cannot find the caller of {name!r}")
        offset += _RECORD.size
        stack = played[offset : offset + how.stack_bytes]
        calls.append(ExternCall(name, take(how.params, [general, sse, stack])))
        offset += how.stack_bytes + how.area_bytes
    return calls
