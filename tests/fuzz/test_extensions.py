"""The manual's operator, in processes of its own, since a definition lasts."""

import json

import pytest

from backend.ir.builder import op
from backend.ir.errors import IRError
from backend.ir.extension import define_operator
from backend.ir.operators import OPS
from backend.ir.types import I32, I64, PTR
from tests.support import ROOT, trine

EXAMPLE = ROOT / "docs/examples/average.py"
PROGRAM = """func f(a: i32, b: i32) -> i32 { return average.i32(a, b) }
run f(0xffffffff, 0xfffffffd) == 0xfffffffe
"""


def test_it_parses_compiles_and_translates(tmp_path):
    (tmp_path / "f.ir").write_text(PROGRAM)
    assert trine("--operators", EXAMPLE, "check", tmp_path).returncode == 0
    assert trine("check", tmp_path).returncode == 2


def test_it_is_fuzzed(tmp_path):
    wrong = tmp_path / "wrong.py"
    wrong.write_text(EXAMPLE.read_text().replace("shru.i32", "shrs.i32"))
    options = ["--json", "--seed=1", "-j1", "--programs=400", "--max-findings=1", "--size=40"]
    options += ["--oracles=unicorn", "--corpus", tmp_path]
    assert trine("--operators", EXAMPLE, "fuzz", *options).returncode == 0
    (finding,) = json.loads(trine("--operators", wrong, "fuzz", *options).stdout)["findings"]
    assert "average.i32" in (tmp_path / finding["path"]).read_text()


def test_a_mistake_in_the_file_is_located(tmp_path):
    wrong = tmp_path / "wrong.py"
    wrong.write_text(EXAMPLE.read_text().replace("xor.i32", "xor.i33"))
    result = trine("--operators", wrong, "gen", "--seed=1")
    assert result.returncode == 2
    assert result.stderr.startswith(f"{wrong}:11:1: unknown operator 'xor.i33'")


@pytest.mark.parametrize(
    ("name", "params", "lower", "message"),
    [
        ("add.i32", [I32], lambda a: a, "taken"),
        ("mine", [I32], lambda a: a, "a word, a dot"),
        ("mine.i32", [PTR], lambda a: a, "integers, floats and cc"),
        ("mine.i32", [I64], lambda a: a, "needs i32"),
        ("mine.i32", [I32], lambda a: op("load.i32", "null"), "only its operands"),
    ],
)
def test_a_bad_definition_adds_nothing(name, params, lower, message):
    before = dict(OPS)
    with pytest.raises(IRError, match=message):
        define_operator(name, params, I32, meaning=int, c="return a;", lower=lower)
    assert before == OPS
