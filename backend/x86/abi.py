"""Where System V puts arguments and results.

v64 and v128 are `__m64` and `__m128`, and v256 is a struct of four 64-bit integers. Several
results travel as a struct whose members each start a new eightbyte. If that is larger than 16
bytes, it goes to an area whose address is a hidden first argument.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from backend.cfg.properties import Reg
from backend.ir.types import V128, V256, Signature, Type
from backend.x86.registers import R8, R9, RAX, RCX, RDI, RDX, RSI, XMM

_INTEGER_ARGUMENTS = (RDI, RSI, RDX, RCX, R8, R9)
_FLOAT_ARGUMENTS = XMM[:8]
RESULT_AREA_POINTER = RDI


class Place(NamedTuple):
    """A register, or else an offset among the stack arguments or in the result area."""

    reg: Reg | None
    offset: int = 0


class Convention(NamedTuple):
    params: list[Place]
    results: list[Place]
    stack_bytes: int
    result_area_bytes: int


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _assign(
    types: Sequence[Type], integers: Sequence[Reg], floats: Sequence[Reg]
) -> tuple[list[Place], int]:
    free_integers, free_floats = iter(integers), iter(floats)
    places = []
    memory_bytes = 0
    for type in types:
        free = free_floats if type.is_float or type.is_vector else free_integers
        reg = None if type is V256 else next(free, None)
        if reg is None:
            offset = round_up(memory_bytes, 16 if type is V128 else 8)
            memory_bytes = offset + round_up(type.size, 8)
        places.append(Place(None, offset) if reg is None else Place(reg))
    return places, memory_bytes


@lru_cache(maxsize=256)
def convention(signature: Signature) -> Convention:
    results, area_bytes = _assign(signature.results, (), ())
    if area_bytes <= 16:
        results, area_bytes = _assign(signature.results, (RAX, RDX), XMM[:2])
    integers = _INTEGER_ARGUMENTS[1:] if area_bytes else _INTEGER_ARGUMENTS
    params, stack_bytes = _assign(signature.params, integers, _FLOAT_ARGUMENTS)
    return Convention(params, results, stack_bytes, round_up(area_bytes, 16))
