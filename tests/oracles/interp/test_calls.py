"""Calls that keep their data, and externs that the caller supplies."""

from backend import Trapped, parse
from backend.ir.module import Returns, Run, Traps
from oracles.interp.engine import Budget
from oracles.interp.interpreter import Interpreter

MODULE = parse("""
data total: 1
extern step(i8) -> i8
func advance(by: i8) -> i8 {
  store.i8(&total, add.i8(load.i8(&total), call step(by)))
  return load.i8(&total)
}""")


def doubled(args):
    if args == [0]:
        raise Trapped("refused")
    return [2 * args[0]]


def test_a_call_keeps_the_data_and_a_run_does_not():
    interpreter = Interpreter(MODULE, externs={"step": doubled})
    endings = [interpreter.call("advance", [by]) for by in (1, 0, 3)]
    assert endings == [Returns((2,)), Traps("refused"), Returns((8,))]
    assert interpreter.contents("total") == b"\x08"
    assert interpreter.run(Run("advance", (1,))).ending == Returns((2,))


def test_each_call_has_the_whole_budget():
    interpreter = Interpreter(MODULE, Budget(steps=20), externs={"step": doubled})
    assert [interpreter.call("advance", [1]) for _ in range(50)][-1] == Returns((100,))
