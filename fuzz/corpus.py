"""The corpus: a folder of plain .ir files. docs/triage.md describes the format."""

import fcntl
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from backend.ir.errors import IRError, Position
from backend.ir.module import Module
from backend.settings import Settings
from fuzz.atomic import write_atomically
from fuzz.case import Finding, Origin
from fuzz.wording import one_line
from oracles.errors import HarnessError

T = TypeVar("T")

FORMAT = 1
#: The folder within a corpus for all that is not a program.
RECORDS = "records"

_FORMAT_FIELD = "trine-corpus"
_FIELD = re.compile(r"\s*;\s*([a-z-]+):(.*)", re.IGNORECASE)
_DRAFT_PREFIX = "unreduced-"
_DRAFT = re.compile(_DRAFT_PREFIX + r"[0-9a-f]{12}\.ir")
_PARTIAL = re.compile(r"\..*\.(ir|c|json)\.[0-9]+\.partial")


class NewerFormat(IRError):
    pass


class Entry(NamedTuple):
    """Any .ir file. One without a header has no recorded settings."""

    module: Module
    settings: Settings | None = None
    origin: Origin = Origin()
    #: The fields of its header, as text.
    header: Mapping[str, str] = MappingProxyType({})
    text: str = ""

    @property
    def expects_failure(self) -> bool:
        return self.header.get("expected") == "failure"

    @property
    def witness(self) -> str:
        """The oracle or checker that saw it fail. Empty if it is not a finding."""
        return self.header.get("failure", "").partition(": ")[0]


def _header(text: str) -> Iterator[tuple[str, str, Position]]:
    """The fields of the comments that precede the code, from the format's own field on."""
    started = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip()[:1] not in ("", ";"):
            return
        match = _FIELD.fullmatch(line)
        started |= bool(match and match[1].lower() == _FORMAT_FIELD)
        if match and started:
            yield match[1].lower(), match[2].strip(), Position(number, match.start(2) + 2)


def load(path: Path) -> Entry:
    """Raises `IRError`."""
    # A campaign's coordinator only stores, and need not wait for the parser to be imported.
    from backend.ir.parser import read_source

    return parse_entry(read_source(path), str(path))


def read_leniently(path: Path) -> str:
    """For showing a file, or handing it on. `load` says where one is not text."""
    return path.read_text("utf-8-sig", "replace")


def is_finding(path: Path) -> bool:
    """By its header alone."""
    return any(name == "failure" for name, _, _ in _header(read_leniently(path)))


def parse_entry(text: str, path: str) -> Entry:
    from backend.ir.parser import parse

    settings, origin, header = None, Origin(), {}
    for name, value, at in _header(text):
        header[name] = value
        try:
            if name == _FORMAT_FIELD:
                _require_format(value)
            elif name == "settings":
                settings = Settings.parse(value)
            elif name == "seed":
                if not re.fullmatch("[0-9]{1,100}", value):
                    raise ValueError(f"the seed must be a whole number, not {value!r}")
                origin = origin._replace(seed=int(value))
            elif name == "origin":
                origin = origin._replace(description=value)
        except (ValueError, NewerFormat) as error:
            raise IRError(str(error), at).locate(path, text) from None
    return Entry(parse(text, path), settings, origin, header, text)


def _require_format(version: object) -> None:
    if str(version) != str(FORMAT):
        raise NewerFormat(f"corpus format {version} is not known; this Trine reads {FORMAT}")


def format_finding(finding: Finding, cause: str = "") -> str:
    fields = {
        _FORMAT_FIELD: str(FORMAT),
        "kind": finding.kind.value,
        "failure": finding.summary,
        "cause": cause,
        "tool": finding.tool,
        "settings": str(finding.settings),
        "seed": "" if finding.origin.seed is None else str(finding.origin.seed),
        "origin": finding.origin.description,
    }
    lines = [f"; {name}: {one_line(value)}\n" for name, value in fields.items() if value]
    return f"{''.join(lines)}\n{finding.source}"


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def read_record(path: Path, build: Callable[[Any], T]) -> T:
    """`build` makes something of a JSON object, or raises `ValueError`. Raises `IRError`."""
    try:
        if not path.is_file():
            raise ValueError("it is not a file")
        fields = json.loads(path.read_bytes())
        if not isinstance(fields, dict) or "format" not in fields:
            raise ValueError("it is not an object with a format")
        _require_format(fields.pop("format"))
        return build(fields)
    except OSError as error:
        raise IRError(f"cannot read it: {error.strerror}").locate(str(path), "") from None
    except json.JSONDecodeError as error:
        at = Position(error.lineno, error.colno)
        raise IRError(f"the record is damaged: {error.msg}", at).locate(str(path), "") from None
    except NewerFormat as error:
        raise error.locate(str(path), "") from None
    except (ValueError, RecursionError) as error:
        raise IRError(f"the record is damaged: {error}").locate(str(path), "") from None


class Corpus:
    """Every change is made under one lock, so that campaigns can share the folder."""

    def __init__(self, folder: Path):
        self.folder = folder
        self._is_locked = False

    def prepare(self) -> None:
        """Fails now, and not at the first finding, if the folder cannot take one."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.folder):
                pass
        except OSError as error:
            raise HarnessError(
                f"cannot write to the corpus {self.folder}: {error.strerror}"
            ) from None
        with self.locked():
            # Nobody is writing now, so these are what a killed process left.
            for partial in self.folder.rglob(".*.partial"):
                if _PARTIAL.fullmatch(partial.name):
                    partial.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self._is_locked:
            yield
            return
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            self._is_locked = True
            yield
        finally:
            self._is_locked = False
            os.close(descriptor)

    def write(self, path: Path, contents: bytes) -> None:
        with self.locked():
            self.make_room(path)
            write_atomically(path, contents)

    def make_room(self, path: Path) -> None:
        """A corpus may come from a stranger, so no write follows a link out of it."""
        if not path.parent.resolve().is_relative_to(self.folder.resolve()):
            raise HarnessError(f"cannot write {path}: a link leads out of the corpus")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink() or path.is_fifo():
                path.unlink()
        except OSError as error:
            raise HarnessError(f"cannot write {path}: {error.strerror}") from None

    def write_record(self, path: Path, fields: dict[str, Any]) -> None:
        self.write(path, json.dumps({"format": FORMAT, **fields}).encode() + b"\n")

    def store_draft(self, finding: Finding) -> Path:
        """A finding as it was met. Equal ones share a file."""
        digest = digest_of(f"{finding.settings}\n{finding.source}")
        path = self.folder / f"{_DRAFT_PREFIX}{digest}.ir"
        self.write(path, format_finding(finding).encode())
        return path

    def drafts(self) -> list[Path]:
        named = (each for each in self.folder.iterdir() if _DRAFT.fullmatch(each.name))
        return sorted(each for each in named if each.is_file())

    def programs(self) -> list[Path]:
        return sorted(each for each in self.folder.rglob("*.[iI][rR]") if each.is_file())
