"""Many programs in one C file, since starting gcc costs more than compiling a program."""

import struct
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from backend.ir.module import Address, Function, Module, Returns, Run, Traps
from backend.ir.operators import OPS
from backend.ir.types import I64
from oracles.c.operators import c_operator, c_type
from oracles.c.toolchain import Toolchain
from oracles.c.translate import PRELUDE, Translation, helper_definitions
from oracles.outcome import Aborted, Ending, Outcome, Problem
from oracles.subject import Subject

# The protocol of runner.c.
_RETURNED, _TRAPPED, _FAULTED, _TIMED_OUT = range(1, 5)
_NO_OBJECT = I64.mask
_PATIENCE_MICROSECONDS = 1_000_000


class COracle:
    def __init__(self, toolchain: Toolchain):
        self._toolchain = toolchain
        self._has_runner = False

    def run(self, subjects: Sequence[Subject]) -> list[list[Outcome]]:
        if not self._has_runner:
            runner = Path(__file__).with_name("runner.c").read_text("ascii")
            source = PRELUDE + helper_definitions(OPS.values()) + runner
            self._toolchain.compile(source, "-c", "-o", "runner.o")
            self._has_runner = True
        batch = _Batch(subjects)
        self._toolchain.compile(batch.source(), "runner.o", "-o", "batch", "-pthread", "-lm")
        answers = BytesIO(self._toolchain.run("batch", bytes(batch.requests), batch.seconds))
        return [
            [_read_outcome(answers, module, run) for run in module.runs] for module, _ in subjects
        ]

    def close(self) -> None:
        self._toolchain.close()


class _Batch:
    def __init__(self, subjects: Sequence[Subject]):
        self._units: list[Translation] = []
        self._entries: list[str] = []
        self._objects: list[str] = []
        self.requests = bytearray()
        #: By the wall clock, and so far above the sum of the runs' own limits.
        self.seconds = 120.0
        for subject in subjects:
            self._add(subject)

    def _add(self, subject: Subject) -> None:
        module = subject.module
        unit = Translation(module, prefix=f"m{len(self._units)}_", linkage="static ")
        self._units.append(unit)
        first_object = len(self._objects)
        self._objects += [f"(u64){unit.names[name]}, {d.size}," for name, d in module.data.items()]
        object_numbers = {name: index for index, name in enumerate(module.data)}
        entry_numbers: dict[str, int] = {}
        for run, reference in zip(module.runs, subject.references, strict=True):
            function = module.functions[run.function]
            if run.function not in entry_numbers:
                entry_numbers[run.function] = len(self._entries)
                self._entries.append(_entry(unit, function, len(self._entries)))
            microseconds = _PATIENCE_MICROSECONDS + reference.steps
            self.seconds += 2 * microseconds / 1e6
            words = [entry_numbers[run.function], first_object, len(module.data)]
            words += [len(run.args), len(function.results), microseconds]
            for arg in run.args:
                if isinstance(arg, Address):
                    words += [object_numbers[str(arg.symbol)], arg.offset]
                else:
                    words += [_NO_OBJECT, arg]
            self.requests += struct.pack(f"<{len(words)}Q", *words)

    def source(self) -> str:
        helpers = dict.fromkeys(c_operator(op) for unit in self._units for op in unit.ops)
        entries = "".join(f"entry{number}," for number in range(len(self._entries)))
        return "\n".join(
            [
                PRELUDE,
                *(f"{helper.prototype};" for helper in helpers if helper.body),
                *(unit.text for unit in self._units),
                *self._entries,
                f"void (*const entries[])(const u64 *, u64 *) = {{{entries} 0}};",
                f"const u64 objects[] = {{{''.join(self._objects)} 0}};",
            ]
        )


def _entry(unit: Translation, function: Function, number: int) -> str:
    """Calls a function with arguments from one array of words, and its results go to another."""
    params = enumerate(function.params)
    args = ", ".join(f"*(any_{c_type(param.type)} *)(args + {at})" for at, param in params)
    call = f"{unit.names[function.name]}({args})"
    stores = [
        f"*(any_{c_type(type)} *)(results + {at})" for at, type in enumerate(function.results)
    ]
    if len(stores) > 1:
        copies = "".join(f" {store} = all.r{at};" for at, store in enumerate(stores))
        body = f"{unit.result_type(function)} all = {call};{copies}"
    else:
        body = " = ".join([*stores, call]) + ";"
    return f"static void entry{number}(const u64 *args, u64 *results) {{ {body} }}"


def _read_outcome(answers: BytesIO, module: Module, run: Run) -> Outcome:
    def word() -> int:
        return int.from_bytes(answers.read(8), "little")

    status = word()
    detail = answers.read(word()).decode()
    values = tuple([word() for _ in module.functions[run.function].results])
    addresses, data = {}, {}
    for name, definition in module.data.items():
        addresses[name] = word()
        data[name] = answers.read(definition.size)

    ending: Ending
    if status == _RETURNED:
        ending = Returns(values)
    elif status == _TRAPPED:
        ending = Traps(detail)
    else:
        ending = Aborted(Problem.HANG if status == _TIMED_OUT else Problem.FAULT, detail)
    return Outcome(ending, data, addresses=addresses)
