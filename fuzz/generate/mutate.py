"""Small changes to a program that reached something rare, which keep its shape."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle

from backend.ir import tree
from backend.ir.checker import is_well_typed
from backend.ir.module import Address, Module, Run
from backend.ir.operators import OPS, Op
from backend.ir.survey import Survey
from backend.ir.traverse import rewrite_module, walk_module
from backend.ir.tree import Const, Node
from backend.ir.types import PTR, REF, Type
from fuzz.case import Case
from fuzz.generate.choices import Choices
from fuzz.generate.inputs import NO_ROOM, distinct_inputs
from fuzz.generate.program import random_settings
from fuzz.generate.values import interesting, special
from oracles.interp.engine import Budget
from oracles.interp.interpreter import Interpreter
from oracles.outcome import Aborted

_ATTEMPTS = 3
_BUDGET = Budget(steps=5000, frame_bytes=1 << 20, heap_bytes=1 << 17)
_USER_BUDGET = Budget(steps=100_000)


def mutate(case: Case, choices: Choices) -> Case:
    """Other literals, operators, inputs or settings. Every run still ends and is defined."""
    settings = case.settings
    if choices.percent(30):
        fresh = random_settings(choices, allocates=False)
        settings = fresh._replace(level=settings.level, cpu=settings.cpu, nursery=settings.nursery)
    for attempts_left in reversed(range(_ATTEMPTS)):
        module = _edited(case.module, choices) if attempts_left else case.module
        module = with_new_inputs(module, choices, len(module.runs))
        if _is_sound(module):
            return Case(module, settings)
    return Case(case.module, settings)


def alternatives(op: Op) -> list[Op]:
    """The operators that can stand in its place."""
    return [] if op.meaning is None else _alike(op, len(OPS))


@cache
def _alike(op: Op, defined: int) -> list[Op]:
    return [
        other
        for other in OPS.values()
        if (other.params, other.result) == (op.params, op.result) and other.meaning is not None
    ]


def _replacement(node: Node, choices: Choices) -> Node | None:
    if isinstance(node, tree.Apply):
        if others := alternatives(node.op):
            return node.replace(op=choices.pick(others))
    elif isinstance(node, Const) and node.type is not PTR and node.type is not REF:
        near = node.bits + 1, node.bits - 1
        bits = choices.pick((*near, special(choices, node.type), interesting(choices, node.type)))
        return Const(node.type, bits & node.type.mask)
    return None


def _sites(module: Module) -> list[Node]:
    return [node for node in walk_module(module) if isinstance(node, (Const, tree.Apply))]


def _changed_at(module: Module, sites: Sequence[Node], choices: Choices) -> Module:
    changes = {site: _replacement(site, choices) for site in sites}
    return rewrite_module(module, changes.get)


def _edited(module: Module, choices: Choices) -> Module:
    sites = _sites(module)
    return _changed_at(module, [choices.pick(sites) for _ in sites[: choices.below(4)]], choices)


def neighbours(module: Module, choices: Choices) -> Iterator[Module]:
    """Endlessly, with one literal or operator changed, each in turn. Some may be ill-typed."""
    for site in cycle(choices.shuffled(_sites(module))):
        yield _changed_at(module, [site], choices)


def with_new_inputs(module: Module, choices: Choices, count: int) -> Module:
    """For the function of the first run."""
    literals: dict[Type, list[int]] = defaultdict(list)
    for node in walk_module(module):
        if isinstance(node, Const):
            literals[node.type].append(node.bits)
    pointers = [arg for run in module.runs for arg in run.args if isinstance(arg, Address)]
    into_data = [(str(symbol), offset) for symbol, offset in pointers if symbol in module.data]
    room = max(into_data, default=NO_ROOM)
    first = module.runs[0]
    types = module.signature(first.function).params
    inputs = distinct_inputs(choices, types, literals, room, count)
    return module._replace(runs=tuple(Run(first.function, args) for args in inputs))


def vary(module: Module, choices: Choices, inputs: int, *, edits: bool) -> Case:
    """A user's program under random settings, on some of its own inputs and on new ones."""
    own = [run._replace(expected=None) for run in choices.shuffled(module.runs)[:inputs]]
    varied = module._replace(runs=tuple(own))
    if edits:
        fresh = [with_new_inputs(module._replace(runs=(run,)), choices, 1).runs[0] for run in own]
        edited = _edited(module, choices)._replace(
            runs=tuple(choices.shuffled(own + fresh)[:inputs])
        )
        if is_well_typed(edited) and (edited := with_defined_runs(edited, _USER_BUDGET)).runs:
            varied = edited
    return Case(varied, random_settings(choices, allocates=Survey(varied).allocates))


def with_defined_runs(module: Module, budget: Budget) -> Module:
    interpreter = Interpreter(module, budget)
    runs = [run for run in module.runs if not isinstance(interpreter.run(run).ending, Aborted)]
    return module._replace(runs=tuple(runs))


def _is_sound(module: Module) -> bool:
    if not is_well_typed(module):
        return False
    interpreter = Interpreter(module, _BUDGET)
    return not any(isinstance(interpreter.run(run).ending, Aborted) for run in module.runs)
