"""The arguments of a program's runs."""

from collections.abc import Mapping, Sequence

from backend.ir.module import Address, Datum
from backend.ir.types import CC, PTR, REF, Type
from fuzz.generate.choices import Choices
from fuzz.generate.values import LANDMARKS, extremes, interesting, landmarks, near_midpoint

Arguments = tuple[Datum, ...]
#: A data object, and the most that a pointer argument may be into it. With no name, it is null.
PointerRoom = tuple[str, int]
NO_ROOM = "", 0

#: One run in this many has only landmarks for its numbers.
_LANDMARK_PERIOD = 4
#: Where an argument comes from. A number below these stands for any interesting value.
_EXTREME, _LIKE_EARLIER, _LIKE_LITERAL, _RANDOM = range(4, 8)


def distinct_inputs(
    choices: Choices,
    types: Sequence[Type],
    literals: Mapping[Type, Sequence[int]],
    room: PointerRoom,
    count: int,
) -> list[Arguments]:
    """There are `count` of them if the first argument is an integer, and otherwise up to that."""
    runs: dict[Arguments, None] = {}
    phases = [choices.below(LANDMARKS) for _ in types]
    for number in range(count):
        args = _inputs(choices, types, literals, room)
        turn, place = divmod(number, _LANDMARK_PERIOD)
        if place == _LANDMARK_PERIOD - 1 and turn < LANDMARKS:
            args = _with_landmarks(args, types, [phase + turn for phase in phases])
        # Count the first argument upwards until the inputs are new, or it has gone round.
        for _ in range(min(len(runs), types[0].mask) if types and types[0].is_int else 0):
            if args not in runs or not isinstance(args[0], int):
                break
            args = ((args[0] + 1) & types[0].mask, *args[1:])
        runs[args] = None
    return list(runs)


def _with_landmarks(args: Arguments, types: Sequence[Type], turns: Sequence[int]) -> Arguments:
    """In turn, each parameter takes each landmark, which chance would not ensure."""
    return tuple(
        landmarks(type)[turn % LANDMARKS] if type.is_int or type.is_float else arg
        for arg, type, turn in zip(args, types, turns, strict=True)
    )


def _inputs(
    choices: Choices,
    types: Sequence[Type],
    literals: Mapping[Type, Sequence[int]],
    room: PointerRoom,
) -> Arguments:
    """A run has a mood, so that rare values meet each other: MIN meets -1, and a NaN a NaN."""
    mood = choices.pick((0, 0, 0, _EXTREME, _LIKE_EARLIER, _LIKE_LITERAL, _RANDOM))
    args: list[Datum] = []
    earlier: dict[Type, int] = {}
    for type in types:
        if type is PTR and room[0]:
            args.append(Address(room[0], choices.pick((0, room[1], choices.below(room[1] + 1)))))
            continue
        if type is PTR or type is REF:
            args.append(0)
            continue
        source = mood if mood and choices.percent(75) else choices.below(12) - 4
        if type is CC or type.is_vector or source < _EXTREME:
            bits = interesting(choices, type)
        elif source == _EXTREME:
            bits = choices.pick(extremes(type))
        elif source == _LIKE_EARLIER and type in earlier:
            bits = _related(choices, type, earlier[type])
        elif source == _LIKE_LITERAL and literals.get(type):
            bits = _related(choices, type, choices.pick(literals[type]))
        else:
            bits = near_midpoint(choices, type) if choices.percent(50) else choices.bits(type.bits)
        earlier[type] = bits & type.mask
        args.append(earlier[type])
    return tuple(args)


def _related(choices: Choices, type: Type, bits: int) -> int:
    """The same number, a neighbour, or its opposite."""
    if choices.percent(20):
        return bits ^ type.sign if type.is_float else -bits
    return bits + choices.pick((0, 0, 1, -1))
