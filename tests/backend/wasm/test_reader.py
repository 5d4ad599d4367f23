import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.wasm.errors import Malformed
from backend.wasm.reader import Reader
from tests.backend.wasm.support import leb


def read(data, bits, signed):
    reader = Reader(data, 0, len(data), "the test")
    value = reader.integer(bits, signed=signed)
    reader.finish()
    return value


@given(st.sampled_from([32, 33, 64]), st.booleans(), st.integers(0, 66), st.integers(-2, 2))
def test_an_integer_is_read_if_it_fits(bits, signed, power, nudge):
    fitting = range(-(1 << bits - 1), 1 << bits - 1) if signed else range(1 << bits)
    for number in (1 << power) + nudge, -(1 << power) + nudge:
        if number in fitting:
            assert read(leb(number, signed), bits, signed) == number
        elif signed or number >= 0:
            with pytest.raises(Malformed):
                read(leb(number, signed), bits, signed)


def test_padding_is_allowed_up_to_the_longest_form():
    assert read(b"\x83\x80\x80\x80\x00", 32, False) == 3
    assert read(b"\xff\xff\xff\xff\x7f", 32, True) == -1
    with pytest.raises(Malformed, match="too many bytes"):
        read(b"\x83\x80\x80\x80\x80\x00", 32, False)
