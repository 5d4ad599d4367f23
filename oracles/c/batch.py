"""Many programs in one C file, since starting gcc costs more than compiling a program."""

import struct
import sys
from collections.abc import Sequence
from io import BytesIO

from backend.ir.extension import EXTENSIONS
from backend.ir.module import Address, Function, Raises, Returns, Run, Symbol, Traps
from backend.ir.types import I64, Type
from backend.runtime.layout import Frame
from backend.runtime.profile import read_profile
from oracles.c.names import in_words
from oracles.c.operators import c_operator
from oracles.c.styles import SHIELDED, Style
from oracles.c.toolchain import ToolFailed
from oracles.c.translate import PRELUDE, Translation, helper_definitions
from oracles.outcome import Aborted, Ending, ExternCall, Outcome, Problem
from oracles.subject import Subject

# The protocol of runner.c.
_RETURNED, _TRAPPED, _RAISED, _FAULTED, _TIMED_OUT = range(1, 6)
_NO_OBJECT = I64.mask
_PATIENCE_MICROSECONDS = 1_000_000

_MATHS = "".join(
    f"f64 {name}({params}); f32 {name}f({params.replace('64', '32')});"
    for names, params in (("sqrt floor ceil trunc nearbyint fabs", "f64"), ("copysign", "f64, f64"))
    for name in names.split()
)

#: A program, as it is to be written.
Version = tuple[Subject, Style]


class Batch:
    def __init__(self, versions: Sequence[Version]):
        self.units: list[Translation] = []
        self._entries: list[str] = []
        self._objects: list[str] = []
        self.requests = bytearray()
        #: By the wall clock, and so far above the sum of the runs' own limits.
        self.seconds = 0.0
        for subject, style in versions:
            self._add(subject, style)

    def _add(self, subject: Subject, style: Style) -> None:
        module, references, survey, _ = subject
        profiles = any(reference.profile is not None for reference in references)
        prefix = f"m{len(self.units)}_"
        unit = Translation(module, survey, prefix, "static ", profiles=profiles, style=style)
        self.units.append(unit)
        symbols = _symbols(unit)
        objects = [len(self._objects), len(symbols)]
        self._objects += [f"{unit.address(symbol)}, {size}," for symbol, size in symbols.items()]
        object_numbers = {symbol: index for index, symbol in enumerate(symbols)}
        entry_numbers: dict[str, int] = {}
        for run, reference in zip(module.runs, references, strict=True):
            function = module.functions[run.function]
            if run.function not in entry_numbers:
                entry_numbers[run.function] = len(self._entries)
                self._entries.append(_entry(unit, function, len(self._entries)))
            microseconds = (
                _PATIENCE_MICROSECONDS + reference.steps + reference.collector_steps // 16
            )
            self.seconds += 2 * microseconds / 1e6
            args = []
            for arg, param in zip(run.args, function.params, strict=True):
                if isinstance(arg, Address):
                    assert arg.symbol is not None
                    args += [object_numbers[arg.symbol], arg.offset]
                    continue
                for at in range(param.type.words):
                    args += [_NO_OBJECT, arg >> 64 * at & I64.mask]
            counts = [len(args) // 2, sum(type.words for type in function.results)]
            words = [entry_numbers[run.function], *objects, *counts, microseconds, *args]
            self.requests += struct.pack(f"<{len(words)}Q", *words)

    def outcomes(self, output: bytes) -> list[list[Outcome]]:
        answers = _Answer(BytesIO(output))
        return [[answers.outcome(unit, run) for run in unit.module.runs] for unit in self.units]

    def source(self) -> str:
        helpers: dict[str, None] = {}
        for unit in self.units:
            for op in unit.ops:
                # The oracle's runner has the usual helpers, so that they are compiled only once.
                if unit.style != SHIELDED or op in EXTENSIONS:
                    helpers[helper_definitions([op], "static ", unit.style)] = None
                elif prototype := c_operator(op).prototype:
                    helpers[f"{prototype};"] = None
        entries = "".join(f"entry{number}," for number in range(len(self._entries)))
        return "\n".join(
            [
                PRELUDE,
                _MATHS,
                *helpers,
                *(unit.text for unit in self.units),
                *self._entries,
                f"void (*const entries[])(const u64 *, u64 *) = {{{entries} 0}};",
                f"const u64 objects[] = {{{''.join(self._objects)} 0}};",
            ]
        )


def _symbols(unit: Translation) -> dict[Symbol, int]:
    """Everything whose address a run can show, with the size of its data."""
    symbols: dict[Symbol, int] = {name: data.size for name, data in unit.module.objects().items()}
    code: list[Symbol] = [*unit.described, *unit.survey.labels]
    return symbols | dict.fromkeys(code, 0)


def _entry(unit: Translation, function: Function, number: int) -> str:
    """Calls a function with arguments from one array of words, and its results go to another."""
    call = f"{unit.names[function.name]}({', '.join(in_words('args', function.signature.params))})"
    stores = in_words("results", function.results)
    if len(stores) > 1:
        copies = "".join(f" {store} = all.r{at};" for at, store in enumerate(stores))
        body = f"{unit.result_type(function.results)} all = {call};{copies}"
    else:
        body = " = ".join([*stores, call]) + ";"
    return f"static void entry{number}(const u64 *args, u64 *results) {{ {body} }}"


class _Answer:
    """Reads what `answer` in runner.c writes."""

    def __init__(self, stream: BytesIO):
        self._stream = stream

    def _word(self) -> int:
        return int.from_bytes(self._stream.read(8), "little")

    def _bytes(self) -> bytes:
        size = self._word()
        contents = self._stream.read(min(size, sys.maxsize))
        if len(contents) < size:
            raise ToolFailed(Problem.FAULT, "the harness's answer was damaged")
        return contents

    def outcome(self, unit: Translation, run: Run) -> Outcome:
        module = unit.module
        status, detail, exception = self._word(), self._bytes().decode(), self._word()
        results, call_log, nodes = BytesIO(self._bytes()), self._bytes(), self._bytes()
        trace = [Frame(self._bytes().decode(), self._word()) for _ in range(self._word())]
        objects = {symbol: (self._word(), self._bytes()) for symbol in _symbols(unit)}
        addresses = {symbol: address for symbol, (address, _) in objects.items()}
        data = {name: objects[name][1] for name in module.objects()}

        calls, log, externs = [], BytesIO(call_log), list(module.externs.values())
        while number := log.read(8):
            name, signature, _ = externs[int.from_bytes(number, "little")]
            calls.append(ExternCall(name, _values(log, signature.params)))
        names = {addresses[name]: name for name in unit.described}
        profile = read_profile(nodes, names) if unit.profiles else None

        ending: Ending
        if status == _RETURNED:
            ending = Returns(_values(results, module.signature(run.function).results))
        elif status == _TRAPPED:
            ending = Traps(detail)
        elif status == _RAISED:
            ending = Raises(exception)
        else:
            ending = Aborted(Problem.HANG if status == _TIMED_OUT else Problem.FAULT, detail)
        return Outcome(ending, data, calls, trace, profile, addresses=addresses)


def _values(words: BytesIO, types: Sequence[Type]) -> tuple[int, ...]:
    return tuple([int.from_bytes(words.read(8 * type.words), "little") for type in types])
