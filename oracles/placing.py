"""An interpreter's outcome as a machine would give it, so that the usual comparison applies."""

from collections.abc import Mapping, Sequence

from backend.ir.floats import ANY_NAN, quiet_nan
from backend.ir.module import Address, Datum, LabelName, Module, Returns, Run, Symbol
from backend.ir.types import I64, Type
from backend.runtime.layout import LABELS
from oracles.outcome import ExternCall, Outcome, PartlyFixed, Unfixed


def placed(module: Module, run: Run, outcome: Outcome, labels: Mapping[LabelName, int]) -> Outcome:
    """Gives every object an address, and every NaN its bits. The profile is left out."""
    names = [*module.objects(), *module.functions, *module.externs, LABELS]
    addresses: dict[Symbol, int] = {name: number << 32 for number, name in enumerate(names, 1)}
    for label, number in labels.items():
        addresses[label] = addresses[LABELS] + number

    def bits(datum: Datum, type: Type) -> int:
        if isinstance(datum, Address):
            start = 1 if datum.symbol is None else addresses[datum.symbol]
            return (start + datum.offset) & I64.mask
        if isinstance(datum, PartlyFixed):
            image = filled(datum.to_bytes(type.size, "little"), datum.unfixed)
            return int.from_bytes(image, "little")
        return quiet_nan(type) if datum == ANY_NAN else datum

    def filled(image: bytes, unfixed: Sequence[Unfixed]) -> bytes:
        whole = bytearray(image)
        for each in unfixed:
            if each.type is not None:
                whole[each.span] = bits(each.value, each.type).to_bytes(each.type.size, "little")
        return bytes(whole)

    ending = outcome.ending
    if isinstance(ending, Returns):
        results = module.signature(run.function).results
        ending = Returns(tuple(map(bits, ending.values, results)))
    data = {
        name: filled(each, outcome.unfixed.get(name, ())) for name, each in outcome.data.items()
    }
    calls = [
        ExternCall(name, tuple(map(bits, args, module.signature(name).params)))
        for name, args in outcome.calls
    ]
    return Outcome(ending, data, calls, outcome.trace, addresses=addresses)
