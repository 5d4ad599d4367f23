"""Whole programs, with their inputs and compiler settings."""

from backend.ir.module import Address, Datum, Module, Run
from backend.ir.types import CC, PTR, Type
from backend.settings import (
    ALLOCATORS,
    CPUS,
    LEVELS,
    NURSERIES,
    PASS_NAMES,
    REGISTER_LIMITS,
    Settings,
)
from fuzz.case import Case
from fuzz.generate import calls, control, functions, memory, statements
from fuzz.generate.choices import Choices
from fuzz.generate.profile import Profile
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
    statements.hint,
    statements.box,
    calls.call,
    calls.call,
    control.branch,
    *control.COMPOUND,
)


def generate(choices: Choices, size: int | None = None, inputs: int = DEFAULT_INPUTS) -> Case:
    """A program of about `size` operators, with that many distinct runs of its `main`."""
    program = Program(choices, size or choices.pick(_MIXED_SIZES))
    kinds = [*_statement_kinds(program.profile), *choices.subset(_OPTIONAL_STATEMENTS)]
    grammar = Grammar(calls.embedded, functions.new_function, kinds)
    scope = Scope(program, grammar, calls.result_types(program), depth=0)
    entry = functions.entry_function(scope, program.size)

    types = [param.type for param in entry.params]
    runs: dict[tuple[Datum, ...], None] = {}
    for _ in range(inputs):
        runs[_distinct(_inputs(program, types), types[0], runs)] = None
    sigs = {sig.name: sig for sig in program.sigs.values()}
    run_lines = tuple(Run(entry.name, args) for args in runs)
    module = Module(
        program.data, program.functions, run_lines, program.externs, sigs, program.constants
    )
    return Case(module, _settings(program))


def _statement_kinds(profile: Profile) -> list[control.Production]:
    """Those that every program has, and those that its features need."""
    kinds: list[control.Production] = [*[statements.define] * 8, *[statements.update] * 4]
    if profile.has_externs or profile.has_indirect_calls:
        kinds.append(calls.call)
    if profile.has_tail_calls:
        kinds.append(calls.early_tail_call)
    if profile.has_exceptions:
        kinds += [calls.guarded, calls.guarded, statements.raise_sometimes]
    if profile.ref_fields:
        kinds.append(statements.store)
    return kinds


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


def _settings(program: Program) -> Settings:
    choices = program.choices
    settings = Settings(
        level=choices.pick((*LEVELS, LEVELS[-1], LEVELS[-1])),
        allocator=choices.pick(ALLOCATORS),
        cpu=choices.pick(CPUS),
        frame_pointer=choices.percent(20),
        profile=choices.percent(10),
    )
    if settings.level and choices.percent(40):
        # With passes off, the others meet code that would have been simplified before them.
        some = choices.subset(PASS_NAMES)
        settings = settings._replace(
            without=frozenset(choices.subset(some) if choices.percent(50) else some)
        )
    if choices.percent(50):
        settings = settings._replace(registers=choices.pick(REGISTER_LIMITS[:6]))
    if program.profile.ref_fields:
        settings = settings._replace(nursery=choices.pick((0, 0, 0, *NURSERIES[1:3])))
    return settings
