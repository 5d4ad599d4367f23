"""Writing a file whole or not at all."""

import os
from pathlib import Path

from oracles.errors import HarnessError

# A name may be as long as the file system allows, and the temporary one must fit too.
_NAME_PART = 50


def write_atomically(path: Path, contents: bytes) -> None:
    """A reader, or a crash, finds either the old file or the whole new one."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[-_NAME_PART:]}.{os.getpid()}.partial")
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe is written to, and must not be replaced.
            path.write_bytes(contents)
            return
        with partial.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise HarnessError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()
