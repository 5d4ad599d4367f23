"""Every form, over all registers and the corners of addressing, against Capstone."""

from itertools import product

import pytest

from backend.x86 import forms as f
from backend.x86.assembler import append_code
from backend.x86.insn import Field, Insn, Label, Mem
from backend.x86.object import CodeObject
from backend.x86.registers import RCX, RSP, XMM
from oracles.decoding import check_encoding

GENERAL = range(16)
ADDRESSES = [
    *(Mem(base, step) for base in GENERAL for step in (0, 127, 128, -128, -129, -(1 << 31))),
    *(Mem(b, 0, None, i, 1 << (b + i) % 4) for b, i in product(GENERAL, GENERAL) if i != RSP),
    Mem(None, 0, "symbol"),
    Mem(None, -5, "symbol"),
]


def values_of(operand):
    if operand.field is Field.MEM:
        return ADDRESSES
    if operand.field is Field.IMM:
        limit = 1 << operand.bits - 1
        return [0, 9, 10, -1, limit - 1, -limit]
    if operand.field is Field.IMPLIED:
        return [RCX]
    return XMM if operand.bits == 128 else GENERAL


def misencoding(items):
    compiled = CodeObject()
    append_code(compiled, items)
    base, symbols = 0x10000, {"symbol": 0x5000}
    return check_encoding(compiled, compiled.link(base, symbols), base, symbols), compiled


def is_jump(form):
    return any(operand.field is Field.TARGET for operand in form.operands)


@pytest.mark.parametrize("form", [each for each in f.ALL_FORMS if not is_jump(each)], ids=str)
def test_form(form):
    combinations = list(product(*map(values_of, form.operands)))
    # A stride that is prime to every operand's count still gives each value of each.
    sample = combinations[:: 1 if len(combinations) < 2000 else 7]
    assert misencoding([Insn(form, list(operands)) for operands in sample])[0] is None


@pytest.mark.parametrize("jump", [f.JMP, *f.JCC.values()], ids=str)
def test_a_jump_is_short_exactly_when_it_reaches(jump):
    long = len(jump.opcode) + 4
    for distance in range(122, 132):
        label, padding = Label(), [Insn(f.RET, [])] * distance
        problem, forward = misencoding([Insn(jump, [label]), *padding, label])
        assert problem is None
        assert len(forward.code) - distance == (2 if distance <= 127 else long)
        problem, backward = misencoding([label, *padding, Insn(jump, [label])])
        assert problem is None
        assert len(backward.code) - distance == (2 if distance <= 126 else long)


def test_one_long_jump_can_force_another():
    near, far = Label(), Label()
    padding = [Insn(f.RET, [])] * 124
    items = [Insn(f.JMP, [near]), Insn(f.JMP, [far]), *padding, near, *padding, far]
    problem, compiled = misencoding(items)
    assert problem is None
    assert [listed.size for listed in compiled.listing[:2]] == [5, 5]
