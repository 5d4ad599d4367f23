"""Hand-written machine code that misbehaves, including each pitfall of Unicorn that matters."""

import pytest

from backend.compiler import compile_module
from backend.ir.module import Returns
from backend.ir.parser import parse
from backend.settings import Settings
from backend.x86.object import CodeObject
from ci.assemble_driver import SOURCE, assembled_hex
from fuzz.trial import Trial
from oracles.machine.image import Image
from oracles.machine.oracle import MachineOracle
from oracles.outcome import Problem
from tests.support import needs_x86

SUBJECT = Trial(
    parse("data d: 8\nfunc f(p: ptr) -> i64 { return 1 }\nrun f(&d)\nrun f(&d)\nrun f(&d)")
).subject


@pytest.fixture(scope="module", params=["unicorn", pytest.param("native", marks=needs_x86)])
def machine(request):
    oracle = MachineOracle(request.param)
    yield oracle
    oracle.close()


def endings(machine, code):
    compiled = CodeObject()
    compiled.code += bytes.fromhex(code)
    compiled.functions["f"] = 0
    compiled.data = compile_module(SUBJECT.module, Settings()).data
    return [outcome.ending for outcome in machine.run([Image(SUBJECT, compiled)])[0]]


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        pytest.param("ebfe", Problem.HANG, id="endless loop"),
        pytest.param("0f0b", Problem.FAULT, id="ud2"),
        pytest.param("31c9 f7f1 c3", Problem.FAULT, id="every divide error"),
        pytest.param("31c0 ba00000080 83c9ff f7f9 c3", Problem.FAULT, id="idiv that kills Unicorn"),
        pytest.param("31c0 8b00 c3", Problem.FAULT, id="null"),
        pytest.param("480fbaef3f 8b07 c3", Problem.FAULT, id="address with bit 63"),
        pytest.param("480fbaef34 8b07 c3", Problem.FAULT, id="address with bit 52"),
        pytest.param("89ff 8b07 c3", Problem.FAULT, id="truncated pointer"),
        pytest.param("8b4706 c3", Problem.FAULT, id="load past the last object"),
        pytest.param("c647ff00 c3", Problem.FAULT, id="store before an object"),
        pytest.param("c605f9ffffff00 c3", Problem.FAULT, id="store to code"),
        pytest.param("31e4 c3", Problem.FAULT, id="no stack"),
        pytest.param("31db c3", Problem.ABI, id="rbx clobbered"),
        pytest.param("c20800", Problem.ABI, id="rsp moved"),
        pytest.param("48897c2408 c3", Problem.ABI, id="caller's frame"),
    ],
)
def test_misbehaviour_is_caught_every_time(machine, code, problem):
    assert [ending.problem for ending in endings(machine, code)] == [problem] * 3
    assert endings(machine, "b805000000 c3") == [Returns((5,))] * 3


def test_new_code_at_the_same_address_is_what_runs(machine):
    for number in range(1, 4):
        assert endings(machine, f"b8{number:02x}000000 c3") == [Returns((number,))] * 3


def test_every_run_starts_from_fresh_data(machine):
    assert endings(machine, "48ff07 488b07 c3") == [Returns((1,))] * 3


def test_floats_round_to_nearest_and_mask_exceptions(machine):
    assert endings(machine, "0fae1f 8b07 c3") == [Returns((0x1F80,))] * 3


def test_unused_registers_and_stack_hold_garbage(machine):
    for code in ("4c89d0 c3", "488b4424f0 c3"):
        assert endings(machine, code)[0].values[0] >> 32


@needs_x86
def test_the_stored_driver_is_what_its_source_assembles_to():
    assert SOURCE.with_suffix(".hex").read_text("ascii").strip() == assembled_hex()
