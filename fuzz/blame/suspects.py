"""The part of a stage's source that a failure needs.

One bug in a helper shows under many rules, and one pass can hold two bugs, so neither name is a
good key. A reproducer's near neighbours are compiled too, some of which fail and some not. The
suspects are the expressions of the backend's source whose evaluation goes best with failing.
"""

import linecache
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import backend
from backend.compiler import compile_module
from backend.ir.checker import is_well_typed
from backend.ir.module import Module
from backend.settings import Settings
from backend.x86.selector import RuleTable
from fuzz.blame.cause import Cause
from fuzz.blame.lift import Place
from fuzz.case import Case, Failure, with_failing_run
from fuzz.generate.choices import SeededChoices
from fuzz.generate.mutate import neighbours, with_new_inputs
from fuzz.generate.program import generate
from fuzz.reduce.reducer import PASSES
from fuzz.reduce.view import View
from fuzz.referee import Referee
from fuzz.stages import SELECTION
from fuzz.trial import Trial
from oracles.interp.engine import Budget

_ROOT = str(Path(backend.__file__).parent)
_SMALLER_PER_PASS, _CHANGED = 3, 30
_INPUTS = 12
#: A suspect's score is at least this share of the best.
_CLOSE = 0.8
_ORDINARY_PROGRAMS, _ORDINARY_SIZE = 30, 25
#: An expression is cleared if more of the ordinary programs than this evaluate it and pass.
_COMMON = 10


@cache
def _expression_at(code: CodeType, offset: int) -> str:
    """By its text, which outlasts changes elsewhere in the file."""
    line, end_line, start, end = next(islice(code.co_positions(), offset // 2, None))
    text = linecache.getline(code.co_filename, line or 0)
    return f"{code.co_qualname}: {(text[start:end] if line == end_line else text).strip()}"


def evaluated(case: Case, stage: str, only: set[Place] | None = None) -> frozenset[str]:
    """The expressions that a pass evaluates; or selection, for some values or for all."""
    seen: set[tuple[CodeType, int]] = set()
    outermost: FrameType | None = None

    def begins_stage(frame: FrameType) -> bool:
        if stage != SELECTION or frame.f_code is not RuleTable.apply.__code__:
            return frame.f_code.co_name == stage
        selector = frame.f_locals["s"]
        return only is None or (selector.source.name, selector.value.id) in only

    def on_opcode(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal outermost
        if event == "opcode":
            seen.add((frame.f_code, frame.f_lasti))
        elif event == "return" and frame is outermost:
            outermost = None
        return on_opcode

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal outermost
        if outermost is None and begins_stage(frame):
            outermost = frame
        if outermost is None or not frame.f_code.co_filename.startswith(_ROOT):
            return None
        # Python 3.12 turns opcode events on only for a frame that has its tracer already.
        frame.f_trace = on_opcode
        frame.f_trace_opcodes = True
        return on_opcode

    previous = sys.gettrace()
    sys._getframe().f_trace_opcodes = True
    sys.settrace(on_call)
    try:
        # A crash in a later stage is another finding's business.
        with suppress(Exception):
            compile_module(case.module, case.settings)
    finally:
        sys.settrace(previous)
    return frozenset(_expression_at(*each) for each in seen)


def narrow(
    referee: Referee, case: Case, cause: Cause, stage_of: Callable[[Case, Failure], str]
) -> frozenset[str]:
    """The suspects that best tell failing neighbours from passing ones, by Ochiai's score."""
    # Unrelated bugs would otherwise meet in the code that most programs run.
    innocence = _in_passing_programs(referee, cause.stage)
    limit = max(_COMMON, min(innocence[each] for each in cause.suspects))
    candidates = {each for each in cause.suspects if innocence[each] <= limit}

    failing, passing = Counter(candidates), Counter[str]()
    budget = Trial(case.module).budget_for_edits()
    for module in _neighbours(case.module, budget):
        neighbour = Case(module, case.settings)
        trial = _tried(referee, neighbour, budget)
        if not trial.findings and trial.subject.references:
            passing.update(candidates & evaluated(neighbour, cause.stage))
        # One that fails in another stage has met another bug, and says nothing about this one.
        elif (
            trial.findings
            and stage_of(*with_failing_run(neighbour, trial.findings[0])) == cause.stage
        ):
            failing.update(candidates & evaluated(neighbour, cause.stage))
    scores = {each: failing[each] / math.sqrt(failing[each] + passing[each]) for each in candidates}
    best = max(scores.values())
    return frozenset(each for each, score in scores.items() if score >= _CLOSE * best)


def _tried(referee: Referee, case: Case, budget: Budget) -> Trial:
    trial = Trial(case.module, budget, profile=case.settings.profile)
    referee.check_backend(trial, case.settings, only=next(iter(referee.machines)))
    return trial


@lru_cache(maxsize=32)
def _in_passing_programs(referee: Referee, stage: str) -> Counter[str]:
    """For each expression, how many of some ordinary programs evaluate it and pass."""
    counts = Counter[str]()
    for seed in range(_ORDINARY_PROGRAMS):
        case = generate(SeededChoices(seed), _ORDINARY_SIZE, _INPUTS)
        case = case._replace(settings=Settings(allocator="linear", cpu=case.settings.cpu))
        if not _tried(referee, case, Budget()).findings:
            counts.update(evaluated(case, stage))
    return counts


def _neighbours(module: Module, budget: Budget) -> Iterator[Module]:
    """Each has more inputs, so that one which has the bug does not pass by luck."""
    choices, view = SeededChoices(0), View(module, budget)
    smaller = [edit() for edits in PASSES for edit in islice(edits(view), _SMALLER_PER_PASS)]
    for each in filter(is_well_typed, [*smaller, *islice(neighbours(module, choices), _CHANGED)]):
        yield each._replace(runs=each.runs + with_new_inputs(each, choices, _INPUTS).runs)
