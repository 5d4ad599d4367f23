"""Holding each register that the machine code reads against the SSA value that it should have."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from backend.ir.module import RUNTIME_PREFIX, Address, Datum
from backend.ir.types import I64, PTR, REF, V128, Type
from backend.runtime.layout import TRAP
from backend.x86.insn import Flow, Insn
from backend.x86.properties import PROPERTIES
from backend.x86.registers import XMM, register_name
from backend.x86.syntax import format_insn
from fuzz.blame.divergence import Divergence, may_be_equal, wrong_value
from fuzz.blame.lift import Place
from fuzz.blame.origins import Origins, written_by
from fuzz.blame.recorder import Held, Tag
from fuzz.blame.replica import Event
from oracles.child import Child, ChildDied
from oracles.machine import layout
from oracles.machine.image import Image
from oracles.machine.tracer import MAX_STEPS, Step, TraceJob, Watch
from oracles.outcome import PartlyFixed

_MAX_SHOWN, _REMEMBERED = 6, 16
#: The allocation has been checked, so it is a store that the allocator knows nothing of.
OVERWRITTEN = "a spill slot is overwritten"


class WrongStep(NamedTuple):
    divergence: Divergence
    #: The value whose instructions did the harm.
    culprit: Place
    #: If the value was made right and lost on its way to being used, how.
    loss: str = ""
    #: Whether all was right until the run went into the run-time support.
    is_in_runtime: bool = False


def find_wrong_step(
    tracer: Child, image: Image, tags: Mapping[int, Tag], events: Sequence[Event]
) -> WrongStep | None:
    """`events` are those of the SSA that was selected."""
    listing = {
        layout.CODE.start + offset: item
        for offset, size, item in image.compiled.listing
        if isinstance(item, Insn) and size
    }
    watches = {
        address: Watch(tuple(PROPERTIES.uses(insn)), tuple(written_by(insn)))
        for address, insn in listing.items()
    }
    try:
        steps: list[Step] = tracer.ask(TraceJob(image.job, watches))
    except ChildDied:
        return None
    return _Walk(image, tags, events, listing).run(steps)


def with_machine_code(divergence: Divergence, image: Image, tags: Mapping[int, Tag]) -> Divergence:
    """Adds the instruction that takes the wrong value, or failing that the first of its user's."""
    insns = [item for _, size, item in image.compiled.listing if isinstance(item, Insn) and size]
    own = [i for i in insns if i.line in tags and tags[i.line].place == divergence.user.place]
    wanted = divergence.operand and Held(divergence.operand.id)
    for insn in own:
        for held, reg in zip(tags[insn.line].reads, PROPERTIES.uses(insn), strict=False):
            if wanted and held == wanted:
                return divergence._replace(machine=format_insn(insn), register=register_name(reg))
    if not own:
        return divergence
    # The value is a constant or an operand in memory, which this puts in a register.
    written = PROPERTIES.defs(own[0])[:1] if wanted else ()
    register = divergence.register or "".join(map(register_name, written))
    return divergence._replace(machine=format_insn(own[0]), register=register)


def _copies_of_each(tags: Iterable[Tag]) -> dict[Place, list[Place]]:
    """For each value, those whose code does nothing but copy it."""
    copies = defaultdict(list)
    for (function, id), piece in {tag.place: tag.piece for tag in tags}.items():
        is_copy = all(isinstance(item, Insn) and item.form.is_move for item in piece.code)
        if is_copy and len(piece.value.args) == 1:
            copies[function, piece.value.args[0].id].append((function, id))
    return copies


