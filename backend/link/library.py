"""A module whose functions are called like Python's own."""

import ctypes
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from backend.compiler import add_runtime, compile_module
from backend.ir.errors import IRError, unknown
from backend.ir.module import Module, Traps
from backend.ir.types import I64, Signature
from backend.link import adapters
from backend.link.host import can_run_natively, host_cpu
from backend.link.marshal import Layout
from backend.link.memory import Placed
from backend.runtime import layout
from backend.runtime.layout import Frame, State
from backend.settings import Settings
from backend.x86.object import CodeObject

_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Trap(Exception):
    def __init__(self, kind: str, line: int):
        super().__init__(kind, line)
        self.kind = kind
        self.line = line

    def __str__(self) -> str:
        return f"{self.kind} at line {self.line}" if self.line else self.kind


class Raised(Exception):
    """An exception of the IR that nothing caught."""

    def __init__(self, value: int, trace: Sequence[Frame]):
        super().__init__(value, trace)
        self.value = value
        self.trace = trace

    def __str__(self) -> str:
        frames = [f"\n  in {name}" + f", line {line}" * bool(line) for name, line in self.trace]
        return f"{self.value}{''.join(frames)}"


@lru_cache(maxsize=256)
def _compiled_adapter(make: Callable[[Signature], Module], signature: Signature) -> CodeObject:
    return compile_module(make(signature), Settings(level=0))


class Library:
    """Its functions are its attributes, and `library["any name"]` works too.

    The code is as unguarded as C: what the IR leaves undefined can crash this process.
    """

    def __init__(
        self,
        module: Module,
        settings: Settings,
        externs: Mapping[str, Any],
        constants: Mapping[str, int | float],
    ):
        self._module = module
        compiled = compile_module(module, settings)
        # A Python exception leaves the compiled frames as a trap does.
        add_runtime(compiled, also=[layout.TRAP] if module.externs else [])
        self._placed = Placed(compiled)
        self._state = self._placed.view(layout.STATE)
        #: All calls share one state, so only one thread is in the module at a time.
        self._lock = threading.RLock()
        self._pending: BaseException | None = None
        self._kept_alive: list[object] = [*externs.values()]
        self._functions: dict[str, Callable[..., Any]] = {}

        for name, value in constants.items():
            word = bytearray(8)
            Layout([module.constants[name].type]).pack(word, [value], name)
            self._placed.view(name)[:] = word[: module.constants[name].type.size]
        self._placed.seal({name: self._bind(name, externs[name]) for name in self._placed.externs})

    def __getattr__(self, name: str) -> Callable[..., Any]:
        known = vars(self)["_module"].functions if vars(self) else ()
        if name not in known:
            raise AttributeError(unknown("function", name, known))
        function = vars(self)[name] = self[name]
        return function

    def __getitem__(self, name: str) -> Callable[..., Any]:
        if name not in self._functions:
            if name not in self._module.functions:
                raise KeyError(unknown("function", name, self._module.functions))
            self._functions[name] = self._callable(name)
        return self._functions[name]

    def _adapter(self, make: Callable[[Signature], Module], name: str, **targets: int) -> int:
        placed = Placed(_compiled_adapter(make, self._module.signature(name)))
        placed.seal(targets)
        self._kept_alive.append(placed)
        return placed.addresses[adapters.ADAPTER]

    def _callable(self, name: str) -> Callable[..., Any]:
        signature, target = self._module.signature(name), self._placed.addresses[name]
        enter = _ENTRY(self._adapter(adapters.entry_adapter, name, target=target))
        params, results = Layout(signature.params), Layout(signature.results)
        new_words = ctypes.c_uint64 * adapters.word_count(signature)
        what, state, lock = f"the arguments of {name}", self._state, self._lock

        def call(*args: Any) -> Any:
            words = new_words()
            params.pack(words, args, what)
            with lock:
                # Foreign code may have called in, and not looked at how that ended.
                state[State.STATUS] = 0
                enter(words)
                if state[State.STATUS]:
                    raise self._take_exception()
            values = results.unpack(words)
            return values[0] if len(values) == 1 else values or None

        call.__name__ = call.__qualname__ = name
        return call

    def _take_exception(self) -> BaseException:
        placed, state = self._placed, bytes(self._state)
        self._state[State.STATUS] = 0
        pending, self._pending = self._pending, None
        if pending is not None:
            return pending
        is_trap = layout.state_field(state, State.STATUS) == layout.Status.TRAPPED
        if is_trap and not layout.state_field(state, State.TRAP_KIND):
            # A callback was interrupted before it could record why.
            return KeyboardInterrupt()
        frames = placed.addresses[layout.FRAMES]
        abnormal = layout.read_abnormal(state, placed.code, placed.base, frames)
        assert abnormal is not None
        if isinstance(abnormal.ending, Traps):
            return Trap(abnormal.ending.kind, abnormal.trace[0].line)
        return Raised(I64.signed(abnormal.ending.exception), abnormal.trace)

    def _bind(self, name: str, target: Any) -> int:
        if isinstance(target, int):
            return target
        if isinstance(target, ctypes._CFuncPtr):  # type: ignore[attr-defined]
            return ctypes.cast(target, ctypes.c_void_p).value or 0
        signature = self._module.signature(name)
        params, results = Layout(signature.params), Layout(signature.results)
        words_at = (ctypes.c_uint64 * (adapters.word_count(signature) + 1)).from_address

        def callback(address: int) -> None:
            words = words_at(address)
            try:
                returned = target(*params.unpack(words))
                if signature.results:
                    values = [returned] if len(signature.results) == 1 else returned
                    results.pack(words, values, f"the results of {name}")
                words[-1] = 1
            except BaseException as error:
                self._pending = error

        pointer = _ENTRY(callback)
        self._kept_alive.append(pointer)
        abort = self._placed.addresses[layout.TRAP]
        return self._adapter(
            adapters.callback_adapter, name, target=self._bind(name, pointer), abort=abort
        )


