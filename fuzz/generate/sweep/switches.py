"""Tiles of switches, at the sizes where a lowering changes its method."""

from backend.ir import tree
from backend.ir.module import Function, Module, Run
from backend.ir.operators import OPS
from backend.ir.tree import Const, Stmt, Var
from backend.ir.types import I32, I64, INTS, Type
from fuzz.generate.choices import Choices
from fuzz.generate.values import special

#: The distances from the lowest case to just past the highest.
SPANS = (2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 34, 48, 63, 64, 65, 127, 128, 129, 256)
_MOST_TARGETS = 4


def of_span(span: int, choices: Choices, inputs: int) -> Module:
    """Switches with one to four targets, whose cases lie in runs, are mixed, or are few."""
    type = choices.pick([each for each in INTS if span < each.mask])
    place, serial = Var("place", type), Var("serial", I64)
    body: list[Stmt] = []
    results: list[Var] = []
    for targets in range(1, _MOST_TARGETS + 1):
        cuts = sorted(choices.below(span) for _ in range(targets - 1))
        in_runs = {step: sum(step > cut for cut in cuts) for step in range(span)}
        mixed = {step: choices.below(targets) for step in choices.subset(range(span))}
        few = {choices.below(span): choices.below(targets) for _ in range(targets + 2)}
        for target_of in in_runs, choices.pick((mixed, few)) | {0: 0, span - 1: targets - 1}:
            results.append(Var(f"taken{len(results)}", I32))
            body.append(_switch(choices, type, place, target_of, results[-1]))
    body.append(tree.Return(results))

    edges = [span - 1, span, 0, -1, span - 2, 1]
    places = [*edges, *(choices.below(span) for _ in range(inputs))][:inputs]
    main = Function("main", (place, serial), tuple(each.type for each in results), tuple(body))
    runs = [Run(main.name, (step & type.mask, number)) for number, step in enumerate(places)]
    return Module({}, {main.name: main}, tuple(runs))


def _switch(
    choices: Choices, type: Type, place: Var, target_of: dict[int, int], result: Var
) -> Stmt:
    lowest = special(choices, type) if choices.percent(50) else 0
    groups: dict[int, list[int]] = {}
    for step, target in target_of.items():
        groups.setdefault(target, []).append((lowest + step) & type.mask)
    bodies = [(tree.Assign([result], [Const(I32, 1 + target)]),) for target in groups]
    index = tree.Apply(OPS[f"add.{type}"], [place, Const(type, lowest)])
    return tree.Switch(type, index, [tuple(each) for each in groups.values()], [*bodies, ()])
