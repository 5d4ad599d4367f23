"""The program being reduced, with what the edits need to know about it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from backend.ir import tree
from backend.ir.module import Address, Datum, Function, LabelName, Module
from backend.ir.traverse import rewrite, variables, walk
from backend.ir.tree import Body, Node
from oracles.interp.engine import Budget
from oracles.interp.interpreter import Interpreter

T = TypeVar("T")

#: Builds a candidate. The reducer skips over many, so each is built only on demand.
Edit = Callable[[], Module]

_MAX_OBSERVATIONS = 6


class View:
    """No node of the module may be shared, since edits tell nodes apart by identity."""

    def __init__(self, module: Module, budget: Budget):
        self.module = module
        self._budget = budget

    @cached_property
    def nodes(self) -> list[tuple[Function, Node]]:
        functions = self.module.functions.values()
        return [(function, node) for function in functions for node in walk(function.body)]

    @cached_property
    def observed(self) -> Mapping[Node, list[Datum]]:
        """The first few values that each expression takes."""
        values: dict[Node, list[Datum]] = defaultdict(list)

        def record(node: Node, value: Datum) -> None:
            if len(values[node]) < _MAX_OBSERVATIONS:
                values[node].append(value)

        interpreter = Interpreter(self.module, self._budget, observer=record)
        for run in self.module.runs:
            interpreter.run(run)
        return values

    def bodies(self) -> Iterator[tuple[Function, Body]]:
        """Every statement list, each before those inside it."""
        for function in self.module.functions.values():
            yield function, function.body
        for function, node in self.nodes:
            for block in node.blocks:
                yield function, block

    def calls_of(self, name: str) -> list[tree.AnyCall]:
        return [
            node for _, node in self.nodes if isinstance(node, tree.AnyCall) and node.callee == name
        ]

    def entries(self) -> set[str]:
        """The functions that only `run` lines call, so that their signatures are free to change."""
        run = {run.function for run in self.module.runs}
        return run.difference(*map(names_in, self.module.functions.values()))

    def replacing(self, function: Function, replacements: Mapping[Node, Node | Body]) -> Module:
        return with_function(self.module, replaced(function, replacements))


def replaced(function: Function, replacements: Mapping[Node, Node | Body]) -> Function:
    return function._replace(body=rewrite(function.body, replacements.get))


def with_function(module: Module, function: Function) -> Module:
    return module._replace(functions={**module.functions, function.name: function})


def unused_name(function: Function) -> str:
    taken = {*variables(function), *(slot.name for slot in function.slots)}
    return next(name for number in range(len(taken) + 1) if (name := f"x{number}") not in taken)


def names_in(function: Function) -> set[str]:
    """The definitions, slots and labels that a function refers to."""
    names = set()
    for node in walk(function.body):
        if isinstance(node, (tree.AddressOf, tree.LinkConst)):
            names.add(node.name)
        elif isinstance(node, tree.AnyCall):
            names.add(node.callee)
    return names


def without_unused(module: Module) -> Module:
    """Only the definitions and stack slots that the runs can reach."""
    used = {run.function for run in module.runs}
    for run in module.runs:
        for symbol in [arg.symbol for arg in run.args if isinstance(arg, Address)]:
            used.add(symbol.function if isinstance(symbol, LabelName) else str(symbol))
    functions = dict(module.functions)
    pending = [name for name in functions if name in used]
    while pending:
        function = functions[pending.pop()]
        own = names_in(function)
        pending += sorted(own.intersection(functions) - used)
        used |= own
        slots = tuple(slot for slot in function.slots if slot.name in own)
        functions[function.name] = function._replace(slots=slots)
    return only(module._replace(functions=functions), used)


def only(module: Module, names: Collection[str]) -> Module:
    def kept(table: Mapping[str, T]) -> dict[str, T]:
        return {name: definition for name, definition in table.items() if name in names}

    declarations = kept(module.externs), kept(module.sigs), kept(module.constants)
    return Module(kept(module.data), kept(module.functions), module.runs, *declarations)
