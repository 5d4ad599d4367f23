"""What the interpreter calls undefined or inconclusive, and what it lets through."""

import pytest

from backend.ir.parser import parse
from oracles.interp.engine import Budget
from oracles.interp.interpreter import Interpreter
from oracles.outcome import Aborted, Problem


def ending_of(body, budget=Budget(steps=10_000)):  # noqa: B008
    module = parse(f"""func f(x: f64, w: i64, c: cc, p: ptr) {{ {body} }}
    data d: 16
    sig nullary()
    func none() {{ }}
    func keep(q: ptr) {{ store.i8(q, 0) }}
    func hand_over() {{ stack t: 1
      tailcall keep(&t) }}
    data e: 8 = "01"
    func dead() -> ptr {{ stack s: 8
      return &s }}
    run f(0, 0, false, null)""")
    return Interpreter(module, budget).run(module.runs[0]).ending


COMPUTED_NAN = "div.f64(x, x)"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"w = bitcast.i64.f64({COMPUTED_NAN})", "computed NaN"),
        (f"w = bitcast.i64.f64(neg.f64({COMPUTED_NAN}))", "computed NaN"),
        (f"x = copysign.f64(1, {COMPUTED_NAN})", "computed NaN"),
        (f"store.f64(&d, {COMPUTED_NAN})\nw = load.i64(&d)", "computed NaN as i64"),
        (f"store.f64(&d, {COMPUTED_NAN})\nstore.i8(&d, 0)\nx = load.f64(&d)", "as f64"),
        ("store.ptr(&d, &e)\nw = load.i64(&d)", "an address"),
        ("store.ptr(&d, &e)\np = load.ptr(offset.ptr(&d, 1))", "an address"),
        ("w = load.i64(offset.ptr(&d, 9))", "8 bytes at offset 9 of 'd', which has 16"),
        ("store.i8(offset.ptr(&d, -1), 0)", "offset -1"),
        ("w = load.i64(p)", "through null"),
        ("w = load.i64(call dead())", "dead stack slot"),
        ("w = load.i64(load.ptr(&e))", "other bytes than a pointer's"),
        ("c = eq.ptr(load.ptr(&e), null)", "other bytes than a pointer's"),
        ("c = eq.ptr(call dead(), &d)", "dead stack slot"),
        ("c = eq.ptr(offset.ptr(&d, 16), &e)", "out-of-range"),
        ("c = eq.ptr(offset.ptr(&d, 99), null)", "out-of-range"),
        ("store.f32(&d, sqrt.f32(-1))\nstore.v64(&e, load.v64(&d))\nw = load.i64(&e)", "NaN"),
        ("call nullary[&dead]()", "wrong signature"),
        ("call nullary[offset.ptr(&none, 1)]()", "not a function's"),
        ("call nullary[&d]()", "not a function's"),
        ("w = load.i64(&none)", "which has 0"),
        ("a: b: c = eq.ptr(&a, &b)", "compares a label"),
        ("b: a:\ngoto *&a [b]", "outside its list"),
        ("store.i8[one](&d, 0)\nw = load.i64[two](&d)", "as region two, and before as one"),
        ("w = load.i64(&d)\ninit.i8(offset.ptr(&d, 7), 0)", "accessed before"),
        ("kill w\nw = add.i64(w, 1)", "after it was killed"),
        ("store.i8(module.ptr(), 0)", "module's information"),
        ("w = field.i64(null, 0)", "through null"),
        ("w = field.i64(alloc.ref(1, 8), 7)", "ref field as i64"),
        ("w = field.i64(alloc.ref(1, 8), 9)", "which has 16"),
        ("c = eq.ref(null, field.ref(alloc.ref(2, 8), 4))", "no ref field"),
    ],
)
def test_undefined(body, reason):
    ending = ending_of(body)
    assert ending.problem is Problem.UNDEFINED
    assert reason in ending.detail
    assert ending.detail.startswith(f"line {1 + body.count(chr(10))}:")


@pytest.mark.parametrize(
    "body",
    [
        "w = bitcast.i64.f64(neg.f64(nan:0x1))",
        f"x = copysign.f64({COMPUTED_NAN}, 1)",
        f"store.f64(&d, {COMPUTED_NAN})\nx = load.f64(&d)",
        f"store.f64(&d, {COMPUTED_NAN})\nstore.i64(&d, 1)\nw = load.i64(&d)",
        "store.ptr(&d, null)\nw = load.i64(&d)",
        "c = eq.ptr(load.ptr(&d), null)",
        "p = load.ptr(&e)",
        "c = eq.ptr(offset.ptr(&d, 99), &d)",
        "w = load.i64(offset.ptr(offset.ptr(&d, -1000), 1008))",
        "store.ptr(&d, call dead())",
        "store.i8[one](&d, 0)\nw = load.i64(&d)\nstore.i8[two](offset.ptr(&d, 1), 0)",
        "kill w\nw = 1\nlive w",
        "a: c = and.cc(eq.ptr(&a, &a), eq.ptr(&none, &dead))",
    ],
)
def test_defined(body):
    assert not isinstance(ending_of(body), Aborted)


def test_a_tail_call_ends_the_callers_slots():
    assert "dead stack slot" in ending_of("call hand_over()").detail


def test_endless_allocation_is_inconclusive():
    ending = ending_of("var r: ref\nloop { r = alloc.ref(0, 8) }", Budget(heap_bytes=10_000))
    assert "allocates more than" in ending.detail


def test_an_endless_loop_is_inconclusive():
    assert ending_of("loop { }").problem is Problem.INCONCLUSIVE


def test_endless_recursion_is_inconclusive():
    ending = ending_of("call f(x, w, c, p)", Budget(frame_bytes=1 << 20))
    assert ending.problem is Problem.INCONCLUSIVE
    assert "frames" in ending.detail
