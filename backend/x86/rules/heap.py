"""Allocation, and what lets the collector walk past foreign frames."""

from backend.cfg.properties import Slot
from backend.runtime import layout
from backend.runtime.layout import State
from backend.ssa.values import Value
from backend.x86 import forms as f
from backend.x86.abi import round_up
from backend.x86.forms import Cond
from backend.x86.insn import CallPoint, Label, Mem
from backend.x86.properties import slot_address
from backend.x86.registers import RAX, RDI, RSI, RSP
from backend.x86.selector import Selector, rule

#: Where a call that is about to be made will have its return address.
_RETURN_ADDRESS = Mem(RSP, -8)


def _state(field: State) -> Mem:
    return Mem(None, field.value, layout.STATE)


@rule("alloc")
def allocate(s: Selector, v: Value) -> None:
    """Bump a pointer. The collector has filled the room with zeros; collect.ir has the header."""
    refs, raw_bytes = (arg.detail for arg in v.args)
    size = 8 + 8 * refs + round_up(raw_bytes, 8)
    retry, heap_is_full = Label(), Label()
    start, end = s.temp(), s.temp()
    s.place(retry)
    s.emit(f.MOV_RM[64], start, _state(State.HEAP_TOP))
    s.emit(f.LEA[64], end, Mem(start, size))
    s.emit(f.CMP.rm[64], end, _state(State.HEAP_LIMIT))
    s.jump(heap_is_full, Cond.A)
    s.emit(f.MOV_MR[64], _state(State.HEAP_TOP), end)
    s.emit(f.MOV_MR[64], Mem(start), s.integer(size << 32 | refs << 1 | 1))
    s.emit(f.LEA[64], s.reg(v), Mem(start, 8))

    with s.out_of_line(heap_is_full):
        s.integer(size, RDI)
        s.emit(f.LEA[64], RSI, _RETURN_ADDRESS)
        s.call(layout.COLLECT, [RDI, RSI], CallPoint())
        s.emit(f.TEST_RR[8], RAX, RAX)
        s.trap(layout.OUT_OF_MEMORY, Cond.E)
        s.jump(retry)


def push_link(s: Selector) -> Slot:
    """Put this frame on the list of those that foreign frames may hide."""
    link, word = s.link_slot, s.temp()
    s.emit(f.MOV_RM[64], word, _state(State.LINKS))
    s.emit(f.MOV_MR[64], slot_address(link), word)
    s.emit(f.LEA[64], word, _RETURN_ADDRESS)
    s.emit(f.MOV_MR[64], slot_address(link, 8), word)
    s.emit(f.LEA[64], word, slot_address(link))
    s.emit(f.MOV_MR[64], _state(State.LINKS), word)
    return link


def pop_link(s: Selector, link: Slot) -> None:
    outer = s.temp()
    s.emit(f.MOV_RM[64], outer, slot_address(link))
    s.emit(f.MOV_MR[64], _state(State.LINKS), outer)
