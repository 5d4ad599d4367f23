"""Files that define operators.

The environment carries their paths to child commands, and a plan their text to its workers.
"""

import os
import sys
import traceback
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path

from backend.ir.errors import IRError, Position

_VARIABLE = "TRINE_OPERATORS"
#: The source of each file that has been run, by its path.
loaded: dict[str, str] = {}


def load_operators(files: Sequence[Path] = ()) -> None:
    """Run these Python files, and those that a parent process ran, once each."""
    inherited = os.environ.get(_VARIABLE, "").split(os.pathsep)
    paths = [path for path in dict.fromkeys([*inherited, *map(os.path.abspath, files)]) if path]
    os.environ[_VARIABLE] = os.pathsep.join(paths)
    define_operators((path, Path(path).read_text("utf-8-sig", "replace")) for path in paths)


def define_operators(files: Iterable[tuple[str, str]]) -> None:
    for path, source in files:
        if path not in loaded:
            loaded[path] = source
            _run(path, source)


def _run(path: str, source: str) -> None:
    try:
        # Standard output may be promised to JSON.
        with redirect_stdout(sys.stderr):
            exec(compile(source, path, "exec"), {"__name__": __name__, "__file__": path})
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == path]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        cause = str(error) if isinstance(error, IRError) else f"{type(error).__name__}: {error}"
        raise IRError(cause, Position(line or 1, 1)).locate(path, "") from None
