import shutil

import pytest

from backend.ir.parser import parse
from backend.ir.printer import format_module
from fuzz.case import Kind
from fuzz.referee import Referee
from fuzz.trial import Trial
from oracles.c.compiler import Compiler
from oracles.c.export import export_c
from oracles.c.styles import VARIED
from tests.support import seeded_case


@pytest.mark.parametrize(
    ("text", "name", "image"),
    [
        ("clang  -O2", "clang -O2", None),
        ("gcc", "gcc -O0", None),
        ("docker:gcc:12", "gcc", "gcc:12"),
        ("docker:llvm clang '-DA=b c'", "docker:llvm clang '-DA=b c'", "llvm"),
    ],
)
def test_names(text, name, image):
    assert (Compiler.parse(text).name, Compiler.parse(text).image) == (name, image)


def test_styles_write_loops_and_operators_differently():
    body = "if eq.i8(n, 0) { exit done }\n n = mins.i8(sub.i8(n, 1), 9)"
    loop = f"catch {{ loop {{ {body} }} }} with done {{ }}"
    subject = Trial(parse(f"func f(n: i8) {{ {loop} }}\nrun f(3)")).subject
    sources = [export_c(subject, style, []) for style in VARIED]
    for mark in "while (!", "mins_i8(", "t0 =":
        assert {mark in source for source in sources} == {True, False}


@pytest.mark.parametrize("command", ["gcc -O2", "clang -O2", "tcc"])
def test_other_compilers_run_integer_programs_right(command):
    if shutil.which(command.split()[0]) is None:
        pytest.skip(f"{command} is not installed")
    modules = [seeded_case(seed, 30).module for seed in range(60)]
    trials = [Trial(module, variant=index) for index, module in enumerate(modules)]
    trials = [
        each
        for each in trials
        if "f32" not in (text := format_module(each.module)) and "f64" not in text
    ]
    assert len(trials) > 10
    with Referee([], [command]) as referee:
        referee.check_others(trials)
    assert [each.failures for each in trials if each.failures or command not in each.outcomes] == []


def test_a_compiler_that_crashes_on_one_program_is_blamed_for_that_one(tmp_path):
    script = tmp_path / "cc"
    script.write_text(
        '#!/bin/sh\ngrep -qs 0x29a batch.c && [ "$3" = batch.c ] && kill -SEGV $$\nexec gcc "$@"\n'
    )
    script.chmod(0o755)
    trials = [
        Trial(parse(f"func f() -> i32 {{ return {n} }}\nrun f()"), variant=0) for n in (1, 666, 2)
    ]
    with Referee([], [str(script)]) as referee:
        referee.check_others(trials)
    assert [[f.symptom.kind for f in each.failures] for each in trials] == [
        [],
        [Kind.COMPILER_CRASH],
        [],
    ]
