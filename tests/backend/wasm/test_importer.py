import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import Settings, Trap, data_of, elf_object, format_module, import_wasm, load, parse
from backend.ir.module import Returns, Run, Traps
from backend.wasm import limits, translate
from oracles.interp.interpreter import Interpreter
from tests.backend.wasm import support as w
from tests.backend.wasm.support import HEADER, I32, const, get, one_function, section, sized
from tests.support import assert_passes, needs_x86

MEMORY = section(w.MEMORY, b"\0\1")
GROW = one_function(get(0) + b"\x40\0", I32, I32, middle=MEMORY)


def result(module, *args, function="f"):
    return Interpreter(module).call(function, args)


def test_the_module_is_that_of_its_text():
    translation = translate(w.everything())
    assert format_module(translation.module) == format_module(parse(translation.text))
    assert "wasm_f1_main" in translation.module.functions
    assert translation.imports == {"host": ("env", "host")}


def test_a_trap_has_its_line_in_the_text():
    translation = translate(one_function(const(1) + get(0) + b"\x6e", I32, I32))
    (site,) = Interpreter(translation.module).run(Run("f", (0,))).trace
    assert "divu.i32" in translation.text.split("\n")[site.line - 1]


def test_an_empty_module_and_a_damaged_name_section():
    assert import_wasm(HEADER + b"\0" + sized(sized("name") + b"\1\x7f")).definitions() == []


# Names


def with_names(imports, exports):
    """Export number n gives n, after it has called every import."""
    calls = b"".join(w.call(index) + w.DROP for index in range(len(imports)))
    return b"".join(
        [
            HEADER,
            section(w.TYPE, w.signature(results=I32)),
            section(w.IMPORT, *[sized(source) + sized(name) + b"\0\0" for source, name in imports]),
            section(w.FUNCTION, *[b"\0"] * len(exports)),
            MEMORY,
            section(
                w.EXPORT, *[w.export(name, len(imports) + n) for n, name in enumerate(exports)]
            ),
            section(w.CODE, *[w.body(calls + const(n)) for n in range(len(exports))]),
        ]
    )


_LEGAL = ["", "main", 'a "b"\\\n; c', "é☃\u2028", "nan", "call", "run", "wasm_f0", "wasm1_memory"]


def test_names_stay_text(referee):
    exports = [*_LEGAL, "__trine_state", "wasm.__trine_state", "a\0b"]
    imports = [("env", "main"), ("env", "log"), ("other", "log"), ("env", "log"), ("", "__trine_")]
    translation = translate(with_names(imports, exports))
    renamed = {name: ours for name, ours in translation.exports.items() if name != ours}
    assert renamed == {"__trine_state": "wasm.__trine_state#2", "a\0b": "a\\0b"}
    assert list(translation.module.externs) == ["env.main", "log", "other.log", "wasm.__trine_"]

    runs = [Run(translation.exports[name], (), Returns((n,))) for n, name in enumerate(exports)]
    assert_passes(referee, format_module(translation.module._replace(runs=tuple(runs))))


def test_every_import_can_be_an_elf_symbol():
    module = import_wasm(with_names([("env", ""), ("env", "main")], ["main"]))
    assert list(module.externs) == ["env.", "env.main"]
    assert b"\0env.main\0" in elf_object(module, Settings(), name="names")


_PIECES = ["", "a", ".", "#2", "\0", "\\0", '"', "__trine_", "wasm", "_", "1", "f0", "memory"]
_NAMES = st.lists(st.sampled_from(_PIECES), max_size=3).map("".join)


@given(st.lists(st.tuples(_NAMES, _NAMES), max_size=5), st.lists(_NAMES, max_size=5, unique=True))
def test_names_never_collide(imports, exports):
    translation = translate(with_names(imports, exports))
    assert sorted(translation.imports.values()) == sorted(set(imports))
    for number, name in enumerate(exports):
        assert result(translation.module, function=translation.exports[name]) == Returns((number,))


# Memory


def test_only_a_memory_that_can_grow_has_room_to():
    def pages(data, **options):
        translation = translate(data, **options)
        return translation.module.data[translation.memory].size // limits.PAGE_BYTES

    assert pages(one_function(b"", middle=MEMORY)) == 1
    assert pages(GROW) == limits.MAX_PAGES
    assert pages(GROW, spare_pages=2) == 3


@pytest.mark.parametrize("spare", [0, 2])
def test_growth_fails_past_the_spare_pages(spare):
    module = translate(GROW, spare_pages=spare).module
    assert result(module, spare) == Returns((1,))
    assert result(module, spare + 1) == Returns((0xFFFF_FFFF,))


def test_the_text_is_short_wherever_the_segments_lie():
    memory = section(w.MEMORY, b"\0" + w.leb(100))
    segments = section(w.DATA, b"\0" + const(6_000_000) + w.END + sized("x"))
    translation = translate(one_function(b"", middle=memory, after=segments))
    assert len(translation.text) < 200
    assert translation.module.data[translation.memory].initial == bytes(6_000_000) + b"x"


