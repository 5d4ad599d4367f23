"""The ways in which one program can be written in C."""

from typing import NamedTuple


class Style(NamedTuple):
    #: Whether pure operators stay nested, or each has a statement and a temporary.
    is_nested: bool = True
    #: Whether loops become `while`, `do` and `break` where they can, or are left as gotos.
    is_structured: bool = False
    #: Whether a helper that is one expression is written in place, for the front end to fold.
    is_inlined: bool = False
    #: Whether helpers are plain C99, with no builtins.
    is_portable: bool = False


#: The `gcc` oracle's. It is the quickest to compile, and hides what gcc is known to fold wrongly.
SHIELDED = Style()

#: For a compiler under test.
VARIED = (
    Style(is_structured=True, is_inlined=True),
    Style(is_structured=True, is_inlined=True, is_portable=True),
    Style(is_nested=False, is_inlined=True),
    Style(is_nested=False, is_structured=True, is_portable=True),
    Style(is_inlined=True, is_portable=True),
)
