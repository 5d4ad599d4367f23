"""Short names in order of appearance, so that equal reproducers have equal text."""

from collections import Counter
from itertools import count, product
from string import ascii_lowercase

from backend.ir import tree
from backend.ir.module import Address, Datum, Function, Module
from backend.ir.tokens import RESERVED
from backend.ir.traverse import rewrite, variables
from backend.ir.tree import Node, Var


def renamed(module: Module) -> Module:
    entries = {run.function for run in module.runs}
    symbols = _numbered("f", [name for name in module.functions if name not in entries])
    symbols |= _numbered("main", [name for name in module.functions if name in entries])
    symbols |= _numbered("data", list(module.data))

    def argument(value: Datum) -> Datum:
        if isinstance(value, Address):
            return value._replace(symbol=symbols[str(value.symbol)])
        return value

    return Module(
        {symbols[name]: data._replace(name=symbols[name]) for name, data in module.data.items()},
        {symbols[name]: _function(each, symbols) for name, each in module.functions.items()},
        tuple(
            run._replace(function=symbols[run.function], args=tuple(map(argument, run.args)))
            for run in module.runs
        ),
    )


def _numbered(stem: str, names: list[str]) -> dict[str, str]:
    return {name: f"{stem}{index + 1 if index else ''}" for index, name in enumerate(names)}


def _function(function: Function, symbols: dict[str, str]) -> Function:
    words = (
        "".join(each) for length in count(1) for each in product(ascii_lowercase, repeat=length)
    )
    free = (word for word in words if word not in RESERVED)
    locals = {name: next(free) for name in variables(function)}
    slots = {slot.name: f"slot{index + 1}" for index, slot in enumerate(function.slots)}
    places: dict[tuple[str, str], str] = {}
    counts: Counter[str] = Counter()

    def place(stem: str, name: str) -> str:
        if (stem, name) not in places:
            counts[stem] += 1
            places[stem, name] = f"{stem}{counts[stem]}"
        return places[stem, name]

    def each(declared: tuple[Var, ...]) -> tuple[Var, ...]:
        return tuple(Var(locals[variable.name], variable.type) for variable in declared)

    def change(node: Node) -> Node:
        if isinstance(node, (tree.Assign, tree.Call)):
            node = node.replace(targets=each(node.targets))
        match node:
            case Var():
                return node.replace(name=locals[node.name])
            case tree.AddressOf():
                return node.replace(name=slots.get(node.name) or symbols[node.name])
            case tree.Call() | tree.CallExpr():
                return node.replace(callee=symbols[node.callee])
            case tree.Label():
                return node.replace(name=place("label", node.name))
            case tree.Goto():
                return node.replace(label=place("label", node.label))
            case tree.Exit():
                return node.replace(handler=place("h", node.handler))
            case tree.Catch():
                handlers = [tree.Handler(place("h", h.name), each(h.params)) for h in node.handlers]
                return node.replace(handlers=tuple(handlers))
        return node

    return function._replace(
        name=symbols[function.name],
        params=each(function.params),
        body=rewrite(function.body, change),
        slots=tuple(slot._replace(name=slots[slot.name]) for slot in function.slots),
    )
