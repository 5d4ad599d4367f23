"""Outcomes in words."""

from collections.abc import Iterator, Sequence

from backend.ir.module import Address, Datum, Module, Raises, Returns, Run, Traps
from backend.ir.printer import format_data_values, format_expectation, format_run
from backend.ir.tokens import quote_name
from backend.ir.types import PTR, Type
from backend.runtime.profile import format_profile
from oracles.outcome import Aborted, Ending, ExternCall, Outcome, Problem

_VERBS = {
    Problem.UNDEFINED: "is undefined",
    Problem.INCONCLUSIVE: "is inconclusive",
    Problem.FAULT: "faults",
    Problem.HANG: "hangs",
    Problem.ABI: "breaks the calling convention",
    Problem.COMPILER_CRASH: "cannot be compiled",
    Problem.COMPILER_HANG: "hangs the compiler",
    Problem.WRONG_CALL: "makes an external call that it should not",
}


def symbolic(value: Datum, type: Type, outcome: Outcome) -> Datum:
    """A machine's pointer as object and offset, if it points into an object or just past it."""
    if type is not PTR or isinstance(value, Address):
        return value
    below = [each for each in outcome.addresses.items() if each[1] <= value]
    if below:
        symbol, address = max(reversed(below), key=lambda each: each[1])
        size = len(outcome.data.get(symbol, b"")) if isinstance(symbol, str) else 0
        if value - address <= size:
            return Address(symbol, value - address)
    return value


def _symbolic_values(
    values: Sequence[Datum], types: Sequence[Type], outcome: Outcome
) -> tuple[Datum, ...]:
    return tuple(symbolic(*each, outcome) for each in zip(values, types, strict=True))


def _symbolic_ending(outcome: Outcome, results: Sequence[Type]) -> Ending:
    if isinstance(outcome.ending, Returns):
        return Returns(_symbolic_values(outcome.ending.values, results, outcome))
    return outcome.ending


def describe(outcome: Outcome, results: Sequence[Type]) -> str:
    """How a run ended, as words that follow the run's name."""
    ending = _symbolic_ending(outcome, results)
    if isinstance(ending, Aborted):
        return f"{_VERBS[ending.problem]} ({ending.detail})"
    if isinstance(ending, Returns):
        return f"returns {format_data_values(ending.values, results)}".rstrip()
    return format_expectation(ending, results)


def describe_call(module: Module, call: ExternCall | None, outcome: Outcome) -> str:
    if call is None:
        return "nothing"
    types = module.signature(call.name).params
    args = format_data_values(_symbolic_values(call.args, types, outcome), types)
    return f"{quote_name(call.name)}({args})"


def describe_trace(outcome: Outcome) -> str:
    if isinstance(outcome.ending, Traps) and outcome.trace:
        return f"line {outcome.trace[0].line}"
    frames = [f"line {line} in {quote_name(function)}" for function, line in outcome.trace]
    return ", from ".join(frames) or "no recorded line"


def show_outcome(module: Module, run: Run, outcome: Outcome) -> Iterator[str]:
    """The run as a `run` line would give it, and then all else that it showed."""
    results = module.functions[run.function].results
    ending = _symbolic_ending(outcome, results)
    if isinstance(ending, Aborted):
        yield f"{format_run(module, run)} {describe(outcome, results)}"
        return
    yield format_run(module, run._replace(expected=ending))
    if isinstance(ending, (Traps, Raises)) and outcome.trace:
        yield f"at {describe_trace(outcome)}"
    for call in outcome.calls:
        yield f"call {describe_call(module, call, outcome)}"
    for name, data in module.objects().items():
        digits = outcome.data[name].hex(" ").split()
        for unfixed in outcome.unfixed.get(name, ()):
            digits[unfixed.span] = ["??"] * len(digits[unfixed.span])
        if "".join(digits) != data.image.hex():
            yield f'data {quote_name(name)}: {data.size} = "{"".join(digits)}"'
    if outcome.profile is not None:
        yield "profile:"
        yield from format_profile(module, outcome.profile)
