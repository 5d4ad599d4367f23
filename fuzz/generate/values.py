"""Numbers worth trying, as literals and as inputs."""

from functools import cache

from backend.ir import floats
from backend.ir.types import CC, Type
from fuzz.generate.choices import Choices

# The widths at which an instruction, an immediate or a conversion changes its behaviour.
_EDGES = (7, 8, 15, 16, 31, 32, 63, 64)
#: How many `landmarks` each type has.
LANDMARKS = 4


@cache
def extremes(type: Type) -> list[int]:
    if type.is_int:
        return [0, 1, type.mask, type.sign, type.sign - 1, type.mask, type.sign]
    infinity, one = floats.infinity(type), floats.round_ratio(type, 1)
    smallest_normal = 1 << floats.FRACTION_BITS[type]
    nan = floats.quiet_nan(type)
    magnitudes = [0, 0, 0, one, infinity, nan, nan, infinity + 1, infinity - 1, 1]
    return [sign | each for each in [*magnitudes, smallest_normal] for sign in (0, type.sign)]


@cache
def landmarks(type: Type) -> list[int]:
    """The few numbers on which an algebraic law most often fails."""
    if type.is_int:
        return [type.sign, type.mask, 0, type.sign - 1]
    return [type.sign, floats.quiet_nan(type), 0, floats.infinity(type)]


@cache
def notable(type: Type) -> list[int]:
    """Every constant that a rewrite or an encoding is likely to treat as a case of its own."""
    if type is CC:
        return [0, 1]
    if type.is_float:
        one, infinity = floats.round_ratio(type, 1), floats.infinity(type)
        doubling = 1 << floats.FRACTION_BITS[type]
        signed = [0, one, one + doubling, infinity]
        positive = [one - doubling, floats.round_ratio(type, 3), floats.quiet_nan(type)]
        powers_at_the_ends = [1, doubling, infinity - doubling]
        return [*signed, *(each | type.sign for each in signed), *positive, *powers_at_the_ends]
    numbers = [0, 1, 2, 3, 4, 5, 7, 8, 9, 10, -1, -2, -3, type.bits - 1, type.bits, type.sign + 1]
    for edge in _EDGES:
        if edge < type.bits:
            numbers += [1 << edge, (1 << edge) - 1]
            numbers += [-(1 << edge), -(1 << edge) - 1] * (edge % 8 == 7)
    return list(dict.fromkeys(number & type.mask for number in numbers))


def bit_range(choices: Choices, type: Type) -> tuple[int, int]:
    """The bounds of a `bits`."""
    high = choices.below(type.bits)
    return high, choices.below(high + 1)


def _integer(choices: Choices, type: Type) -> int:
    kind = choices.below(10)
    if kind < 2:
        return choices.pick(extremes(type))
    if kind < 4:
        return choices.between(0, 66)
    if kind == 4:
        return -choices.between(1, 130)
    if kind < 7:
        place = choices.pick(_EDGES) if kind == 5 else choices.below(type.bits)
        near = (1 << place % (type.bits + 1)) + choices.pick((0, -1, 1))
        return -near if choices.percent(25) else near
    return choices.bits(type.bits)


def _float(choices: Choices, type: Type) -> int:
    kind = choices.below(10)
    if kind < 2:
        return choices.pick(extremes(type))
    if kind < 5:
        return floats.round_ratio(type, choices.between(0, 80) - 40, 4)
    sign = type.sign * choices.below(2)
    if kind < 7:
        # An integer limit, a half or a whole from it, or the next float to one of those.
        halves = (2 << choices.pick(_EDGES)) + choices.pick((0, -1, 1, -2, 2))
        return sign | floats.round_ratio(type, halves, 2) + choices.pick((0, -1, 1))
    if kind < 9:
        return sign | floats.round_ratio(type, choices.bits(64), 1 << choices.below(72))
    return choices.bits(type.bits)


def interesting(choices: Choices, type: Type) -> int:
    """A bit pattern of any type but `ptr` and `ref`."""
    if type is CC:
        return choices.below(2)
    if type.is_vector:
        return choices.bits(type.bits) if choices.percent(80) else choices.pick((0, 1, type.mask))
    return _float(choices, type) if type.is_float else _integer(choices, type) & type.mask


def special(choices: Choices, type: Type) -> int:
    """A constant that a rewrite or an encoding may treat as a case of its own."""
    kind = choices.below(10)
    if kind == 9 or not (type.is_int or type.is_float):
        return interesting(choices, type)
    if type.is_float:
        if kind < 6:
            return type.sign * choices.below(2) | floats.round_ratio(
                type, choices.pick((0, 0, 1, 2))
            )
        exponent = choices.pick((1, 2, -1, -2, choices.below(256))) << floats.FRACTION_BITS[type]
        return exponent & (type.sign - 1) if kind < 8 else choices.pick(extremes(type))
    if kind < 3:
        return choices.pick(extremes(type))
    if kind < 5:
        return choices.pick((2, 3, 5, 7, 9, 10, -2, -3, type.bits, type.bits - 1)) & type.mask
    place = choices.below(type.bits) if kind == 5 else choices.pick(_EDGES) % type.bits
    near = (1 << place) + choices.pick((0, 0, -1, 1))
    return (-near if choices.percent(20) else near) & type.mask


def near_midpoint(choices: Choices, type: Type) -> int:
    """A number at or next to a tie of some rounding: to a float, or from one to an integer."""
    nudge = choices.pick((0, 1, -1))
    if type.is_float:
        halves = 2 * choices.bits(choices.pick((2, 7, 22, 30))) + 1
        return type.sign * choices.below(2) | floats.round_ratio(type, halves, 2) + nudge
    precision = choices.pick((24, 53))
    spare = type.bits - precision - choices.pick((0, 0, 1, 2))
    if spare < 1:
        return choices.bits(type.bits)
    significand = choices.bits(precision) | 1 << precision - 1
    return (significand << spare | 1 << spare - 1) + nudge & type.mask
