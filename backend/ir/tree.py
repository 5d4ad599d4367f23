"""Expression and statement trees.

Every node keeps its operands in `args` and its nested statement lists in `blocks`, so a traversal
needs no case for each kind. Nodes are never changed once built, and may be shared.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

from backend.ir.errors import NOWHERE, Position
from backend.ir.operators import Op
from backend.ir.types import I64, PTR, REF, Type

Body = tuple["Stmt", ...]


class Node:
    __slots__ = ("args", "blocks", "at")

    def __init__(self, args: Sequence[Expr], blocks: tuple[Body, ...], at: Position):
        self.args = tuple(args)
        self.blocks = blocks
        self.at = at

    def replace(self, **fields: object) -> Self:
        """A copy with some fields changed."""
        twin = copy.copy(self)
        for name, value in fields.items():
            setattr(twin, name, value)
        return twin


class Expr(Node):
    __slots__ = ("type",)
    type: Type


class Stmt(Node):
    __slots__ = ()


# Expressions are made in bulk, so the common ones set their fields without a call to `super`.


class Const(Expr):
    __slots__ = ("bits",)

    def __init__(self, type: Type, bits: int, at: Position = NOWHERE):
        self.args = self.blocks = ()
        self.at = at
        self.type = type
        self.bits = bits


class Var(Expr):
    """A variable, read or assigned. Within a function the name is its identity."""

    __slots__ = ("name",)

    def __init__(self, name: str, type: Type, at: Position = NOWHERE):
        self.args = self.blocks = ()
        self.at = at
        self.type = type
        self.name = name


class Apply(Expr):
    """Only a load has a region."""

    __slots__ = ("op", "region")

    def __init__(
        self, op: Op, args: Sequence[Expr], at: Position = NOWHERE, region: str | None = None
    ):
        self.args = tuple(args)
        self.blocks = ()
        self.at = at
        self.type = op.result
        self.op = op
        self.region = region


class AddressOf(Expr):
    """`&name`: a slot or label of this function if there is one, else a definition's address."""

    __slots__ = ("name",)

    def __init__(self, name: str, at: Position = NOWHERE):
        super().__init__((), (), at)
        self.type = PTR
        self.name = name


class LinkConst(Expr):
    """`$name`: a constant whose value the compiler must not assume."""

    __slots__ = ("name",)

    def __init__(self, name: str, type: Type, at: Position = NOWHERE):
        super().__init__((), (), at)
        self.type = type
        self.name = name


class CallExpr(Expr):
    """A call with one result.

    In every kind of call, `callee` names a function, an extern or a `sig`. With a `sig` the call is
    indirect, and the pointer is the first operand.
    """

    __slots__ = ("callee",)

    def __init__(self, type: Type, callee: str, args: Sequence[Expr], at: Position = NOWHERE):
        super().__init__(args, (), at)
        self.type = type
        self.callee = callee


class Let(Expr):
    """Runs its one block, then gives its one operand."""

    __slots__ = ()

    def __init__(self, body: Body, result: Expr, at: Position = NOWHERE):
        super().__init__((result,), (body,), at)
        self.type = result.type


class Assign(Stmt):
    __slots__ = ("targets",)

    def __init__(self, targets: Sequence[Var], values: Sequence[Expr], at: Position = NOWHERE):
        super().__init__(values, (), at)
        self.targets = tuple(targets)


class Call(Stmt):
    """A call whose results are all dropped, or are several and go to `targets`."""

    __slots__ = ("targets", "callee")

    def __init__(
        self, targets: Sequence[Var], callee: str, args: Sequence[Expr], at: Position = NOWHERE
    ):
        super().__init__(args, (), at)
        self.targets = tuple(targets)
        self.callee = callee


class TailCall(Stmt):
    __slots__ = ("callee",)

    def __init__(self, callee: str, args: Sequence[Expr], at: Position = NOWHERE):
        super().__init__(args, (), at)
        self.callee = callee


AnyCall = Call | CallExpr | TailCall


class StoreKind(NamedTuple):
    keyword: str
    #: The types of the operands that say where.
    place: tuple[Type, ...]
    #: Whether it promises that the run has not touched these bytes before.
    initializes: bool = False


STORE = StoreKind("store", (PTR,))
INIT = StoreKind("init", (PTR,), initializes=True)
SET_FIELD = StoreKind("setfield", (REF, I64))
INIT_FIELD = StoreKind("initfield", (REF, I64), initializes=True)
STORE_KINDS = {kind.keyword: kind for kind in (STORE, INIT, SET_FIELD, INIT_FIELD)}


