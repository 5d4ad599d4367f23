"""How large a program may be, and what lets Python cope with one that large."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_FILE_BYTES = 32 << 20
MAX_NESTING = 12_000
MAX_DATA_BYTES = 64 << 20  # all the data objects of a module
MAX_SLOT_BYTES = 16 << 20  # all the stack slots of a function
MAX_OBJECT_BYTES = 1 << 20  # one allocation
#: A trace keeps this many frames, the innermost ones.
MAX_TRACE = 32


@contextmanager
def deep_recursion(frames: int = 8 * MAX_NESTING) -> Iterator[None]:
    """Let a tree walk recurse as deep as a program may nest.

    Calls between Python functions use no C stack, so this is safe as long as the walk does not
    recurse through a builtin such as `map` or `str.join` over a generator.
    """
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(before + frames)
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


@contextmanager
def without_collection() -> Iterator[None]:
    """Python's cycle collector would walk a growing program again and again, and free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
