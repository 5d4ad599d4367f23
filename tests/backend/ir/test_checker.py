import pytest

from backend.ir.errors import IRError
from backend.ir.parser import parse

HELPERS = """
data d: 8
func none() { }
func two() -> i8, i8 { return 1, 2 }
"""


def check(body, results=""):
    return parse(f"func f(a: i8, w: i64, c: cc) {results} {{\n{body}\n}}{HELPERS}")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a = add.i8(a, w)", "2:15: add.i8 needs i8 here, but 'w' is i64"),
        ("a = add.i8(a)", "takes 2 values, not 1"),
        ("a = add.i8(a, a, 1)", "takes 2 values, not 3"),
        ("a = add.i64(w, w)", "add.i64 gives i64"),
        ("a, w = 1", "takes 2 values, not 1"),
        ("a, a = 1, 2", "assigned twice"),
        ("a, w = call two()", "returns i8, i8, but this needs i8, i64"),
        ("a = call two()", "needs exactly one"),
        ("call none(1)", "takes 0 values, not 1"),
        ("if a { }", "needs cc"),
        ("a = bits.i8(a, a, 0)", "must be literals"),
        ("a = bits.i8(a, 8, 0)", "high < 8"),
        ("a = bits.i8(a, 1, 2)", "low <= high"),
        ("store.cc(&d, c)", "cannot be stored"),
        ("a = load.i8(&nothing)", "unknown"),
        ("switch.i8 a { case 255 { } case -1 { } }", "case -1 appears twice"),
        ("switch.cc c { }", "needs an integer type"),
        ("goto nowhere", "unknown label"),
        ("x:\nx:", "defined twice"),
        ("goto x\ncatch { } with h { x: }", "would enter"),
        ("goto x\na = let { x: } in a", "would enter"),
        ("catch { } with g { goto x } with h { x: }", "would enter"),
        ("catch { exit h } with h(p: i8) { }", "takes 1 value, not 0"),
        ("stack s: 4\nstack s: 4", "declared twice"),
        ("stack s: 99999999", "MiB of stack slots"),
        ("var inf: f32\ninf = 1", "reserved"),
        ("store.ref(&d, null)", "cannot be stored"),
        ("var r: ref = alloc.ref(w, 8)", "must be literals"),
        ("a = add.i8[heap](a, a)", "has no region"),
        ("try { tailcall none() } except (e: i64) { }", "inside a try"),
        ("tailcall two()", "returns i8, i8, but this needs nothing"),
        ("try { } except (e: i8) { }", "an exception is an i64"),
        ("goto x\ntry { x: } except (e: i64) { }", "would enter"),
        ("goto *null [x]\ntry { } except (e: i64) { x: }", "would enter"),
        ("if c chance 2 { }", "from 0 to 1"),
        ("return a", "takes 0 values, not 1"),
    ],
)
def test_refused(body, cause):
    with pytest.raises(IRError) as caught:
        check(body)
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("body", "runs_off"),
    [
        ("", True),
        ("if c { return 1 }", True),
        ("switch.i8 a { case 1 { return 1 } }", True),
        ("catch { loop { exit h } } with h { }", True),
        ("if c { goto x }\nreturn 1\nx:", True),
        ("a = let { goto x } in a\nreturn 1\nx:", True),
        ("if c { return 1 } else { trap unreachable }", False),
        ("switch.i8 a { case 1 { return 1 } default { return 2 } }", False),
        ("try { call none()\nreturn 1 } except (e: i64) { }", True),
        ("try { raise 1 } except (e: i64) { tailcall f(a, w, c) }", False),
        ("loop { }", False),
        ("catch { return 1 } with never { }", False),
        ("x:\ngoto x", False),
        ("goto x\nloop { x: }", False),
    ],
)
def test_a_function_with_results_must_not_run_off_its_end(body, runs_off):
    if runs_off:
        with pytest.raises(IRError, match="can reach its end"):
            check(body, "-> i8")
    else:
        assert check(body, "-> i8").functions["f"].results


def test_anynan_is_not_an_argument():
    with pytest.raises(IRError, match="cannot be arguments"):
        parse("func f(x: f32) { }\nrun f(anynan)")
