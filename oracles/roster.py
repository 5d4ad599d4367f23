"""The oracles' names, and which of them this host can run."""

import shutil
from collections.abc import Sequence

from backend.ir.errors import unknown
from backend.link.host import can_run_natively
from oracles.errors import HarnessError

INTERPRETER, UNICORN, NATIVE, GCC = ORACLES = ("interp", "unicorn", "native", "gcc")
#: The oracles that run the backend's code.
MACHINES = (UNICORN, NATIVE)


def default_oracles() -> list[str]:
    return [name for name in ORACLES if name != NATIVE or can_run_natively()]


def require_oracles(names: Sequence[str]) -> None:
    """Raise `HarnessError` for an oracle that cannot run, since none is skipped in silence."""
    for name in names:
        if name not in ORACLES:
            raise ValueError(unknown("oracle", name, ORACLES))
    if NATIVE in names and not can_run_natively():
        raise HarnessError("the native oracle needs x86-64 Linux; leave it out of --oracles")
    if GCC in names and shutil.which("gcc") is None:
        others = ",".join(name for name in default_oracles() if name != GCC)
        raise HarnessError(
            "gcc is not on the PATH. Install it (on Debian or Ubuntu: apt-get install gcc "
            f"libc6-dev), or run without it: --oracles {others}"
        )
