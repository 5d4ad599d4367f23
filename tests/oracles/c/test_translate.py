import shutil
import subprocess

import pytest

from backend.ir.parser import parse
from fuzz.trial import Trial
from oracles.c.compiler import Compiler
from oracles.c.oracle import COracle
from oracles.c.translate import standalone_c
from tests.support import assert_passes, seeded_case


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_c_has_no_undefined_behaviour(compiler):
    """Each sanitizer sees things that the other misses. A report traps, and so shows as a fault."""
    if shutil.which(compiler) is None:
        pytest.skip(f"{compiler} is not installed")
    flags = ["-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"]
    oracle = COracle(Compiler((compiler, *flags)))
    trials = [Trial(seeded_case(seed, 60, 16).module, variant=seed) for seed in range(100)]
    for trial, outcomes in zip(trials, oracle.run([t.subject for t in trials]), strict=True):
        trial.compare("gcc", outcomes, None)
        assert trial.failures == []
    oracle.close()


def test_what_gcc_would_fold_wrongly(referee):
    text = """
    func zero(i: i32) -> f64 { return sub.f64(0.0, itof.f64.i32(i)) }
    func payload(x: f32) -> f32 { return neg.f32(neg.f32(select.f32(true, x, 1))) }
    func product(a: i16) -> i16 { return mul.i16(a, a) }
    func nothing_over(x: i32) -> i32 { return divu.i32(0, x) }
    run zero(0) == 0.0
    run payload(nan:0x1) == nan:0x1
    run product(0xffff) == 1
    run nothing_over(0) traps div_zero
    """
    assert_passes(referee, text)


NAMES = r"""
data "*/ \"": 1
func main(int: i8) -> i8 { int: return call memcpy(int) }
func memcpy(v0: i8) -> i8 { if eq.i8(v0, 0) { trap größe } return v0 }
run main(1) == 1
run main(0) traps größe
"""


def test_names_stay_text(referee):
    assert_passes(referee, NAMES)


def test_the_printed_c_stands_alone():
    source = standalone_c(parse(NAMES)) + "\n"
    for text in (source, standalone_c(seeded_case(1, 300).module)):
        compiler = subprocess.run(["gcc", "-fsyntax-only", "-xc", "-"], input=text.encode())
        assert compiler.returncode == 0
