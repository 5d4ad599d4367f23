"""The selection rules, by subject. Each takes the selector `s` and the value `v`."""

from backend.x86.rules import (
    calls,
    compare,
    control,
    convert,
    divide,
    floats,
    heap,
    integer,
    memory,
)

__all__ = [
    "calls",
    "compare",
    "control",
    "convert",
    "divide",
    "floats",
    "heap",
    "integer",
    "memory",
]
