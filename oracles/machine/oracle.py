"""The two oracles that run the backend's code, each in a child process."""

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

    def run(self, image: Image) -> list[Outcome]:
        return [image.outcome(*each) for each in enumerate(self.execute(image.job))]

    def execute(self, job: layout.Job) -> list[layout.Reply]:
        try:
            replies: list[layout.Reply] = self._child.ask(job)
        except ChildDied:
            # Only a call that kills a fresh process again, on its own, is to blame.
            replies = [self._run_alone(job._replace(calls=[call])) for call in job.calls]
        return replies

    def _run_alone(self, job: layout.Job) -> layout.Reply:
        try:
            self._child.ask(job._replace(calls=[]))
        except ChildDied as death:
            raise HarnessError(f"the {self.name} oracle cannot start: {death}") from None
        try:
            reply: layout.Reply = self._child.ask(job)[0]
        except ChildDied as death:
            return layout.Reply(layout.FAULTED, f"the process died: {death}")
        return reply

    def close(self) -> None:
        self._child.close()