class _Walk:
    """Keeps the two runs in step by each piece's *anchor*: its first instruction that remains."""

    def __init__(
        self,
        image: Image,
        tags: Mapping[int, Tag],
        events: Sequence[Event],
        listing: Mapping[int, Insn],
    ):
        self._addresses = image.addresses
        self._tags = tags
        self._listing = listing
        anchors: dict[Place, int] = {}
        for insn in listing.values():
            tag = tags.get(insn.line)
            if tag and tag.is_certain and insn.form.flow is not Flow.JUMP and not insn.form.is_move:
                anchors[tag.place] = min(anchors.get(tag.place, insn.line), insn.line)
        self._anchors = set(anchors.values())
        self._anchored = set(anchors)
        self._copies = _copies_of_each(tags.values())
        self._events = iter(events)
        #: The latest event of each piece.
        self._current: dict[Place, Event] = {}
        #: What events have lately shown of each value. A loop's variable may hold an older turn's.
        self._right: dict[Place, deque[tuple[Type, Datum]]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED)
        )
        self._origins = Origins()

    def run(self, steps: Sequence[Step]) -> WrongStep | None:
        last: tuple[Event, Insn] | None = None
        for step in steps:
            insn = self._listing[step.address]
            tag = self._tags.get(insn.line)
            # A jump that layout adds has the line of the instruction before it.
            if tag and insn.line in self._anchors and insn.form.flow is not Flow.JUMP:
                event = self._advance()
                if event is None or event.instruction.place != tag.place:
                    return last and _wrong_turn(*last, "sends the run the wrong way")
                self._current[tag.place] = event
            # A copy may come before its piece's anchor, and would be held to the turn before.
            if tag and not insn.form.is_move and (event := self._current.get(tag.place)):
                if wrong := self._check_reads(event, insn, tag, step):
                    return wrong
                last = (event, insn) if insn.form.flow is not Flow.JUMP else last
            self._origins.note(insn, tag.place if tag else None, step)
        if last is None or len(steps) >= MAX_STEPS:
            return None
        is_early, final = self._advance() is not None, self._listing[steps[-1].address]
        callee = final.operands[0] if final.form.flow is Flow.CALL else None
        if str(callee).startswith(RUNTIME_PREFIX) and not (is_early and callee == TRAP):
            wrong = _wrong_turn(last[0], final, "calls the run-time support, which goes wrong")
            return wrong._replace(is_in_runtime=True)
        if final.form.flow is not Flow.EXIT:
            return _wrong_turn(last[0], final, "does not finish")
        return _wrong_turn(*last, "ends the run too early") if is_early else None

    def _advance(self) -> Event | None:
        """Pass the events up to the next that has an anchor, and return that."""
        for event in self._events:
            user = event.instruction
            for operand, value in zip(user.operands, event.values, strict=False):
                self._right[user.function, operand.id].append((operand.type, value))
            if user.place in self._anchored:
                return event
        return None

    def _check_reads(self, event: Event, insn: Insn, tag: Tag, step: Step) -> WrongStep | None:
        user = event.instruction
        known = {
            each.id: (each, value) for each, value in zip(user.operands, event.values, strict=False)
        }
        for held, reg, bits in zip(tag.reads, PROPERTIES.uses(insn), step.read, strict=False):
            if held is None or held.value not in known:
                continue
            operand, expected = known[held.value]
            id, type = operand.id, V128 if operand.type.bits > 128 else operand.type
            if type is V128 and isinstance(expected, int) and not isinstance(expected, PartlyFixed):
                expected = expected >> 128 * held.part & V128.mask
            if self._holds(type, expected, bits):
                continue
            divergence = wrong_value(
                user, operand._replace(type=type), expected, bits & _mask(type)
            )
            if type in (PTR, REF) and bits:
                divergence = divergence._replace(actual=hex(bits))
            name = register_name(reg, max(min(type.bits, 64), 8))
            maker = "; ".join(self._code_of((tag.function, id))[-_MAX_SHOWN:])
            divergence = divergence._replace(machine=format_insn(insn), register=name, maker=maker)
            place = tag.function, id
            # The collector rewrites refs, wherever they are.
            if type is not REF and (loss := self._loss(reg, type, expected)):
                return WrongStep(divergence, place, loss)
            return WrongStep(divergence, self._first_wrong(place, reg, bits))
        return None

    def _loss(self, reg: int, type: Type, expected: Datum) -> str:
        """How a value that was made right came to be wrong. Empty if it never was right."""
        written, origin = self._origins.last_written.get(reg), self._origins.of.get(reg)
        if written is not None and self._holds(type, expected, written):
            return "a call overwrites a live register"
        if not (origin and origin.spilled_bits and self._holds(type, expected, origin.bits)):
            return ""
        if origin.spilled_bits >= type.bits:
            return OVERWRITTEN
        return f"a spill loses part of {'an xmm' if reg in XMM else 'a general'} register"

    def _first_wrong(self, place: Place, reg: int, bits: int) -> Place:
        """Copies are not checked, so a wrong value may only be passing on an earlier one."""
        origin = self._origins.of.get(reg)
        holders = [origin.place] if origin and origin.place and origin.bits == bits else []
        for holder in holders:
            if self._is_wrong(holder, bits):
                return holder
            holders += self._copies[holder]
        return place

    def _is_wrong(self, place: Place, bits: int) -> bool:
        shown = [(type, value) for type, value in self._right[place] if type.bits <= V128.bits]
        return bool(shown) and not any(self._holds(*each, bits) for each in shown)

    def _code_of(self, place: Place) -> list[str]:
        tagged = [(insn, self._tags.get(insn.line)) for insn in self._listing.values()]
        return [format_insn(insn) for insn, tag in tagged if tag and tag.place == place]

    def _holds(self, type: Type, expected: Datum, bits: int) -> bool:
        if type is REF:
            return layout.HEAP.start <= bits <= layout.HEAP.end if expected else bits == 0
        if isinstance(expected, Address):
            start = (
                self._addresses.get(expected.symbol) if isinstance(expected.symbol, str) else None
            )
            return start is None or bits == (start + expected.offset) & I64.mask
        return may_be_equal(type, expected, bits & _mask(type))


def _mask(type: Type) -> int:
    """A `cc` takes a byte."""
    return max(type.mask, 0xFF)


def _wrong_turn(event: Event, insn: Insn, words: str) -> WrongStep:
    user = event.instruction
    return WrongStep(Divergence(user, words, machine=format_insn(insn)), user.place)
