"""The table of instruction forms, against Capstone and against the real CPU."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from random import Random
from typing import Any

from backend.link.host import host_cpu
from backend.settings import Settings
from backend.x86 import forms  # noqa: F401  (importing the rows lists them)
from backend.x86.assembler import append_code
from backend.x86.form_rows import ALL_FORMS
from backend.x86.insn import Field, Form, Insn, Label, Mem, Operand
from backend.x86.object import CodeObject
from backend.x86.registers import RCX, RSP, XMM
from oracles.checkers.decoding import Misencoding, check_bytes
from oracles.checkers.effects import can_probe, check_effects
from oracles.machine.oracle import MachineOracle

_GENERAL = range(16)
_SYMBOL = "symbol"
_ADDRESSES = [
    *(Mem(base, step) for base in _GENERAL for step in (0, 127, 128, -128, -129, -(1 << 31))),
    *(Mem(b, 0, None, i, 1 << (b + i) % 4) for b, i in product(_GENERAL, _GENERAL) if i != RSP),
    Mem(None, 0, _SYMBOL),
    Mem(None, -5, _SYMBOL),
]


def _values_of(operand: Operand) -> Sequence[Any]:
    if operand.field is Field.MEM:
        return _ADDRESSES
    if operand.field is Field.IMM:
        limit = 1 << operand.bits - 1
        return [0, 9, 10, -1, limit - 1, -limit]
    if operand.field is Field.TARGET:
        return [_SYMBOL] if operand.bits == 32 else []
    if operand.field is Field.IMPLIED:
        return [RCX]
    return XMM if operand.bits == 128 else _GENERAL


def decode_items(items: list[Insn | Label]) -> tuple[Misencoding | None, CodeObject]:
    compiled = CodeObject()
    append_code(compiled, items)
    base, symbols = 0x10000, {_SYMBOL: 0x5000}
    return check_bytes(compiled, compiled.link(base, symbols), base, symbols), compiled


def check_encodings(form: Form, random: Random | None = None) -> str | None:
    """Over every combination of registers and addressing corners.

    With `random`, each value of each operand comes once, and its partners are left to chance.
    """
    values = list(map(_values_of, form.operands))
    if random is None or not all(values):
        combinations = list(map(list, product(*values)))
    else:
        count = max(map(len, values), default=1)
        columns = [random.sample(each, len(each)) for each in values]
        combinations = [[each[at % len(each)] for each in columns] for at in range(count)]
    wrong, _ = decode_items([Insn(form, operands) for operands in combinations])
    return wrong and wrong.message


@cache
def wrong_effects(form: Form, cpu: MachineOracle, seed: int = 0) -> str | None:
    if can_probe(form) and Settings(cpu=host_cpu()).has(form.cpu):
        return check_effects(form, cpu, Random(f"{seed} {form}"))
    return None


def audit_forms(cpu: MachineOracle | None, seed: int) -> list[str]:
    random = Random(seed)
    problems = []
    for form in ALL_FORMS:
        try:
            problem = check_encodings(form, random)
        except Exception as error:
            # The backend's encoder and printer run here, and their crash is a finding too.
            problem = f"cannot be encoded or printed: {error!r}"
        if cpu and not problem:
            problem = wrong_effects(form, cpu, seed)
        if problem:
            problems.append(f"{form}: {problem}")
    return problems
