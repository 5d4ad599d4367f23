"""Whatever the compiler does wrong becomes a failure of the right kind."""

from pathlib import Path

import pytest

from backend.compiler import compile_module
from backend.ir.parser import parse
from backend.settings import Settings
from backend.x86.object import CodeObject
from fuzz import building
from fuzz.case import Kind
from fuzz.referee import Referee
from fuzz.replay import Replayed
from fuzz.trial import Trial
from tests.support import needs_x86

MODULE = parse("func f(a: i8) -> i8 { return a }\nrun f(1) == 1")


def kinds(trial):
    return [(failure.symptom.kind, failure.symptom.witness) for failure in trial.failures]


def test_a_compiler_exception(backend_referee, monkeypatch):
    monkeypatch.setattr(building, "compile_module", lambda *args: {}["missing"])
    trial = backend_referee.examine(MODULE, [Settings()])
    assert kinds(trial) == [(Kind.COMPILER_CRASH, "compiler")]
    assert "KeyError in test_referee.py" in trial.failures[0].message


def test_an_instruction_that_the_backend_cannot_print(backend_referee, monkeypatch):
    monkeypatch.setattr("oracles.checkers.decoding._text_of", lambda *operands: {}["missing"])
    trial = backend_referee.examine(MODULE, [Settings()])
    assert kinds(trial) == [(Kind.COMPILER_CRASH, "compiler")]


def test_a_compiler_that_never_ends(backend_referee, monkeypatch):
    def forever(*args):
        while True:
            pass

    monkeypatch.setattr(building, "compile_module", forever)
    monkeypatch.setattr(building, "_COMPILE_SECONDS", 0.01)
    assert kinds(backend_referee.examine(MODULE, [Settings()])) == [
        (Kind.COMPILER_HANG, "compiler")
    ]


def test_an_unmet_expectation_is_no_finding():
    trial = Trial(parse("func f() -> i8 { return 1 }\nrun f() == 2\nrun f() traps bounds"))
    assert kinds(trial) == [(Kind.EXPECTATION, "interp")] * 2
    assert trial.findings == []


def test_an_undefined_run_reaches_no_other_oracle(referee):
    text = "data d: 1\nfunc f(p: ptr) -> i8 { return load.i8(p) }\nrun f(null)\nrun f(&d)"
    trial = referee.examine(parse(text), [Settings()])
    assert kinds(trial) == [(Kind.UNDEFINED, "interp")]
    assert {len(outcomes) for outcomes in trial.outcomes.values()} == {1}
    assert {"interp", "unicorn", "gcc"} <= set(trial.outcomes)


@needs_x86
@pytest.mark.parametrize(("cpu_is_right", "kind"), [(True, Kind.EMULATOR), (False, Kind.MISMATCH)])
def test_unicorn_is_blamed_only_if_the_cpu_is_right(cpu_is_right, kind, monkeypatch):
    """Unicorn ignores the middle operand of `vxorps xmm0, xmm1, xmm1`, which is zero."""

    def compile_by_hand(module, settings, *others):
        compiled = CodeObject()
        compiled.code += bytes.fromhex("c5f057c1 c3" if cpu_is_right else "c3")
        compiled.functions["f"] = 0
        compiled.data = compile_module(module, settings).data
        return compiled

    monkeypatch.setattr(building, "compile_module", compile_by_hand)
    module = parse("func f(x: f64, y: f64) -> f64 { return 0 }\nrun f(1, 2)")
    with Referee(["unicorn", "native"]) as machines:
        trial = machines.examine(module, [Settings()])
    assert kinds(trial)[0] == (kind, "unicorn")
    assert Replayed(Path("f.ir"), [module.runs[0].at], trial.failures).failed_runs == (
        not cpu_is_right
    )


def test_an_instruction_that_the_chosen_cpu_lacks(backend_referee, monkeypatch):
    def for_the_newest(module, settings, *others):
        return compile_module(module, settings._replace(cpu="v3"), *others)

    monkeypatch.setattr(building, "compile_module", for_the_newest)
    module = parse("func f(a: i32) -> i32 { return popcnt.i32(a) }\nrun f(7)")
    assert backend_referee.examine(module, [Settings(cpu="v2")]).failures == []
    trial = backend_referee.examine(module, [Settings(cpu="baseline")])
    assert kinds(trial) == [(Kind.INVARIANT, "verifier")]
    assert "popcnt is too new" in trial.failures[0].message