def load(
    module: Module,
    settings: Settings | None = None,
    *,
    externs: Mapping[str, Any] | None = None,
    constants: Mapping[str, int | float] | None = None,
) -> Library:
    """Compile a module into this process, by default at -O2 for this CPU.

    Each extern is bound to a Python callable, a ctypes function or an address.
    """
    if not can_run_natively():
        raise OSError("compiled code can be loaded only on x86-64 Linux")
    settings = settings or Settings(cpu=host_cpu())
    settings.check()
    if not Settings(cpu=host_cpu()).has(settings.cpu):
        raise OSError(f"this CPU cannot run code for cpu={settings.cpu}")
    externs, constants = externs or {}, constants or {}
    for what, given, declared in (
        ("extern", externs, module.externs),
        ("constant", constants, module.constants),
    ):
        for name in given:
            if name not in declared:
                raise IRError(unknown(what, name, declared))
    for name in module.externs:
        if not (callable(externs.get(name)) or isinstance(externs.get(name), int)):
            raise IRError(f"extern {name!r} needs a callable or an address in `externs`")
    return Library(module, settings, externs, constants)


def data_of(library: Library, name: str) -> memoryview:
    """A writable view of one of the module's data objects."""
    if name not in library._module.data:
        raise KeyError(unknown("data", name, library._module.data))
    return library._placed.view(name)


def address_of(library: Library, name: str) -> int:
    """The address of a function or a data object, valid while the library is."""
    known = [*library._module.functions, *library._module.data]
    if name not in known:
        raise KeyError(unknown("symbol", name, known))
    return library._placed.addresses[name]


def set_context(library: Library, address: int) -> None:
    """Choose what `context.ptr()` gives. With 0, it is the module's own 64 bytes."""
    library._state[State.CONTEXT : State.CONTEXT + 8] = address.to_bytes(8, "little")
