"""The loop that runs a function, once it has been turned into blocks of closures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from backend.ir.module import StackSlot
from backend.ir.types import Signature
from backend.runtime.layout import MAX_PROFILE_NODES
from backend.runtime.layout import Frame as TraceFrame
from oracles.interp.memory import Memory
from oracles.interp.profiler import Profiler
from oracles.outcome import ExternCall
from oracles.standins import MAX_CALLS, standin_results

#: One activation: its results and profile context, then its variables and pointers to its slots.
Frame = list[Any]
RESULTS, PROFILE_CONTEXT, FIRST_VARIABLE = range(3)

Evaluate = Callable[[Frame], int]
#: Functions that take the place of stand-ins, from arguments to results. They may raise `Trapped`.
Externs = Mapping[str, Callable[[Sequence[int]], Sequence[int]]]

# What an allocation is charged beyond its own bytes.
_OBJECT_OVERHEAD = 64


class Budget(NamedTuple):
    """What a run may use before it is called inconclusive."""

    steps: int = 10**8
    frame_bytes: int = 64 << 20
    #: All that is allocated, whether or not it stays reachable.
    heap_bytes: int = 64 << 20


class Inconclusive(Exception):
    pass


class Block:
    """Straight-line statements. A region is a function's body, or a `let` or `try` within it."""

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
    """A function or an extern, ready to run."""

    __slots__ = (
        "name",
        "signature",
        "is_extern",
        "entry",
        "locals",
        "slots",
        "frame_bytes",
        "entry_steps",
    )

    def __init__(self, name: str, signature: Signature, *, is_extern: bool = False):
        self.name = name
        self.signature = signature
        self.is_extern = is_extern
        self.entry = Block()
        #: Zeros for the part of a frame that follows the parameters.
        self.locals: list[int] = []
        #: Each stack slot, by the place of its pointer in the frame.
        self.slots: dict[int, StackSlot] = {}
        self.frame_bytes = 0
        self.entry_steps = 0


class Invocation(NamedTuple):
    """A call that is ready to be made. For a tail call, it takes the place of the results."""

    routine: Routine
    args: Sequence[int]
    context: int


class Raised(Exception):
    def __init__(self, exception: int, site: TraceFrame | None):
        self.exception = exception
        #: Stays empty if the raise asked for no trace.
        self.trace = [site] if site else []


class _LeaveRegion(Exception):
    """A jump out of a region, which must abandon what is in progress around that."""

    def __init__(self, target: Block):
        self.target = target


class Engine:
    def __init__(self, memory: Memory, budget: Budget, externs: Externs, *, profiles: bool):
        self.memory = memory
        self.budget = budget
        self._externs = externs
        self._profiles = profiles
        self.renew_budget()

    def renew_budget(self) -> None:
        """Forget what has been counted, and keep the memory."""
        self.steps = self.collector_steps = 0
        self.calls: list[ExternCall] = []
        self.profiler = Profiler() if self._profiles else None
        self._frame_bytes = self._heap_bytes = 0

    def count(self, frame: Frame, site: int, callee: str | None) -> int:
        """Count a call or an allocation, and give the context that it leads to."""
        if self.profiler is None:
            return 0
        # Compiled code searches the context's children and ancestors.
        self.collector_steps += len(self.profiler) // 4
        if len(self.profiler) >= MAX_PROFILE_NODES:
            raise Inconclusive(f"its profile has more than {MAX_PROFILE_NODES} calling contexts")
        return self.profiler.count(frame[PROFILE_CONTEXT], site, callee)

    def allocate(self, refs: int, size: int) -> int:
        self._heap_bytes += _OBJECT_OVERHEAD + 8 * refs + size
        if self._heap_bytes > self.budget.heap_bytes:
            raise Inconclusive(f"allocates more than {self.budget.heap_bytes} bytes")
        self.steps += refs + size // 8
        self.collector_steps += (self._heap_bytes + self._frame_bytes) // 16
        return self.memory.new_object("an allocated object", size, refs)

    def call(self, routine: Routine, args: Sequence[int], context: int) -> Sequence[int]:
        """Compiled code may keep the first frame of a chain of tail calls, so it stays charged."""
        before = self._frame_bytes
        try:
            results = self._activate(routine, args, context)
            with_first = self._frame_bytes
            while isinstance(results, Invocation):
                self._frame_bytes = with_first
                results = self._activate(results.routine, results.args, results.context)
            return results
        except Inconclusive as error:
            # Or the traceback of a runaway recursion would take gigabytes.
            raise error.with_traceback(None) from None
        finally:
            self._frame_bytes = before

    def _activate(
        self, routine: Routine, args: Sequence[int], context: int
    ) -> Sequence[int] | Invocation:
        if routine.is_extern:
            if routine.name in self._externs:
                return self._externs[routine.name](args)
            return self._stand_in(routine, args)
        self.steps += routine.entry_steps
        self._frame_bytes += routine.frame_bytes
        if self._frame_bytes > self.budget.frame_bytes:
            limit = f"{self.budget.frame_bytes} bytes of frames"
            raise Inconclusive(f"needs more than {limit}, in a call of {routine.name!r}")
        frame: Frame = [(), context, *args, *routine.locals]
        for place, slot in routine.slots.items():
            frame[place] = self.memory.new_object(repr(slot.name), slot.size)
        try:
            self.execute(routine.entry, frame)
        finally:
            for place in routine.slots:
                self.memory.free_slot(frame[place])
        results: Sequence[int] | Invocation = frame[RESULTS]
        return results

    def _stand_in(self, extern: Routine, args: Sequence[int]) -> Sequence[int]:
        if len(self.calls) >= MAX_CALLS:
            raise Inconclusive(f"makes more than {MAX_CALLS} external calls")
        params, results = extern.signature
        self.steps += 2 + len(params) + len(results)
        self.calls.append(ExternCall(extern.name, tuple(map(self.memory.datum_of, args, params))))
        return standin_results(extern.name, len(self.calls) - 1, results)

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
                block.completed = True
                following = block.leave(frame)
            except _LeaveRegion as jump:
                following = jump.target
            if following is None:
                return
            if following.region is not region:
                raise _LeaveRegion(following)
            block = following
