"""Whatever the compiler does wrong becomes a failure of the right kind."""

from backend.ir.parser import parse
from backend.settings import Settings
from fuzz import referee as referee_module
from fuzz.case import Kind
from fuzz.referee import Trial

MODULE = parse("func f(a: i8) -> i8 { return a }\nrun f(1) == 1")


def kinds(trial):
    return [(failure.symptom.kind, failure.symptom.witness) for failure in trial.failures]


def test_a_compiler_exception(backend_referee, monkeypatch):
    monkeypatch.setattr(referee_module, "compile_module", lambda *args: {}["missing"])
    trial = backend_referee.examine(MODULE, [Settings()])
    assert kinds(trial) == [(Kind.COMPILER_CRASH, "compiler")]
    assert "KeyError in test_referee.py" in trial.failures[0].message


def test_a_compiler_that_never_ends(backend_referee, monkeypatch):
    def forever(*args):
        while True:
            pass

    monkeypatch.setattr(referee_module, "compile_module", forever)
    monkeypatch.setattr(referee_module, "_COMPILE_SECONDS", 0.01)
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
