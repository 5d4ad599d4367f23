import copy
from random import Random

import pytest

from backend.link.host import host_cpu
from backend.settings import Settings
from backend.x86 import forms as f
from backend.x86.form_rows import ALL_FORMS, MEM, REG, RM, XMM, read, write
from backend.x86.insn import Flags, Form
from oracles.checkers.effects import can_probe, check_effects
from oracles.machine.oracle import MachineOracle
from tests.support import needs_x86

pytestmark = needs_x86


@pytest.fixture(scope="module")
def cpu():
    oracle = MachineOracle("native")
    yield oracle
    oracle.close()


@pytest.mark.parametrize("seed", range(3))
def test_every_form_does_what_it_says(cpu, seed):
    forms = [
        form for form in ALL_FORMS if can_probe(form) and Settings(cpu=host_cpu()).has(form.cpu)
    ]
    problems = {form: check_effects(form, cpu, Random(seed)) for form in forms}
    assert {form: problem for form, problem in problems.items() if problem} == {}


def altered(form, **fields):
    twin = copy.copy(form)
    for name, value in fields.items():
        setattr(twin, name, value)
    return twin


def with_operands(form, *operands):
    encoding = {name: getattr(form, name) for name in ("opcode", "prefix", "wide", "flags")}
    return Form(form.mnemonic, form.width, operands, **encoding)


@pytest.mark.parametrize(
    ("form", "words"),
    [
        (altered(f.ADD.rr[64], flags=Flags.NONE), "changes flags"),
        (altered(f.SETCC[f.Cond.E], flags=Flags.NONE), "depends on more"),
        (altered(f.IMUL_RR[32], flags=Flags.RESULT), "do not tell"),
        (altered(f.MUL_RAX, fixed_writes=f.MUL_RAX.fixed_writes[:1]), "changes rdx"),
        (altered(f.SIGN_TO_RDX[64], fixed_reads=()), "depends on more"),
        (with_operands(f.CMOV[f.Cond.B][64], write(REG), read(RM)), "depends on more"),
        (with_operands(f.MOVUPS_XM, write(REG, XMM), read(MEM, 64)), "depends on more"),
        (with_operands(f.MOV_MR[64], write(MEM, 32), read(REG)), "changes memory"),
    ],
    ids=str,
)
def test_a_false_claim_is_caught(cpu, form, words):
    assert words in check_effects(form, cpu, Random(1))
