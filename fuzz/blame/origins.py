"""Where the bits in each register and spill slot were computed, through every copy since."""

from collections.abc import Sequence
from typing import NamedTuple

from backend.x86.insn import Flow, Insn
from backend.x86.properties import PROPERTIES
from fuzz.blame.lift import Place
from oracles.machine.tracer import Step


class Origin(NamedTuple):
    #: None for what was there before any watched instruction, such as an argument.
    place: Place | None
    bits: int
    #: The fewest bits that a spill or a reload of it has moved, if there was one.
    spilled_bits: int | None = None


def written_by(insn: Insn) -> Sequence[int]:
    return () if insn.form.flow is Flow.CALL else PROPERTIES.defs(insn)


def _moved_by(insn: Insn, origin: Origin) -> Origin:
    if insn.form.memory_at is None:
        return origin
    width = insn.form.operands[insn.form.memory_at].bits
    return origin._replace(spilled_bits=min(width, origin.spilled_bits or width))


class Origins:
    """Code that is not watched changes registers unseen, so an origin's bits may be out of date."""

    def __init__(self) -> None:
        #: By register or slot.
        self.of: dict[object, Origin] = {}
        #: By register, whether by a copy or not.
        self.last_written: dict[int, int] = {}

    def note(self, insn: Insn, place: Place | None, step: Step) -> None:
        written = dict(zip(written_by(insn), step.written, strict=False))
        transfer = PROPERTIES.as_transfer(insn) or PROPERTIES.as_move(insn)
        if transfer is None:
            self.of |= {reg: Origin(place, bits) for reg, bits in written.items()}
        else:
            destination, source = transfer
            origin = self.of.get(source)
            if isinstance(source, int) and self.last_written.get(source) != step.read[0]:
                origin = Origin(None, step.read[0])
            if origin is None:
                self.of.pop(destination, None)
            else:
                self.of[destination] = _moved_by(insn, origin)
        self.last_written |= written
