"""Instructions in Intel syntax."""

from typing import Any

from backend.cfg.properties import Slot
from backend.ir.tokens import quote, quote_name
from backend.x86.insn import Field, Insn, Label, Mem, Operand
from backend.x86.registers import register_name

_ACCESS = {8: "byte", 16: "word", 32: "dword", 64: "qword", 128: "xmmword"}


def format_number(number: int) -> str:
    return str(number) if abs(number) < 10 else hex(number)


def format_address(address: Mem) -> str:
    terms = ["rip" if address.base is None else register_name(address.base)]
    if address.index_reg is not None:
        scale = f"*{address.scale}" if address.scale > 1 else ""
        terms.append(register_name(address.index_reg) + scale)
    if isinstance(address.anchor, Slot):
        terms.append(address.anchor.name)
    elif address.anchor is not None:
        terms.append(quote_name(address.anchor))
    text = " + ".join(terms)
    if address.displacement:
        sign = "-" if address.displacement < 0 else "+"
        text += f" {sign} {format_number(abs(address.displacement))}"
    return f"[{text}]"


def format_operand(operand: Operand, value: Any) -> str:
    if isinstance(value, Mem):
        accessed = operand.reads or operand.writes
        return (f"{_ACCESS[operand.bits]} ptr " if accessed else "") + format_address(value)
    if isinstance(value, Label):
        return value.name
    if isinstance(value, str):
        return quote_name(value)
    if operand.field in (Field.IMM, Field.TARGET):
        return format_number(value)
    name = register_name(value, operand.bits)
    return f"{name}, {name}" if operand.field is Field.BOTH else name


def format_insn(insn: Insn) -> str:
    if isinstance(insn.detail, str):
        return f"; {quote(insn.detail)}"
    operands = ", ".join(map(format_operand, insn.form.operands, insn.operands))
    return f"{insn.form.mnemonic} {operands}".rstrip()
