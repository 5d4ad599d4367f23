import ctypes
import gc
import math

import pytest

from backend import IRError, Raised, Settings, Trap, address_of, data_of, load, parse, set_context
from tests.support import ROOT, needs_x86

pytestmark = needs_x86


def test_every_type_goes_in_and_comes_out():
    params = "a: i8, b: i16, c: i32, d: i64, e: f32, f: f64, g: cc, h: ptr, i: v128, j: v256"
    types = ", ".join(param.split()[1] for param in params.split(", "))
    same = load(
        parse(f"func same({params}) -> {types} {{ return a, b, c, d, e, f, g, h, i, j }}")
    ).same
    result = same(255, -2, 3, 1 << 63, 1e39, 2, True, None, 1, bytes(range(32)))
    assert result == (
        -1,
        -2,
        3,
        -(1 << 63),
        math.inf,
        2.0,
        True,
        0,
        b"\1" + bytes(15),
        bytes(range(32)),
    )


def test_bad_arguments():
    library = load(parse("func f(a: i8) { }"))
    assert library.f(1) is None
    with pytest.raises(OverflowError, match="256 does not fit in i8"):
        library.f(256)
    with pytest.raises(TypeError, match="must be 1 values, not 0"):
        library.f()
    with pytest.raises(TypeError, match="cannot be passed as i8"):
        library.f(1.5)
    with pytest.raises(AttributeError, match="did you mean 'f'"):
        library.F  # noqa: B018


def test_traps_and_raises_are_exceptions_and_leave_the_library_usable():
    library = load(
        parse("""func inner(a: i64) -> i64 {
      if lts.i64(a, 0) { raise a }
      return divu.i64(6, a)
    }
    func outer(a: i64) -> i64, i64, i64 { return call inner(a), 1, 2 }""")
    )
    with pytest.raises(Trap, match="div_zero at line 3"):
        library.outer(0)
    with pytest.raises(Raised) as raised:
        library.outer(-5)
    assert (raised.value.value, raised.value.trace) == (-5, (("inner", 2), ("outer", 5)))
    assert library.outer(2) == (3, 1, 2)


CALLS_OUT = """
extern python(i32, f64) -> f64, i8
extern labs(i64) -> i64
func f(a: i32) -> f64, i64 {
  var x: f64
  var small: i8
  x, small = call python(a, 0.5)
  return x, call labs(sx.i64.i8(small))
}
func last(a: i32) -> f64, i8 { tailcall python(a, 1) }
"""


def test_externs_and_their_exceptions():
    externs = {"python": lambda a, x: (x / a, -3), "labs": ctypes.CDLL(None).labs}
    library = load(parse(CALLS_OUT), externs=externs)
    assert library.f(2) == (0.25, 3)
    for function in library.f, library.last:
        with pytest.raises(ZeroDivisionError):
            function(0)
    assert library.last(4) == (0.25, -3)
    with pytest.raises(IRError, match="extern 'python' needs"):
        load(parse(CALLS_OUT))


@pytest.mark.parametrize("call", ["call again(n)", "call via_tail(n)", "call unary[&again](n)"])
def test_roots_under_foreign_frames_are_found(call):
    module = parse(f"""
    sig unary(i64) -> i64
    extern again(i64) -> i64
    func via_tail(n: i64) -> i64 {{ tailcall again(n) }}
    func f(n: i64) -> i64 {{
      var box: ref = alloc.ref(0, 8)
      setfield.i64(box, 0, n)
      if eq.i64(n, 0) {{ raise 0 }}
      return add.i64({call}, field.i64(box, 0))
    }}""")

    def again(n):
        try:
            return library.f(n - 1)
        except Raised:
            return library.f(0) if n < 0 else 0

    library = load(module, Settings(nursery=0), externs={"again": again})
    assert [library.f(4), library.f(5)] == [10, 15]


def test_garbage_is_collected_and_a_full_heap_traps():
    library = load(
        parse("""
    func churn(rounds: i32, keep: cc) {
      var chain: ref
      loop {
        if eq.i32(rounds, 0) { return }
        var new: ref = alloc.ref(1, 100000)
        setfield.ref(new, 0, select.ref(keep, chain, null))
        chain, rounds = new, sub.i32(rounds, 1)
      }
    }""")
    )
    library.churn(4000, False)
    with pytest.raises(Trap, match="out_of_memory"):
        library.churn(4000, True)
    library.churn(10, True)


def test_data_constants_and_the_context():
    module = parse("""
    data cell: 2 = "07"
    const step: i8 = 1
    func bump(p: ptr) -> i8 {
      store.i8(p, add.i8(load.i8(&cell), $step))
      return load.i8(context.ptr())
    }""")
    library = load(module, constants={"step": 10})
    assert library.bump(address_of(library, "cell")) == 0
    set_context(library, address_of(library, "cell"))
    assert library.bump(address_of(library, "cell") + 1) == 17
    assert bytes(data_of(library, "cell")) == bytes([17, 27])


def test_a_function_outlives_its_library_object():
    trees = load(parse((ROOT / "corpus/seeds/heap.ir").read_text("utf-8"))).trees
    gc.collect()
    assert trees(14)[0] == 2 * (2**15 - 16)


def test_settings_that_do_not_exist_are_refused():
    with pytest.raises(ValueError, match="registers must be one of"):
        load(parse("func f() { }"), Settings(registers=2))


def test_a_trap_that_foreign_code_ignored_is_not_reported_later():
    inner = load(parse("func f(a: i8) -> i8 { return divu.i8(6, a) }"))
    outer = parse("extern g(i8) -> i8\nfunc f(a: i8) -> i8 { return call g(a) }")
    load(outer, externs={"g": address_of(inner, "f")}).f(0)
    assert inner.f(2) == 3
