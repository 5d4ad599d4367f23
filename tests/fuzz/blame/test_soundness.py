"""With a right backend, blame finds nothing: it would otherwise accuse an innocent stage."""

import pytest

from backend.ir.parser import parse
from backend.settings import Settings
from fuzz.blame.machine import find_wrong_step
from fuzz.blame.passes import state_after
from fuzz.blame.recorder import Recorder
from fuzz.blame.replica import run_lifted
from fuzz.building import build_image
from fuzz.trial import Trial
from tests.support import seeded_case


@pytest.mark.parametrize("first_seed", range(0, 200, 50))
def test_lifted_ssa_and_traced_code_do_what_the_source_does(backend_referee, first_seed):
    for seed in range(first_seed, first_seed + 50):
        module, settings = seeded_case(seed, 50, inputs=1)
        trial, recorder = Trial(module, profile=settings.profile), Recorder()
        image = build_image(trial, settings, recorder)
        for count in 0, len(recorder.snapshots):
            replica = run_lifted(trial.subject, state_after(recorder.snapshots, count))
            assert replica.problem is None, seed
        step = find_wrong_step(backend_referee.tracer, image, recorder.tags, replica.events)
        # A run that ends in a trap or a raise does end in the run-time support.
        assert step is None or step.is_in_runtime, seed


def test_the_expansion_of_a_rounding_runs_on_a_computed_nan():
    trial = Trial(parse("func f(x: f32) -> f32 { return ceil.f32(sqrt.f32(x)) }\nrun f(-1.0)"))
    recorder = Recorder()
    build_image(trial, Settings(level=0, cpu="baseline"), recorder)
    assert "legalize_for_baseline" in [each.stage for each in recorder.snapshots]
    last = state_after(recorder.snapshots, len(recorder.snapshots))
    assert run_lifted(trial.subject, last).problem is None
