"""Compiled code, linked and packed with its runs for a machine to execute."""

import struct
from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter

from backend.ir.module import Address, Data, Datum, Run, Symbol
from backend.ir.types import I64
from backend.runtime import layout as runtime
from backend.runtime.profile import Profile, read_profile
from backend.x86.insn import CallPoint, Insn
from backend.x86.object import CodeObject
from oracles.errors import HarnessError
from oracles.machine import externs, layout
from oracles.machine.caller import Caller
from oracles.outcome import Aborted, Outcome, Problem
from oracles.subject import Subject

#: Lies before each data object, to show a stray store.
_FENCE = b"\xfd" * 16
_FIXED_INSTRUCTIONS = 3000
# A collection fills the nursery with zeros, however little the program then allocates.
_NURSERY_INSTRUCTIONS = 200_000
#: What the next call into the module would rely on.
_KEPT_FIELDS = runtime.State.CONTEXT, runtime.State.NURSERY, runtime.State.LINKS
_read_kept_fields = itemgetter(*(slice(field, field + 8) for field in _KEPT_FIELDS))


def _return_addresses(compiled: CodeObject) -> set[int]:
    """Of all calls but those that stand for a tail call, whose frames hold no root."""
    return {
        layout.CODE.start + offset + size
        for offset, size, item in compiled.listing
        if isinstance(item, Insn) and isinstance(item.detail, CallPoint) and item.detail.is_traced
    }


def _lay_out(
    objects: Mapping[str, Data], own: Collection[str]
) -> tuple[dict[layout.Region, bytes], dict[str, tuple[int, slice]]]:
    """The end of each region, and for each object its region's place in that and its extent.

    An access that runs past one of the module's own objects then meets an unmapped page.
    """
    images = {layout.DATA: bytearray()}
    extents = {}
    free_pages = list(layout.PAGES)
    for name, data in objects.items():
        gets_page = name in own and free_pages and data.size + len(_FENCE) <= layout.PAGE
        image = images.setdefault(free_pages.pop() if gets_page else layout.DATA, bytearray())
        image += _FENCE
        extents[name] = (
            len(images) - 1 if gets_page else 0,
            slice(len(image), len(image) + data.size),
        )
        image += data.image
    return {region: bytes(image) for region, image in images.items()}, extents


