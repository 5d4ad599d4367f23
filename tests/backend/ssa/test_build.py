from backend.ir.parser import parse
from backend.ir.survey import Survey
from backend.ssa.build import build_ssa


def params_by_block(text):
    module = parse(text)
    blocks = build_ssa(module, Survey(module), module.functions["f"]).graph.blocks
    return [len(block.params) for block in blocks[1:] if block.params]


def test_only_variables_that_change_get_a_parameter():
    assert params_by_block("""
    func f(n: i8, k: i8) -> i8 {
      loop {
        if eq.i8(n, 0) { return k }
        if eq.i8(n, 1) { } else { }
        n = sub.i8(n, k)
      }
    }""") == [1]


def test_unreachable_code_adds_no_parameter():
    assert params_by_block("func f(a: i8) -> i8 {\ngoto out\na = 1\nout: return a }") == []


def test_an_irreducible_loop():
    assert params_by_block("""
    func f(n: i8) -> i8 {
      if eq.i8(n, 9) { goto second }
    first: n = add.i8(n, 1)
    second: n = add.i8(n, 2)
      if gts.i8(n, 0) { goto first }
      return n
    }""") == [1, 1]
