"""The address space of a run, and the messages between a machine oracle and its child process.

Unicorn and the real CPU use the same addresses, so one linked image serves both. They lie above
2^32, so that a truncated pointer faults, and the gaps between regions are unmapped.
"""

from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

PAGE = 0x1000
_MIB = 1 << 20


class Region(NamedTuple):
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size


_BASE = 0x2000_0000_0000
DRIVER = Region(_BASE, PAGE)
EXCHANGE = Region(_BASE + 2 * PAGE, PAGE)
CODE = Region(_BASE + _MIB, 127 * _MIB)
#: A module's first small data objects each end one of these pages, and all the others end `DATA`.
PAGES = tuple(Region(_BASE + 200 * _MIB + 2 * PAGE * index, PAGE) for index in range(6))
DATA = Region(_BASE + 256 * _MIB, 256 * _MIB)
#: Four times the interpreter's budget of frame bytes, and room for a run's stack arguments.
STACK = Region(_BASE + 1024 * _MIB, 272 * _MIB)
HEAP = Region(_BASE + 640 * _MIB, 256 * _MIB)
PROFILE = Region(_BASE + 600 * _MIB, 8 * _MIB)
#: The external calls that a run is expected to make.
SCRIPT = Region(_BASE + 1400 * _MIB, 512 * _MIB)

EXECUTABLE = (DRIVER, CODE)
REGIONS = (*EXECUTABLE, EXCHANGE, *PAGES, DATA, STACK, HEAP, PROFILE, SCRIPT)

# The entry points of driver.s.
ENTER = DRIVER.start
EXTERN = DRIVER.start + 0x08
SIGNAL_HANDLER = DRIVER.start + 0x10
EMULATOR_ENTER = DRIVER.start + 0x18
EMULATOR_STOP = DRIVER.start + 0x24

# The exchange page: the general registers, the xmm registers, and the call's target.
FIRST_XMM, TARGET, STATUS = 0x80, 0x180, 0x188
#: Follows the registers: a status, the extern or signal that goes with it, the host's stack
#: pointer, the place in the script, and `Job.links`.
STATUS_WORDS = Struct("<5Q")
RETURNED, WRONG_CALL, SIGNALLED = 2, 3, 4
# Statuses that the child process gives, and not the driver.
FAULTED, TIMED_OUT = 5, 6


class Call(NamedTuple):
    registers: bytes
    #: The top of the stack, from the stack arguments up.
    stack: bytes
    script: bytes
    instruction_limit: int
    #: How much of the profile's region to send back.
    profile_bytes: int


class Job(NamedTuple):
    code: bytes
    #: The end of each region that holds data, as every call finds it.
    data: dict[Region, bytes]
    calls: list[Call]
    #: The address of the run-time state's list of links. Only an external call reads it.
    links: int = 0


class Reply(NamedTuple):
    status: int
    #: An extern's number, or what went wrong.
    detail: int | str
    registers: bytes = b""
    stack: bytes = b""
    data: Sequence[bytes] = ()
    #: The records of the external calls that were made.
    script: bytes = b""
    profile: bytes = b""
