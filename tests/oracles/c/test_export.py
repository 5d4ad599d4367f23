import shutil
import subprocess

import pytest

from backend.ir.module import Returns, Traps
from backend.ir.parser import parse
from backend.runtime.layout import Frame
from fuzz.trial import Trial
from oracles.c.export import export_c
from oracles.c.styles import VARIED
from tests.support import seeded_case

SANITIZED = ("clang", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error")


def status_of(source, folder, compiler=("gcc",)):
    (folder / "x.c").write_text(source)
    subprocess.run([*compiler, "-w", "x.c", "-o", "x", "-lm"], cwd=folder, check=True)
    return subprocess.run([folder / "x"], capture_output=True).returncode


@pytest.mark.parametrize("seed", range(30))
def test_an_exported_program_stands_alone_and_passes(seed, tmp_path):
    subject = Trial(seeded_case(seed, 50, 1 + seed % 3).module).subject
    source = export_c(subject, VARIED[seed % len(VARIED)], ["*/ no code"])
    assert status_of(source, tmp_path, SANITIZED if shutil.which("clang") else ("gcc",)) == 0


EFFECTS = """data d: 4
extern g(i32)
func f(x: i32) -> i32 { store.i32(&d, x)\n call g(x)\n return divu.i32(7, x) }
run f(2)"""


@pytest.mark.parametrize(
    "change",
    [
        lambda right: {"ending": Returns((4,))},
        lambda right: {"ending": Traps("div_zero"), "trace": [Frame("", 5)]},
        lambda right: {"data": right.data | {"d": bytes(4)}},
        lambda right: {"calls": [right.calls[0]._replace(args=(3,))]},
        lambda right: {"calls": []},
    ],
)
def test_it_fails_on_any_part_of_the_outcome(change, tmp_path):
    subject = Trial(parse(EFFECTS)).subject
    (right,) = subject.references
    wrong = subject._replace(references=[right._replace(**change(right))])
    assert status_of(export_c(wrong, VARIED[0], []), tmp_path) == 1


def test_it_holds_only_what_is_needed():
    subject = Trial(parse("func f(x: i8) -> i8 { return neg.i8(x) }\nrun f(1)")).subject
    source = export_c(subject, VARIED[0], [])
    assert not any(word in source for word in ("trap", "raise", "vec", "data", "f64"))
