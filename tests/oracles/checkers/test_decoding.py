import pytest

from backend.compiler import compile_module
from backend.ir.parser import parse
from backend.runtime.layout import FRAMES
from backend.settings import Settings
from oracles.checkers.decoding import check_encoding

MODULE = parse("""
data d: 8
func f(a: i32) -> i32 {
  if ltu.i32(a, 300) { store.i32(&d, -7) }
  return xor.i32(a, 0x12345678)
}""")
BASE, SYMBOLS = 0x1000, {"d": 0x9000}


@pytest.mark.parametrize("bit", [0, 3, 7])
def test_every_damaged_byte_is_seen(bit):
    compiled = compile_module(MODULE, Settings())
    linked = compiled.link(BASE, SYMBOLS)
    assert check_encoding(compiled, linked, BASE, SYMBOLS) is None
    unnoticed = []
    for offset in range(compiled.internal[FRAMES] - 3):
        damaged = bytearray(linked)
        damaged[offset] ^= 1 << bit
        if check_encoding(compiled, bytes(damaged), BASE, SYMBOLS) is None:
            unnoticed.append(offset)
    assert unnoticed == []


def test_a_misaligned_sse_operand_is_seen_without_a_run():
    compiled = compile_module(parse("func f(a: f64) -> f64 { return neg.f64(a) }"), Settings())

    def check_at(base):
        symbols = compiled.symbols_at(base)
        return check_encoding(compiled, compiled.link(base, symbols), base, symbols)

    assert check_at(BASE) is None
    assert "aligned to 16" in check_at(BASE + 8).message


def test_truncated_code_is_seen():
    compiled = compile_module(MODULE, Settings())
    assert check_encoding(compiled, compiled.link(BASE, SYMBOLS)[:9], BASE, SYMBOLS)
