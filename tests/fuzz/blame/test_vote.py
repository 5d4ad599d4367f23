import pytest

from backend.ir.module import Returns
from backend.ir.operators import OPS
from backend.ir.parser import parse
from backend.settings import Settings
from fuzz.blame.vote import vote
from fuzz.case import Case

CASE = Case(parse("func f() -> i32 { return sub.i32(7, 2) }\nrun f()"), Settings())


def party(referee):
    trial = referee.examine(CASE.module, [CASE.settings])
    return vote(referee, CASE, trial.findings[0]).party


def test_the_interpreter_is_blamed_though_the_folder_shares_its_mistake(referee, monkeypatch):
    monkeypatch.setattr(OPS["sub.i32"], "meaning", lambda a, b: a + b)
    assert party(referee) == "interpreter"


@pytest.mark.parametrize(("meaning", "blamed"), [(None, "gcc"), (max, "no majority")])
def test_a_c_compiler_that_stands_alone(referee, monkeypatch, meaning, blamed):
    run = referee.others["gcc"].run

    def miscompile(subjects):
        return [[each._replace(ending=Returns((99,))) for each in own] for own in run(subjects)]

    monkeypatch.setattr(referee.others["gcc"], "run", miscompile)
    if meaning:
        monkeypatch.setattr(OPS["sub.i32"], "meaning", meaning)
    assert party(referee) == blamed
