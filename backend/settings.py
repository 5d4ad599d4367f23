"""What a user, or a campaign, can choose about a compilation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from backend.ir.errors import unknown

LEVELS = (0, 2)
ALLOCATORS = ("linear", "coloring")
#: The x86-64 levels. v2 adds popcnt and roundsd, and v3 adds lzcnt, tzcnt, BMI1 and BMI2.
CPUS = ("baseline", "v2", "v3")
REGISTER_LIMITS = range(4, 17)
NURSERIES = (0, 256, 4096, 65536)
#: The passes of -O2 that can be switched off.
PASS_NAMES = (
    "simplify_cfg",
    "propagate_constants",
    "apply_algebra",
    "inline_calls",
    "thread_jumps",
    "rotate_loops",
    "number_values",
    "forward_loads",
    "remove_bounds_checks",
    "divide_by_constants",
    "remove_dead_code",
    "convert_ifs",
    "form_hyperblocks",
    "hoist_invariants",
    "improve_flags",
    "duplicate_tails",
)


class Settings(NamedTuple):
    level: int = 2
    #: "auto" is coloring at -O2, except for a very large function, and linear scan otherwise.
    allocator: str = "auto"
    cpu: str = CPUS[0]
    #: The most registers of each bank that the allocator may hand out.
    registers: int = REGISTER_LIMITS[-1]
    frame_pointer: bool = False
    #: The least that is allocated between two collections. With 0, every allocation collects.
    nursery: int = NURSERIES[-1]
    #: Whether to count calls and allocations by calling context.
    profile: bool = False
    without: frozenset[str] = frozenset()

    def check(self) -> None:
        """Raises `ValueError` for a value that no setting has."""
        for name, value in self._asdict().items():
            for each in value if name == "without" else [value]:
                _choice(name, str(each).lower())

    def has(self, cpu: str) -> bool:
        return CPUS.index(self.cpu) >= CPUS.index(cpu)

    def runs(self, pass_name: str) -> bool:
        return self.level > 0 and pass_name not in self.without

    def __str__(self) -> str:
        """The level, and whatever else is not the default."""
        shown = [
            f"{name}={','.join(sorted(value)) if name == 'without' else value}"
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
            if name == "without":
                value: Any = frozenset(_choice(name, each) for each in spelling.split(",") if each)
            else:
                value = _choice(name, spelling)
            settings = settings._replace(**{name: value})
        return settings


_CHOICES: dict[str, Sequence[Any]] = {
    "level": LEVELS,
    "allocator": ("auto", *ALLOCATORS),
    "cpu": CPUS,
    "registers": REGISTER_LIMITS,
    "frame_pointer": (False, True),
    "nursery": NURSERIES,
    "profile": (False, True),
    "without": PASS_NAMES,
}


def _choice(name: str, spelling: str) -> Any:
    choices = {str(choice).lower(): choice for choice in _CHOICES[name]}
    if spelling not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {spelling!r}")
    return choices[spelling]
