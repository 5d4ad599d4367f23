"""Which accesses to memory may touch the same bytes."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from backend.cfg.loops import Loop, Loops
from backend.ir.operators import LOADS, OPS
from backend.ir.types import I64, REF
from backend.ssa import values as ssa
from backend.ssa.values import Access, SsaFunction, Value

_OFFSET = OPS["offset.ptr"]
# A loop with more stores than this counts as writing everything.
_MAX_WRITES = 24
_MAX_STEPS = 8


class Place(NamedTuple):
    """`size` bytes at `base` + `variable` + `offset`."""

    base: Value
    variable: Value | None
    offset: int
    size: int
    #: What the pointer was derived from. A defined access never leaves that object.
    root: Value
    access: Access


def is_load(insn: Value) -> bool:
    return insn.op.name in LOADS


def place_of(insn: Value) -> Place:
    """Of a load or a store."""
    is_store = insn.op is ssa.STORE
    base, *rest = insn.args[:-1] if is_store else insn.args
    size = (insn.args[-1] if is_store else insn).result_type.size
    index, offset = None, 0
    for _ in range(_MAX_STEPS):
        if rest:
            distance = rest.pop()
        elif base.op is _OFFSET and (index is None or base.args[1].op is ssa.CONST):
            base, distance = base.args
        else:
            break
        if distance.op is ssa.CONST:
            offset = I64.signed((offset + distance.detail) & I64.mask)
        else:
            index = distance
    root = base
    for _ in range(_MAX_STEPS):
        if root.op is _OFFSET:
            root = root.args[0]
    return Place(base, index, offset, size, root, insn.detail)


def _is_own_object(root: Value) -> bool:
    return root.op is ssa.SYMBOL or root.op is ssa.SLOT or root.op.name == "alloc"


def may_change(store: Place, other: Place) -> bool:
    """Whether a store may change what is at another place."""
    written, read = store.access, other.access
    if read is ssa.READ_ONLY:
        return False
    if written.region and read.region and written.region != read.region:
        return False
    if (store.base.type is REF) != (other.base.type is REF):
        return False
    if store.base is other.base and store.variable is other.variable:
        return -other.size < I64.signed((other.offset - store.offset) & I64.mask) < store.size
    is_distinct = _is_own_object(store.root) and _is_own_object(other.root)
    return store.root is other.root or not is_distinct


def is_always_valid(function: SsaFunction, place: Place) -> bool:
    """Whether a load from here cannot fault, wherever it is put."""
    base = place.base
    if place.variable is not None or not base.is_floating or base.op is ssa.CONST:
        return False
    size = base.detail.size if base.op is ssa.SLOT else function.survey.sizes.get(base.detail, 0)
    return 0 <= place.offset <= size - place.size


#: The places that some code may write, or None if it may write anywhere.
Writes = list[Place] | None


def _add_writes(writes: Writes, insns: Iterable[Value]) -> Writes:
    for insn in insns:
        if writes is None or insn.op is ssa.CALL or len(writes) > _MAX_WRITES:
            return None
        if insn.op is ssa.STORE:
            writes.append(place_of(insn))
    return writes


def loop_writes(loops: Loops[Value]) -> dict[Loop[Value], Writes]:
    found: dict[Loop[Value], Writes] = {}
    for loop in loops.all:
        writes: Writes = []
        for child in loop.children:
            inner = found[child]
            writes = None if writes is None or inner is None else writes + inner
        found[loop] = _add_writes(writes, (insn for block in loop.own for insn in block.insns))
    return found


def outdates(store: Place, earlier: Place) -> bool:
    """Whether a store may change what the program has already loaded or stored."""
    return not store.access.initializes and may_change(store, earlier)


def survives(
    place: Place, writes: Writes, conflict: Callable[[Place, Place], bool] = may_change
) -> bool:
    if writes is None:
        return place.access is ssa.READ_ONLY
    return not any(conflict(store, place) for store in writes)
