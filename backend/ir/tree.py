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
from backend.ir.types import PTR, Type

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
    __slots__ = ("op",)

    def __init__(self, op: Op, args: Sequence[Expr], at: Position = NOWHERE):
        self.args = tuple(args)
        self.blocks = ()
        self.at = at
        self.type = op.result
        self.op = op


class AddressOf(Expr):
    """`&name`: a stack slot of this function if there is one, else a data object."""

    __slots__ = ("name",)

    def __init__(self, name: str, at: Position = NOWHERE):
        super().__init__((), (), at)
        self.type = PTR
        self.name = name


class CallExpr(Expr):
    """A call with one result."""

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


class Store(Stmt):
    __slots__ = ("type",)

    def __init__(self, type: Type, pointer: Expr, value: Expr, at: Position = NOWHERE):
        super().__init__((pointer, value), (), at)
        self.type = type


class If(Stmt):
    __slots__ = ()

    def __init__(self, condition: Expr, then: Body, otherwise: Body = (), at: Position = NOWHERE):
        super().__init__((condition,), (then, otherwise), at)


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
