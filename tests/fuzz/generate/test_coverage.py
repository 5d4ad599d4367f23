"""Everything in the language is generated, and executed, in a seeded campaign."""

from backend.ir import tree
from backend.ir.operators import OPS
from backend.ir.traverse import walk_module
from backend.ir.types import ALL_TYPES, FIELD_TYPES, STORABLE
from oracles.interp.interpreter import Interpreter
from tests.support import seeded_case

PROGRAMS = 3000


def features_of(module, node):
    yield type(node)
    if isinstance(node, tree.Apply):
        yield node.op
    elif isinstance(node, tree.Store):
        yield node.kind
        yield len(node.kind.place), node.type
    elif isinstance(node, tree.Raise):
        yield "raise", node.is_traced
    elif isinstance(node, tree.AnyCall):
        table = next(
            t for t in ("functions", "externs", "sigs") if node.callee in getattr(module, t)
        )
        yield type(node), table
        yield from (("argument", arg.type) for arg in node.args)
    elif isinstance(node, tree.Var):
        yield "variable", node.type
    if getattr(node, "region", None):
        yield type(node), "region"


def wanted():
    calls = [tree.Call, tree.CallExpr, tree.TailCall]
    return {
        *tree.Expr.__subclasses__(),
        *tree.Stmt.__subclasses__(),
        *OPS.values(),
        *tree.STORE_KINDS.values(),
        *((1, type) for type in STORABLE),
        *((2, type) for type in FIELD_TYPES),
        *((role, type) for role in ("argument", "variable") for type in ALL_TYPES),
        *((kind, table) for kind in calls for table in ("functions", "externs", "sigs")),
        *((kind, "region") for kind in (tree.Apply, tree.Store)),
        *(("raise", is_traced) for is_traced in (False, True)),
    }


def test_everything_is_generated_and_executed():
    missing = wanted()
    for seed in range(PROGRAMS):
        module = seeded_case(seed).module
        nodes = list(walk_module(module))
        if any(feature in missing for node in nodes for feature in features_of(module, node)):
            executed = set()
            interpreter = Interpreter(module, observer=lambda node, value: executed.add(node))  # noqa: B023
            for run in module.runs:
                interpreter.run(run)
            for node in executed:
                missing.difference_update(features_of(module, node))
    assert missing == set()
