"""What a run shows, and when two such showings agree."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from types import MappingProxyType
from typing import NamedTuple

from backend.ir.floats import ANY_NAN, is_nan
from backend.ir.module import ANY_ADDRESS, Address, Datum, Module, Returns, Run, Traps
from backend.ir.printer import format_data_values, format_datum, format_run
from backend.ir.tokens import quote_name
from backend.ir.types import I64, PTR, Type


class Problem(Enum):
    """The ways in which a run can fail to end as a program may."""

    UNDEFINED = "undefined"  # the interpreter's verdicts on the program
    INCONCLUSIVE = "inconclusive"
    FAULT = "fault"  # what compiled code did
    HANG = "hang"
    ABI = "abi"


class Aborted(NamedTuple):
    problem: Problem
    detail: str


Ending = Returns | Traps | Aborted


class Unfixed(NamedTuple):
    """Bytes of data that have no fixed bits: a NaN, an address, or a leftover byte of either."""

    symbol: str
    offset: int
    type: Type | None  # None for a leftover byte
    value: Datum


class Outcome(NamedTuple):
    ending: Ending
    #: Every data object, as the run left it.
    data: Mapping[str, bytes] = MappingProxyType({})
    #: From the interpreter: the parts of `data` that cannot be compared bit for bit.
    unfixed: Sequence[Unfixed] = ()
    #: From other oracles: where the objects lay, which gives their pointers a meaning.
    addresses: Mapping[str, int] = MappingProxyType({})
    #: From the interpreter: the work done, from which other oracles get their time limits.
    steps: int = 0


def _matches(wanted: Datum, got: Datum, type: Type, addresses: Mapping[str, int]) -> bool:
    if wanted == got or ANY_ADDRESS in (wanted, got):
        return True
    if isinstance(wanted, Address):
        if wanted.symbol is None or wanted.symbol not in addresses:
            return False
        return got == (addresses[wanted.symbol] + wanted.offset) & I64.mask
    if isinstance(got, int) and ANY_NAN in (wanted, got):
        return is_nan(type, wanted) and is_nan(type, got)
    return False


def ends_as(wanted: Ending, actual: Outcome, results: Sequence[Type]) -> bool:
    got = actual.ending
    if type(wanted) is not type(got):
        return False
    if wanted == got:
        return True
    if isinstance(wanted, Returns) and isinstance(got, Returns):
        values = zip(wanted.values, got.values, results, strict=True)
        return all(_matches(*each, actual.addresses) for each in values)
    return False


def difference(module: Module, run: Run, reference: Outcome, actual: Outcome) -> str | None:
    """How an outcome departs from the interpreter's, if it does."""
    results = module.functions[run.function].results
    if not ends_as(reference.ending, actual, results):
        return f"{describe(actual, results)}, but the interpreter {describe(reference, results)}"
    if not reference.unfixed and reference.data == actual.data:
        return None

    wanted = {symbol: bytearray(image) for symbol, image in reference.data.items()}
    for symbol, offset, type, value in reference.unfixed:
        end = offset + (type.size if type else 1)
        found = wanted[symbol][offset:end] = actual.data[symbol][offset:end]
        bits = int.from_bytes(found, "little")
        if type and not _matches(value, bits, type, actual.addresses):
            got = format_datum(_symbolic(bits, type, actual), type)
            return f"{_holds(symbol, offset)} {got}, but should hold {format_datum(value, type)}"
    for symbol, image in wanted.items():
        if image != actual.data[symbol]:
            return _first_wrong_bytes(symbol, bytes(image), actual.data[symbol])
    return None


def _holds(symbol: str, offset: int) -> str:
    return f"leaves &{quote_name(symbol)}+{offset} holding"


def _first_wrong_bytes(symbol: str, wanted: bytes, got: bytes) -> str:
    offset = next(at for at, byte in enumerate(wanted) if byte != got[at])
    window = slice(offset, offset + 8)
    return (
        f'{_holds(symbol, offset)} "{got[window].hex()}", but should hold "{wanted[window].hex()}"'
    )


def _symbolic(value: Datum, type: Type, outcome: Outcome) -> Datum:
    """A machine's pointer as object and offset, if it points into an object or just past it."""
    if type is not PTR or isinstance(value, Address):
        return value
    below = [(address, symbol) for symbol, address in outcome.addresses.items() if address <= value]
    if below:
        address, symbol = max(below)
        if value - address <= len(outcome.data.get(symbol, b"")):
            return Address(symbol, value - address)
    return value


def symbolic_ending(outcome: Outcome, results: Sequence[Type]) -> Ending:
    if not isinstance(outcome.ending, Returns):
        return outcome.ending
    typed = zip(outcome.ending.values, results, strict=True)
    return Returns(tuple(_symbolic(value, type, outcome) for value, type in typed))


_VERBS = {
    Problem.UNDEFINED: "is undefined",
    Problem.INCONCLUSIVE: "is inconclusive",
    Problem.FAULT: "faults",
    Problem.HANG: "hangs",
    Problem.ABI: "breaks the calling convention",
}


def describe(outcome: Outcome, results: Sequence[Type]) -> str:
    """How a run ended, as words that follow the run's name."""
    ending = symbolic_ending(outcome, results)
    if isinstance(ending, Aborted):
        return f"{_VERBS[ending.problem]} ({ending.detail})"
    if isinstance(ending, Traps):
        return f"traps {ending.kind}"
    return f"returns {format_data_values(ending.values, results)}".rstrip()


def show_outcome(module: Module, run: Run, outcome: Outcome) -> Iterator[str]:
    """The run as a `run` line would give it, then each data object that it changed."""
    results = module.functions[run.function].results
    ending = symbolic_ending(outcome, results)
    if isinstance(ending, Aborted):
        yield f"{format_run(module, run)} {describe(outcome, results)}"
        return
    yield format_run(module, run._replace(expected=ending))
    for name, data in module.data.items():
        digits = outcome.data[name].hex(" ").split()
        for unfixed in outcome.unfixed:
            if unfixed.symbol == name:
                size = unfixed.type.size if unfixed.type else 1
                digits[unfixed.offset : unfixed.offset + size] = ["??"] * size
        if "".join(digits) != data.image.hex():
            yield f'data {quote_name(name)}: {data.size} = "{"".join(digits)}"'
