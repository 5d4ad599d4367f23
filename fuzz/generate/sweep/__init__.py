"""The sweep: small combinations of operators, constants, switches and calls, each in its turn.

A bug that needs one operator with one constant is met by chance after a time that has a long tail.
The sweep cuts those combinations into *tiles* of a program each, and tries every tile once before
it tries any twice.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import NamedTuple

from backend.ir.module import Module
from backend.ir.operators import OPS
from backend.ir.types import CC, FLOATS, INTS
from backend.settings import CPUS, Settings
from fuzz.case import Case
from fuzz.generate.choices import Choices, SeededChoices
from fuzz.generate.program import random_settings
from fuzz.generate.sweep import aliases, memory, operators, signatures, switches, traps
from fuzz.generate.values import notable

_FOLDING_TILES = 4


class _Tile(NamedTuple):
    #: From choices and a number of inputs to a program.
    make: Callable[[Choices, int], Module]
    level: int = 2
    #: The oldest processor and the newest have all the rules between them.
    cpus: tuple[str, ...] = (CPUS[0], CPUS[-1])


@cache
def _tiers(defined: int) -> tuple[list[_Tile], list[_Tile]]:
    """The likelier homes of a bug, then the rest. A user's new operator renews the cache."""
    first: list[_Tile] = []
    second: list[_Tile] = []
    for type in (*INTS, *FLOATS, CC):
        for bits in notable(type):
            first.append(_Tile(partial(operators.with_constant, type, bits)))
            # Selection meets some constants only if no pass has rewritten them.
            second.append(first[-1]._replace(level=0))
        first += [_Tile(partial(operators.on_constants, type))] * _FOLDING_TILES
        second.append(first[-1]._replace(level=0))
        first.append(_Tile(partial(operators.on_variables_and_loads, type)))
        if type is not CC:
            first.append(_Tile(partial(memory.in_place, type)))
            second.append(first[-1]._replace(level=0))
        if type.bits >= 32:
            first += [_Tile(partial(operators.near_ties, type))] * 2
    first += [_Tile(partial(traps.at_their_edges, probes)) for probes in traps.groups()]
    first += [_Tile(partial(aliases.around_stores, way)) for way in aliases.WAYS]
    first += [_Tile(partial(switches.of_span, span)) for span in switches.SPANS]
    first += [_Tile(partial(signatures.passing, *counts), level=0) for counts in signatures.COUNTS]
    for op in operators.computing_ops():
        if not op.traps:
            tier = first if len(op.params) == 1 and op.params[0].is_int else second
            tier.append(_Tile(partial(operators.on_each_other, op)))
        if op.commutative and op.result.is_int and not op.traps:
            tier = first if op.result.bits >= 32 else second
            tier.append(_Tile(partial(operators.on_own_operand, op), cpus=CPUS[-1:]))
    return first, second


def tile_count() -> int:
    return sum(map(len, _tiers(len(OPS))))


@lru_cache(maxsize=2)
def _order(seed: int, lap: int) -> list[int]:
    choices, first = SeededChoices(seed << 32 | lap, stream=1), len(_tiers(len(OPS))[0])
    return [*choices.shuffled(range(first)), *choices.shuffled(range(first, tile_count()))]


def tile_at(seed: int, turn: int) -> int:
    """The number of a campaign's tile. Numbers go on rising from one lap to the next."""
    lap, place = divmod(turn, tile_count())
    return lap * tile_count() + _order(seed, lap)[place]


def swept(choices: Choices, number: int, inputs: int) -> Case:
    """The first lap has plain settings, so that no tile misses the pass that it could break."""
    lap, place = divmod(number, tile_count())
    first, second = _tiers(len(OPS))
    tile = [*first, *second][place]
    module = tile.make(choices, inputs)
    if lap:
        return Case(module, random_settings(choices, allocates=False))
    return Case(module, Settings(tile.level, "linear", choices.pick(tile.cpus)))
