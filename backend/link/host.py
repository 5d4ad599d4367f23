"""What the machine that this runs on can execute."""

import platform
import sys
from functools import cache
from pathlib import Path

#: As /proc/cpuinfo names what each level adds. It calls lzcnt "abm".
_FLAGS = {"v2": {"popcnt", "sse4_1"}, "v3": {"abm", "bmi1", "bmi2"}}


def can_run_natively() -> bool:
    return sys.platform == "linux" and platform.machine() == "x86_64"


@cache
def host_cpu() -> str:
    """The highest setting of `cpu` whose code runs here, or the lowest if none does."""
    if not can_run_natively():
        return "baseline"
    with Path("/proc/cpuinfo").open(encoding="ascii", errors="replace") as info:
        flags = set(next((line for line in info if line.startswith("flags")), "").split())
    best = "baseline"
    for cpu, needed in _FLAGS.items():
        if not needed <= flags:
            break
        best = cpu
    return best
