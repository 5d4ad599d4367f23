import subprocess

from fuzz.drill.planting import Trine, load_bug, planted

RIGHT = "func f(x: i8) -> i8 { return neg.i8(x) }\nrun f(1) == -1\n"
PROPERTY = """
from hypothesis import given, seed
from fuzz.testing import assert_agreement, cases, differential

@seed(1)
@differential
@given(cases())
def test_backend(case):
    assert_agreement(case, ["unicorn"])
"""


def run_pytest(folder, *options, command=Trine()):  # noqa: B008
    words = command.python("-m", "pytest", "-q", *options)
    run = {"cwd": folder, "env": command.environment(), "capture_output": True, "text": True}
    return subprocess.run(words, **run).stdout


def test_ir_files_are_tests_under_xdist_too(tmp_path):
    files = {"a": RIGHT, "b": RIGHT, "wrong": RIGHT.replace("-1", "5"), "idle": "func f() { }"}
    for name, text in files.items():
        (tmp_path / f"{name}.ir").write_text(text)
    output = run_pytest(tmp_path, "-n", "2")
    assert "2 failed, 2 passed" in output
    assert "wrong.ir:2:1: interp: f(1) returns -1" in output
    assert "there is no run line" in output


def test_a_property_test_shows_a_reduced_reproducer_and_its_cause(tmp_path):
    (tmp_path / "test_property.py").write_text(PROPERTY)
    with planted([load_bug("byte-register")]) as broken:
        output = run_pytest(tmp_path, command=broken)
    assert "1 failed" in output
    assert "; cause: backend: encoding: a byte register" in output
