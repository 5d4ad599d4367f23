"""What one program is made of.

Each program uses a random subset of the language (swarm testing). With fewer things to choose
from, the ones that remain meet each other far more often.
"""

from functools import cache

from backend.ir.operators import OPS, Op
from backend.ir.types import CC, FLOATS, I64, INTS, PTR, REF, VECTORS, Type
from fuzz.generate.choices import Choices


@cache
def _computing_ops(types: frozenset[Type], defined: int) -> list[Op]:
    """Operators on pointers and refs are left out: they are made where their objects are known.

    The number of operators defined is there to renew the cache when a user adds one.
    """
    return [op for op in OPS.values() if types.issuperset((*op.params, op.result))]


class Profile:
    def __init__(self, choices: Choices, size: int):
        self.ints = choices.subset(INTS) or [choices.pick(INTS)]
        self.has_exceptions = choices.percent(25)
        if self.has_exceptions and I64 not in self.ints:
            self.ints.append(I64)
        self.floats: list[Type] = []
        if choices.percent(55):
            self.floats = choices.subset(FLOATS) or [choices.pick(FLOATS)]
        self.vectors = choices.subset(VECTORS) if choices.percent(25) else []
        self.has_memory = choices.percent(60)
        #: The ref fields of each allocated object. With none, the program does not allocate.
        self.ref_fields = choices.between(1, 3) if choices.percent(20) else 0
        self.numbers = [*self.ints, *self.floats]
        #: A type may lead, so that its operators meet each other and crowd its registers.
        self.leader: list[Type] = []
        if choices.percent(50):
            leads_float = self.floats and choices.percent(70)
            self.leader.append(choices.pick(self.floats if leads_float else self.ints[-2:]))
        #: The types of new variables, by weight.
        self.types = [*self.numbers * 3, *self.leader * 12, *self.vectors * 2, CC, CC]
        self.types += [PTR] * self.has_memory + [REF] * 4 * bool(self.ref_fields)

        available = _computing_ops(frozenset([*self.numbers, *self.vectors, CC]), len(OPS))
        names = list(dict.fromkeys(op.name for op in available))
        for _ in range(choices.below(3)):
            names = choices.subset(names)
        chosen = set(names)
        #: The operators, by the type of their result.
        self.ops: dict[Type, list[Op]] = {type: [] for type in (*self.numbers, *self.vectors, CC)}
        for op in available:
            if op.name in chosen:
                self.ops[op.result].append(op)
        for type in self.ops:
            # Each type needs an operator, and a condition one that compares.
            if all(op.type is CC for op in self.ops[type]):
                self.ops[type] = [op for op in available if op.result is type]

        # The chances, in percent, that a leaf is a literal, that an operand is a call or a let,
        # and that an operator which can trap gets no guard.
        self.literals = choices.pick((20, 10, 35))
        self.embedding = choices.pick((0, 0, 4, 10))
        self.risk = min(choices.pick((0, 200, 600, 2000)) // size, 100)
        #: The chance that an operator is part of an idiom.
        self.idioms = choices.pick((45, 15, 75))
        #: The most operators in the expression of one statement.
        self.expression_size = choices.pick((3, 1, 5, 9))
        #: Whether values are left waiting, so that many are live at once.
        self.hoards = choices.percent(30)
        self.max_params = choices.pick((4, 4, 7, 18))
        #: Whether operators work straight on the inputs, and every value is shown. Then boundary
        #: values arrive as they are, and nothing later can mask a wrong result.
        self.is_shallow = choices.percent(45)
        if self.is_shallow:
            self.expression_size = choices.pick((1, 1, 2))

        self.has_externs = choices.percent(30)
        self.has_indirect_calls = choices.percent(30)
        self.has_tail_calls = choices.percent(30)
        #: Regions, initialising stores, kills and branch chances.
        self.promises = choices.percent(40)
        #: The context, the module's information and link-time constants.
        self.uses_environment = choices.percent(15)
