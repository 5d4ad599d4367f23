"""Files that define operators. The environment carries them to every worker and child command."""

import os
import runpy
import traceback
from collections.abc import Sequence
from pathlib import Path

from backend.ir.errors import IRError, Position

_VARIABLE = "TRINE_OPERATORS"
_loaded: set[str] = set()


def load_operators(files: Sequence[Path] = ()) -> None:
    """Run these Python files, and those that a parent process ran, once each."""
    inherited = os.environ.get(_VARIABLE, "").split(os.pathsep)
    paths = [path for path in dict.fromkeys([*inherited, *map(os.path.abspath, files)]) if path]
    os.environ[_VARIABLE] = os.pathsep.join(paths)
    for path in paths:
        if path not in _loaded:
            _loaded.add(path)
            _run(path)


def _run(path: str) -> None:
    try:
        runpy.run_path(path)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == path]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        cause = str(error) if isinstance(error, IRError) else f"{type(error).__name__}: {error}"
        raise IRError(cause, Position(line or 1, 1)).locate(path, "") from None
