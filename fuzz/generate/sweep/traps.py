"""Tiles that run operators on the last input that does not trap, and on the first that does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backend.ir import tree
from backend.ir.errors import Position
from backend.ir.meaning import Trapped
from backend.ir.module import Function, Module, Run
from backend.ir.operators import Op
from backend.ir.tree import Const, Var
from backend.ir.types import I64
from fuzz.generate.choices import Choices
from fuzz.generate.sweep.operators import computing_ops
from fuzz.generate.values import interesting, notable

# An operator has two edges, and each edge two sides, so this many fill the usual 16 inputs.
_PROBES_PER_TILE = 4


class Probe(NamedTuple):
    """An operator whose operands, but for the first, are constants."""

    op: Op
    constants: tuple[int, ...]

    def traps_on(self, bits: int) -> bool:
        assert self.op.meaning is not None
        try:
            self.op.meaning(bits, *self.constants)
        except Trapped:
            return True
        return False

    def spans(self) -> list[tuple[int, int]]:
        """The bit patterns of the positive numbers and of the negative ones, from near zero out."""
        type = self.op.params[0]
        negative = (type.sign, type.mask) if type.is_float else (type.mask, type.sign)
        return [(0, type.sign - 1), negative]

    def edges(self) -> Iterator[int]:
        for inner, outer in self.spans():
            traps_outside = self.traps_on(outer)
            while abs(outer - inner) > 1:
                middle = (inner + outer) // 2
                if self.traps_on(middle) == traps_outside:
                    outer = middle
                else:
                    inner = middle
            yield from (outer, inner)


def groups() -> list[Sequence[Probe]]:
    """All the probes that trap on some input."""
    probes = []
    for op in computing_ops():
        if op.traps and len(op.params) == 1:
            probes.append(Probe(op, ()))
        elif op.traps and len(op.params) == 2:
            probes += [Probe(op, (bits,)) for bits in notable(op.params[1])]
    risky = [each for each in probes if any(each.traps_on(outer) for _, outer in each.spans())]
    count = -(-len(risky) // _PROBES_PER_TILE)
    # Each group takes from all over the list, so that one broken operator is in many tiles.
    return [risky[start::count] for start in range(count)]


def at_their_edges(probes: Sequence[Probe], choices: Choices, inputs: int) -> Module:
    functions, runs = {}, []
    for line, probe in enumerate(probes, 1):
        op, name = probe.op, f"probe{line}"
        x, serial = Var("x", op.params[0]), Var("serial", I64)
        constants = map(Const, op.params[1:], probe.constants)
        body = tree.Return([tree.Apply(op, [x, *constants], Position(line, 1))])
        functions[name] = Function(name, (x, serial), (op.result,), (body,))
        runs += [(name, bits) for bits in probe.edges()]
    while len(runs) < inputs:
        function = choices.pick([*functions.values()])
        runs.append((function.name, interesting(choices, function.params[0].type)))
    chosen = enumerate(choices.shuffled(runs)[:inputs])
    return Module(
        {}, functions, tuple(Run(name, (bits, serial)) for serial, (name, bits) in chosen)
    )
