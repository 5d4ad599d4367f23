"""Small changes to a program that reached something rare, which keep its shape."""

from collections import defaultdict
from functools import cache

from backend.ir import tree
from backend.ir.checker import check_module
from backend.ir.errors import IRError
from backend.ir.module import Address, Module
from backend.ir.operators import OPS, Op
from backend.ir.traverse import rewrite, walk_module
from backend.ir.tree import Const, Node
from backend.ir.types import PTR, REF, Type
from fuzz.case import Case
from fuzz.generate.choices import Choices
from fuzz.generate.inputs import distinct_inputs
from fuzz.generate.program import random_settings
from fuzz.generate.values import interesting, special
from oracles.interp.engine import Budget
from oracles.interp.interpreter import Interpreter
from oracles.outcome import Aborted

_ATTEMPTS = 3
_BUDGET = Budget(steps=5000, frame_bytes=1 << 20, heap_bytes=1 << 17)


def mutate(case: Case, choices: Choices) -> Case:
    """Other literals, operators, inputs or settings. Every run still ends and is defined."""
    settings = case.settings
    if choices.percent(30):
        fresh = random_settings(choices, allocates=False)
        settings = fresh._replace(level=settings.level, cpu=settings.cpu, nursery=settings.nursery)
    for attempts_left in reversed(range(_ATTEMPTS)):
        module = _edited(case.module, choices) if attempts_left else case.module
        module = _with_new_inputs(module, choices)
        if _is_sound(module):
            return Case(module, settings)
    return Case(case.module, settings)


@cache
def _alternatives(op: Op, defined: int) -> list[Op]:
    return [
        other
        for other in OPS.values()
        if (other.params, other.result) == (op.params, op.result) and other.meaning is not None
    ]


def _edited(module: Module, choices: Choices) -> Module:
    sites = [node for node in walk_module(module) if isinstance(node, (Const, tree.Apply))]
    changes: dict[Node, Node] = {}
    for _ in range(choices.below(4) if sites else 0):
        node = choices.pick(sites)
        if isinstance(node, tree.Apply):
            others = _alternatives(node.op, len(OPS))
            if others and node.op.meaning is not None:
                changes[node] = node.replace(op=choices.pick(others))
        elif node.type is not PTR and node.type is not REF:
            bits = choices.pick(
                (
                    node.bits + 1,
                    node.bits - 1,
                    special(choices, node.type),
                    interesting(choices, node.type),
                )
            )
            changes[node] = Const(node.type, bits & node.type.mask)
    functions = {
        name: function._replace(body=rewrite(function.body, changes.get))
        for name, function in module.functions.items()
    }
    return module._replace(functions=functions)


def _with_new_inputs(module: Module, choices: Choices) -> Module:
    literals: dict[Type, list[int]] = defaultdict(list)
    for node in walk_module(module):
        if isinstance(node, Const):
            literals[node.type].append(node.bits)
    pointers = [arg for run in module.runs for arg in run.args if isinstance(arg, Address)]
    room = max([(str(symbol), offset) for symbol, offset in pointers], default=("", 0))
    first = module.runs[0]
    types = module.signature(first.function).params
    inputs = distinct_inputs(choices, types, literals, room, len(module.runs))
    return module._replace(runs=tuple(first._replace(args=args) for args in inputs))


def _is_sound(module: Module) -> bool:
    try:
        check_module(module)
    except IRError:
        return False
    interpreter = Interpreter(module, _BUDGET)
    return not any(isinstance(interpreter.run(run).ending, Aborted) for run in module.runs)