class Image:
    def __init__(self, subject: Subject, compiled: CodeObject):
        self._subject = subject
        self.compiled = compiled
        module = subject.module
        data, self._extents = _lay_out(compiled.data, module.data)
        self._objects = list(module.objects())

        starts = [region.end - len(image) for region, image in data.items()]
        thunk_start = layout.CODE.start + len(compiled.code)
        thunk_addresses = range(thunk_start, layout.CODE.end, externs.THUNK_BYTES)
        #: The address of every symbol.
        self.addresses = {
            **{name: starts[part] + extent.start for name, (part, extent) in self._extents.items()},
            **compiled.symbols_at(layout.CODE.start),
            **dict(zip(module.externs, thunk_addresses, strict=False)),
            runtime.HEAP: layout.HEAP.start,
            runtime.PROFILE: layout.PROFILE.start,
        }
        visible = [*self._objects, *module.functions, *module.externs]
        self._visible: dict[Symbol, int] = {name: self.addresses[name] for name in visible}
        for label, number in subject.survey.labels.items():
            self._visible[label] = self.addresses[runtime.LABELS] + number

        self._callers = {
            name: Caller(module.signature(name), self.addresses[name])
            for name in dict.fromkeys(run.function for run in module.runs)
        }
        calls = list(map(self._call, module.runs, subject.references))
        code = compiled.link(layout.CODE.start, self.addresses)
        code += externs.thunks(len(module.externs), thunk_start)
        longest_script = max([len(call.script) for call in calls], default=0)
        sizes = {
            layout.CODE: len(code),
            layout.DATA: len(data[layout.DATA]),
            layout.SCRIPT: longest_script,
        }
        if any(size > region.size for region, size in sizes.items()):
            raise HarnessError("the program is too large for the harness's address space")
        self.job = layout.Job(
            code, data, calls, self.addresses[runtime.STATE] + runtime.State.LINKS
        )
        self._linking = _return_addresses(compiled) if subject.survey.allocates else set()
        self._kept_state = _read_kept_fields(compiled.data[runtime.STATE].image)
        self._replies: Sequence[layout.Reply] = ()
        self._outcomes: list[Outcome] = []

    def _bits(self, datum: Datum) -> int:
        if isinstance(datum, Address):
            assert datum.symbol is not None
            return (self._visible[datum.symbol] + datum.offset) & I64.mask
        return datum

    def _call(self, run: Run, reference: Outcome) -> layout.Call:
        # One step may be a wide call, or an edge on which many values move; both make code large.
        per_step = 128 + len(self.compiled.code) // 16
        limit = _FIXED_INSTRUCTIONS + per_step * reference.steps + 128 * reference.collector_steps
        if reference.collector_steps:
            limit += _NURSERY_INSTRUCTIONS
        script = externs.write_script(self._subject.module, reference.calls)
        nodes = len(reference.profile or ()) + 1 if self.compiled.profiles else 0
        profile_bytes = nodes * runtime.PROFILE_NODE.size
        registers, stack = self._callers[run.function].state_for([*map(self._bits, run.args)])
        return layout.Call(registers, stack, script, limit, profile_bytes)

    def outcomes(self, replies: Sequence[layout.Reply]) -> list[Outcome]:
        """The two machines nearly always reply alike, and then get the very same list."""
        if replies != self._replies:
            runs, references = self._subject.module.runs, self._subject.references
            self._replies = replies
            self._outcomes = list(map(self._outcome, runs, references, replies))
        return self._outcomes

    def _outcome(self, run: Run, reference: Outcome, reply: layout.Reply) -> Outcome:
        module, caller = self._subject.module, self._callers[run.function]
        calls = externs.read_calls(module, reference.calls, reply.script, self._linking)
        if isinstance(calls, Aborted):
            return Outcome(calls)
        aborted = self._abortion(reply, len(calls)) or caller.breach(reply)
        if aborted is not None:
            return Outcome(aborted)

        state = self._contents(reply, runtime.STATE)
        frames = self.addresses.get(runtime.FRAMES, 0)
        try:
            abnormal = runtime.read_abnormal(state, self.job.code, layout.CODE.start, frames)
        except (ValueError, OverflowError, struct.error):
            return Outcome(Aborted(Problem.FAULT, "the run-time state was damaged"))
        for field, now, before in zip(
            _KEPT_FIELDS, _read_kept_fields(state), self._kept_state, strict=True
        ):
            if now != before:
                return Outcome(Aborted(Problem.ABI, f"the state's {field.name} was not preserved"))
        ending, trace = abnormal or (caller.results(reply), ())
        data = {name: self._contents(reply, name) for name in self._objects}
        profile = self._profile(state, reply.profile) if self.compiled.profiles else None
        return Outcome(ending, data, calls, trace, profile, addresses=self._visible)

    def _contents(self, reply: layout.Reply, name: str) -> bytes:
        part, extent = self._extents[name]
        return reply.data[part][extent]

    def _abortion(self, reply: layout.Reply, calls_made: int) -> Aborted | None:
        if isinstance(reply.detail, str):
            problem = Problem.HANG if reply.status == layout.TIMED_OUT else Problem.FAULT
            return Aborted(problem, reply.detail)
        for name, (part, extent) in self._extents.items():
            if not reply.data[part].endswith(_FENCE, 0, extent.start):
                return Aborted(Problem.FAULT, f"a store just before {name!r}")
        names = self._subject.module.externs
        if reply.status == layout.WRONG_CALL and reply.detail < len(names):
            detail = f"external call {calls_made + 1} is to {list(names)[reply.detail]!r}"
            return Aborted(Problem.WRONG_CALL, detail)
        if reply.status != layout.RETURNED:
            return Aborted(Problem.FAULT, "a stray jump into the harness")
        return None

    def _profile(self, state: bytes, nodes: bytes) -> Profile:
        names = {
            self.addresses[name]: name
            for name in self._subject.module.callees()
            if name in self.addresses
        }
        size = runtime.state_field(state, runtime.State.PROFILE_NODES) * runtime.PROFILE_NODE.size
        # Only as many nodes as the interpreter has were fetched. One blank stands for any more.
        blank = bytes(runtime.PROFILE_NODE.size)
        return read_profile((nodes + blank)[:size], names)
