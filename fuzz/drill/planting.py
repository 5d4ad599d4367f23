"""Planted bugs. Each is a patch in bugs/, and is only ever applied to a copy of the backend."""

import compileall
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from oracles.child import import_path
from oracles.errors import HarnessError

_BUGS = Path(__file__).with_name("bugs")


class Hunk(NamedTuple):
    path: str
    before: str
    after: str


class Bug(NamedTuple):
    name: str
    description: str
    hunks: list[Hunk]
    #: The stage that `explain` should name.
    stage: str = ""


def bug_names() -> list[str]:
    return sorted(path.stem for path in _BUGS.glob("*.patch"))


def load_bug(name: str) -> Bug:
    """A unified diff, after a description and a stage. Hunks are found by their text alone."""
    text = (_BUGS / f"{name}.patch").read_text("utf-8")
    description, *files = text.split("\n--- a/")
    hunks = []
    for file in files:
        heading, *pieces = file.split("\n@@")
        for piece in pieces:
            lines = piece.splitlines()[1:]
            before = "".join(line[1:] + "\n" for line in lines if not line.startswith("+"))
            after = "".join(line[1:] + "\n" for line in lines if not line.startswith("-"))
            hunks.append(Hunk(heading.splitlines()[0], before, after))
    description, _, stage = description.partition("\nStage:")
    return Bug(name, " ".join(description.split()), hunks, stage.strip())


class Trine(NamedTuple):
    """Runs the command in a new process, with `first` ahead of the usual packages."""

    first: Sequence[Path] = ()

    def python(self, *args: str | Path) -> list[str | Path]:
        """With -P, so that a backend in the working folder does not come first."""
        return [sys.executable, "-P", *args]

    def environment(self) -> dict[str, str]:
        path = os.pathsep.join([*map(str, self.first), import_path()])
        return {**os.environ, "PYTHONPATH": path}

    def run(self, *args: str | Path, **streams: int | None) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            self.python("-m", "fuzz", *args),
            env=self.environment(),
            stdout=streams.get("stdout"),
            stderr=streams.get("stderr"),
            text=True,
        )


@contextmanager
def planted(bugs: Sequence[Bug]) -> Iterator[Trine]:
    """Trine with these bugs in its backend."""
    spec = importlib.util.find_spec("backend")
    assert spec is not None and spec.origin is not None
    with tempfile.TemporaryDirectory(prefix="trine-planted-") as folder:
        shutil.copytree(Path(spec.origin).parent, Path(folder, "backend"))
        for bug in bugs:
            for hunk in bug.hunks:
                file = Path(folder, hunk.path)
                source = file.read_text("utf-8")
                if source.count(hunk.before) != 1:
                    raise HarnessError(f"the patch {bug.name} does not apply to {hunk.path}")
                file.write_text(source.replace(hunk.before, hunk.after), "utf-8")
        # As an installed package is, or each process would spend its first moments on this.
        compileall.compile_dir(folder, quiet=2)
        yield Trine([Path(folder)])
