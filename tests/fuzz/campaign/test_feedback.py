from collections import Counter

from fuzz.campaign.feedback import Feedback
from fuzz.campaign.plan import BATCH, Reach, Recipe


def reach(event, count, size, seed):
    return Reach(Counter({event: count}), {event: ((size, seed), Recipe(seed))})


def test_seeds_wait_for_every_program_that_guides_them():
    feedback = Feedback(1)
    assert feedback.seeds_for(1) == []
    feedback.record(0, BATCH - 1, reach("rule", 1, size=30, seed=7))
    assert feedback.seeds_for(2) is None
    feedback.record(0, 1, reach("rule", 1, size=10, seed=8))
    assert set(feedback.seeds_for(2)) == {Recipe(8)}


def test_a_batch_that_finishes_early_changes_nothing():
    patient, hasty = Feedback(1), Feedback(1)
    hasty.record(1, BATCH, reach("later", 1, size=10, seed=2))
    for feedback in patient, hasty:
        feedback.record(0, BATCH, reach("first", 1, size=10, seed=1))
    assert patient.seeds_for(2) == hasty.seeds_for(2) == [Recipe(1)] * (BATCH // 2)


def test_rare_events_give_most_of_the_seeds():
    feedback = Feedback(1)
    feedback.record(0, BATCH - 1, reach("common", 60, size=10, seed=1))
    feedback.record(0, 1, reach("rare", 1, size=10, seed=2))
    assert feedback.seeds_for(2).count(Recipe(2)) > 0.8 * (BATCH // 2)
