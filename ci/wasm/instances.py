"""A translated module that keeps its state from call to call, interpreted or as machine code.

Values go in and out as bit patterns, since a Python float cannot hold every NaN.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

from backend import Settings, Trap, Trapped, data_of, load, op
from backend.ir import tree
from backend.ir.checker import check_module
from backend.ir.module import Declaration, Function, Module, Returns, Traps
from backend.ir.tree import Expr
from backend.ir.types import F32, F64, I32, I64, Signature, Type
from backend.link.host import host_cpu
from backend.wasm import Translation
from backend.wasm.calls import call_into, numbered
from oracles.interp.interpreter import Interpreter
from oracles.roster import INTERPRETER

#: From arguments to results. It may raise `Trapped`.
HostFunction = Callable[[Sequence[int]], Sequence[int]]

#: An engine is the interpreter's name, or the text of compiler settings.
DEFAULT_ENGINES = (INTERPRETER, "level=0", f"level=2 cpu={host_cpu()}")

_SAME_WIDTH = {F32: I32, F64: I64}
#: Begins the name of each function that is added here.
_ADDED = "(added by the host) "


class NoAnswer(Exception):
    """The interpreter found a call undefined or inconclusive."""


def engine_name(text: str) -> str:
    return text if text == INTERPRETER else str(Settings.parse(text))


class Instance(ABC):
    def __init__(self, translation: Translation):
        self.translation = translation
        self._module = _with_getters(translation)

    @abstractmethod
    def _call(self, function: str, args: Sequence[int]) -> Sequence[int]: ...

    @abstractmethod
    def _contents(self, name: str) -> bytes: ...

    def start(self) -> None:
        if self.translation.start is not None:
            self._call(self.translation.start, [])

    def invoke(self, export: str, args: Sequence[int]) -> Sequence[int]:
        """Raises `Trapped` or `NoAnswer`."""
        return self._call(self.translation.exports[export], args)

    def read_global(self, export: str) -> Sequence[int]:
        return self._call(_getter_name(self.translation, export), [])

    def memory(self) -> bytes:
        """All of it, with the pages that it has not yet grown into."""
        return self._contents(self.translation.memory) if self.translation.memory else b""


def instantiate(
    engine: str, translation: Translation, imports: Mapping[str, HostFunction]
) -> Instance:
    """`imports` has a function for each extern. The start function is not yet run."""
    if engine == INTERPRETER:
        return _Interpreted(translation, imports)
    return _Compiled(translation, imports, Settings.parse(engine))


class _Interpreted(Instance):
    def __init__(self, translation: Translation, imports: Mapping[str, HostFunction]):
        super().__init__(translation)
        self._interpreter = Interpreter(self._module, externs=imports)

    def _call(self, function: str, args: Sequence[int]) -> Sequence[int]:
        ending = self._interpreter.call(function, args)
        if isinstance(ending, Traps):
            raise Trapped(ending.kind)
        if not isinstance(ending, Returns):
            raise NoAnswer(str(ending))
        return [value for value in ending.values if isinstance(value, int)]

    def _contents(self, name: str) -> bytes:
        return self._interpreter.contents(name)


class _Compiled(Instance):
    def __init__(
        self, translation: Translation, imports: Mapping[str, HostFunction], settings: Settings
    ):
        super().__init__(translation)
        entries = [name for name in self._module.functions if name.startswith(_ADDED)]
        module = _with_integer_boundary(self._module, [*entries, *translation.exports.values()])
        externs = {
            _bitwise(name): _as_extern(function, self._module.signature(name))
            for name, function in imports.items()
        }
        self._library = load(module, settings, externs=externs)
        self._functions = module.functions

    def _call(self, function: str, args: Sequence[int]) -> Sequence[int]:
        types = self._module.signature(function).results
        name = _bitwise(function) if _bitwise(function) in self._functions else function
        try:
            returned = self._library[name](*args)
        except Trap as trap:
            raise Trapped(trap.kind) from None
        return unsigned([returned] if len(types) == 1 else returned or [], types)

    def _contents(self, name: str) -> bytes:
        return bytes(data_of(self._library, name))


def unsigned(values: Sequence[int], types: Sequence[Type]) -> list[int]:
    return [value & type.mask for value, type in zip(values, types, strict=True)]


def _as_extern(function: HostFunction, signature: Signature) -> Callable[..., object]:
    def extern(*args: int) -> object:
        results = function(unsigned(args, signature.params))
        return results[0] if len(results) == 1 else results

    return extern


def _getter_name(translation: Translation, export: str) -> str:
    return f"{_ADDED}global {list(translation.globals).index(export)}"


def _with_getters(translation: Translation) -> Module:
    functions = dict(translation.module.functions)
    for export, value in translation.globals.items():
        name = _getter_name(translation, export)
        functions[name] = Function(name, (), (value.type,), (tree.Return([value]),))
    return translation.module._replace(functions=functions)


def _bitwise(name: str) -> str:
    return f"{_ADDED}bits of {name}"


def _integers(signature: Signature) -> Signature:
    params, results = (tuple(_SAME_WIDTH.get(type, type) for type in types) for types in signature)
    return Signature(params, results)


def _cast(values: Sequence[Expr], types: Sequence[Type]) -> list[Expr]:
    return [
        value if value.type is type else op(f"bitcast.{type}.{value.type}", value)
        for value, type in zip(values, types, strict=True)
    ]


def _casting(name: str, outer: Signature, callee: str, inner: Signature) -> Function:
    params, results = numbered("p", outer.params), numbered("r", inner.results)
    call = call_into(results, callee, _cast(params, inner.params))
    body = call, tree.Return(_cast(results, outer.results))
    return Function(name, tuple(params), outer.results, body)


def _with_integer_boundary(module: Module, entries: Sequence[str]) -> Module:
    """Give each extern, and each entry that has floats, a twin that has integers in their place."""
    functions, externs = dict(module.functions), {}
    for name in entries:
        own = module.signature(name)
        if _integers(own) != own:
            functions[_bitwise(name)] = _casting(_bitwise(name), _integers(own), name, own)
    for name, own, _ in module.externs.values():
        externs[_bitwise(name)] = Declaration(_bitwise(name), _integers(own))
        functions[name] = _casting(name, own, _bitwise(name), _integers(own))
    module = module._replace(functions=functions, externs=externs)
    check_module(module)
    return module
