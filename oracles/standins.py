"""What an `extern` is under the harness: its results depend on its name and the call's index."""

import zlib

from backend.ir.types import I64, PTR, Type

#: The most external calls of one run. Each is kept, to be compared.
MAX_CALLS = 100_000


def name_seed(name: str) -> int:
    return zlib.crc32(name.encode())


def _word(seed: int, index: int, position: int) -> int:
    """runner.c has the same function."""
    mixed = (seed + index * 0x9E3779B97F4A7C15 + position * 0xC2B2AE3D27D4EB4F) & I64.mask
    mixed = (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 & I64.mask
    return mixed ^ mixed >> 32


def standin_results(name: str, index: int, types: tuple[Type, ...]) -> list[int]:
    """`index` counts all the external calls of the run, from 0. A pointer result is null."""
    seed = name_seed(name)
    results = []
    for at, type in enumerate(types):
        words = [_word(seed, index, 4 * at + part) << 64 * part for part in range(type.words)]
        results.append(0 if type is PTR else sum(words) & type.mask)
    return results
