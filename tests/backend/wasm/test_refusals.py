import re
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import IRError, import_wasm
from backend.wasm import limits
from backend.wasm.errors import Invalid, Malformed, TooLarge, Uninstantiable, Unsupported, WasmError
from ci.wasm.damage import damaged
from tests.backend.wasm import support as w
from tests.backend.wasm.support import HEADER, I32, const, get, one_function, section

MEMORY = section(w.MEMORY, b"\0\1")
CONSTANT = section(w.GLOBAL, I32 + b"\0" + const(0) + w.END)
F32_ZERO = b"\x43\0\0\0\0"


def refusal(data, error):
    with pytest.raises(error) as raised:
        import_wasm(data, "m.wasm")
    assert re.match(r"m\.wasm: offset 0x[0-9a-f]+(, function \d+)?: ", str(raised.value))
    return str(raised.value)


def each(*cases):
    return pytest.mark.parametrize(("data", "cause"), cases, ids=[cause for _, cause in cases])


def test_an_error_names_the_offset_and_the_function():
    data = one_function(const(1) + F32_ZERO + w.I32_ADD, results=I32)
    place = f"m.wasm: offset {len(data) - 2:#x}, function 0"
    assert (
        refusal(data, IRError) == f"{place}: i32.add needs [i32 i32], but the stack has [i32 f32]"
    )


@each(
    (b"", "not a WebAssembly binary"),
    (b"(module)", "wat2wasm converts"),
    (b"\0asm\2\0\0\0", "unknown version 2"),
    (HEADER + b"\x20\0", "unknown section 0x20"),
    (HEADER + b"\1\5\0", "has 5 bytes, but only 1 are left"),
    (HEADER + b"\1\2\0\0", "goes on after its contents"),
    (HEADER + b"\1\5\xff\xff\xff\xff\x0f", "4294967295 types cannot fit"),
    (HEADER + MEMORY + section(w.TYPE), "out of order"),
    (HEADER + b"\0\2\1\xff", "not UTF-8"),
    (HEADER + section(w.TYPE, w.signature()) + section(w.FUNCTION, b"\0"), "but 0 have code"),
    (HEADER + b"\x0c\1\1", "promises 1 data segments"),
    (one_function(b"\xff"), "function 0: unknown opcode 0xff"),
    (one_function(w.BLOCK), "unexpected end of the function"),
    (one_function(w.ELSE), "this else has no if"),
    (one_function(b"\x3f\1", middle=MEMORY), "one zero byte"),
    (one_function(b"", locals=[(0xFFFF_FFFF, I32), (1, I32)]), "4294967296 locals"),
)
def test_malformed(data, cause):
    assert cause in refusal(data, Malformed)


@each(
    (one_function(const(1)), "leaves [i32] on the stack"),
    (one_function(b"", results=I32), "end needs [i32], but the stack has []"),
    (one_function(const(1) + w.BLOCK + w.DROP + w.END), "drop needs [any]"),
    (one_function(w.UNREACHABLE + F32_ZERO + w.I32_ADD), "the stack has [f32]"),
    (one_function(const(1) + F32_ZERO + const(0) + b"\x1b"), "select needs [i32 i32]"),
    (one_function(const(1) + b"\x04\x7f" + const(1) + w.END), "needs an else"),
    (one_function(w.BLOCK + const(0) * 2 + b"\x0e\1\0\1" + w.END, results=I32), "take 1 and 0"),
    (one_function(b"\x0c\1"), "unknown label 1"),
    (one_function(get(2), params=I32, locals=[(1, I32)]), "unknown local 2"),
    (one_function(w.call(1)), "unknown function 1"),
    (one_function(b"\x02\1" + w.END), "unknown type 1"),
    (one_function(const(0) + b"\x11\0\0"), "unknown table 0"),
    (one_function(b"\x3f\0"), "unknown memory 0"),
    (one_function(const(0) + b"\x28\3\0", middle=MEMORY), "alignment of 8"),
    (one_function(const(0) + b"\x24\0", middle=CONSTANT), "which is immutable"),
    (HEADER + section(w.GLOBAL, I32 + b"\0" + F32_ZERO + w.END), "must give [i32], not [f32]"),
    (HEADER + section(w.GLOBAL, I32 + b"\0\x01" + w.END), "nop is not allowed"),
    (HEADER + section(w.GLOBAL, I32 + b"\0" + const(0) * 99 + w.END), "must be one instruction"),
    (HEADER + section(w.MEMORY, b"\1\2\1"), "above its maximum"),
    (HEADER + MEMORY + section(w.EXPORT, *[b"\1m\2\0"] * 2), "'m' is exported twice"),
)
def test_invalid(data, cause):
    assert cause in refusal(data, Invalid)


