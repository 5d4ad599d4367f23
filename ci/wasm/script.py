"""Carries out the commands of one specification test, as `wast2json` writes them."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from backend import Trapped
from backend.ir.floats import quiet_nan
from backend.ir.types import TYPES
from backend.wasm import Translation, WasmError, translate
from backend.wasm.decode import decode
from backend.wasm.errors import Invalid, Malformed, Uninstantiable, Unsupported
from backend.wasm.structure import Space
from ci.wasm.instances import HostFunction, Instance, NoAnswer, instantiate

Command = dict[str, Any]

#: The kinds of trap for each of the suite's messages, some of which go on with a number.
_TRAPS = {
    "integer divide by zero": ["div_zero"],
    # The suite has one message for MIN / -1 and for a float that is out of range.
    "integer overflow": ["overflow", "bad_conversion"],
    "invalid conversion to integer": ["bad_conversion"],
    "out of bounds": ["bounds"],
    "undefined": ["bounds"],
    "uninitialized": ["bounds"],
    "indirect call": ["bounds"],
    "unreachable": ["unreachable"],
    "call stack exhausted": ["stack_overflow"],
}
#: The suite's own host module. Its functions print, and give nothing.
_HOST = "spectest"


@dataclass
class Tally:
    """Each command counts once. It passes only if it does so on every engine."""

    passed: Counter[str] = field(default_factory=Counter)
    #: By the command's type and the reason.
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.skipped += other.skipped
        self.failures += other.failures


class _Failure(Exception):
    pass


class _Skip(Exception):
    pass


@dataclass
class _Loaded:
    """A module of the script, with an instance on each engine, or the reason why it is unusable."""

    instances: dict[str, Instance] = field(default_factory=dict)
    problem: _Skip | _Failure | None = None
    #: The modules whose functions it imports.
    sources: list["_Loaded"] = field(default_factory=list)
    #: What of its state a module that was passed over would have shared.
    shared: Space | None = None

    def usable(self) -> dict[str, Instance]:
        if self.problem is not None:
            raise type(self.problem)(*self.problem.args)
        return self.instances

    def take(self, step: Callable[[Instance], object]) -> None:
        try:
            _on_each(self.usable(), step)
        except _Failure:
            shared = self._shared_state()
            if shared is None:
                raise
            raise _Skip(f"it depends on a module that imports a {shared}") from None

    def _shared_state(self) -> Space | None:
        of_sources = (source._shared_state() for source in self.sources)
        return self.shared or next(filter(None, of_sources), None)


def matches(expected: dict[str, str], bits: int) -> bool:
    """A canonical NaN has only its quiet bit, and an arithmetic one at least that, of any sign."""
    type = TYPES[expected["type"]]
    if expected["value"] == "nan:canonical":
        return bits & ~type.sign == quiet_nan(type)
    if expected["value"] == "nan:arithmetic":
        return bits & quiet_nan(type) == quiet_nan(type)
    return bits == int(expected["value"])


def run_script(path: Path, engines: Sequence[str]) -> Tally:
    """`path` is the JSON, and the binaries lie beside it."""
    script = json.loads(path.read_text("utf-8"))
    runner, tally = _Runner(path.parent, engines), Tally()
    for command in script["commands"]:
        kind = command["type"]
        try:
            runner.carry_out(command)
            tally.passed[kind] += 1
        except _Skip as skip:
            tally.skipped[kind, str(skip)] += 1
        except _Failure as failure:
            tally.failures.append(f"{script['source_filename']}:{command['line']}: {failure}")
    return tally


class _Runner:
    def __init__(self, folder: Path, engines: Sequence[str]):
        self._folder = folder
        self._engines = engines
        #: By the name that the script gives them. None is the latest.
        self._modules: dict[str | None, _Loaded] = {}
        #: By the name that they can be imported from.
        self._registered: dict[str, _Loaded] = {}

    def carry_out(self, command: Command) -> None:
        if command["type"] not in self._COMMANDS:
            raise _Skip("the driver does not know this command")
        self._COMMANDS[command["type"]](self, command)

    # Modules

    def _translate(self, command: Command) -> Translation:
        if command.get("module_type") == "text":
            raise _Skip("the text format")
        data = (self._folder / command["filename"]).read_bytes()
        try:
            return translate(data)
        except Unsupported as error:
            if command["type"] in ("module", "assert_uninstantiable"):
                self._note_shared_state(data)
            raise _Skip(error.feature) from None

    def _note_shared_state(self, data: bytes) -> None:
        """A module that is passed over might have changed the state that it imports."""
        with suppress(WasmError):
            for imported in decode(data).imports:
                if imported.space is not Space.FUNCTION and imported.module in self._registered:
                    self._registered[imported.module].shared = imported.space

    def _resolve(self, engine: str, source: str, name: str) -> HostFunction:
        if source == _HOST:
            return lambda args: []
        if source not in self._registered:
            raise _Failure(f"no module is registered as {source!r}")
        return partial(self._registered[source].usable()[engine].invoke, name)

    def _instantiate(self, engine: str, translation: Translation) -> Instance:
        imports = translation.imports.items()
        functions = {extern: self._resolve(engine, *origin) for extern, origin in imports}
        return instantiate(engine, translation, functions)

    def _module(self, command: Command) -> None:
        loaded = self._modules[None] = self._modules[command.get("name")] = _Loaded()
        try:
            translation = self._translate(command)
            sources = {source for source, _ in translation.imports.values()}
            loaded.sources = [each for name, each in self._registered.items() if name in sources]
            for engine in self._engines:
                loaded.instances[engine] = self._instantiate(engine, translation)
                loaded.instances[engine].start()
        except (_Skip, _Failure) as problem:
            loaded.problem = problem
        except (WasmError, Trapped, NoAnswer) as error:
            loaded.problem = _Failure(f"the module cannot be instantiated: {error}")
        loaded.usable()

    def _register(self, command: Command) -> None:
        self._registered[command["as"]] = self._modules[command.get("name")]

    def _assert_refused(self, command: Command) -> None:
        """Either error will do, since the line between the two moves between versions."""
        try:
            self._translate(command)
        except (Malformed, Invalid):
            return
        except WasmError as error:
            raise _Failure(
                f"refused for another reason than {command['text']!r}: {error}"
            ) from None
        raise _Failure(f"accepted, in spite of {command['text']!r}")

    def _if_segments_fit(self, command: Command) -> Translation | None:
        try:
            return self._translate(command)
        except Uninstantiable:
            return None
        except WasmError as error:
            raise _Failure(f"refused: {error}") from None

    def _assert_uninstantiable(self, command: Command) -> None:
        translation = self._if_segments_fit(command)
        if translation is not None:
            instances = {engine: self._instantiate(engine, translation) for engine in self._engines}
            _on_each(instances, partial(_expect_trap, Instance.start, command["text"]))

    def _assert_unlinkable(self, command: Command) -> None:
        """Older scripts have a segment that does not fit under this heading."""
        if self._if_segments_fit(command) is not None:
            raise _Skip("linking is left to the host")

    # Actions

    def _subject(self, command: Command) -> _Loaded:
        return self._modules[command["action"].get("module")]

    def _action(self, command: Command) -> None:
        self._subject(command).take(partial(_perform, command["action"]))

    def _assert_return(self, command: Command) -> None:
        self._subject(command).take(partial(_expect_results, command))

    def _assert_trap(self, command: Command) -> None:
        action = partial(_perform, command["action"])
        self._subject(command).take(partial(_expect_trap, action, command["text"]))

    _COMMANDS: ClassVar[dict[str, Callable[["_Runner", Command], None]]] = {
        "module": _module,
        "register": _register,
        "action": _action,
        "assert_return": _assert_return,
        "assert_trap": _assert_trap,
        "assert_exhaustion": _assert_trap,
        "assert_invalid": _assert_refused,
        "assert_malformed": _assert_refused,
        "assert_uninstantiable": _assert_uninstantiable,
        "assert_unlinkable": _assert_unlinkable,
    }


def _on_each(instances: dict[str, Instance], step: Callable[[Instance], object]) -> None:
    """Every engine takes the step, even if one fails, so that their states stay alike."""
    problems = []
    for engine, instance in instances.items():
        try:
            step(instance)
        except Trapped as trapped:
            problems.append(f"[{engine}] traps {trapped.kind}")
        except (_Failure, NoAnswer) as problem:
            problems.append(f"[{engine}] {problem}")
    if problems:
        raise _Failure("; ".join(problems))


def _perform(action: Command, instance: Instance) -> Sequence[int]:
    if action["type"] == "get":
        return instance.read_global(action["field"])
    return instance.invoke(action["field"], [int(arg["value"]) for arg in action["args"]])


def _expect_results(command: Command, instance: Instance) -> None:
    results, expected = _perform(command["action"], instance), command["expected"]
    if len(results) != len(expected) or not all(map(matches, expected, results)):
        wanted = ", ".join(each["value"] for each in expected)
        raise _Failure(f"gives {list(results)}, not [{wanted}]")


def _expect_trap(step: Callable[[Instance], object], message: str, instance: Instance) -> None:
    kinds = next((kinds for start, kinds in _TRAPS.items() if message.startswith(start)), [])
    try:
        step(instance)
    except Trapped as trapped:
        if trapped.kind in kinds:
            return
        raise _Failure(f"traps {trapped.kind}, not with {message!r}") from None
    raise _Failure(f"returns, and should trap with {message!r}")
