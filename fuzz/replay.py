"""Checking files: every `run` line, on every oracle, under every setting."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from backend.ir.errors import IRError, Position
from backend.ir.module import Module
from backend.settings import ALLOCATORS, LEVELS, Settings
from fuzz.case import Case, Failure, Kind, Symptom, with_failing_run
from fuzz.corpus import Entry
from fuzz.finding import OWN_WITNESSES
from fuzz.referee import Referee
from fuzz.sources import find_files, load_runnable
from fuzz.trial import Trial
from fuzz.wording import one_line
from oracles.roster import ORACLES

# The limits of what is held at once, and given to gcc at once.
_BATCH_OPS = 5000
_BATCH_BYTES = 64 << 20
_MAX_STRESS_STEPS = 2_000_000


class Replayed(NamedTuple):
    """Some or all of the runs of one file."""

    path: Path
    #: Where each run's line is.
    runs: list[Position]
    failures: list[Failure]
    is_expected_failure: bool = False

    @property
    def failed_runs(self) -> int:
        """A failure to compile fails every run."""
        runs = {failure.run for failure in self.failures if failure.symptom.kind.is_alarm}
        return len(self.runs) if None in runs else len(runs)

    def messages(self) -> Iterator[str]:
        """One line for each distinct failure, however many oracles and settings show it."""
        groups: dict[tuple[int | None, str], list[Failure]] = {}
        for failure in self.failures:
            groups.setdefault((failure.run, failure.message), []).append(failure)
        for (run, message), same in groups.items():
            line, column = (1, 1) if run is None else self.runs[run]
            witnesses = ", ".join(dict.fromkeys(failure.symptom.witness for failure in same))
            settings = f" [{same[0].settings}]" if same[0].settings else ""
            if not any(failure.symptom.kind.is_alarm for failure in same):
                witnesses = "note: the CPU is right and Unicorn is not"
            yield f"{self.path}:{line}:{column}: {witnesses}: {message}{settings}"


def all_settings(recorded: Settings | None = None) -> list[Settings]:
    """Every level with every allocator, after the settings that a file records."""
    standard = [Settings(level, allocator) for level in LEVELS for allocator in ALLOCATORS]
    return list(dict.fromkeys([recorded, *standard] if recorded else standard))


def check_everywhere(referee: Referee, module: Module, recorded: Settings | None) -> Trial:
    """The backend under all settings, and collecting at every allocation if that is quick."""
    trial = Trial(module, profile=bool(recorded and recorded.profile))
    settings = all_settings(recorded)
    collector_steps = sum(reference.collector_steps for reference in trial.references)
    if trial.subject.survey.allocates and collector_steps < _MAX_STRESS_STEPS:
        settings += [each._replace(nursery=0) for each in settings]
    orders = [(trial, each) for each in dict.fromkeys(settings)]
    is_light = trial.ops < _BATCH_OPS and _held_bytes(module) * len(orders) < _BATCH_BYTES
    for group in [orders] if is_light else [[order] for order in orders]:
        referee.check_backends(group)
    return trial


def first_failure(referee: Referee, entry: Entry) -> tuple[Case, Failure] | None:
    """With the one run that shows it. That of the oracle which the file names comes first.

    Raises `IRError` if no oracle is wrong, but a run is undefined or its expectation is not met.
    """
    trial = check_everywhere(referee, entry.module, entry.settings)
    referee.check_others([trial])
    named = [each for each in trial.findings if each.symptom.witness == entry.witness]
    if trial.findings:
        failure = (named or trial.findings)[0]
        return with_failing_run(Case(entry.module, failure.settings or Settings()), failure)
    if trial.failures:
        failure = trial.failures[0]
        at = entry.module.runs[failure.run or 0].at
        raise IRError(f"no oracle is wrong: {failure.message}", at)
    return None


def replay(referee: Referee, paths: Sequence[Path]) -> Iterator[Replayed | IRError]:
    """A file that cannot be checked gives its error, and does not stop the others."""
    waiting: list[tuple[Path, Entry, Trial]] = []
    ops = held = 0

    def finish() -> Iterator[Replayed]:
        referee.check_others([trial for _, _, trial in waiting])
        for each in waiting:
            yield _sifted(referee, *each)
        waiting.clear()

    for path in dict.fromkeys(find_files(paths)):
        entry = path if isinstance(path, IRError) else _load(referee, path)
        if isinstance(entry, IRError):
            yield entry
            continue
        assert isinstance(path, Path)
        for module in _slices(entry.module):
            trial = check_everywhere(referee, module, entry.settings)
            waiting.append((path, entry, trial))
            ops += trial.ops
            held += _held_bytes(module)
            if ops > _BATCH_OPS or held > _BATCH_BYTES:
                yield from finish()
                ops = held = 0
    yield from finish()


def _load(referee: Referee, path: Path) -> Entry | IRError:
    try:
        entry = load_runnable(path)
    except IRError as error:
        return error
    # It would pass for want of the one oracle that it is about.
    is_outside = entry.witness not in ("", *ORACLES, *OWN_WITNESSES)
    if is_outside and entry.witness not in referee.others and not entry.expects_failure:
        cause = f"its header names the oracle {entry.witness!r}, which --cc or --oracles must add"
        return IRError(cause).locate(str(path), "")
    return entry


def _sifted(referee: Referee, path: Path, entry: Entry, trial: Trial) -> Replayed:
    """A file may expect one version of an outside tool to fail."""
    runs = [run.at for run in trial.module.runs]
    witness, version = entry.witness, entry.header.get("tool")
    is_expected = entry.expects_failure and witness in referee.others
    if not is_expected or one_line(referee.version_of(witness)) != version:
        return Replayed(path, runs, trial.failures)
    others = [each for each in trial.failures if each.symptom.witness != witness]
    if len(others) == len(trial.failures):
        symptom = Symptom(Kind.EXPECTATION, witness)
        others.append(Failure(symptom, f"gets it right, but the file says that {version} fails", 0))
    return Replayed(path, runs, others, is_expected_failure=not others)


def _data_bytes(module: Module) -> int:
    return sum(data.size for data in module.data.values())


def _held_bytes(module: Module) -> int:
    """Every outcome holds all the data."""
    return _data_bytes(module) * len(module.runs)


def _slices(module: Module) -> Iterator[Module]:
    """With much data, only a few runs go at a time."""
    count = max(_BATCH_BYTES // max(_data_bytes(module), 1), 1)
    for start in range(0, len(module.runs), count):
        yield module._replace(runs=module.runs[start : start + count])
