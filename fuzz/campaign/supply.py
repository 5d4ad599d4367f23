"""The programs of a campaign. Each depends only on the plan, its number and its batch's seeds."""

import tempfile
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from backend.ir.parser import parse
from fuzz.bounds import DEFAULT_INPUTS
from fuzz.campaign.plan import BATCH, Plan, Recipe
from fuzz.case import Case, Origin
from fuzz.generate import sweep
from fuzz.generate.choices import SeededChoices
from fuzz.generate.mutate import mutate, vary
from fuzz.generate.program import generate

#: Hypothesis draws one batch in this many. A draw costs fifty times a seeded choice.
_HYPOTHESIS_PERIOD = 16
_HYPOTHESIS_TURN = 5
_MAX_MUTATIONS = 3
#: With mixed sizes, every so many programs is a large one.
_LARGE = {4099: 10_000, 521: 1500}

#: With mixed sizes, one program in this many is a tile: on the sweep's first lap, and later.
_FIRST_SWEEP_PERIOD, _SWEEP_PERIOD = 3, 23

SEEDED, STEERED, MUTATED, SWEPT, HYPOTHESIS = "seeded", "steered", "mutated", "swept", "hypothesis"
#: One program in this many comes from the user's files, if there are any.
GIVEN, _GIVEN_PERIOD = "given", 4

_parsed = lru_cache(maxsize=32)(parse)


class Supplied(NamedTuple):
    number: int
    case: Case
    driver: str
    origin: Origin
    #: None if the program cannot serve as a seed of others.
    recipe: Recipe | None = None


def supply(plan: Plan, number: int, seeds: Sequence[Recipe] = ()) -> Supplied:
    if plan.seeds and number % _GIVEN_PERIOD == 0:
        lap, index = divmod(number // _GIVEN_PERIOD, len(plan.seeds))
        seed = plan.seed << 32 | number
        case = vary(_parsed(plan.seeds[index]), SeededChoices(seed), plan.inputs, edits=lap > 0)
        return Supplied(
            number, case, GIVEN, Origin(seed, f"file {index + 1} of those given with --from")
        )

    turn = None if plan.size else _sweep_turn(number)
    if turn is not None:
        recipe = Recipe(plan.seed << 32 | number, tile=sweep.tile_at(plan.seed, turn))
        return Supplied(number, cook(recipe, plan.inputs), SWEPT, _origin(recipe, plan.inputs))

    batch, place = divmod(number, BATCH)
    if batch % _HYPOTHESIS_PERIOD == _HYPOTHESIS_TURN:
        seed = plan.seed << 32 | batch
        drawn = _drawn_batch(seed, plan.size, plan.inputs)
        if place < len(drawn):
            return Supplied(number, drawn[place], HYPOTHESIS, Origin(seed, "drawn by Hypothesis"))

    seed = plan.seed << 32 | number
    large = [size for period, size in _LARGE.items() if number % period == period - 1]
    recipe, driver = Recipe(seed, plan.size or max(large, default=None)), SEEDED
    if seeds and place % 2 and recipe.size == plan.size:
        model = seeds[place // 2]
        if place % 4 == 1:
            recipe, driver = recipe._replace(like=model.like or model.seed), STEERED
        else:
            earlier = model.mutations[: _MAX_MUTATIONS - 1]
            recipe, driver = model._replace(mutations=(*earlier, seed)), MUTATED
    return Supplied(number, cook(recipe, plan.inputs), driver, _origin(recipe, plan.inputs), recipe)


def _sweep_turn(number: int) -> int | None:
    tiles = sweep.tile_count()
    after_first_lap = number - tiles * _FIRST_SWEEP_PERIOD
    if after_first_lap < 0:
        turn, place = divmod(number, _FIRST_SWEEP_PERIOD)
    else:
        turn, place = divmod(after_first_lap + tiles * _SWEEP_PERIOD, _SWEEP_PERIOD)
    return turn if place == 2 else None


def cook(recipe: Recipe, inputs: int) -> Case:
    if recipe.tile is not None:
        return sweep.swept(SeededChoices(recipe.seed), recipe.tile, inputs)
    features = SeededChoices(recipe.seed if recipe.like is None else recipe.like, stream=1)
    case = generate(SeededChoices(recipe.seed), recipe.size, inputs, features)
    for seed in recipe.mutations:
        case = mutate(case, SeededChoices(seed))
    return case


def _origin(recipe: Recipe, inputs: int) -> Origin:
    options = [("seed", recipe.seed), ("size", recipe.size), ("like", recipe.like)]
    options.append(("tile", recipe.tile))
    options += [("inputs", inputs)] * (inputs != DEFAULT_INPUTS)
    options += [("mutate", seed) for seed in recipe.mutations]
    words = [f"--{name} {value}" for name, value in options if value is not None]
    return Origin(recipe.seed, " ".join(["trine gen", *words]))


@lru_cache(maxsize=1)
def _drawn_batch(seed: int, size: int | None, inputs: int) -> list[Case]:
    # Importing Hypothesis takes longer than finding most bugs, so it waits for its turn.
    with tempfile.TemporaryDirectory(prefix="trine-") as scratch:
        # Or Hypothesis would leave its caches in the user's folder.
        from hypothesis.configuration import set_hypothesis_home_dir

        from fuzz import strategies

        set_hypothesis_home_dir(scratch)
        if (size or 0) > strategies.MAX_SIZE or inputs > strategies.MAX_INPUTS:
            return []
        return strategies.sample(strategies.cases(size, inputs), seed, BATCH)
