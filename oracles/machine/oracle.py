"""The two oracles that run the backend's code, each in a child process."""

from collections.abc import Sequence

from oracles.child import Child, ChildDied
from oracles.errors import HarnessError
from oracles.machine import layout
from oracles.machine.image import Image
from oracles.outcome import Outcome
from oracles.roster import NATIVE, UNICORN

_SERVICES = {UNICORN: "oracles.machine.emulator:serve", NATIVE: "oracles.machine.cpu:serve"}


class MachineOracle:
    def __init__(self, name: str):
        self.name = name
        self._child = Child(_SERVICES[name])

    def run(self, images: Sequence[Image]) -> list[list[Outcome]]:
        answers = self.execute([image.job for image in images])
        return [image.outcomes(replies) for image, replies in zip(images, answers, strict=True)]

    def execute(self, jobs: list[layout.Job]) -> list[list[layout.Reply]]:
        try:
            answers: list[list[layout.Reply]] = self._child.ask(jobs) if jobs else []
        except ChildDied:
            if len(jobs) > 1:
                return [self.execute([job])[0] for job in jobs]
            # Only a call that kills a fresh process again, on its own, is to blame.
            return [[self._run_alone(jobs[0]._replace(calls=[call])) for call in jobs[0].calls]]
        return answers

    def _run_alone(self, job: layout.Job) -> layout.Reply:
        try:
            self._child.ask([job._replace(calls=[])])
        except ChildDied as death:
            raise HarnessError(f"the {self.name} oracle cannot start: {death}") from None
        try:
            reply: layout.Reply = self._child.ask([job])[0][0]
        except ChildDied as death:
            return layout.Reply(layout.FAULTED, f"the process died: {death}")
        return reply

    def close(self) -> None:
        self._child.close()
