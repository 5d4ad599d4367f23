"""Asking the oracles, and comparing what they say."""

import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple, Self

from backend.ir.module import Module
from backend.link.host import host_cpu
from backend.pipeline import NO_OBSERVER, Observer
from backend.settings import Settings
from fuzz import stages
from fuzz.building import build_image, crash_of
from fuzz.case import Failure, Kind, Symptom
from fuzz.coverage import events_of
from fuzz.trial import Trial
from oracles.c.oracle import COracle
from oracles.checkers.decoding import MISALIGNED, check_encoding, find_too_new
from oracles.checkers.stages import Checkers
from oracles.child import Child
from oracles.errors import HarnessError
from oracles.machine import layout
from oracles.machine.image import Image
from oracles.machine.oracle import MachineOracle
from oracles.oracle import Oracle
from oracles.outcome import Outcome
from oracles.roster import (
    MACHINES,
    NATIVE,
    UNICORN,
    Panel,
    default_oracles,
)
from oracles.subject import Subject

#: What a machine ran, and how that went.
_Answer = tuple[Image, list[Outcome]]


class _Built(NamedTuple):
    trial: Trial
    settings: Settings
    image: Image

    def for_host(self, observer: Observer) -> Image | None:
        if Settings(cpu=host_cpu()).has(self.settings.cpu):
            return self.image
        return build_image(self.trial, self.settings._replace(cpu=host_cpu()), observer)

    def judge(self, answers: dict[str, _Answer]) -> None:
        failures, before = self.trial.failures, len(self.trial.failures)
        for name, (_, outcomes) in answers.items():
            self.trial.compare(name, outcomes, self.settings)
        if NATIVE in answers and answers[NATIVE][0] is self.image:
            failures[before:] = _blame_emulator(failures[before:])


class Referee:
    """Holds the oracles' child processes. Close it, or use it in a `with`."""

    def __init__(
        self,
        oracles: Sequence[str] | None = None,
        compilers: Sequence[str] = (),
        *,
        checkers: bool = True,
    ):
        """Without `checkers`, only what the code does when it runs is looked at."""
        self.checkers = checkers
        self.panel = Panel(
            tuple(default_oracles() if oracles is None else oracles), tuple(compilers)
        )
        self.panel.require()
        self.machines = {name: MachineOracle(name) for name in MACHINES if name in self.panel.names}
        #: C compilers, and the oracles of other packages.
        self.others = self.panel.open_others()
        #: It starts only when a failure is traced.
        self.tracer = Child("oracles.machine.tracer:serve")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for machine in self.machines.values():
            machine.close()
        for oracle in self.others.values():
            oracle.close()
        self.tracer.close()

    def examine(self, module: Module, settings: Sequence[Settings]) -> Trial:
        """Every oracle on one module. For many modules, it is faster to batch `check_others`."""
        trial = Trial(module, profile=any(each.profile for each in settings))
        self.check_backends([(trial, each) for each in settings])
        self.check_others([trial])
        return trial

    def check_backend(self, trial: Trial, settings: Settings, only: str | None = None) -> None:
        self.check_backends([(trial, settings)], only)

    def check_backends(
        self,
        orders: Sequence[tuple[Trial, Settings]],
        only: str | None = None,
        *,
        runs_misencoded: bool = True,
    ) -> None:
        """Compile, decode and run. `only` leaves out every machine that has another name.

        Each stage takes all the programs in turn, while its code is in the CPU's caches.
        """
        if not self.machines:
            return
        observer = Checkers() if self.checkers else NO_OBSERVER
        images = [(*order, build_image(*order, observer)) for order in orders]
        built = [_Built(trial, settings, image) for trial, settings, image in images if image]
        for each in built:
            self.read_listing(each.trial, each.image, each.settings, checks=self.checkers)
        if not runs_misencoded:
            # It is a finding already, and such code often hangs, which is slow to show.
            built = [each for each in built if not each.trial.findings]

        answers: dict[str, list[_Answer | None]] = {}
        for name, machine in self.machines.items():
            if only in (None, name):
                own = [each.for_host(observer) if name == NATIVE else each.image for each in built]
                outcomes = iter(machine.run([image for image in own if image]))
                answers[name] = [(image, next(outcomes)) if image else None for image in own]
        for index, each in enumerate(built):
            each.judge({name: answer for name in answers if (answer := answers[name][index])})

    def read_listing(self, trial: Trial, image: Image, settings: Settings, *, checks: bool) -> None:
        """This uses the backend's own tables and printer, so a bug there can raise here."""
        linked = image.job.code, layout.CODE.start, image.addresses
        try:
            trial.events |= events_of(image.compiled)
            wrong = check_encoding(image.compiled, *linked) if checks else None
        except Exception as error:
            trial.failures.append(crash_of(error, settings))
            return
        if wrong is not None:
            symptom = Symptom(Kind.BAD_ENCODING, "capstone", wrong.part)
            stage = stages.SELECTION if wrong.part == MISALIGNED else stages.ENCODING
            trial.failures.append(Failure(symptom, wrong.message, None, settings, stage))
        elif checks and (insn := find_too_new(image.compiled, settings)):
            problem = f"{insn.form.mnemonic} is too new for the CPU"
            symptom = Symptom(Kind.INVARIANT, "verifier", f"{stages.SELECTION}: {problem}")
            message = f"{problem}: it needs {insn.form.cpu}, and this is for {settings.cpu}"
            trial.failures.append(Failure(symptom, message, None, settings, stages.SELECTION))

    def check_others(self, trials: Sequence[Trial], only: str | None = None) -> None:
        for name, oracle in self.others.items():
            if trials and only in (None, name):
                batch = _ask(name, oracle, [trial.subject for trial in trials])
                for trial, outcomes in zip(trials, batch, strict=True):
                    trial.compare(name, outcomes, None)

    def version_of(self, witness: str) -> str:
        """Empty for a part of Trine."""
        oracle = self.others.get(witness)
        if isinstance(oracle, COracle):
            return oracle.toolchain.version
        return f"unicorn {import_module('unicorn').__version__}" if witness == UNICORN else ""

    def retry(self, trial: Trial, settings: Settings, symptom: Symptom) -> Failure | None:
        """Ask only as much as it takes to see whether a failure is there."""
        if symptom.witness in self.others:
            self.check_others([trial], symptom.witness)
        else:
            # It takes both machines to show that the emulator is at fault.
            only = None if symptom.kind is Kind.EMULATOR else symptom.witness
            self.check_backend(trial, settings, only)
        return next((each for each in trial.failures if each.symptom == symptom), None)


def _ask(name: str, oracle: Oracle, subjects: list[Subject]) -> Sequence[Sequence[Outcome]]:
    try:
        batch = oracle.run(subjects)
    except HarnessError:
        raise
    except Exception:
        raise HarnessError(f"the oracle {name} failed:\n{traceback.format_exc()}") from None
    if list(map(len, batch)) != [len(subject.references) for subject in subjects]:
        raise HarnessError(f"the oracle {name} did not give one outcome for each run")
    return batch


def _blame_emulator(failures: list[Failure]) -> list[Failure]:
    """Given both machines' failures on one image, mark those that the CPU does not share."""
    on_cpu = {failure.run for failure in failures if failure.symptom.witness == NATIVE}
    return [
        failure._replace(symptom=Symptom(Kind.EMULATOR, UNICORN))
        if failure.symptom.witness == UNICORN and failure.run not in on_cpu
        else failure
        for failure in failures
    ]
