"""Where System V puts arguments and results.

Several results travel as a C struct whose members are each aligned to eight bytes: two fit in
registers, and more go to an area whose address is a hidden first argument.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from backend.cfg.properties import Reg
from backend.ir.types import Signature, Type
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


def _assign(
    types: Sequence[Type], integers: Sequence[Reg], floats: Sequence[Reg]
) -> tuple[list[Place], int]:
    free_integers, free_floats = iter(integers), iter(floats)
    places = []
    memory_bytes = 0
    for type in types:
        reg = next(free_floats if type.is_float else free_integers, None)
        places.append(Place(reg, memory_bytes))
        if reg is None:
            memory_bytes += 8
    return places, memory_bytes


@lru_cache(maxsize=256)
def convention(signature: Signature) -> Convention:
    if len(signature.results) <= 2:
        results, area_bytes = _assign(signature.results, (RAX, RDX), XMM[:2])
    else:
        results, area_bytes = _assign(signature.results, (), ())
    integers = _INTEGER_ARGUMENTS[1:] if area_bytes else _INTEGER_ARGUMENTS
    params, stack_bytes = _assign(signature.params, integers, _FLOAT_ARGUMENTS)
    return Convention(params, results, stack_bytes, area_bytes)
