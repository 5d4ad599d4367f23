"""Short names in order of appearance, so that equal reproducers have equal text."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import count, product
from string import ascii_lowercase
from typing import Any

from backend.ir import tree
from backend.ir.module import Address, Datum, Function, LabelName, Module
from backend.ir.tokens import RESERVED
from backend.ir.traverse import rewrite, walk
from backend.ir.tree import Node, Var

#: From a kind of local thing and its name to its new name.
Namer = Callable[[str, str], str]
_VARIABLE, _SLOT, _LABEL, _HANDLER = "variable", "slot", "label", "h"


def renamed(module: Module) -> Module:
    entries = {run.function for run in module.runs}
    symbols = _numbered("f", [name for name in module.functions if name not in entries])
    symbols |= _numbered("main", [name for name in module.functions if name in entries])
    for stem, names in ("data", module.data), ("sig", module.sigs), ("k", module.constants):
        symbols |= _numbered(stem, list(names))
    # An extern's name decides its results.
    symbols |= {name: name for name in module.externs}
    if len(set(symbols.values())) < len(symbols):
        return module
    namers = {name: _short_names() for name in module.functions}

    def table(definitions: Mapping[str, Any]) -> dict[str, Any]:
        return {
            symbols[name]: each._replace(name=symbols[name]) for name, each in definitions.items()
        }

    def argument(value: Datum) -> Datum:
        if not isinstance(value, Address) or value.symbol is None:
            return value
        if isinstance(value.symbol, str):
            return value._replace(symbol=symbols.get(value.symbol, value.symbol))
        function, label = value.symbol
        return value._replace(symbol=LabelName(symbols[function], namers[function](_LABEL, label)))

    functions = {
        name: rename_locals(function, namers[name], symbols)
        for name, function in module.functions.items()
    }
    runs = tuple(
        run._replace(function=symbols[run.function], args=tuple(map(argument, run.args)))
        for run in module.runs
    )
    declarations = module.externs, table(module.sigs), table(module.constants)
    return Module(table(module.data), table(functions), runs, *declarations)


def _numbered(stem: str, names: list[str]) -> dict[str, str]:
    return {name: f"{stem}{index + 1 if index else ''}" for index, name in enumerate(names)}


def _words() -> Iterator[str]:
    for length in count(1):
        for letters in product(ascii_lowercase, repeat=length):
            if "".join(letters) not in RESERVED:
                yield "".join(letters)


def _short_names() -> Namer:
    words = _words()
    given: dict[str, dict[str, str]] = defaultdict(dict)

    def name_for(kind: str, name: str) -> str:
        names = given[kind]
        if name not in names:
            names[name] = next(words) if kind == _VARIABLE else f"{kind}{len(names) + 1}"
        return names[name]

    return name_for


def rename_locals(
    function: Function, name_for: Namer, symbols: Mapping[str, str] | None = None
) -> Function:
    """`symbols` gives new names to the definitions that the function refers to."""
    kinds = {slot.name: _SLOT for slot in function.slots}
    kinds |= {node.name: _LABEL for node in walk(function.body) if isinstance(node, tree.Label)}

    def symbol(name: str) -> str:
        return symbols[name] if symbols else name

    def variables(declared: tuple[Var, ...]) -> tuple[Var, ...]:
        return tuple(each.replace(name=name_for(_VARIABLE, each.name)) for each in declared)

    def change(node: Node) -> Node:
        if isinstance(node, (tree.Assign, tree.Call, tree.Kill)):
            node = node.replace(targets=variables(node.targets))
        match node:
            case Var():
                return variables((node,))[0]
            case tree.AddressOf() if node.name in kinds:
                return node.replace(name=name_for(kinds[node.name], node.name))
            case tree.AddressOf() | tree.LinkConst():
                return node.replace(name=symbol(node.name))
            case tree.Call() | tree.CallExpr() | tree.TailCall():
                return node.replace(callee=symbol(node.callee))
            case tree.Label():
                return node.replace(name=name_for(_LABEL, node.name))
            case tree.Goto():
                return node.replace(label=name_for(_LABEL, node.label))
            case tree.ComputedGoto():
                return node.replace(labels=tuple(name_for(_LABEL, each) for each in node.labels))
            case tree.Try():
                return node.replace(caught=variables((node.caught,))[0])
            case tree.Exit():
                return node.replace(handler=name_for(_HANDLER, node.handler))
            case tree.Catch():
                handlers = tuple(
                    tree.Handler(name_for(_HANDLER, name), variables(params))
                    for name, params in node.handlers
                )
                return node.replace(handlers=handlers)
        return node

    return function._replace(
        params=variables(function.params),
        body=rewrite(function.body, change),
        slots=tuple(slot._replace(name=name_for(_SLOT, slot.name)) for slot in function.slots),
    )
