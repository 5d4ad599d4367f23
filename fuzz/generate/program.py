"""Whole programs, with their inputs and compiler settings."""

from backend.ir.module import Module, Run
from backend.ir.types import PTR
from backend.settings import (
    ALLOCATORS,
    CPUS,
    LEVELS,
    NURSERIES,
    PASS_NAMES,
    REGISTER_LIMITS,
    Settings,
)
from fuzz.bounds import DEFAULT_INPUTS
from fuzz.case import Case
from fuzz.generate import calls, control, functions, memory, statements
from fuzz.generate.choices import Choices
from fuzz.generate.inputs import NO_ROOM, distinct_inputs
from fuzz.generate.patterns import PATTERNS, repeated
from fuzz.generate.profile import Profile
from fuzz.generate.scope import Grammar, Program, Scope

# Small programs make a bug quick to find and reduce; large ones fill the registers.
_MIXED_SIZES = (10, 20, 20, 30, 30, 40, 40, 40, 60, 60, 60, 60, 100, 100, 150, 300)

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
    *PATTERNS,
    repeated,
    repeated,
)


def generate(
    choices: Choices,
    size: int | None = None,
    inputs: int = DEFAULT_INPUTS,
    features: Choices | None = None,
) -> Case:
    """A program of about `size` operators, with that many distinct runs of its `main`.

    `features` chooses the kind of program and the settings, so that a kind can be had again.
    """
    features = features or choices
    size = size or features.pick(_MIXED_SIZES)
    program = Program(choices, size, Profile(features, size))
    kinds = [*_statement_kinds(program.profile), *features.subset(_OPTIONAL_STATEMENTS)]
    grammar = Grammar(calls.embedded, functions.new_function, kinds)
    scope = Scope(program, grammar, calls.result_types(program), depth=0)
    entry = functions.entry_function(scope, program.size)

    types = [param.type for param in entry.params]
    room = NO_ROOM
    if PTR in types:
        data = memory.raw_data(program)
        room = data.name, data.size - memory.REACH
    runs = distinct_inputs(choices, types, program.literals, room, inputs)
    sigs = {sig.name: sig for sig in program.sigs.values()}
    run_lines = tuple(Run(entry.name, args) for args in runs)
    module = Module(
        program.data, program.functions, run_lines, program.externs, sigs, program.constants
    )
    settings = random_settings(features, allocates=bool(program.profile.ref_fields))
    if program.profile.hoards and features.percent(60):
        settings = settings._replace(registers=features.pick(REGISTER_LIMITS[:3]))
    return Case(module, settings)


def _statement_kinds(profile: Profile) -> list[control.Production]:
    """Those that every program has, and those that its features need."""
    kinds: list[control.Production] = [*[statements.define] * 8, *[statements.update] * 4]
    if profile.is_shallow:
        kinds += [statements.define] * 10
    if profile.has_externs or profile.has_indirect_calls:
        kinds.append(calls.call)
    if profile.has_tail_calls:
        kinds.append(calls.early_tail_call)
    if profile.has_exceptions:
        kinds += [calls.guarded, calls.guarded, statements.raise_sometimes]
    if profile.ref_fields:
        kinds.append(statements.store)
    return kinds


def random_settings(choices: Choices, *, allocates: bool) -> Settings:
    settings = Settings(
        level=choices.pick((*LEVELS, LEVELS[-1], LEVELS[-1], LEVELS[-1])),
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
        settings = settings._replace(
            registers=choices.pick(REGISTER_LIMITS[: choices.pick((2, 9))])
        )
    if allocates:
        settings = settings._replace(nursery=choices.pick((0, 0, 0, *NURSERIES[1:3])))
    return settings
