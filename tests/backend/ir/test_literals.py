import struct
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.ir.errors import IRError
from backend.ir.floats import round_ratio
from backend.ir.literals import format_literal, parse_literal
from backend.ir.types import CC, F32, F64, FLOATS, I8, I64, INTS, PTR


@pytest.mark.parametrize(
    ("text", "type", "bits"),
    [
        ("-128", I8, 0x80),
        ("255", I8, 0xFF),
        ("-0x1", I64, I64.mask),
        ("010", I8, 10),
        ("0x1.8p3", F32, 0x41400000),
        ("0x10", F32, 0x41800000),
        ("-0.0", F64, 1 << 63),
        ("1e-46", F32, 0),
        ("1e-999999999999", F64, 0),
        ("0e999999999999", F64, 0),
        ("1.00000005960464477539062500001", F32, 0x3F800001),
        ("1.000000059604644775390625", F32, 0x3F800000),
        ("nan", F32, 0x7FC00000),
        ("-nan:0x1", F32, 0xFF800001),
        ("-inf", F64, 0xFFF << 52),
        ("true", CC, 1),
        ("null", PTR, 0),
    ],
)
def test_literal(text, type, bits):
    assert parse_literal(text, type) == bits


@pytest.mark.parametrize(
    ("text", "type"),
    [
        ("256", I8),
        ("-129", I8),
        ("1.0", I8),
        ("9" * 5000, I64),
        ("1e39", F32),
        ("1e999999999999", F64),
        ("nan:0x0", F32),
        ("nan:0x800000", F32),
        ("anynan", F32),
        ("1", CC),
        ("0", PTR),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refused_literal(text, type):
    with pytest.raises(IRError):
        parse_literal(text, type)


@given(st.sampled_from([*INTS, *FLOATS]), st.binary(min_size=8, max_size=8))
def test_every_bit_pattern_prints_and_parses_back(type, raw):
    bits = int.from_bytes(raw, "little") & type.mask
    assert parse_literal(format_literal(bits, type), type) == bits


@given(st.integers(-(10**30), 10**30).filter(bool), st.integers(1, 10**30), st.integers(-950, 900))
def test_rounding_agrees_with_python(numerator, denominator, exponent):
    exact = Fraction(numerator, denominator) * Fraction(2) ** exponent
    assert round_ratio(F64, *exact.as_integer_ratio()).to_bytes(8) == struct.pack(">d", exact)


def test_an_integer_is_rounded_to_f32_once():
    assert round_ratio(F32, 0x4000004000000001) == 0x5E800001
