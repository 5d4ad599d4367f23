"""Whole programs, with their inputs and compiler settings."""

from backend.ir.module import Address, Datum, Module, Run
from backend.ir.types import CC, PTR, Type
from backend.settings import ALLOCATORS, LEVELS, REGISTER_LIMITS, Settings
from fuzz.case import Case
from fuzz.generate import control, functions, memory, statements
from fuzz.generate.choices import Choices
from fuzz.generate.scope import Grammar, Program, Scope
from fuzz.generate.values import interesting

DEFAULT_INPUTS = 16
# Small programs make a bug quick to find and reduce; large ones fill the registers.
_MIXED_SIZES = (10, 10, 20, 20, 40, 40, 40, 100, 100, 100, 200, 400)

_OPTIONAL_STATEMENTS: tuple[control.Production, ...] = (
    statements.permute,
    statements.store,
    statements.store,
    statements.check_bound,
    statements.leave_early,
    functions.call,
    functions.call,
    control.branch,
    *control.COMPOUND,
)


def generate(choices: Choices, size: int | None = None, inputs: int = DEFAULT_INPUTS) -> Case:
    """A program of about `size` operators, with that many distinct runs of its `main`."""
    program = Program(choices, size or choices.pick(_MIXED_SIZES))
    kinds = [*[statements.define] * 7, *[statements.update] * 4]
    grammar = Grammar(functions.embedded, [*kinds, *choices.subset(_OPTIONAL_STATEMENTS)])
    scope = Scope(program, grammar, functions.result_types(program), depth=0)
    entry = functions.write_function(scope, "main", program.size, is_entry=True)

    types = [param.type for param in entry.params]
    runs: dict[tuple[Datum, ...], None] = {}
    for _ in range(inputs):
        runs[_distinct(_inputs(program, types), types[0], runs)] = None
    module = Module(program.data, program.functions, tuple(Run("main", args) for args in runs))
    return Case(module, _settings(choices))


def _inputs(program: Program, types: list[Type]) -> tuple[Datum, ...]:
    choices = program.choices
    args: list[Datum] = []
    earlier: dict[Type, int] = {}
    for type in types:
        if type is PTR:
            data = memory.raw_data(program)
            args.append(Address(data.name, choices.below(data.size - memory.REACH + 1)))
            continue
        source = choices.below(10)
        if source == 9 and type in earlier:
            bits = earlier[type]
        elif source >= 7 and type is not CC and program.literals[type]:
            bits = (choices.pick(program.literals[type]) + choices.pick((0, 0, 1, -1))) & type.mask
        else:
            bits = interesting(choices, type)
        earlier[type] = bits
        args.append(bits)
    return tuple(args)


def _distinct(
    args: tuple[Datum, ...], first_type: Type, taken: dict[tuple[Datum, ...], None]
) -> tuple[Datum, ...]:
    """Count the first argument upwards until the inputs are new, or it has gone round."""
    first = args[0]
    assert isinstance(first, int)
    for step in range(min(len(taken), first_type.mask) + 1):
        args = ((first + step) & first_type.mask, *args[1:])
        if args not in taken:
            break
    return args


def _settings(choices: Choices) -> Settings:
    settings = Settings(choices.pick(LEVELS), choices.pick(ALLOCATORS))
    if choices.percent(50):
        return settings._replace(registers=choices.pick(REGISTER_LIMITS[:6]))
    return settings
