"""What a failure outside the backend is bucketed by: the constructs that its program needs."""

from backend.ir import tree
from backend.ir.checker import is_well_typed
from backend.ir.module import Module
from backend.ir.operators import Op
from backend.ir.traverse import rewrite_module, walk_module
from fuzz.case import Case, Symptom
from fuzz.generate.mutate import alternatives
from fuzz.referee import Referee
from fuzz.trial import Trial

_MAX_OPERATORS = 8


def _name(op: Op) -> str:
    """Width seldom matters to a compiler's bug, but for that of a conversion between integers."""
    source = op.params[0] if op.params else op.type
    if source.is_int and op.type.is_int and source is not op.type:
        return op.text
    return f"{op.name}.{'int' if op.type.is_int else 'float' if op.type.is_float else op.type}"


def constructs_of(module: Module) -> frozenset[str]:
    """Its operators, and its statements but for the commonest."""
    found = set()
    for node in walk_module(module):
        if isinstance(node, tree.Apply):
            found.add(_name(node.op))
        elif isinstance(node, tree.Stmt) and not isinstance(node, (tree.Return, tree.Assign)):
            found.add(type(node).__name__.lower())
    for name in module.callees():
        params, results = module.signature(name)
        found.update(["several-results"] * (len(results) > 1))
        found.update("vector" for each in params + results if each.is_vector)
    return frozenset(found)


def needed_constructs(referee: Referee, case: Case, symptom: Symptom) -> frozenset[str]:
    """An operator is only a bystander if the program still fails with another in its place."""
    module, every = case.module, constructs_of(case.module)
    applications = [node for node in walk_module(module) if isinstance(node, tree.Apply)]
    if symptom.witness not in referee.others or not 1 < len(applications) <= _MAX_OPERATORS:
        return every
    budget = Trial(module).budget_for_edits()
    trials = []
    for node in applications:
        for other in alternatives(node.op):
            changes: dict[tree.Node, tree.Node] = {node: node.replace(op=other)}
            variant = rewrite_module(module, changes.get)
            if _name(other) != _name(node.op) and is_well_typed(variant):
                trials.append((_name(node.op), Trial(variant, budget)))
    referee.check_others([trial for _, trial in trials], symptom.witness)
    bystanders = {name for name, trial in trials if trial.findings}
    return every - bystanders or every
