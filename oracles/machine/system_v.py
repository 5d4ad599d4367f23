"""Where System V puts values, as the harness understands it.

It is written apart from the backend's own ABI code on purpose: a mistake that both shared would
cancel out.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from backend.ir.types import Signature, Type

#: Each is a run of bytes: 8 for a general register, 16 for an xmm register.
GENERAL, SSE, MEMORY = range(3)


class Spot(NamedTuple):
    store: int
    offset: int
    size: int


class Passing(NamedTuple):
    """Registers are counted in the order in which the convention uses them."""

    params: list[Spot]
    results: list[Spot]
    stack_bytes: int
    area_bytes: int


def _spots(types: Sequence[Type], general: range, sse: range) -> tuple[list[Spot], int]:
    free = {GENERAL: list(general), SSE: list(sse)}
    spots = []
    end = 0
    for type in types:
        store = SSE if type.is_float or type.is_vector else GENERAL
        if free[store] and type.size <= 16:
            spots.append(Spot(store, free[store].pop(0), type.size))
        else:
            end += end % 16 if type.size == 16 else 0
            spots.append(Spot(MEMORY, end, type.size))
            end += 8 * type.words
    return spots, end


@lru_cache(maxsize=256)
def passing(signature: Signature) -> Passing:
    registers = 2 if sum(type.words for type in signature.results) <= 2 else 0
    results, area_bytes = _spots(
        signature.results, range(0, 8 * registers, 8), range(0, 16 * registers, 16)
    )
    first_free = 8 if area_bytes else 0
    params, stack_bytes = _spots(signature.params, range(first_free, 48, 8), range(0, 128, 16))
    return Passing(params, results, stack_bytes, area_bytes)


def put(values: Sequence[int], spots: Sequence[Spot], stores: Sequence[bytearray]) -> None:
    """The bytes around each value keep the garbage that they hold."""
    for value, (store, offset, size) in zip(values, spots, strict=True):
        stores[store][offset : offset + size] = value.to_bytes(size, "little")


def take(spots: Sequence[Spot], stores: Sequence[bytes]) -> tuple[int, ...]:
    pieces = [stores[store][offset : offset + size] for store, offset, size in spots]
    return tuple([int.from_bytes(piece, "little") for piece in pieces])


def garbage(size: int) -> bytearray:
    return bytearray((b"\x9d\xe3\x6b\xa5\xc7\x59\xf1\x8e" * (size // 8 + 1))[:size])
