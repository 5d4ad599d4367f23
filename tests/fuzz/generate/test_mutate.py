from backend.ir.checker import check_module
from backend.ir.printer import format_module
from fuzz.generate.choices import SeededChoices
from fuzz.generate.mutate import mutate
from oracles.interp.interpreter import Interpreter
from oracles.outcome import Aborted
from tests.support import seeded_case


def code_of(module):
    return format_module(module._replace(runs=()))


def test_mutants_differ_and_stay_defined():
    changed = 0
    for seed in range(100):
        case = seeded_case(seed)
        mutant = mutate(case, SeededChoices(seed)).module
        check_module(mutant)
        interpreter = Interpreter(mutant)
        assert not any(isinstance(interpreter.run(run).ending, Aborted) for run in mutant.runs)
        changed += code_of(mutant) != code_of(case.module)
    assert changed > 50
