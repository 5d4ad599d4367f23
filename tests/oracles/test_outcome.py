"""The comparison must excuse only what has no fixed bits."""

import pytest

from backend.ir.parser import parse
from oracles.interp.interpreter import Interpreter
from oracles.outcome import Outcome, Returns, Traps, difference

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
    actual = Outcome(ending, {"d": bytes.fromhex(data)}, addresses={"d": 0x1000})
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
