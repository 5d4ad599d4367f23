"""Shapes that are too large for the generator to make often."""

from backend import Settings, parse
from backend.regalloc.problem import Event
from tests.support import assert_passes


def test_deep_expression(referee):
    nest = "add.i32(1, " * 2000 + "a" + ")" * 2000
    assert_passes(referee, f"func f(a: i32) -> i32 {{ return {nest} }}\nrun f(1) == 2001")


def test_deep_statements(referee):
    nest = "if gtu.i32(a, 0) { a = sub.i32(a, 1)\n" * 1000 + "}" * 1000
    text = f"func f(a: i32) -> i32 {{ {nest}\nreturn a }}\nrun f(1005) == 5\nrun f(7) == 0"
    assert_passes(referee, text)


def test_many_cases(referee):
    cases = "\n".join(f"case {3 * number} {{ return {number} }}" for number in range(1000))
    runs = "run f(2997) == 999\nrun f(1) == -1\nrun f(0) == 0"
    assert_passes(
        referee, f"func f(a: i16) -> i32 {{ switch.i16 a {{ {cases} }} return -1 }}\n{runs}"
    )


def test_many_parameters_and_results(referee):
    types = ["i8", "f32", "i64", "f64", "i16"] * 40
    names = [f"p{index}" for index in range(200)]
    params = ", ".join(map("{}: {}".format, names, types))
    values = ", ".join(str(index % 100) for index in range(200))
    all_names, results = ", ".join(names), ", ".join(types)
    text = f"""
    func same({params}) -> {results} {{ return {all_names} }}
    func f({params}) -> {results} {{
      {all_names} = call same({all_names})
      return {all_names}
    }}
    run f({values}) == {values}"""
    assert_passes(referee, text)


def test_deep_recursion_and_a_large_slot(referee):
    text = """
    func sum(n: i64) -> i64 {
      if eq.i64(n, 0) { return 0 }
      return add.i64(n, call sum(sub.i64(n, 1)))
    }
    func far() -> i8, i8 {
      stack big: 1000001
      store.i8(offset.ptr(&big, 1000000), 7)
      return load.i8(offset.ptr(&big, 1000000)), load.i8(&big)
    }
    run sum(50000) == 1250025000
    run far() == 7, 0"""
    assert_passes(referee, text)


def test_ten_thousand_blocks(backend_referee):
    ladder = [f"if eq.i32(a, {number}) {{ return {-number} }}" for number in range(5000)]
    text = "\n".join(["func f(a: i32) -> i32 {", *ladder, "return 1 }", "run f(4999) == -4999"])
    assert backend_referee.examine(parse(text), [Settings()]).failures == []


def test_a_crowd_of_live_values(backend_referee):
    made = [f"var v{number}: i64 = mul.i64(a, {number + 3})" for number in range(400)]
    used = [f"a = sub.i64(v{number}, a)" for number in range(400)]
    text = "\n".join(["func f(a: i64) -> i64 {", *made, *used, "return a }", "run f(7)"])
    trial = backend_referee.examine(parse(text), [Settings(allocator="coloring")])
    assert trial.failures == [] and Event.THINNED.value in trial.events


def test_a_loop_with_more_invariants_than_are_hoisted(backend_referee):
    step = "if ltu.i64(a, {0}) {{ a = divu.i64(xor.i64(a, {0}), mul.i64(b, {1})) }}"
    body = [step.format(number << 40, number) for number in range(3, 123)]
    head = "func f(a: i64, b: i64, n: i8) -> i64 {\nagain: n = sub.i8(n, 1)"
    tail = "if gts.i8(n, 0) { goto again }\nreturn a }\nrun f(7, 1, 3)"
    assert_passes(backend_referee, "\n".join([head, *body, tail]))
