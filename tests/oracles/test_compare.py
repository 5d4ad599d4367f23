"""The comparison must excuse only what has no fixed bits."""

import pytest

from backend.ir.module import Returns, Traps
from backend.ir.parser import parse
from backend.runtime.layout import Frame
from backend.runtime.profile import Context
from oracles.compare import difference
from oracles.interp.interpreter import Interpreter
from oracles.outcome import ExternCall, Outcome

MODULE = parse("""
data d: 24
func f(x: f32) -> f32, f32, ptr {
  store.f32(&d, div.f32(x, x))
  store.f32(offset.ptr(&d, 4), div.f32(x, x))
  store.i8(offset.ptr(&d, 7), 0x11)
  store.ptr(offset.ptr(&d, 8), offset.ptr(&d, 3))
  return div.f32(x, x), nan:0x1, offset.ptr(&d, 5)
}
run f(0)
""")
VALUES = (0xFFC00123, 0x7F800001, 0x1005)
DATA = "0100c0ff" + "aabbcc11" + "0310000000000000" + "00" * 8


def compare(ending=Returns(VALUES), data=DATA):  # noqa: B008
    images = {name: each.image for name, each in MODULE.objects().items()}
    actual = Outcome(ending, images | {"d": bytes.fromhex(data)}, addresses={"d": 0x1000})
    return difference(MODULE, MODULE.runs[0], Interpreter(MODULE).run(MODULE.runs[0]), actual)


def test_any_nan_any_leftover_and_the_right_address_agree():
    assert compare() is None


@pytest.mark.parametrize(("index", "wrong"), [(0, 0x7F800000), (1, 0x7FC00001), (2, 0x1006)])
def test_a_wrong_result_differs(index, wrong):
    assert "but the interpreter" in compare(Returns((*VALUES[:index], wrong, *VALUES[index + 1 :])))


@pytest.mark.parametrize("offset", [3, 7, 8, 15, 16, 23])
def test_a_wrong_byte_differs(offset):
    assert "should hold" in compare(data=f"{DATA[: 2 * offset]}42{DATA[2 * offset + 2 :]}")


def test_a_trap_differs():
    assert compare(Traps("bounds")).startswith("traps bounds")


EVENTFUL = parse("""
extern log(i8, v64)
data d: 8
func inner(x: f32) {
  store.f32(&d, div.f32(x, x))
  call log(1, load.v64(&d))
  if oeq.f32(x, 0) { raise 5 }
  trap odd
}
func f(x: f32) { call inner(x) }
run f(0)
run f(1)
""")
NAN = 0x7FC00001


@pytest.mark.parametrize(
    ("index", "changes", "words"),
    [
        (0, {}, None),
        (0, {"calls": []}, "has nothing as external call 1"),
        (0, {"calls": [ExternCall("log", (1, NAN))] * 2}, "as external call 2"),
        (0, {"calls": [ExternCall("log", (2, NAN))]}, "log(2,"),
        (0, {"calls": [ExternCall("log", (1, 0x7F800000))]}, "external call 1"),
        (0, {"calls": [ExternCall("log", (1, NAN | 1 << 32))]}, "external call 1"),
        (0, {"trace": [Frame("inner", 7)]}, "from line 10 in f"),
        (0, {"profile": (Context(0, 0, "inner", 2),)}, "profile"),
        (1, {"trace": [Frame("inner", 9)]}, "ends at line 9, but the interpreter at line 8"),
    ],
)
def test_calls_traces_and_profiles_are_compared(index, changes, words):
    run = EVENTFUL.runs[index]
    reference = Interpreter(EVENTFUL, profile=True).run(run)
    bits = 0x3F800000 if index else NAN
    actual = reference._replace(calls=[ExternCall("log", (1, bits))], unfixed={})
    problem = difference(EVENTFUL, run, reference, actual._replace(**changes))
    assert problem is None if words is None else words in problem
