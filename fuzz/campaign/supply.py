"""The programs of a campaign. Each depends only on the plan and its own number."""

from functools import lru_cache
from typing import NamedTuple

from fuzz.campaign.plan import Plan
from fuzz.case import Case
from fuzz.finding import Origin
from fuzz.generate.choices import SeededChoices
from fuzz.generate.program import DEFAULT_INPUTS, generate

BATCH = 32
#: Hypothesis draws one batch in this many. A draw costs fifty times a seeded choice.
_HYPOTHESIS_PERIOD = 12
_HYPOTHESIS_TURN = 2

SEEDED, HYPOTHESIS = "seeded", "hypothesis"


class Supplied(NamedTuple):
    case: Case
    driver: str
    origin: Origin


def supply(plan: Plan, number: int) -> Supplied:
    batch, place = divmod(number, BATCH)
    if batch % _HYPOTHESIS_PERIOD == _HYPOTHESIS_TURN:
        seed = plan.seed << 32 | batch
        drawn = _drawn_batch(seed, plan.size, plan.inputs)
        if place < len(drawn):
            return Supplied(drawn[place], HYPOTHESIS, Origin(seed, "drawn by Hypothesis"))

    seed = plan.seed << 32 | number
    command = f"trine gen --seed {seed}"
    if plan.size is not None:
        command += f" --size {plan.size}"
    if plan.inputs != DEFAULT_INPUTS:
        command += f" --inputs {plan.inputs}"
    case = generate(SeededChoices(seed), plan.size, plan.inputs)
    return Supplied(case, SEEDED, Origin(seed, command))


@lru_cache(maxsize=1)
def _drawn_batch(seed: int, size: int | None, inputs: int) -> list[Case]:
    # Importing Hypothesis takes longer than finding most bugs, so it waits for its turn.
    from fuzz import strategies

    if (size or 0) > strategies.MAX_SIZE or inputs > strategies.MAX_INPUTS:
        return []
    return strategies.sample(strategies.cases(size, inputs), seed, BATCH)
