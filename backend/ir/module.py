"""A program: data, functions, and the runs that exercise them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from backend.ir.errors import NOWHERE, Position
from backend.ir.tree import Body, Var
from backend.ir.types import PTR, Signature, Type

#: Symbols with this prefix belong to the run-time support of compiled code.
RUNTIME_PREFIX = "__trine_"
#: The objects that `context.ptr()` and `module.ptr()` point to.
CONTEXT, MODULE_INFO = RUNTIME_PREFIX + "context", RUNTIME_PREFIX + "module"
CONTEXT_BYTES = 64


class Data(NamedTuple):
    name: str
    size: int
    initial: bytes = b""  # zeros follow
    at: Position = NOWHERE

    @property
    def image(self) -> bytes:
        return self.initial.ljust(self.size, b"\0")


class Constant(NamedTuple):
    """A link-time constant, with the value that it has unless the linker is given another."""

    name: str
    type: Type
    bits: int
    at: Position = NOWHERE

    def as_data(self) -> Data:
        return Data(self.name, self.type.size, self.bits.to_bytes(self.type.size, "little"))


class Declaration(NamedTuple):
    """An `extern` or a `sig`."""

    name: str
    signature: Signature
    at: Position = NOWHERE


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
    #: Whether to make its code small rather than fast.
    for_size: bool = False

    @property
    def signature(self) -> Signature:
        return Signature(tuple(param.type for param in self.params), self.results)


class LabelName(NamedTuple):
    function: str
    label: str


#: Anything that has an address for the whole of a run.
Symbol = str | LabelName


class Address(NamedTuple):
    """A pointer, as the thing that it points into, wherever that lies."""

    symbol: Symbol | None
    offset: int = 0


#: A pointer to a stack slot that is gone. It matches anything.
ANY_ADDRESS = Address(None)
#: A `ref` that is not null. A run shows no more of one than that.
ANY_REF = 1

#: An argument or result of a run: a bit pattern, `ANY_NAN`, or an address.
Datum = int | Address


class Returns(NamedTuple):
    values: tuple[Datum, ...]


class Traps(NamedTuple):
    kind: str


class Raises(NamedTuple):
    exception: int


Expectation = Returns | Traps | Raises


class Run(NamedTuple):
    function: str
    args: tuple[Datum, ...]
    expected: Expectation | None = None
    at: Position = NOWHERE


class Module(NamedTuple):
    """All five kinds of definition share one namespace."""

    data: Mapping[str, Data]
    functions: Mapping[str, Function]
    runs: tuple[Run, ...] = ()
    externs: Mapping[str, Declaration] = MappingProxyType({})
    sigs: Mapping[str, Declaration] = MappingProxyType({})
    constants: Mapping[str, Constant] = MappingProxyType({})

    def definitions(self) -> list[Data | Function | Declaration | Constant]:
        tables = self.data, self.constants, self.sigs, self.externs, self.functions
        return [definition for table in tables for definition in table.values()]

    def callees(self) -> list[str]:
        return [*self.functions, *self.externs, *self.sigs]

    def can_call(self, name: str) -> bool:
        return name in self.functions or name in self.externs or name in self.sigs

    def signature(self, callee: str) -> Signature:
        return (
            self.functions.get(callee) or self.externs.get(callee) or self.sigs[callee]
        ).signature

    def operand_types(self, callee: str) -> tuple[Type, ...]:
        """An indirect call has its pointer before its arguments."""
        params = self.signature(callee).params
        return (PTR, *params) if callee in self.sigs else params

    def objects(self) -> dict[str, Data]:
        """All memory that a run starts with: the context, the module's information, the data."""
        data_bytes = sum(data.size for data in self.data.values())
        facts = len(self.functions), len(self.externs), len(self.data), data_bytes
        information = b"".join(fact.to_bytes(8, "little") for fact in facts)
        return {
            MODULE_INFO: Data(MODULE_INFO, len(information), information),
            CONTEXT: Data(CONTEXT, CONTEXT_BYTES),
            **self.data,
        }
