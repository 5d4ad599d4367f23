"""A toy compiler as an oracle. It has one wrong rewrite, and an interpreter for a target."""

from backend.ir import tree
from backend.ir.operators import OPS
from backend.ir.traverse import rewrite
from oracles.interp.engine import Budget
from oracles.interp.interpreter import Interpreter
from oracles.outcome import Aborted, Outcome, Problem
from oracles.placing import placed


def halve_by_shifting(node):
    """Wrong for a negative odd number, which a shift rounds down."""
    is_division = isinstance(node, tree.Apply) and node.op.name == "divs"
    if is_division and isinstance(node.args[1], tree.Const) and node.args[1].bits == 2:
        return tree.Apply(OPS[f"shrs.{node.type}"], [node.args[0], tree.Const(node.type, 1)])
    return None


class Toy:
    def run(self, subjects):
        return [list(self.outcomes(subject)) for subject in subjects]

    def outcomes(self, subject):
        module = subject.module
        functions = {
            name: function._replace(body=rewrite(function.body, halve_by_shifting))
            for name, function in module.functions.items()
        }
        compiled = module._replace(functions=functions)
        for run, reference in zip(module.runs, subject.references, strict=True):
            # Wrong code may never end, so it gets a limit from what the right run took.
            outcome = Interpreter(compiled, Budget(steps=100 + 2 * reference.steps)).run(run)
            if isinstance(outcome.ending, Aborted):
                yield Outcome(Aborted(Problem.FAULT, outcome.ending.detail))
            else:
                yield placed(compiled, run, outcome, subject.survey.labels)

    def close(self):
        pass
