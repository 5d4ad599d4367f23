"""Every form, over all registers and the corners of addressing, against Capstone."""

import pytest

from backend.x86 import forms as f
from backend.x86.form_rows import ALL_FORMS
from backend.x86.insn import Insn, Label
from oracles.checkers.forms import check_encodings, decode_items


@pytest.mark.parametrize("form", ALL_FORMS, ids=str)
def test_form(form):
    assert check_encodings(form) is None


@pytest.mark.parametrize("alignment", [16, 32])
def test_padding_of_every_length(alignment):
    for length in range(alignment + 1):
        label = Label(alignment=alignment)
        problem, _ = decode_items([*[Insn(f.RET, [])] * length, label, Insn(f.JMP, [label])])
        assert problem is None
        assert label.offset == -(-length // alignment) * alignment


@pytest.mark.parametrize("jump", [f.JMP, *f.JCC.values()], ids=str)
def test_a_jump_is_short_exactly_when_it_reaches(jump):
    long = len(jump.opcode) + 4
    for distance in range(122, 132):
        label, padding = Label(), [Insn(f.RET, [])] * distance
        problem, forward = decode_items([Insn(jump, [label]), *padding, label])
        assert problem is None
        assert len(forward.code) - distance == (2 if distance <= 127 else long)
        problem, backward = decode_items([label, *padding, Insn(jump, [label])])
        assert problem is None
        assert len(backward.code) - distance == (2 if distance <= 126 else long)


def test_one_long_jump_can_force_another():
    near, far = Label(), Label()
    padding = [Insn(f.RET, [])] * 124
    items = [Insn(f.JMP, [near]), Insn(f.JMP, [far]), *padding, near, *padding, far]
    problem, compiled = decode_items(items)
    assert problem is None
    assert [listed.size for listed in compiled.listing[:2]] == [5, 5]