class Store(Stmt):
    """The operands say where, and the last is the value."""

    __slots__ = ("kind", "type", "region")

    def __init__(
        self,
        kind: StoreKind,
        type: Type,
        args: Sequence[Expr],
        at: Position = NOWHERE,
        region: str | None = None,
    ):
        super().__init__(args, (), at)
        self.kind = kind
        self.type = type
        self.region = region


class If(Stmt):
    """`chance` is how often the condition is expected to hold. It is only a hint."""

    __slots__ = ("chance",)

    def __init__(
        self,
        condition: Expr,
        then: Body,
        otherwise: Body = (),
        at: Position = NOWHERE,
        chance: float | None = None,
    ):
        super().__init__((condition,), (then, otherwise), at)
        self.chance = chance


class Switch(Stmt):
    """`blocks` holds one body for each entry of `cases`, then the default."""

    __slots__ = ("type", "cases")

    def __init__(
        self,
        type: Type,
        index: Expr,
        cases: Sequence[tuple[int, ...]],
        bodies: Sequence[Body],
        at: Position = NOWHERE,
    ):
        super().__init__((index,), tuple(bodies), at)
        self.type = type
        self.cases = tuple(cases)


class Loop(Stmt):
    __slots__ = ()

    def __init__(self, body: Body, at: Position = NOWHERE):
        super().__init__((), (body,), at)


class Handler(NamedTuple):
    name: str
    params: tuple[Var, ...] = ()


class Catch(Stmt):
    """`blocks` holds the guarded body, then one body for each handler."""

    __slots__ = ("handlers",)

    def __init__(self, handlers: Sequence[Handler], bodies: Sequence[Body], at: Position = NOWHERE):
        super().__init__((), tuple(bodies), at)
        self.handlers = tuple(handlers)


class Exit(Stmt):
    __slots__ = ("handler",)

    def __init__(self, handler: str, args: Sequence[Expr] = (), at: Position = NOWHERE):
        super().__init__(args, (), at)
        self.handler = handler


class Label(Stmt):
    __slots__ = ("name",)

    def __init__(self, name: str, at: Position = NOWHERE):
        super().__init__((), (), at)
        self.name = name


class Goto(Stmt):
    __slots__ = ("label",)

    def __init__(self, label: str, at: Position = NOWHERE):
        super().__init__((), (), at)
        self.label = label


class ComputedGoto(Stmt):
    __slots__ = ("labels",)

    def __init__(self, pointer: Expr, labels: Sequence[str], at: Position = NOWHERE):
        super().__init__((pointer,), (), at)
        self.labels = tuple(labels)


class Try(Stmt):
    """`blocks` holds the guarded body, then the handler, which gets the exception in `caught`."""

    __slots__ = ("caught",)

    def __init__(self, body: Body, caught: Var, handler: Body, at: Position = NOWHERE):
        super().__init__((), (body, handler), at)
        self.caught = caught


class Raise(Stmt):
    __slots__ = ("is_traced",)

    def __init__(self, value: Expr, at: Position = NOWHERE, *, is_traced: bool = True):
        super().__init__((value,), (), at)
        self.is_traced = is_traced


class Return(Stmt):
    __slots__ = ()

    def __init__(self, values: Sequence[Expr] = (), at: Position = NOWHERE):
        super().__init__(values, (), at)


class CheckBound(Stmt):
    __slots__ = ("type",)

    def __init__(self, type: Type, index: Expr, limit: Expr, at: Position = NOWHERE):
        super().__init__((index, limit), (), at)
        self.type = type


class Trap(Stmt):
    __slots__ = ("kind",)

    def __init__(self, kind: str, at: Position = NOWHERE):
        super().__init__((), (), at)
        self.kind = kind


class Live(Stmt):
    """The values of these variables are kept up to here, even if nothing else uses them."""

    __slots__ = ()

    def __init__(self, values: Sequence[Var], at: Position = NOWHERE):
        super().__init__(values, (), at)


class Kill(Stmt):
    """Promises that these variables are assigned before they are next read."""

    __slots__ = ("targets",)

    def __init__(self, targets: Sequence[Var], at: Position = NOWHERE):
        super().__init__((), (), at)
        self.targets = tuple(targets)


class Note(Stmt):
    """Text that reaches the listing."""

    __slots__ = ("text",)

    def __init__(self, text: str, at: Position = NOWHERE):
        super().__init__((), (), at)
        self.text = text