@each(
    (one_function(b"\xfd\x0c"), "SIMD"),
    (one_function(b"", params=b"\x7b"), "SIMD"),
    (one_function(b"", params=b"\x6f"), "reference types"),
    (HEADER + section(w.TABLE, *[b"\x70\0\1"] * 2), "reference types"),
    (one_function(b"\x12\0"), "tail call"),
    (one_function(b"\x06\x40"), "exception handling"),
    (one_function(b"\xfc\x09\0"), "bulk memory"),
    (HEADER + section(w.MEMORY, b"\3\1\1"), "threads"),
    (HEADER + section(w.MEMORY, b"\4\1"), "memory64"),
    (HEADER + section(w.MEMORY, b"\0\1", b"\0\1"), "multiple memories"),
    (HEADER + section(w.TYPE, b"\x5f\0"), "garbage collection"),
    (HEADER + section(w.GLOBAL, I32 + b"\0" + const(1) * 2 + w.I32_ADD + w.END), "extended const"),
    (b"\0asm\x0d\0\1\0", "component model"),
    (HEADER + section(w.IMPORT, b"\1a\1b\1\x70\0\1"), "importing a table"),
    (HEADER + section(w.IMPORT, b"\1a\1b\2\0\1"), "importing a memory"),
    (HEADER + section(w.IMPORT, b"\1a\1b\3\x7f\0"), "importing a global"),
)
def test_unsupported(data, cause):
    assert cause in refusal(data, Unsupported)


_TOO_DEEP = limits.MAX_IF_NESTING + 1
_WIDE = I32 * limits.MAX_ARITY


@each(
    (HEADER + section(w.MEMORY, b"\0" + w.leb(limits.MAX_PAGES + 1)), "1009 pages"),
    (one_function(b"", locals=[(limits.MAX_LOCALS + 1, I32)]), "50001 locals"),
    (one_function(const(0) * (limits.MAX_OPERANDS + 1)), "operand stack is deeper"),
    (one_function(b"", params=_WIDE + I32), "1001 parameters"),
    (one_function((const(0) + w.IF) * _TOO_DEEP + w.END * _TOO_DEEP), "ifs nest deeper"),
    (one_function(w.UNREACHABLE + w.call(0) * 1000, _WIDE, _WIDE), "values in all"),
)
def test_too_large(data, cause):
    assert cause in refusal(data, TooLarge)


def test_too_many_bytes():
    assert "limit of 32 MiB" in refusal(HEADER + bytes(limits.MAX_MODULE_BYTES), TooLarge)
    assert "limit of 8 MiB" in refusal(one_function(bytes(limits.MAX_CODE_BYTES)), TooLarge)


@each(
    (HEADER + MEMORY + section(w.DATA, b"\0" + const(65535) + w.END + b"\2ab"), "ends at 65537"),
    (HEADER + MEMORY + section(w.DATA, b"\0" + const(-1) + w.END + b"\0"), "ends at 4294967295"),
    (
        HEADER + section(w.TABLE, b"\x70\0\1") + section(w.ELEMENT, b"\0" + const(2) + b"\x0b\0"),
        "the table has a size of 1",
    ),
)
def test_a_segment_must_fit(data, cause):
    assert cause in refusal(data, Uninstantiable)


def fate(data):
    try:
        import_wasm(data)
    except WasmError as error:
        assert 0 <= error.offset <= len(data)
        return type(error)
    return None


def test_damage_gives_a_module_or_a_located_error():
    original, random = w.everything(), Random(0)
    assert fate(original) is None
    fates = Counter(fate(damaged(original, random)) for _ in range(2500))
    assert set(fates) >= {None, Malformed, Invalid, Unsupported, Uninstantiable}


def test_a_module_that_is_cut_off_in_its_code_is_malformed():
    data = w.everything()
    end_of_code = data.index(b"text") - 8
    assert {fate(data[:length]) for length in range(60, end_of_code)} == {Malformed}


_OPENERS = [w.BLOCK, w.LOOP, w.IF, b"\x02\0", b"\x03\0", b"\x04\0"]
_BRANCHES = [w.UNREACHABLE, b"\x0c\0", b"\x0d\1", b"\x0e\1\0\1", b"\x0f"]
_OTHERS = [w.ELSE, w.END, w.DROP, w.I32_ADD, const(0), get(0), b"\x1b"]


@given(st.lists(st.sampled_from(_OPENERS + _BRANCHES + _OTHERS), max_size=12))
def test_any_instructions_give_a_module_or_a_located_error(code):
    missing_ends = sum((piece in _OPENERS) - (piece == w.END) for piece in code)
    data = one_function(get(0) + b"".join(code) + w.END * missing_ends, I32, I32)
    assert fate(data) in (None, Malformed, Invalid)
