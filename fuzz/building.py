"""Compiling under watch: a crash, a hang or a checker's objection becomes a failure."""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backend.compiler import compile_module
from backend.pipeline import Observer
from backend.settings import Settings
from fuzz import stages
from fuzz.case import Failure, Kind, Symptom
from fuzz.trial import Trial
from oracles.checkers.stages import StageFailed
from oracles.errors import HarnessError
from oracles.machine.image import Image

# A hundred times what compiling takes.
_COMPILE_SECONDS, _COMPILE_SECONDS_PER_OP = 3.0, 0.01


def crash_of(error: Exception, settings: Settings) -> Failure:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{type(error).__name__} in {Path(frame.filename).name}:{frame.name}"
    symptom = Symptom(Kind.COMPILER_CRASH, "compiler", place)
    message = f"{place}, line {frame.lineno}: {error}"
    return Failure(symptom, message, None, settings, stages.stage_that_raised(error))


class _OutOfTime(Exception):
    pass


def build_image(trial: Trial, settings: Settings, observer: Observer) -> Image | None:
    """Compile and link. Whatever goes wrong there becomes one of the trial's failures."""
    seconds = _COMPILE_SECONDS + _COMPILE_SECONDS_PER_OP * trial.ops
    try:
        with _cpu_limit(seconds):
            compiled = compile_module(trial.module, settings, observer, trial.subject.survey)
        return Image(trial.subject, compiled)
    except _OutOfTime as late:
        symptom = Symptom(Kind.COMPILER_HANG, "compiler")
        message = f"still compiling after {seconds:.0f} CPU-seconds"
        failure = Failure(symptom, message, None, settings, stages.stage_that_raised(late))
    except StageFailed as failed:
        symptom = Symptom(Kind.INVARIANT, "verifier", f"{failed.stage}: {failed.rule}")
        failure = Failure(symptom, str(failed), None, settings, failed.stage)
    except HarnessError:
        raise
    except Exception as error:
        failure = crash_of(error, settings)
    trial.failures.append(failure)
    return None


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    def interrupt(number: int, frame: object) -> None:
        raise _OutOfTime

    # Python delivers signals to the main thread alone.
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
