"""A program: data, functions, and the runs that exercise them."""

from typing import NamedTuple

from backend.ir.errors import NOWHERE, Position
from backend.ir.tree import Body, Var
from backend.ir.types import Signature, Type


class Data(NamedTuple):
    name: str
    size: int
    initial: bytes = b""  # zeros follow
    at: Position = NOWHERE

    @property
    def image(self) -> bytes:
        return self.initial.ljust(self.size, b"\0")


class StackSlot(NamedTuple):
    name: str
    size: int
    at: Position = NOWHERE


class Function(NamedTuple):
    """Local variables are not listed: they are the ones that the body mentions."""

    name: str
    params: tuple[Var, ...]
    results: tuple[Type, ...]
    body: Body
    slots: tuple[StackSlot, ...] = ()
    at: Position = NOWHERE

    @property
    def signature(self) -> Signature:
        return Signature(tuple(param.type for param in self.params), self.results)


class Address(NamedTuple):
    """A pointer into a data object, wherever that object lies."""

    symbol: str | None
    offset: int = 0


#: A pointer to a stack slot that is gone. It matches anything.
ANY_ADDRESS = Address(None)

#: An argument or result of a run: a bit pattern, `ANY_NAN`, or an address.
Datum = int | Address


class Returns(NamedTuple):
    values: tuple[Datum, ...]


class Traps(NamedTuple):
    kind: str


class Run(NamedTuple):
    function: str
    args: tuple[Datum, ...]
    expected: Returns | Traps | None = None
    at: Position = NOWHERE


class Module(NamedTuple):
    data: dict[str, Data]
    functions: dict[str, Function]
    runs: tuple[Run, ...] = ()
