"""When an outcome agrees with the interpreter's. Only what has no fixed bits is excused."""

from collections.abc import Sequence
from itertools import zip_longest

from backend.ir.floats import ANY_NAN, is_nan
from backend.ir.module import ANY_ADDRESS, Address, Datum, Module, Returns, Run, Traps
from backend.ir.printer import format_datum
from backend.ir.tokens import quote_name
from backend.ir.types import I64, REF, Type
from oracles.describe import describe, describe_call, describe_trace, symbolic
from oracles.outcome import Ending, ExternCall, Outcome, PartlyFixed, Unfixed


def _matches(wanted: Datum, got: Datum, type: Type, actual: Outcome) -> bool:
    """`got` has unfixed bits only when an expectation is held against the interpreter."""
    if isinstance(got, PartlyFixed):
        wanted, got = got, wanted
    if isinstance(wanted, PartlyFixed) and isinstance(got, int):
        images = (each.to_bytes(type.size, "little") for each in (wanted, got))
        return _bytes_difference(*images, unfixed=wanted.unfixed, actual=actual) is None
    if wanted == got or ANY_ADDRESS in (wanted, got):
        return True
    if isinstance(wanted, Address):
        if wanted.symbol is None or wanted.symbol not in actual.addresses:
            return False
        return got == (actual.addresses[wanted.symbol] + wanted.offset) & I64.mask
    if isinstance(got, int) and ANY_NAN in (wanted, got):
        return is_nan(type, wanted) and is_nan(type, got)
    return type is REF and bool(wanted) == bool(got)


def _all_match(
    wanted: Sequence[Datum], got: Sequence[Datum], types: Sequence[Type], actual: Outcome
) -> bool:
    return all(_matches(*each, actual) for each in zip(wanted, got, types, strict=True))


def ends_as(wanted: Ending, actual: Outcome, results: Sequence[Type]) -> bool:
    got = actual.ending
    if isinstance(wanted, Returns) and isinstance(got, Returns):
        return _all_match(wanted.values, got.values, results, actual)
    return type(wanted) is type(got) and wanted == got


def difference(module: Module, run: Run, reference: Outcome, actual: Outcome) -> str | None:
    """How an outcome departs from the interpreter's, as words that follow the run's name."""
    results = module.functions[run.function].results
    if not ends_as(reference.ending, actual, results):
        return f"{describe(actual, results)}, but the interpreter {describe(reference, results)}"
    for number, calls in enumerate(zip_longest(reference.calls, actual.calls), 1):
        if not _same_call(module, *calls, actual=actual):
            wanted, got = (
                describe_call(module, calls[0], reference),
                describe_call(module, calls[1], actual),
            )
            return f"has {got} as external call {number}, but the interpreter has {wanted}"
    if not _same_trace(reference, actual):
        return (
            f"ends at {describe_trace(actual)}, but the interpreter at {describe_trace(reference)}"
        )
    if actual.profile is not None and actual.profile != reference.profile:
        return "has another profile than the interpreter"
    if reference.unfixed or reference.data != actual.data:
        for name, image in reference.data.items():
            unfixed = reference.unfixed.get(name, ())
            problem = _bytes_difference(image, actual.data[name], unfixed=unfixed, actual=actual)
            if problem is not None:
                return f"leaves &{quote_name(name)}{problem}"
    return None


def _same_call(
    module: Module, wanted: ExternCall | None, got: ExternCall | None, actual: Outcome
) -> bool:
    if wanted is None or got is None or wanted.name != got.name:
        return False
    return _all_match(wanted.args, got.args, module.signature(wanted.name).params, actual)


def _same_trace(reference: Outcome, actual: Outcome) -> bool:
    if isinstance(reference.ending, Traps):
        # Only the line is promised: the code of a function that traps may be inlined.
        return [frame.line for frame in actual.trace[:1]] == [reference.trace[0].line]
    return tuple(reference.trace) == tuple(actual.trace)


def _bytes_difference(
    wanted: bytes, got: bytes, *, unfixed: Sequence[Unfixed], actual: Outcome
) -> str | None:
    excused = bytearray(wanted)
    for each in unfixed:
        excused[each.span] = got[each.span]
        bits = int.from_bytes(got[each.span], "little")
        if each.type and not _matches(each.value, bits, each.type, actual):
            found = format_datum(symbolic(bits, each.type, actual), each.type)
            right = format_datum(each.value, each.type)
            return f"+{each.offset} holding {found}, but should hold {right}"
    if excused == got:
        return None
    offset = next(at for at, byte in enumerate(excused) if byte != got[at])
    window = slice(offset, offset + 8)
    return f'+{offset} holding "{got[window].hex()}", but should hold "{excused[window].hex()}"'
