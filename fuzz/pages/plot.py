"""A line plot, as coordinates for a template to draw."""

import math
from collections.abc import Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 320, 130
_TIME_UNITS = (("hours", 3600), ("minutes", 60), ("seconds", 1))


class Plot(NamedTuple):
    title: str
    time_unit: str
    points: str
    #: Each with its place and its label.
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def _ticks(highest: float) -> list[float]:
    """Round numbers from zero to just past the highest."""
    power = 10.0 ** math.floor(math.log10(highest / 4))
    step = next(power * each for each in (1, 2, 5, 10) if highest <= 5 * power * each)
    return [step * index for index in range(math.ceil(highest / step) + 1)]


def plot(title: str, series: Sequence[tuple[float, float]]) -> Plot:
    """Values against seconds."""
    length = max([1.0, *(seconds for seconds, _ in series)])
    unit, scale = next(each for each in _TIME_UNITS if length >= 3 * each[1] or each[1] == 1)
    xs, ys = _ticks(length / scale), _ticks(max([4.0, *(value for _, value in series)]))

    def x_of(time: float) -> float:
        return round(WIDTH * time / xs[-1], 1)

    def y_of(value: float) -> float:
        return round(HEIGHT * (1 - value / ys[-1]), 1)

    points = " ".join(f"{x_of(seconds / scale)},{y_of(value)}" for seconds, value in series)
    x_ticks = [(x_of(each), f"{each:,g}") for each in xs]
    return Plot(title, unit, points, x_ticks, [(y_of(each), f"{each:,g}") for each in ys])
