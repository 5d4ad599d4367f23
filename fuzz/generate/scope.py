"""What the generator knows while it writes a program, and one function of it.

Two kinds of value have no fixed bits, and must not go everywhere: a NaN made by arithmetic, and
a pointer to a stack slot. A *strict* expression or variable never holds either, and a strict vector
holds only fixed bits.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from backend.ir import tree
from backend.ir.errors import NOWHERE, Position
from backend.ir.module import Constant, Data, Declaration, Function, StackSlot
from backend.ir.operators import OPS, Op
from backend.ir.tree import Expr, Handler, Var
from backend.ir.types import PTR, Signature, Type
from fuzz.generate.choices import Choices
from fuzz.generate.profile import Profile


def can_be_unfixed(type: Type) -> bool:
    return type.is_float or type.is_vector or type is PTR


class Callee(NamedTuple):
    name: str
    params: tuple[Var, ...]
    strict_params: frozenset[str]
    results: tuple[Type, ...]
    #: If so, its first parameter says how deep it may go.
    is_recursive: bool = False
    #: An estimate of the operators that one call executes.
    cost: int = 0
    may_raise: bool = False


class Program:
    def __init__(self, choices: Choices, size: int, profile: Profile):
        self.choices = choices
        self.size = size
        self.profile = profile
        self.data: dict[str, Data] = {}
        self.functions: dict[str, Function] = {}
        self.externs: dict[str, Declaration] = {}
        self.constants: dict[str, Constant] = {}
        self.sigs: dict[Signature, Declaration] = {}
        self.callees: list[Callee] = []
        #: The literals so far. Inputs are drawn near them.
        self.literals: dict[Type, list[int]] = defaultdict(list)
        #: The operators and statements so far.
        self.spent = 0
        self._names = 0

    def fresh_name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def sig(self, signature: Signature) -> str:
        if signature not in self.sigs:
            self.sigs[signature] = Declaration(self.fresh_name("sig"), signature)
        return self.sigs[signature].name

    def position(self) -> Position:
        """As if each operator had a line of its own, so that a wrong line shows."""
        return Position(self.spent + 1, 1)


class Grammar(NamedTuple):
    """The productions that the lower layers of the generator call back up to."""

    #: From a type and a budget to a call or a let.
    embedded: Callable[[Scope, Type, int], Expr | None]
    #: From the caller, results, a budget and perhaps a model for the parameters to a new function.
    function: Callable[[Scope, Sequence[Type], int, Callee | None], Callee]
    #: The kinds of statement, by weight.
    statements: Sequence[Callable[[Scope, int], Sequence[tree.Stmt]]]


class Scope:
    def __init__(self, program: Program, grammar: Grammar, results: Sequence[Type], depth: int):
        self.program = program
        self.choices = program.choices
        self.profile = program.profile
        self.grammar = grammar
        self.results = tuple(results)
        #: How many blocks and calls enclose this point.
        self.depth = depth
        self.slots: list[StackSlot] = []

        #: The variables that have a value worth reading here.
        self.visible: list[Var] = []
        self.params: Sequence[Var] = ()
        self.strict: set[str] = set()
        #: Loop counters and some parameters, which statements may read but not assign.
        self.frozen: set[str] = set()
        #: The variables whose latest value nothing has used yet.
        self.unread: dict[str, Var] = {}

        #: Operators that were applied to plain operands, each with the variables that it reads.
        self.computed: list[tuple[tree.Apply, set[str]]] = []

        #: The handlers and labels that lie ahead, so that a jump to them cannot make a loop.
        self.exits: list[Handler] = []
        self.labels: list[str] = []
        #: The most times that this point runs in one call, and the cost of a call so far.
        self.repeats = 1
        self.cost = 0
        self.is_entry = self.is_in_try = False
        #: Whether a raise here is wanted, and whether one may leave the function.
        self.may_raise = self.raises = False
        #: Where the variables of the innermost block begin in `visible`.
        self.block_start = 0

    @property
    def runs_once(self) -> bool:
        return self.is_entry and self.repeats == 1

    @contextmanager
    def leaving(self) -> Iterator[None]:
        """Values that are read only on the way out must still be used on the path that goes on."""
        waiting = dict(self.unread)
        yield
        self.unread.update(waiting)

    def spend(self, ops: int = 1) -> None:
        self.program.spent += ops
        self.cost += ops * self.repeats

    def apply(self, op: Op | str, *args: Expr | int, region: str | None = None) -> Expr:
        """An int stands for a literal of the operand's type."""
        if isinstance(op, str):
            op = OPS[op]
        self.spend()
        operands = [
            tree.Const(type, arg & type.mask) if isinstance(arg, int) else arg
            for arg, type in zip(args, op.params, strict=True)
        ]
        return tree.Apply(op, operands, self.program.position() if op.traps else NOWHERE, region)

    def new_variable(self, type: Type, stem: str = "v") -> Var:
        """It is not visible until it is `defined`."""
        variable = Var(self.program.fresh_name(stem), type)
        # Float arithmetic may make a NaN, so a strict float variable gets none.
        if can_be_unfixed(type) and self.choices.percent(10 if type.is_float else 40):
            self.strict.add(variable.name)
        return variable

    def define(self, variable: Var) -> None:
        self.visible.append(variable)
        self.unread[variable.name] = variable

    def read(self, variable: Var) -> Var:
        if not self.profile.is_shallow:
            self.unread.pop(variable.name, None)
        return variable

    def is_strict(self, variable: Var) -> bool:
        return variable.name in self.strict

    def recent(self, type: Type | None = None) -> list[Var]:
        """Some visible variables: the first and the latest, so that the cost stays bounded."""
        visible = (
            self.visible if len(self.visible) <= 64 else self.visible[:16] + self.visible[-48:]
        )
        return visible if type is None else [each for each in visible if each.type is type]

    def assignable(self, type: Type | None = None) -> list[Var]:
        return [each for each in self.recent(type) if each.name not in self.frozen]
