"""The corpus: a folder of plain .ir files. docs/campaigns.md describes the format."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from backend.ir.errors import IRError, Position
from backend.ir.module import Module
from backend.settings import Settings
from fuzz.case import Finding, Origin
from oracles.errors import HarnessError

FORMAT = 1

_FORMAT_FIELD = "trine-corpus"
_FIELD = re.compile(r"\s*;\s*([a-z-]+):(.*)")


class Entry(NamedTuple):
    """Any .ir file. One without a header has no recorded settings."""

    module: Module
    settings: Settings | None = None
    origin: Origin = Origin()


def _header(text: str) -> Iterator[tuple[str, str, Position]]:
    """The fields of the comments that precede the code, from the format's own field on."""
    started = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip()[:1] not in ("", ";"):
            return
        match = _FIELD.fullmatch(line)
        started |= bool(match and match[1] == _FORMAT_FIELD)
        if match and started:
            yield match[1], match[2].strip(), Position(number, match.start(2) + 2)


def load(path: Path) -> Entry:
    """Raises `IRError`."""
    # A campaign's coordinator only stores, and need not wait for the parser to be imported.
    from backend.ir.parser import parse, read_source

    text = read_source(path)
    settings, origin = None, Origin()
    for name, value, at in _header(text):
        try:
            if name == _FORMAT_FIELD and value != str(FORMAT):
                raise ValueError(f"corpus format {value} is not known; this Trine reads {FORMAT}")
            if name == "settings":
                settings = Settings.parse(value)
            elif name == "seed":
                if not value.isdecimal():
                    raise ValueError(f"the seed must be a whole number, not {value!r}")
                origin = origin._replace(seed=int(value))
            elif name == "origin":
                origin = origin._replace(description=value)
        except ValueError as error:
            raise IRError(str(error), at).locate(str(path), text) from None
    return Entry(parse(text, str(path)), settings, origin)


def format_finding(finding: Finding) -> str:
    fields = {
        _FORMAT_FIELD: FORMAT,
        "kind": finding.kind.value,
        "failure": " ".join(finding.summary.split()),
        "settings": finding.settings,
        "seed": finding.origin.seed,
        "origin": finding.origin.description or None,
    }
    header = "".join(f"; {name}: {value}\n" for name, value in fields.items() if value is not None)
    return f"{header}\n{finding.source}"


def write_atomically(path: Path, contents: bytes) -> None:
    """A reader, or a crash, finds either the old file or the whole new one."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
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


class Corpus:
    def __init__(self, folder: Path):
        """Fails now, and not at the first finding, if the folder cannot take one."""
        self.folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder):
                pass
        except OSError as error:
            raise HarnessError(f"cannot write to the corpus {folder}: {error.strerror}") from None

    def store(self, finding: Finding) -> tuple[Path, bool]:
        """Returns the file, and whether it is new. Equal findings share a file."""
        digest = hashlib.sha256(f"{finding.settings}\n{finding.source}".encode()).hexdigest()
        path = self.folder / f"{finding.kind.value}-{digest[:12]}.ir"
        if path.exists():
            return path, False
        write_atomically(path, format_finding(finding).encode())
        return path, True
