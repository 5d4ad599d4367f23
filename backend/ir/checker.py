"""The type checker. Every later stage assumes that a module has passed it."""

import re
from collections.abc import Collection, Sequence

from backend.ir.check_function import FunctionChecker
from backend.ir.errors import IRError, Position, count_error, unknown
from backend.ir.floats import ANY_NAN
from backend.ir.limits import MAX_DATA_BYTES, deep_recursion
from backend.ir.module import (
    ANY_ADDRESS,
    RUNTIME_PREFIX,
    Address,
    Datum,
    LabelName,
    Module,
    Returns,
    Run,
    Symbol,
)
from backend.ir.printer import format_symbol
from backend.ir.types import REF, Type

#: Names reach traces and object files as C strings in UTF-8.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


@deep_recursion()
def check_module(module: Module) -> None:
    """Raise `IRError` for the first rule that the module breaks."""
    _check_definitions(module)
    symbols: set[Symbol] = {*module.objects(), *module.functions, *module.externs}
    for function in module.functions.values():
        labels = FunctionChecker(module, function).check()
        symbols.update(LabelName(function.name, label) for label in labels)
    for run in module.runs:
        _check_run(module, run, symbols)


def is_well_typed(module: Module) -> bool:
    try:
        check_module(module)
    except IRError:
        return False
    return True


def too_much_data(at: Position) -> IRError:
    return IRError(f"a module may have {MAX_DATA_BYTES >> 20} MiB of data at most", at)


def _check_definitions(module: Module) -> None:
    names = set()
    for definition in module.definitions():
        if definition.name.startswith(RUNTIME_PREFIX):
            raise IRError(f"names that begin with {RUNTIME_PREFIX} are reserved", definition.at)
        if _UNWRITABLE.search(definition.name):
            raise IRError("a name cannot hold a NUL or half a surrogate pair", definition.at)
        if definition.name in names:
            raise IRError(f"{definition.name!r} is defined twice", definition.at)
        names.add(definition.name)

    total = 0
    for data in module.data.values():
        if len(data.initial) > data.size:
            raise IRError(f"{len(data.initial)} bytes do not fit in {data.size}", data.at)
        total += data.size
        if total > MAX_DATA_BYTES:
            raise too_much_data(data.at)
    for constant in module.constants.values():
        if not (constant.type.is_int or constant.type.is_float):
            raise IRError(f"a constant is an integer or a float, not {constant.type}", constant.at)
    for extern in module.externs.values():
        if REF in extern.signature.params + extern.signature.results:
            raise IRError("an extern cannot take or give a ref, which may move", extern.at)


def _check_run(module: Module, run: Run, symbols: Collection[Symbol]) -> None:
    def check_values(values: Sequence[Datum], types: Sequence[Type], what: str) -> None:
        if len(values) != len(types):
            raise count_error(what, len(types), len(values), run.at)
        for value in values:
            symbol = value.symbol if isinstance(value, Address) else None
            if symbol is not None and symbol not in symbols:
                known = sorted(map(format_symbol, symbols))
                raise IRError(unknown("symbol", format_symbol(symbol), known), run.at)

    if run.function not in module.functions:
        raise IRError(unknown("function", run.function, module.functions), run.at)
    signature = module.signature(run.function)
    check_values(run.args, signature.params, repr(run.function))
    for arg, type in zip(run.args, signature.params, strict=True):
        if arg in (ANY_NAN, ANY_ADDRESS) or (type is REF and arg):
            cause = "anynan, anyptr and anyref are expectations, and cannot be arguments"
            raise IRError(cause, run.at)
    if isinstance(run.expected, Returns):
        check_values(run.expected.values, signature.results, "the expectation")
