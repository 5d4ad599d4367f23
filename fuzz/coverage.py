"""What a compilation reached: rules, passes, instruction forms and the allocators' choices."""

from functools import cache

from backend.regalloc.problem import Event
from backend.settings import PASS_NAMES
from backend.ssa.passes.apply_algebra import RULES
from backend.x86 import select  # noqa: F401  (importing it registers the rules)
from backend.x86.form_rows import ALL_FORMS
from backend.x86.insn import Form, Insn, Mem
from backend.x86.object import CodeObject
from backend.x86.registers import R12, R13, RBP
from backend.x86.selector import flags_rule, rule

#: The base registers that are special cases in the encoding.
_SPECIAL_BASES = {RBP: "rbp", R12: "r12", R13: "r13"}


def _shape(address: Mem) -> str:
    if address.base is None:
        return "rip"
    index = "" if address.index_reg is None else "+index*scale" if address.scale > 1 else "+index"
    return _SPECIAL_BASES.get(address.base, "base") + index


def _form_event(form: Form) -> str:
    return f"form {form.name}"


def events_of(compiled: CodeObject) -> set[str]:
    """Those of `known_events` that happened, and each form that had a memory operand by shape."""
    events = set(compiled.events)
    forms = set()
    for part in compiled, *compiled.parts.values():
        for _, _, insn in part.listing:
            if isinstance(insn, Insn):
                forms.add(insn.form)
                if insn.form.memory_at is not None and part is compiled:
                    events.add(f"{insn.form.name} at {_shape(insn.operands[insn.form.memory_at])}")
    return events.union(_form_event(form) for form in forms)


@cache
def known_events() -> tuple[str, ...]:
    """All that a campaign should come to reach."""
    rewrites = [f"rewrite {each.__name__}" for rules in RULES.values() for each in rules]
    tables = [*rule.rules.values(), *flags_rule.rules.values()]
    selections = [each.name for rules in tables for each in rules]
    passes = [f"pass {name}" for name in PASS_NAMES]
    allocations = [event.value for event in Event]
    forms = [_form_event(form) for form in ALL_FORMS]
    return tuple(dict.fromkeys([*passes, *rewrites, *selections, *allocations, *forms]))
