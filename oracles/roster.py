"""The oracles' names, and which of them this host can run."""

import os
import shutil
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from backend.ir.errors import unknown
from backend.link.host import can_run_natively
from oracles.c.compiler import GCC, Compiler
from oracles.errors import HarnessError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from oracles.oracle import Oracle

INTERPRETER, UNICORN, NATIVE = "interp", "unicorn", "native"
ORACLES = (INTERPRETER, UNICORN, NATIVE, GCC)
#: The oracles that run the backend's code.
MACHINES = (UNICORN, NATIVE)


def default_oracles() -> list[str]:
    return [name for name in ORACLES if name != NATIVE or can_run_natively()]


@cache
def plugins() -> dict[str, "EntryPoint"]:
    """The oracles that other packages offer. Looking for them is slow, so it waits until needed."""
    from importlib.metadata import entry_points

    from oracles.oracle import ENTRY_POINTS

    return {each.name: each for each in entry_points(group=ENTRY_POINTS)}


def check_name(name: str) -> str:
    if name not in ORACLES and name not in plugins():
        known = [*ORACLES, *plugins()]
        raise ValueError(f"{unknown('oracle', name, known)} (there are {', '.join(known)})")
    return name


class Panel(NamedTuple):
    """The oracles to ask: some by name, and C compilers as `--cc` takes them."""

    oracles: tuple[str, ...]
    compilers: tuple[str, ...] = ()

    @property
    def c_compilers(self) -> dict[str, Compiler]:
        """By name. An image with no command takes the place of the local gcc."""
        local = [Compiler()] if GCC in self.oracles else []
        return {each.name: each for each in [*local, *map(Compiler.parse, self.compilers)]}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([INTERPRETER, *self.oracles, *self.c_compilers]))

    def require(self) -> None:
        """Raise `HarnessError` for an oracle that cannot run, since none is skipped in silence."""
        for name in self.oracles:
            check_name(name)
        if NATIVE in self.oracles and not can_run_natively():
            raise HarnessError("the native oracle needs x86-64 Linux; leave it out of --oracles")
        for compiler in self.c_compilers.values():
            _require_compiler(compiler, self.oracles)

    def open_others(self) -> dict[str, "Oracle"]:
        """All but the interpreter and the machines."""
        from oracles.c.oracle import COracle

        others: dict[str, Oracle] = {name: COracle(each) for name, each in self.c_compilers.items()}
        for name in self.oracles:
            if name not in ORACLES:
                try:
                    others[name] = plugins()[name].load()()
                except Exception as error:
                    raise HarnessError(f"the oracle {name} cannot start: {error!r}") from None
        return others


def _require_compiler(compiler: Compiler, oracles: Sequence[str]) -> None:
    if compiler.image is not None:
        from oracles.c.container import require_image

        require_image(compiler.image)
    elif shutil.which(program := compiler.command[0]) is None:
        if compiler.is_target:
            place = "an executable file" if os.sep in program else "on the PATH"
            raise HarnessError(f"{program} is not {place}")
        others = ",".join(name for name in oracles if name != GCC)
        raise HarnessError(
            "gcc is not on the PATH. Install it (on Debian or Ubuntu: apt-get install gcc "
            f"libc6-dev), or run without it: --oracles {others}"
        )
