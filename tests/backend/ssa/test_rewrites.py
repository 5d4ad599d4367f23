"""Rewrites that are easy to get wrong for one number, over all the numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.ir.floats import ANY_NAN, is_nan
from backend.ir.module import Function, Module
from backend.ir.operators import OPS
from backend.ir.survey import Survey
from backend.ir.tree import Apply, Const, Return, Var
from backend.ir.types import FLOATS, I8, INTS
from backend.ssa import values as ssa
from backend.ssa.build import build_ssa
from backend.ssa.passes.divide_by_constants import divide_by_constants
from backend.x86.legalize import legalize_for_baseline
from fuzz.generate.choices import SeededChoices
from fuzz.generate.values import interesting

DIVISIONS = ["divu", "remu", "divs", "rems", "divf", "remf"]


def rewritten(rewrite, op, *constants):
    """The operator on one variable and some constants, as a Python function of what it became."""
    x = Var("x", op.params[0])
    body = (Return([Apply(op, [x, *(Const(op.result, bits) for bits in constants)])]),)
    module = Module({}, {"f": Function("f", (x,), (op.result,), body)})
    function = build_ssa(module, Survey(module), module.functions["f"])
    rewrite(function)
    _, *insns, end = function.graph.entry.insns

    def evaluate(bits):
        known = {function.graph.entry.params[0]: bits}

        def operands(insn):
            return [arg.detail if arg.op is ssa.CONST else known[arg] for arg in insn.args]

        for insn in insns:
            known[insn] = insn.op.meaning(*operands(insn))
        return operands(end)[0]

    return evaluate


@pytest.mark.parametrize("name", DIVISIONS)
def test_every_division_of_bytes(name):
    op = OPS[f"{name}.{I8}"]
    for divisor in range(1, 256):
        quick = rewritten(divide_by_constants, op, divisor)
        assert [quick(x) for x in range(256)] == [op.meaning(x, divisor) for x in range(256)]


@given(st.sampled_from(DIVISIONS), st.sampled_from(INTS), st.integers(0, 1 << 30))
def test_wider_divisions_next_to_multiples(name, type, seed):
    choices, op = SeededChoices(seed), OPS[f"{name}.{type}"]
    divisor = interesting(choices, type) or 7
    quick = rewritten(divide_by_constants, op, divisor)
    size = abs(type.signed(divisor))
    for limit in (type.sign, type.mask, -type.sign, interesting(choices, type)):
        for step in (-1, 0, 1, size - 1):
            for multiple in (limit // size * size, limit // divisor * divisor):
                x = (multiple + step) & type.mask
                assert quick(x) == op.meaning(x, divisor)


@pytest.mark.parametrize("type", FLOATS, ids=str)
@pytest.mark.parametrize("name", ["floor", "ceil", "trunc", "nearest"])
def test_rounding_with_no_instruction_for_it(name, type):
    op, choices = OPS[f"{name}.{type}"], SeededChoices(1)
    expanded = rewritten(legalize_for_baseline, op)
    for x in [interesting(choices, type) for _ in range(3000)]:
        assert expanded(x) == op.meaning(x) or (
            op.meaning(x) == ANY_NAN and is_nan(type, expanded(x))
        )
