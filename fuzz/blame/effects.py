"""Where a run goes wrong if no register ever does: in what it stores, passes or returns."""

from collections.abc import Sequence

from backend.ir.module import Address, Returns
from backend.ssa import values as ssa
from fuzz.blame.divergence import Divergence, may_be_equal, wrong_value
from fuzz.blame.replica import Event
from oracles.outcome import Aborted, Outcome


def find_wrong_effect(
    events: Sequence[Event], right: Outcome, actual: Outcome
) -> Divergence | None:
    if isinstance(actual.ending, Aborted):
        return None
    for user, values in events:
        if user.opcode == ssa.STORE.name and len(values) > 1 and isinstance(values[0], Address):
            (name, offset), operand = values[0], user.operands[1]
            if not isinstance(name, str) or name not in right.data or right.unfixed.get(name):
                continue
            span = slice(offset, offset + operand.type.size)
            wanted, got = (
                int.from_bytes(each.data[name][span], "little") for each in (right, actual)
            )
            # A store that a later one overwrites shows nothing.
            if values[1] == wanted != got:
                return wrong_value(user, operand, wanted, got)._replace(register="in memory")

    if events and isinstance(right.ending, Returns) and isinstance(actual.ending, Returns):
        user = events[-1].instruction
        results = zip(user.operands, right.ending.values, actual.ending.values, strict=False)
        for operand, expected, returned in results if user.opcode == ssa.RETURN.name else ():
            is_plain = not isinstance(expected, Address)
            if is_plain and not may_be_equal(operand.type, expected, returned):
                return wrong_value(user, operand, expected, returned)
    return None
