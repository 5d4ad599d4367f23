import json

import pytest

from tests.support import trine

DIVISION = "func f(x: i8) -> i8 {\n  return divs.i8(x, 3)\n}\nrun f(-7)"
LOOP = """func f(n: i32) -> i32 {
  var a: i32 = 1
  var b: i32 = 2
  loop {
    if eq.i32(n, 0) { return sub.i32(a, b) }
    a, b, n = b, a, sub.i32(n, 1)
  }
}
run f(1)"""
SPILL = """extern g()
func f(v: v128) -> v128 { call g()\n return v }
run f(0x11112222333344445555666677778888)"""
CHECK = "func f(x: i32) { checkbound.i32(and.i32(x, 7), 7) }\nrun f(7)"
PLUS_ZERO = "func f(x: f64) -> f64 {\n  return neg.f64(add.f64(x, 0.0))\n}\nrun f(-0.0)"
# Only the passes bring the constant to the place where selection gets it wrong.
EXPOSED = "func f(x: i64) -> i64 { return add.i64(x, shl.i64(1, 31)) }\nrun f(0)"
MAYBE = "var y: i16 = 0\nif c {{ y = {} }}\nreturn y"


def explained(bug, text, folder):
    (folder / "f.ir").write_text(text)
    result = trine("plant", bug, "explain", "--json", folder / "f.ir")
    assert result.returncode == 1, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("bug", "text", "stage", "rule"),
    [
        ("lost-swap", LOOP, "selection", ""),
        ("vector-spill", SPILL, "allocation", "a spill loses part of an xmm register"),
        ("bound-off-by-one", CHECK, "remove_bounds_checks", ""),
        ("unsigned-immediate", EXPOSED, "selection", "two_address"),
    ],
)
def test_the_stage_and_the_rule(bug, text, stage, rule, tmp_path):
    facts = explained(bug, text, tmp_path)
    assert (facts["blame"], facts["stage"], facts["rule"]) == ("backend", stage, rule)


def test_a_wrong_value_in_a_register(tmp_path):
    facts = explained("sign-extension", DIVISION, tmp_path)
    assert (facts["expected"], facts["actual"]) == ("f(-7) == -2", "f(-7) == 83")
    assert facts["rule"] == "divide_signed_by_constant"
    first = facts["first_difference"]
    assert [first[key] for key in ("expected", "actual", "line")] == ["-2", "83", 2]
    assert (first["instruction"], first["register"]) == ("ret", "al")


def test_a_wrong_rewrite(tmp_path):
    facts = explained("plus-zero", PLUS_ZERO, tmp_path)
    assert (facts["stage"], facts["rule"]) == ("apply_algebra", "neutral_zero")
    assert "add.f64" in facts["before"]
    assert "add.f64" not in facts["after"]
    first = facts["first_difference"]
    assert [first[key] for key in ("expected", "actual", "line")] == ["0.0", "-0.0", 2]
    assert first["instruction"].startswith("xorps")


def test_a_file_that_passes_has_nothing_to_explain(tmp_path):
    (tmp_path / "f.ir").write_text(DIVISION)
    result = trine("explain", tmp_path / "f.ir")
    assert (result.returncode, "nothing to explain" in result.stderr) == (2, True)


def test_a_wrong_store_of_a_constant(tmp_path):
    text = "data d: 8\nfunc f() {\n  store.i64(&d, 0xffffffff)\n}\nrun f()"
    facts = explained("unsigned-immediate", text, tmp_path)
    first = facts["first_difference"]
    assert (facts["rule"], first["line"], first["actual"]) == ("store", 3, "-1")
    assert first["instruction"].startswith("mov qword ptr")


@pytest.mark.parametrize(
    ("bug", "body", "rule"),
    [
        ("elided-extension", "return narrow.i16.i64(zx.i64.i8(mul.i8(1, x)))", "elided_extension"),
        ("elided-extension", MAYBE.format("zx.i16.i8(mul.i8(1, x))"), "elided_extension"),
        ("sign-extension", MAYBE.format("sx.i16.i8(x)"), "extend"),
    ],
)
def test_a_copy_is_not_blamed_for_what_it_passes_on(bug, body, rule, tmp_path):
    text = f"func f(x: i8, c: cc) -> i16 {{\n{body}\n}}\nrun f(-1, true)"
    assert explained(bug, text, tmp_path)["rule"] == rule


def test_a_wrong_ref_is_seen_before_it_faults(tmp_path):
    text = """func g(a: i8, b: i8, c: i8, d: i8, e: i8, f: i8, n: i64, r: ref) -> i64 {
      return field.i64(r, 0)
    }
    func f() -> i64 { tailcall g(0, 0, 0, 0, 0, 0, 7, alloc.ref(0, 8)) }
    run f()"""
    first = explained("tail-argument-order", text, tmp_path)["first_difference"]
    assert (first["expected"], first["actual"]) == ("anyref", "0x7")


def test_a_misaligned_operand_is_blamed_on_its_own_rule_though_the_run_traps(tmp_path):
    text = """data d: 8
    func f(x: f32, n: i32) -> f32 {
      var y: f32 = copysign.f32(x, load.f32(offset.ptr(&d, 4)))
      checkbound.i32(n, 1)
      return y
    }
    run f(1.0, 2)"""
    assert explained("wide-float-load", text, tmp_path)["rule"].startswith("copy_sign")
