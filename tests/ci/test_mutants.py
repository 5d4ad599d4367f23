import ast

from ci.mutants.__main__ import Fate, fingerprint, judge, mutants
from ci.mutants.edits import edits_of
from fuzz.drill.planting import Trine, load_bug


def test_each_kind_of_slip():
    source = 'é = "é"; emit(a, b)\nassert a < 1\nx = not a < b or a + 1\n'
    edited = {edit.applied_to(source) for edit in edits_of(source)}
    lines = {line for text in edited for line in text.splitlines()} - set(source.splitlines())
    assert lines == {
        'é = "é"; pass',
        'é = "é"; (emit(b, a))',
        "x = (a + 1)",
        "x = (not a < b)",
        "x = (a < b) or a + 1",
        "x = not (a <= b) or a + 1",
        "x = not a < b or (a - 1)",
        "x = not a < b or a + (2)",
    }


def test_mutants_are_other_valid_python():
    for mutant in mutants(seed=1, count=100):
        (hunk,) = mutant.hunks
        assert hunk.after != hunk.before
        ast.parse(hunk.after)


def test_a_known_bug_is_caught():
    verdict = judge(load_bug("sign-extension"), fingerprint(Trine()), seed=1, seconds=60)
    assert verdict.fate is Fate.CAUGHT
