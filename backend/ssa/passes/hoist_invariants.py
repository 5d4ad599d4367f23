"""Loop-invariant code motion."""

from collections import Counter

from backend.cfg.frequency import Frequencies
from backend.cfg.loops import Loop, Loops
from backend.ssa import values as ssa
from backend.ssa.alias import is_always_valid, is_load, loop_writes, place_of, survives
from backend.ssa.sweep import is_pure
from backend.ssa.values import SsaBlock, SsaFunction, Value

# This keeps the pass linear in deep nests.
_MAX_LEVELS = 4
# A hoisted value is live in every block of its loop. More would be spilled anyway, and would make
# allocation quadratic in the loop's size.
_MAX_PER_LOOP = 100


def hoist_invariants(function: SsaFunction) -> bool:
    """Move what is the same on every pass of a loop to before it.

    Nothing that can trap or fault moves above the branch or the check that guards it.
    """
    graph = function.graph
    if not graph.table(Loops).all:
        return False
    changed = _add_preheaders(function)
    return _Hoister(function).run() or changed


def _add_preheaders(function: SsaFunction) -> bool:
    graph = function.graph
    changed = False
    for loop in graph.table(Loops).all:
        entries = loop.entries()
        if len(entries) == 1 and len(entries[0].source.succs) == 1:
            continue
        preheader = graph.new_block()
        preheader.params = [function.copy_value(param, {}) for param in loop.header.params]
        preheader.insns.append(function.new_value(ssa.JUMP, None, []))
        for edge in entries:
            graph.retarget(edge, preheader)
        graph.connect(preheader, loop.header).args = list(preheader.params)
        changed = True
    graph.sort()
    return changed


class _Hoister:
    def __init__(self, function: SsaFunction):
        self._function = function
        graph = function.graph
        self._loops = graph.table(Loops)
        self._frequency = graph.table(Frequencies).of
        self._writes = loop_writes(self._loops)
        self._preheaders = {loop: loop.entries()[0].source for loop in self._loops.all}
        self._home: dict[Value, SsaBlock] = {}
        self._held: dict[tuple[Value, SsaBlock], Value] = {}
        self._received: Counter[SsaBlock] = Counter()

    def run(self) -> bool:
        for block in self._function.graph.blocks:
            self._home |= dict.fromkeys([*block.params, *block.insns], block)
            loop = self._loops.around(block)
            if loop is not None:
                self._hoist_from(block, loop)
        return bool(self._received)

    def _hoist_from(self, block: SsaBlock, loop: Loop[Value]) -> None:
        # Up to its first effect, a header runs whenever the loop is entered.
        is_certain = block is loop.header
        kept = []
        for insn in block.insns:
            destination = self._destination(insn, block, loop, is_certain)
            if destination is None:
                is_certain &= not insn.has_effect
                self._hold_operands(insn, block, loop)
                kept.append(insn)
            else:
                if is_load(insn) and insn.detail is not ssa.READ_ONLY:
                    insn.detail = insn.detail._replace(is_speculated=True)
                self._put(insn, destination)
        block.insns = kept

    def _put(self, insn: Value, preheader: SsaBlock) -> None:
        preheader.insns.insert(-1, insn)
        self._home[insn] = preheader
        self._received[preheader] += 1

    def _has_room(self, preheader: SsaBlock) -> bool:
        return self._received[preheader] < _MAX_PER_LOOP

    def _destination(
        self, insn: Value, block: SsaBlock, loop: Loop[Value], is_certain: bool
    ) -> SsaBlock | None:
        if is_load(insn):
            place = place_of(insn)
            may_speculate = is_always_valid(self._function, place)
        else:
            place, may_speculate = None, is_pure(insn)
            if not may_speculate and (insn.type is None or not insn.has_effect):
                return None
        if not (may_speculate or is_certain):
            return None

        best = None
        level: Loop[Value] | None = loop
        for _ in range(_MAX_LEVELS if may_speculate else 1):
            if level is None or any(self._is_inside(arg, level) for arg in insn.args):
                break
            if place is not None and not survives(place, self._writes[level]):
                break
            preheader = self._preheaders[level]
            is_no_hotter = self._frequency[preheader.id] <= self._frequency[block.id]
            if is_no_hotter and self._has_room(preheader):
                best = preheader
            level = level.parent
        return best

    def _is_inside(self, value: Value, loop: Loop[Value]) -> bool:
        return value in self._home and self._loops.contains(loop, self._home[value])

    def _hold_operands(self, insn: Value, block: SsaBlock, loop: Loop[Value]) -> None:
        """Keep a costly constant in a register. The allocator makes it again if it runs short."""
        preheader = self._preheaders[loop]
        if not is_pure(insn) or self._frequency[block.id] <= self._frequency[preheader.id]:
            return
        for index, arg in enumerate(insn.args):
            if _is_costly(arg, insn):
                if (arg, preheader) not in self._held and self._has_room(preheader):
                    held = self._function.new_value(ssa.HOLD, arg.type, [arg])
                    self._held[arg, preheader] = held
                    self._put(held, preheader)
                insn.args[index] = self._held.get((arg, preheader), arg)


def _is_costly(value: Value, user: Value) -> bool:
    """Whether it needs an instruction of its own at each use."""
    if value.op is ssa.SYMBOL:
        return user.op.name == "offset" and user.args[1].op is not ssa.CONST
    type = value.result_type
    is_wide = value.op is ssa.CONST and type.is_int and abs(type.signed(value.detail)) > 1 << 32
    return is_wide and user.op.name in ("add", "sub", "mul", "and", "or", "xor")
