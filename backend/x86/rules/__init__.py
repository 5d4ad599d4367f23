"""The selection rules, by subject. Each takes the selector `s` and the value `v`.

Importing this package registers them all. An operator's rules are all in one file, in the order in
which they are tried.
"""

from backend.x86.rules import (  # noqa: F401
    bits,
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
