"""What a user, or a campaign, can choose about a compilation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from backend.ir.errors import unknown

LEVELS = (0, 2)
ALLOCATORS = ("linear",)
REGISTER_LIMITS = range(4, 17)
NURSERIES = (0, 256, 4096, 65536)


class Settings(NamedTuple):
    level: int = 2
    allocator: str = "linear"
    #: The most registers of each bank that the allocator may hand out.
    registers: int = REGISTER_LIMITS[-1]
    #: The least that is allocated between two collections. With 0, every allocation collects.
    nursery: int = NURSERIES[-1]
    #: Whether to count calls and allocations by calling context.
    profile: bool = False

    def __str__(self) -> str:
        """The level, and whatever else is not the default."""
        shown = [
            f"{name}={value}"
            for name, value in self._asdict().items()
            if name == "level" or value != self._field_defaults[name]
        ]
        return " ".join(shown).lower()

    @classmethod
    def parse(cls, text: str) -> "Settings":
        """The reverse of `str`. Settings that are left out keep their defaults."""
        settings = cls()
        for word in text.split():
            name, _, spelling = word.partition("=")
            if name not in _CHOICES:
                raise ValueError(unknown("setting", name, _CHOICES))
            choices = {str(choice).lower(): choice for choice in _CHOICES[name]}
            if spelling not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}, not {spelling!r}")
            settings = settings._replace(**{name: choices[spelling]})
        return settings


_CHOICES: dict[str, Sequence[Any]] = {
    "level": LEVELS,
    "allocator": ALLOCATORS,
    "registers": REGISTER_LIMITS,
    "nursery": NURSERIES,
    "profile": (False, True),
}
