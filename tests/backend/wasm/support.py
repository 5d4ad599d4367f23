"""Ways to make a module: from the text format with wabt, or byte by byte without it."""

import shutil
import subprocess

import pytest

needs_wabt = pytest.mark.skipif(not shutil.which("wat2wasm"), reason="needs wabt")

HEADER = b"\0asm\1\0\0\0"
I32, I64, F32, F64 = b"\x7f", b"\x7e", b"\x7d", b"\x7c"
TYPE, IMPORT, FUNCTION, TABLE, MEMORY, GLOBAL, EXPORT, START, ELEMENT, CODE, DATA = range(1, 12)

UNREACHABLE, ELSE, END, DROP, I32_ADD = b"\x00", b"\x05", b"\x0b", b"\x1a", b"\x6a"
BLOCK, LOOP, IF = b"\x02\x40", b"\x03\x40", b"\x04\x40"


def from_text(text, *flags):
    command = ["wat2wasm", "-", "--output=-", *flags]
    result = subprocess.run(command, input=text.encode(), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def leb(number, signed=False):
    encoded = bytearray()
    while True:
        low, number = number & 0x7F, number >> 7
        is_last = number == (-1 if signed and low & 0x40 else 0)
        encoded.append(low if is_last else low | 0x80)
        if is_last:
            return bytes(encoded)


def sized(contents):
    contents = contents.encode() if isinstance(contents, str) else contents
    return leb(len(contents)) + contents


def vector(items):
    return leb(len(items)) + b"".join(items)


def section(number, *items):
    return bytes([number]) + sized(vector(items))


def signature(params=b"", results=b""):
    return b"\x60" + sized(params) + sized(results)


def body(code, *runs_of_locals):
    return sized(vector([leb(count) + type for count, type in runs_of_locals]) + code + END)


def export(name, function=0):
    return sized(name) + b"\0" + leb(function)


def const(number):
    return b"\x41" + leb(number, signed=True)


def get(local):
    return b"\x20" + leb(local)


def call(function):
    return b"\x10" + leb(function)


def one_function(code, params=b"", results=b"", locals=(), middle=b"", after=b""):
    """It is exported as `f`. `middle` has the sections from tables to globals."""
    return b"".join(
        [
            HEADER,
            section(TYPE, signature(params, results)),
            section(FUNCTION, b"\0"),
            middle,
            section(EXPORT, export("f")),
            section(CODE, body(code, *locals)),
            after,
        ]
    )


def everything():
    """A small module with every section, and most kinds of instruction."""
    first = [
        BLOCK + LOOP + get(0) + b"\x0e\x02\x01\x01\x01" + END + END,  # br_table
        get(0) + b"\x04\x7f" + const(1) + ELSE + b"\x23\x00" + END + b"\x24\x00",  # if, globals
        const(8) + get(0) + b"\x2d\x00\x01" + b"\x36\x02\x04",  # a load and a store
        const(0) + const(1) + const(2) + b"\xfc\x0a\x00\x00",  # memory.copy
        const(1) + b"\x40\x00" + b"\x22\x01",  # memory.grow, local.tee
        b"\x02\x00" + get(0) + b"\x0d\x00" + b"\xb2\x91\xbc" + END,  # a parameter, br_if, floats
        get(0) + get(1) + b"\x1b" + const(1) + b"\x11\x00\x00" + call(0),  # select, calls
    ]
    return b"".join(
        [
            HEADER,
            section(TYPE, signature(I32, I32), signature()),
            section(IMPORT, sized("env") + sized("host") + b"\0\0"),
            section(FUNCTION, b"\0", b"\1"),
            section(TABLE, b"\x70\0\4"),
            section(MEMORY, b"\1\1\2"),
            section(GLOBAL, I32 + b"\1" + const(7) + END),
            section(EXPORT, export("f", 1), sized("g") + b"\3\0"),
            bytes([START]) + sized(b"\2"),
            section(ELEMENT, b"\0" + const(1) + END + vector([b"\0", b"\1"])),
            section(CODE, body(b"".join(first), (2, I32)), body(const(3) + b"\x24\x00")),
            section(DATA, b"\0" + const(2) + END + sized("text")),
            b"\0" + sized(sized("name") + b"\1" + sized(vector([b"\1" + sized("main")]))),
        ]
    )
