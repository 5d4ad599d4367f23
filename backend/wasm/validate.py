"""Validation of a whole module. Translation assumes that a module has passed it."""

from collections.abc import Sized

from backend.ir.types import I32, Signature, Type
from backend.wasm import proposals
from backend.wasm.errors import Invalid, Unsupported, WasmError
from backend.wasm.limits import ADDRESSABLE_PAGES, ValueBudget
from backend.wasm.opcodes import Kind
from backend.wasm.structure import Expression, Limits, Placement, Space, WasmModule
from backend.wasm.validate_code import CodeValidator, Usage, format_types, require_index

_EXTENDED_CONSTANTS = {
    f"{type}.{name}" for type in ("i32", "i64") for name in ("add", "sub", "mul")
}


def validate(module: WasmModule) -> dict[int, Usage]:
    """Gives the usage of each function that has code."""
    budget = ValueBudget(module.size)
    for index, (type_index, offset) in enumerate(module.functions):
        require_index("type", type_index, module.types, offset)
        budget.spend(sum(map(len, module.signature(index))), offset)
    for table in module.tables:
        _check_limits(table, I32.mask, "elements")
    for memory in module.memories:
        _check_limits(memory, ADDRESSABLE_PAGES, "pages")
    for variable in module.globals:
        if variable.initializer is not None:
            _check_constant(module, variable.initializer, variable.type)
    _check_exports(module, budget)
    _check_start(module)
    _check_segments(module)

    usages = {}
    for index in module.code:
        try:
            usages[index] = CodeValidator(module, index, budget).validate()
        except WasmError as error:
            raise error.within(index) from None
    return usages


def _check_limits(limits: Limits, most: int, unit: str) -> None:
    initial, maximum, offset = limits
    if max(initial, maximum or 0) > most:
        raise Invalid(f"a size may be {most} {unit} at most", offset)
    if maximum is not None and initial > maximum:
        raise Invalid(f"a size of {initial} {unit} is above its maximum of {maximum}", offset)


def _check_constant(module: WasmModule, expression: Expression, wanted: Type) -> None:
    types: list[Type] = []
    for opcode, immediate, offset in expression[:-1]:
        if opcode.kind is Kind.CONST:
            types += opcode.results
        elif opcode.kind is Kind.GLOBAL_GET:
            require_index("global", immediate, module.globals, offset)
            variable = module.globals[immediate]
            if variable.initializer is not None or variable.is_mutable:
                raise Invalid("a constant may read only an imported, immutable global", offset)
            types.append(variable.type)
        elif opcode.name in _EXTENDED_CONSTANTS:
            raise Unsupported(proposals.EXTENDED_CONSTANTS, offset)
        else:
            raise Invalid(f"{opcode.name} is not allowed in a constant expression", offset)
    if types != [wanted]:
        cause = f"a constant expression must give [{wanted}], not {format_types(types)}"
        raise Invalid(cause, expression[0].offset)


def _definitions(module: WasmModule, space: Space) -> Sized:
    return (module.functions, module.tables, module.memories, module.globals)[space.value]


def _check_exports(module: WasmModule, budget: ValueBudget) -> None:
    names = set()
    for name, space, target, offset in module.exports:
        require_index(str(space), target, _definitions(module, space), offset)
        if name in names:
            raise Invalid(f"{name[:80]!r} is exported twice", offset)
        names.add(name)
        if space is Space.FUNCTION:
            budget.spend(sum(map(len, module.signature(target))), offset)


def _check_start(module: WasmModule) -> None:
    if module.start is None:
        return
    function, offset = module.start
    require_index("function", function, module.functions, offset)
    if module.signature(function) != Signature((), ()):
        raise Invalid("the start function must have no parameters and no results", offset)


def _check_segments(module: WasmModule) -> None:
    def check_placement(placement: Placement | None, space: Space, offset: int) -> None:
        if placement is not None:
            require_index(str(space), placement.target, _definitions(module, space), offset)
            _check_constant(module, placement.start, I32)

    for elements in module.elements:
        check_placement(elements.placement, Space.TABLE, elements.offset)
        for function in elements.functions:
            if function is not None:
                require_index("function", function, module.functions, elements.offset)
    for data in module.data:
        check_placement(data.placement, Space.MEMORY, data.offset)
