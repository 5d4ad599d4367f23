"""A C compiler, as `--cc` names one."""

import os
import shlex
from typing import NamedTuple

_DOCKER = "docker:"
#: The oracle whose job is to be right, and not to be tested.
GCC = "gcc"

# C allows a multiply and an add to be fused, and the IR does not.
_EXACT = ("-w", "-ffp-contract=off")
# These keep the oracle out of known trouble, and leave out work that no run needs.
_SHIELDS = ("-O0", "-pipe", "-fno-math-errno", "-fno-strict-aliasing")
_LEAN = ("-fno-asynchronous-unwind-tables", "-fno-stack-protector")


class Compiler(NamedTuple):
    #: Empty for the `gcc` oracle.
    words: tuple[str, ...] = ()
    #: The Docker image to run it in, if any.
    image: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Compiler":
        """`COMMAND`, `docker:IMAGE COMMAND`, or `docker:IMAGE` alone. Raises `ValueError`."""
        words = shlex.split(text)
        if not words or words[0] == _DOCKER:
            raise ValueError("give a command such as 'clang -O2', or docker:IMAGE")
        if words[0].startswith(_DOCKER):
            return cls(tuple(words[1:]), words[0].removeprefix(_DOCKER))
        if os.sep in words[0]:
            # It will be run from another folder.
            words[0] = os.path.abspath(words[0])
        # A bare gcc under test must not have the oracle's name.
        return cls((GCC, "-O0") if words == [GCC] else tuple(words))

    @property
    def is_target(self) -> bool:
        """Whether its bugs are being hunted."""
        return bool(self.words)

    @property
    def name(self) -> str:
        if not self.is_target:
            return GCC
        return shlex.join([_DOCKER + self.image, *self.words] if self.image else self.words)

    @property
    def command(self) -> tuple[str, ...]:
        return (*self.words, *_EXACT) if self.is_target else (GCC, *_EXACT, *_SHIELDS, *_LEAN)
