"""The generator's only source of decisions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Literal, TypeVar

T = TypeVar("T")


class Choices(ABC):
    """Zero is always the simplest choice, which is what Hypothesis shrinks towards."""

    @abstractmethod
    def below(self, limit: int) -> int:
        """A number from 0 up to, but not including, a small positive limit."""

    @abstractmethod
    def bits(self, count: int) -> int:
        """That many uniformly random bits."""

    def between(self, lowest: int, highest: int) -> int:
        return lowest + self.below(highest - lowest + 1)

    def percent(self, chance: int) -> bool:
        return self.below(100) >= 100 - chance

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def subset(self, options: Sequence[T]) -> list[T]:
        """Each option with a chance of one half."""
        mask = self.bits(len(options))
        return [option for index, option in enumerate(options) if mask >> index & 1]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        remaining = list(options)
        return [remaining.pop(self.below(len(remaining))) for _ in options]


class SeededChoices(Choices):
    """Uses only the parts of `random` that stay the same from one Python to the next."""

    def __init__(self, seed: int, stream: Literal[0, 1] = 0):
        """The streams of one seed are unrelated to each other."""
        source = Random(2 * seed + stream)
        self._fraction = source.random
        self._bits = source.getrandbits

    def below(self, limit: int) -> int:
        return int(self._fraction() * limit)

    def bits(self, count: int) -> int:
        return self._bits(count)
