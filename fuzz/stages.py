"""The backend's stages that are not passes, by the names under which they are blamed."""

import traceback
from pathlib import Path

import backend

BUILD_SSA = "build_ssa"
SELECTION = "selection"
ALLOCATION = "allocation"
FRAME = "frame"
LAYOUT = "layout"
ENCODING = "encoding"
#: The table of what each instruction reads and writes.
FORMS = "forms"
#: The frame table's roots, and the collector that reads them.
COLLECTION = "collection"
#: The unwinder, the collector and the profiler, which the backend compiles too.
RUNTIME = "runtime"
UNKNOWN = "unknown"

_BY_PATH = {
    "ssa": BUILD_SSA,
    "regalloc": ALLOCATION,
    "cfg": LAYOUT,
    "x86/select": SELECTION,
    "x86/legalize": "legalize_for_baseline",
    "x86/peephole": "improve_flags",
    "x86/frame": FRAME,
    "x86": ENCODING,
}


def stage_that_raised(error: BaseException) -> str:
    """It goes by the file that the pipeline called, since stages share their helpers."""
    root = Path(backend.__file__).parent
    files = [Path(frame.filename) for frame in traceback.extract_tb(error.__traceback__)]
    own = [file.relative_to(root).with_suffix("") for file in files if file.is_relative_to(root)]
    drivers = [index for index, file in enumerate(own) if file.name in ("pipeline", "compiler")]
    called = own[max(drivers, default=-1) + 1 :]
    if not called:
        return UNKNOWN
    if called[0].parent.name == "passes":
        return called[0].name
    return _BY_PATH.get(called[0].as_posix()) or _BY_PATH.get(called[0].parts[0], UNKNOWN)
