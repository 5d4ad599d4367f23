"""The loop that runs a function, once it has been turned into blocks of closures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from backend.ir.module import StackSlot
from oracles.interp.memory import Memory

#: One activation: its results at `RESULTS`, then parameters, locals and pointers to its slots.
Frame = list[Any]
RESULTS = 0

Evaluate = Callable[[Frame], int]


class Budget(NamedTuple):
    """What a run may use before it is called inconclusive."""

    steps: int = 10**8
    frame_bytes: int = 64 << 20


class Inconclusive(Exception):
    pass


class Block:
    """Straight-line statements. A region is a function's body, or a `let` within it."""

    __slots__ = ("actions", "leave", "ops", "line", "region", "completed")

    def __init__(self) -> None:
        self.actions: list[Callable[[Frame], object]] = []
        #: Gives the next block, or None at the end of the region.
        self.leave: Callable[[Frame], Block | None] = lambda frame: None
        self.ops = 0
        self.line = 0
        self.region: object = None
        self.completed = False


class Routine:
    """A function, ready to run."""

    __slots__ = ("name", "entry", "locals", "slots", "frame_bytes", "entry_steps")

    def __init__(self, name: str):
        self.name = name
        self.entry = Block()
        #: Zeros for the part of a frame that follows the parameters.
        self.locals: list[int] = []
        #: Each stack slot, by the place of its pointer in the frame.
        self.slots: dict[int, StackSlot] = {}
        self.frame_bytes = 0
        self.entry_steps = 0


class _LeaveRegion(Exception):
    """A jump out of a `let`, which must abandon the expression around it."""

    def __init__(self, target: Block):
        self.target = target


class Engine:
    def __init__(self, memory: Memory, budget: Budget):
        self.memory = memory
        self.budget = budget
        self.steps = 0
        self._frame_bytes = 0

    def reset(self) -> None:
        self.memory.reset()
        self.steps = self._frame_bytes = 0

    def call(self, routine: Routine, args: Sequence[int]) -> Sequence[int]:
        self.steps += routine.entry_steps
        self._frame_bytes += routine.frame_bytes
        if self._frame_bytes > self.budget.frame_bytes:
            limit = f"{self.budget.frame_bytes} bytes of frames"
            raise Inconclusive(f"needs more than {limit}, in a call of {routine.name!r}")
        frame: Frame = [(), *args, *routine.locals]
        for place, slot in routine.slots.items():
            frame[place] = self.memory.new_slot(slot.name, slot.size)
        self.execute(routine.entry, frame)
        for place in routine.slots:
            self.memory.free_slot(frame[place])
        self._frame_bytes -= routine.frame_bytes
        results: Sequence[int] = frame[RESULTS]
        return results

    def execute(self, block: Block, frame: Frame) -> None:
        """Run the region that `block` begins."""
        region, limit = block.region, self.budget.steps
        while True:
            self.steps += block.ops or 1
            if self.steps > limit:
                raise Inconclusive(f"line {block.line}: still running after {limit} steps")
            try:
                for action in block.actions:
                    action(frame)
                following = block.leave(frame)
            except _LeaveRegion as jump:
                following = jump.target
            block.completed = True
            if following is None:
                return
            if following.region is not region:
                raise _LeaveRegion(following)
            block = following
