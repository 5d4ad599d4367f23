"""How much of a generated program is of use: what is executed, and what reaches the outcome."""

from random import Random

import click

from backend.ir import tree
from backend.ir.builder import op
from backend.ir.module import Module
from backend.ir.operators import OPS
from backend.ir.traverse import rewrite_module, walk_module
from fuzz.generate.choices import SeededChoices
from fuzz.generate.program import generate
from oracles.interp.engine import Budget
from oracles.interp.interpreter import Interpreter

#: A spoilt loop counter may never reach its end.
_BUDGET = Budget(steps=100_000, frame_bytes=1 << 20, heap_bytes=1 << 20)


def spoiler(node: tree.Apply) -> str | None:
    """The operator that turns this one's value into another."""
    return next((name for name in (f"not.{node.type}", f"neg.{node.type}") if name in OPS), None)


def spoilt(module: Module, victim: tree.Apply) -> Module:
    replacement = op(str(spoiler(victim)), victim.replace())
    changes: dict[tree.Node, tree.Node] = {victim: replacement}
    return rewrite_module(module, changes.get)


def outcomes(module: Module, executed: set[tree.Node]) -> list[object]:
    interpreter = Interpreter(module, _BUDGET, observer=lambda node, value: executed.add(node))
    results = map(interpreter.run, module.runs)
    return [(outcome.ending, outcome.data, outcome.calls) for outcome in results]


@click.command(help=__doc__)
@click.option("--programs", default=1000, show_default=True)
@click.option("--size", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(programs: int, size: int, seed: int) -> None:
    random = Random(seed)
    sampled = ran = showed = 0
    for number in range(programs):
        module = generate(SeededChoices(seed << 32 | number), size).module
        nodes = [n for n in walk_module(module) if isinstance(n, tree.Apply) and spoiler(n)]
        if nodes:
            victim = random.choice(nodes)
            executed: set[tree.Node] = set()
            expected = outcomes(module, executed)
            sampled += 1
            ran += victim in executed
            showed += outcomes(spoilt(module, victim), set()) != expected
    click.echo(f"Of {sampled} operators, one from each program:")
    click.echo(f"{ran / sampled:4.0%} are executed on some input")
    click.echo(f"{showed / sampled:4.0%} change an outcome when their value is inverted")


if __name__ == "__main__":
    main()
