import os
import signal

import pytest

from ci.wasm.instances import DEFAULT_ENGINES
from ci.wasm.isolation import Died, each_in_a_child
from ci.wasm.script import matches
from ci.wasm.spec import run_file
from tests.backend.wasm.support import needs_wabt
from tests.support import needs_x86

MODULES = """
(module $counter
  (global $count (export "count") (mut i32) (i32.const 0))
  (func (export "next") (result i32)
    (global.set $count (i32.add (global.get $count) (i32.const 1)))
    (global.get $count))
  (func (export "same") (param f32) (result f32) (local.get 0))
  (func (export "fail") unreachable))
(register "counter")
(module $user
  (func (export "next") (import "counter" "next") (result i32))
  (func (export "same") (import "counter" "same") (param f32) (result f32))
  (func (export "fail") (import "counter" "fail"))
  (func (export "print") (import "spectest" "print_i32") (param i32)))
"""


@pytest.fixture
def run(tmp_path):
    def run(text):
        path = tmp_path / "test.wast"
        path.write_text(MODULES + text)
        return run_file(DEFAULT_ENGINES, path)

    return run


@needs_wabt
@needs_x86
def test_state_is_shared_between_assertions_and_modules(run):
    tally = run("""
    (assert_return (invoke "next") (i32.const 1))
    (assert_trap (invoke "fail") "unreachable")
    (assert_return (invoke $counter "next") (i32.const 2))
    (assert_return (get $counter "count") (i32.const 2))
    (assert_return (invoke "same" (f32.const -nan:0x1)) (f32.const -nan:0x1))
    (assert_return (invoke "print" (i32.const 1)))
    (assert_trap (module (func $start unreachable) (start $start)) "unreachable")
    (assert_trap (module (memory 0) (data (i32.const 0) "x")) "out of bounds memory access")
    """)
    assert (tally.failures, tally.skipped) == ([], {})
    assert (tally.passed["assert_return"], tally.passed["assert_uninstantiable"]) == (5, 2)


@needs_wabt
@needs_x86
@pytest.mark.parametrize(
    ("assertion", "complaint"),
    [
        ('(assert_return (invoke "next") (i32.const 2))', "gives [1], not [2]"),
        ('(assert_return (invoke "fail"))', "traps unreachable"),
        ('(assert_trap (invoke "next") "unreachable")', "returns, and should trap"),
        ('(assert_trap (invoke "fail") "integer overflow")', "traps unreachable, not with"),
        ('(assert_trap (module (func)) "unreachable")', "returns, and should trap"),
    ],
)
def test_a_wrong_assertion_fails_on_every_engine(run, assertion, complaint):
    (failure,) = run(assertion).failures
    assert failure.count(complaint) == len(DEFAULT_ENGINES)


@needs_wabt
@needs_x86
def test_what_is_skipped_is_counted_with_its_reason(run):
    tally = run("""
    (module
      (global (import "counter" "count") (mut i32))
      (func (export "skip_ahead") (global.set 0 (i32.const 10))))
    (assert_return (invoke $user "next") (i32.const 1))
    (assert_return (invoke "skip_ahead"))
    (assert_return (invoke $user "next") (i32.const 11))
    """)
    assert (tally.failures, tally.passed["assert_return"]) == ([], 1)
    assert tally.skipped == {
        ("module", "importing a global"): 1,
        ("assert_return", "importing a global"): 1,
        ("assert_return", "it depends on a module that imports a global"): 1,
    }


@needs_wabt
def test_a_file_that_cannot_be_read_fails(run):
    (failure,) = run("(nonsense").failures
    assert "wast2json cannot read it" in failure


@pytest.mark.parametrize(
    ("bits", "is_canonical", "is_arithmetic"),
    [
        (0x7FC0_0000, True, True),
        (0xFFC0_0000, True, True),
        (0x7FC0_0001, False, True),
        (0x7FA0_0000, False, False),
        (0x7F80_0000, False, False),
    ],
)
def test_the_classes_of_nan(bits, is_canonical, is_arithmetic):
    assert matches({"type": "f32", "value": "nan:canonical"}, bits) == is_canonical
    assert matches({"type": "f32", "value": "nan:arithmetic"}, bits) == is_arithmetic


def test_a_child_that_dies_does_not_stop_the_others():
    def work(number):
        if number == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        return -number

    assert dict(each_in_a_child(work, range(3), jobs=2)) == {0: 0, 1: Died("SIGKILL"), 2: -2}
