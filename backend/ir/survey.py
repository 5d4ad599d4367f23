"""Facts about a whole module, which each function's translation depends on."""

from typing import NamedTuple

from backend.ir import tree
from backend.ir.module import Address, Function, LabelName, Module, Symbol
from backend.ir.traverse import walk
from backend.ir.tree import Node
from backend.ir.types import Signature

_NOTABLE = frozenset(
    {tree.Call, tree.CallExpr, tree.TailCall, tree.AddressOf, tree.Label, tree.ComputedGoto}
    | {tree.Raise, tree.Store, tree.Kill}
)


class Site(NamedTuple):
    """A call or an allocation, as a profile names it."""

    function: str
    node: tree.AnyCall | tree.Apply


class Survey:
    def __init__(self, module: Module):
        #: The labels whose addresses are used, each with a number that is unique in the module.
        self.labels: dict[LabelName, int] = {}
        #: The functions and externs whose addresses are used.
        self.addressed: dict[str, None] = {}
        #: Every call and allocation, numbered.
        self.sites: dict[Site, int] = {}
        #: The functions that make tail calls, and the signatures that they call.
        self.tail_callers: set[str] = set()
        self.tail_signatures: set[Signature] = set()
        #: For each function, the variables that it kills.
        self.killed: dict[str, set[str]] = {}
        #: The size of everything that may be read through its symbol.
        self.sizes = {name: data.size for name, data in module.objects().items()}
        self.sizes |= {name: constant.type.size for name, constant in module.constants.items()}
        self.allocates = self.raises = self.initializes = False

        self._module = module
        for function in module.functions.values():
            self._function(function)
        for run in module.runs:
            for arg in run.args:
                if isinstance(arg, Address) and arg.symbol is not None:
                    self._take_address(arg.symbol)

    def _take_address(self, symbol: Symbol) -> None:
        if isinstance(symbol, LabelName):
            self.labels.setdefault(symbol, len(self.labels))
        elif self._module.can_call(symbol):
            self.addressed[symbol] = None

    def _function(self, function: Function) -> None:
        name = function.name
        notable: list[Node] = []
        for node in walk(function.body):
            if type(node) in _NOTABLE:
                notable.append(node)
            elif type(node) is tree.Apply and node.op.name == "alloc":
                self.allocates = True
                self.sites.setdefault(Site(name, node), len(self.sites))

        labels = {node.name for node in notable if isinstance(node, tree.Label)}
        slots = {slot.name for slot in function.slots}
        killed = self.killed[name] = set()
        for node in notable:
            if isinstance(node, tree.AddressOf) and node.name not in slots:
                self._take_address(LabelName(name, node.name) if node.name in labels else node.name)
            elif isinstance(node, tree.Store):
                self.initializes |= node.kind.initializes
            elif isinstance(node, tree.AnyCall):
                self.sites.setdefault(Site(name, node), len(self.sites))
                if isinstance(node, tree.TailCall):
                    self.tail_callers.add(name)
                    self.tail_signatures.add(self._module.signature(node.callee))
            elif isinstance(node, tree.ComputedGoto):
                for label in node.labels:
                    self._take_address(LabelName(name, label))
            elif isinstance(node, tree.Raise):
                self.raises = True
            elif isinstance(node, tree.Kill):
                killed.update(target.name for target in node.targets)
