"""The data that compiled code, the run-time support and the caller share.

A raise that nothing catches, or a trap, comes back to the nearest caller outside the module as an
ordinary return. That caller finds out from `status`, and must clear it.
"""

from enum import IntEnum
from struct import Struct
from typing import NamedTuple

from backend.ir.limits import MAX_TRACE
from backend.ir.module import RUNTIME_PREFIX, Raises, Traps

STATE = RUNTIME_PREFIX + "state"
#: Where the module's code begins, and the frame table, which follows it.
CODE_START, FRAMES = RUNTIME_PREFIX + "code", RUNTIME_PREFIX + "frames"
#: One byte for each label whose address is taken. A label's address is that of its byte.
LABELS = RUNTIME_PREFIX + "labels"
HEAP, PROFILE = RUNTIME_PREFIX + "heap", RUNTIME_PREFIX + "profile"

TRAP = RUNTIME_PREFIX + "trap"
RAISE, RAISE_NOTRACE = RUNTIME_PREFIX + "raise", RUNTIME_PREFIX + "raise_notrace"
COLLECT = RUNTIME_PREFIX + "collect"
COUNT_SITE = RUNTIME_PREFIX + "count_site"

OUT_OF_MEMORY = "out_of_memory"

#: The most that the live objects may take. The heap has room to copy that from anywhere.
MAX_LIVE_BYTES = 80 << 20
MAX_PROFILE_NODES = 1 << 17
#: Parent, site, callee's address or 0, count, first child, next sibling. Node 0 is the root.
PROFILE_NODE = Struct("<6Q")
#: The symbols that need memory, but no particular contents.
SCRATCH = {HEAP: 3 * MAX_LIVE_BYTES, PROFILE: MAX_PROFILE_NODES * PROFILE_NODE.size}


class Status(IntEnum):
    RETURNED = 0
    TRAPPED = 1
    RAISED = 2


class State(IntEnum):
    """The offsets of the state's 64-bit fields."""

    STATUS = 0
    TRAP_KIND = 8  # a C string
    LINE = 16
    EXCEPTION = 24
    CONTEXT = 32  # null stands for the module's own context object
    NURSERY = 40  # the least to allocate between collections; 0 collects at every allocation
    HEAP_TOP = 48
    HEAP_LIMIT = 56
    HEAP_START = 64  # an offset in the heap
    LINKS = 72  # the innermost frame that is in a call which may lead to foreign code
    PROFILE_CURRENT = 80
    PROFILE_NODES = 88
    TRACE_LENGTH = 96
    TRACE = 104  # pointers to entries of the frame table


STATE_BYTES = State.TRACE + 8 * MAX_TRACE


class FrameEntry(NamedTuple):
    """What is known at one return address. The table is a count, then these, in order of address.

    All fields have 32 bits. An address is relative to the table, and 0 is none.
    """

    return_address: int
    frame_bytes: int  # from this return address on the stack to the next
    handler: int
    saved: int  # a bit for each callee-saved register that the prologue pushed
    roots: int  # the address of a count, then of each root's distance from the return address
    line: int
    trap_kind: int
    function: int  # none for a frame that traces leave out


FRAME_ENTRY = Struct(f"<{len(FrameEntry._fields)}i")


class Frame(NamedTuple):
    """One step of a trace."""

    function: str
    line: int


class Abnormal(NamedTuple):
    ending: Traps | Raises
    #: The site of the trap or raise, then each call that was left. Empty for `raise_notrace`.
    trace: tuple[Frame, ...]


def state_field(state: bytes, field: int) -> int:
    return int.from_bytes(state[field : field + 8], "little")


def read_abnormal(state: bytes, code: bytes, base: int, frames: int) -> Abnormal | None:
    """How the last call ended, if it did not return. `code` lies at `base`."""

    def string(address: int) -> str:
        return code[address - base : code.index(0, address - base)].decode(errors="replace")

    status = Status(state_field(state, State.STATUS))
    if status is Status.RETURNED:
        return None
    trace = []
    for index in range(min(state_field(state, State.TRACE_LENGTH), MAX_TRACE)):
        address = state_field(state, State.TRACE + 8 * index)
        entry = FrameEntry(*FRAME_ENTRY.unpack_from(code, address - base))
        trace.append(Frame(string(frames + entry.function), entry.line))
    if status is Status.TRAPPED:
        return Abnormal(Traps(string(state_field(state, State.TRAP_KIND))), tuple(trace))
    return Abnormal(Raises(state_field(state, State.EXCEPTION)), tuple(trace))
