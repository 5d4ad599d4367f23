"""Whole commands, by the wall clock."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ci.speed.measure import Row, fastest
from ci.speed.shapes import as_ir
from fuzz.blame.cause import Cause
from fuzz.campaign.plan import Recipe
from fuzz.campaign.supply import cook
from fuzz.case import Failure, Finding, Kind, Origin, Symptom
from fuzz.corpus import Corpus, format_finding
from fuzz.drill.planting import Trine, load_bug, planted
from fuzz.finding import make_finding
from fuzz.triage.buckets import Buckets, Member
from fuzz.triage.record import Record

_FAILURE = Failure(Symptom(Kind.MISMATCH, "unicorn"), "stands for a finding", 0)


def _seconds(*words: str | Path, trine: Trine = Trine(), repeats: int = 1) -> float:  # noqa: B008
    run = partial(subprocess.run, trine.python(*words), env=trine.environment(), check=True)
    return fastest(partial(run, capture_output=True), repeats, time.perf_counter)


def _finding(seed: int) -> Finding:
    """Ten operators or so, which is more than most reproducers have."""
    return make_finding(cook(Recipe(seed, 10), 1), _FAILURE, Origin(seed))


def _report_seconds(folder: Path, count: int) -> float:
    buckets = Buckets(Corpus(folder))
    buckets.corpus.prepare()
    for number in range(count):
        finding, path = _finding(number), folder / f"{number}.ir"
        path.write_text(format_finding(finding))
        buckets.save(Member(path, Record(Cause("backend", f"pass{number}"), "", "", finding.ops)))
    return _seconds("-m", "fuzz", "report", "--corpus", folder, "-o", folder / "report.html")


def _reduce_seconds(file: Path, size: int, seed: int) -> float:
    trigger = "v3: i64) -> i64 {\nv3 = sx.i64.i8(not.i8(narrow.i8.i64(v3)))"
    source = as_ir(size, seed).replace("v3: i64) -> i64 {", trigger)
    file.write_text(
        source.replace("return v", "return add.i64(v3, v").replace("\n}\nrun", ")\n}\nrun")
    )
    with planted([load_bug("sign-extension")]) as broken:
        return _seconds("-m", "fuzz", "reduce", file, trine=broken)


def rows(seed: int) -> Iterator[Row]:
    milliseconds = [
        1e3 * _seconds(*words, repeats=5)
        for words in (
            ("-m", "fuzz", "--help"),
            ("-c", "import backend"),
            ("-c", "import llvmlite.binding"),
        )
    ]
    yield Row("trine --help: ms", milliseconds[0], 150, "the limit", 1)
    yield Row("import backend: ms", milliseconds[1], 60, "the limit", 1)
    yield Row("import backend: ms", milliseconds[1], milliseconds[2], "llvmlite")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(1000):
            (folder / f"{number}.ir").write_text(format_finding(_finding(seed << 32 | number)))
        yield Row(
            "trine check, 1,000 files: s",
            _seconds("-m", "fuzz", "check", folder),
            20,
            "the limit",
            1,
        )
        large, small = (_report_seconds(folder / str(count), count) for count in (1000, 100))
        yield Row("trine report, 1,000 buckets: s", large, small, "100", 15)
        large, small = (_reduce_seconds(folder / "long.ir", size, seed) for size in (1000, 100))
        yield Row("trine reduce, 1,000 operators: s", large, small, "100", 15)