@needs_x86
@pytest.mark.parametrize("instruction", [b"\xfc\x0a\0\0", b"\xfc\x0b\0"], ids=["copy", "fill"])
def test_every_short_length_and_overlap(instruction):
    data = one_function(get(0) + get(1) + get(2) + instruction, I32 * 3, middle=MEMORY)
    translation = translate(data)
    library = load(translation.module)
    memory, before = data_of(library, translation.memory)[:256], bytes(range(256))
    for length in range(131):
        for source in range(10, 91):
            memory[:] = before
            library.f(50, source, length)
            copies = instruction[1] == 0x0A
            written = before[source : source + length] if copies else bytes([source]) * length
            assert bytes(memory) == before[:50] + written + before[50 + length :]


# The start function


def with_start(code):
    counter = section(w.GLOBAL, I32 + b"\1" + const(0) + w.END)
    return b"".join(
        [
            HEADER + section(w.TYPE, w.signature(results=I32), w.signature()),
            section(w.FUNCTION, b"\0", b"\1") + counter + section(w.EXPORT, w.export("f")),
            bytes([w.START]) + sized(b"\1"),
            section(w.CODE, w.body(b"\x23\0"), w.body(code)),
        ]
    )


def test_the_start_function_runs_once():
    instance = Interpreter(import_wasm(with_start(b"\x23\0" + const(1) + w.I32_ADD + b"\x24\0")))
    assert [instance.call("f", []) for _ in range(2)] == [Returns((1,))] * 2


def test_nothing_runs_after_the_start_function_has_trapped():
    instance = Interpreter(import_wasm(with_start(const(0) * 2 + b"\x6e" + w.DROP)))
    assert [instance.call("f", []) for _ in range(2)] == [Traps("div_zero"), Traps("unreachable")]


# Size and depth

_MANY = 2 * 12_000


@pytest.mark.parametrize(
    "code",
    [
        get(0) + (const(0) + w.I32_ADD) * (_MANY // 2 + 1),
        w.BLOCK * _MANY + b"\x0c" + w.leb(_MANY - 1) + w.END * _MANY + get(0),
        (get(0) + w.IF) * limits.MAX_IF_NESTING + w.END * limits.MAX_IF_NESTING + get(0),
    ],
    ids=["operators", "blocks", "ifs"],
)
def test_deep_code(code):
    assert result(import_wasm(one_function(code, I32, I32)), 7) == Returns((7,))


def test_unused_locals_cost_nothing():
    translation = translate(one_function(get(49_999), results=I32, locals=[(50_000, I32)]))
    assert len(translation.text) < 200
    assert result(translation.module) == Returns((0,))


def test_a_nan_that_only_arithmetic_sees_is_not_tested_for():
    root = get(0) + b"\x9f\x21\0" + get(0)
    assert "uno" not in translate(one_function(root + b"\xaa", w.F64, I32)).text
    assert "uno" in translate(one_function(root, w.F64, w.F64)).text


def runaway(work, wide_code):
    """`f` does `work`. Function 1 has `wide_code`, and function 2 takes 400 values."""
    too_long_to_inline = b"".join(get(index) + get(0) + b"\x36\0\0" for index in range(50))
    return b"".join(
        [
            HEADER + section(w.TYPE, w.signature(I32), w.signature(I32 * 400)),
            section(w.FUNCTION, b"\0", b"\0", b"\1") + section(w.TABLE, b"\x70\0\1") + MEMORY,
            section(w.EXPORT, w.export("f")),
            section(w.ELEMENT, b"\0" + const(0) + w.END + w.vector([b"\2"])),
            section(w.CODE, w.body(work), w.body(wide_code), w.body(too_long_to_inline)),
        ]
    )


_RECURSE = get(0) + w.call(0)
_LOADS = b"".join(const(4 * index) + b"\x28\0\0" for index in range(400))
RUNAWAYS = {
    "small": runaway(_RECURSE, b""),
    "many values": runaway(_LOADS + _RECURSE + w.call(2), b""),
    "a wide call to inline": runaway(_RECURSE + get(0) + w.call(1), const(0) * 400 + w.call(2)),
    "a wide tail call elsewhere": runaway(_RECURSE, const(0) * 401 + b"\x11\1\0"),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_runaway_recursion_is_a_defined_trap(name):
    assert result(import_wasm(RUNAWAYS[name]), 0) == Traps("stack_overflow")


@needs_x86
@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("name", RUNAWAYS)
def test_runaway_recursion_spares_the_host(name, level):
    library = load(import_wasm(RUNAWAYS[name]), Settings(level))
    for _ in range(2):
        with pytest.raises(Trap, match="stack_overflow"):
            library.f(0)


def test_the_stack_can_be_chosen():
    countdown = get(0) + w.IF + get(0) + const(-1) + w.I32_ADD + w.call(0) + w.END
    module = translate(one_function(countdown, I32), stack_bytes=10_000).module
    assert result(module, 30) == Returns(())
    assert result(module, 500) == Traps("stack_overflow")
