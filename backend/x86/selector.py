"""Instruction selection: the table of rules, and what a rule can do.

Values are visited last to first. One is selected only if it has an effect, or a later one asked
for it in a register. So a rule folds an operand into its own instruction just by not asking.

A value narrower than 64 bits has garbage above its width, and a `cc` is 0 or 1 in the low byte.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from backend.cfg.loops import Loops
from backend.cfg.properties import Reg, RegClass, Slot
from backend.ir.module import RUNTIME_PREFIX, StackSlot
from backend.ir.operators import OPS, Op
from backend.ir.types import I64, V128, V256, Type
from backend.settings import Settings
from backend.ssa import values as ssa
from backend.ssa.values import Opcode, SsaBlock, SsaFunction, Value
from backend.x86 import forms as f
from backend.x86.forms import Cond
from backend.x86.function import MachineFunction, TrapSite
from backend.x86.insn import CallPoint, Form, Insn, Label, Mem
from backend.x86.properties import LOADS, PROPERTIES, slot_address
from backend.x86.registers import SSE_BANK, WORD, class_of

_WRITERS = (ssa.STORE, ssa.CALL, ssa.CLEAR)

Emit = Callable[["Selector", Value], Any]
Guard = Callable[["Selector", Value], bool]
EmitT = TypeVar("EmitT", bound=Emit)


class Rule(NamedTuple):
    name: str
    applies: Guard | None
    emit: Emit


class RuleTable:
    """For each operator, its rules in the order of definition. The first that applies is used."""

    def __init__(self) -> None:
        self.rules: dict[Op | Opcode, list[Rule]] = defaultdict(list)

    def __call__(
        self, names: str | Opcode, types: Iterable[Type] | None = None, when: Guard | None = None
    ) -> Callable[[EmitT], EmitT]:
        """Register a rule for some operators, at all their types or at the ones given."""
        ops: list[Op | Opcode]
        if isinstance(names, Opcode):
            ops = [names]
        else:
            wanted = set(names.split())
            ops = [
                op for op in OPS.values() if op.name in wanted and op.type in (types or [op.type])
            ]

        def register(emit: EmitT) -> EmitT:
            for op in ops:
                self.rules[op].append(Rule(f"select {emit.__name__}", when, emit))
            return emit

        return register

    def apply(self, s: Selector, value: Value) -> Any:
        for candidate in self.rules[value.op]:
            if candidate.applies is None or candidate.applies(s, value):
                s.function.events.add(candidate.name)
                s.rules_used.append(candidate.name)
                return candidate.emit(s, value)
        raise NotImplementedError(f"no selection rule for {value.op}")


#: Rules that leave a value in `s.reg(value)`, or carry out its effect.
rule = RuleTable()
#: Rules that leave a `cc` in the flags, and return the condition under which it is true.
flags_rule = RuleTable()


def alu_width(type: Type) -> int:
    """The width at which to compute when the upper bits do not matter."""
    return 64 if type.bits > 32 else 32


def immediate(value: Value) -> int | None:
    """A constant as a signed immediate, if it fits. 64-bit operations extend the sign."""
    type = value.result_type
    if value.op is not ssa.CONST or type.size > 8:
        return None
    number: int = type.signed(value.detail) if type.bits > 1 else value.detail
    return number if -(1 << 31) <= number < 1 << 31 else None


class Selector:
    def __init__(self, source: SsaFunction, settings: Settings):
        self.settings = settings
        self.source = source
        self.function = MachineFunction(source.name, source.events)
        self.slots: dict[StackSlot, Slot] = {
            slot: self.new_slot(slot.name, slot.size) for slot in source.slots
        }
        self.labels: dict[SsaBlock, Label] = defaultdict(Label)
        #: The register of each value that has been asked for.
        self.regs: dict[Value, Reg] = {}
        #: The results of each call that have been asked for.
        self.call_results: dict[Value, list[Value]] = defaultdict(list)
        self.result_area_pointer = self.temp()

        # The state of the value at hand.
        self.block = source.graph.entry
        self.code: list[Insn | Label] = []
        self.rules_used: list[str] = []
        #: Code that seldom runs, and goes after all the rest.
        self.cold: list[Insn | Label] = []
        self.value = self.block.insns[0]

        self._use_counts = [0] * source.id_limit
        for args in source.operand_lists():
            for arg in args:
                self._use_counts[arg.id] += 1
        #: For each instruction, its block, and how many writes to memory come before it there.
        self._homes: dict[Value, tuple[SsaBlock, int]] = {}
        for block in source.graph.blocks:
            home = block, 0
            for insn in block.insns:
                self._homes[insn] = home
                if insn.op in _WRITERS:
                    home = block, home[1] + 1

    def new_slot(self, name: str, size: int) -> Slot:
        self.function.slots.append(Slot(name, size))
        return self.function.slots[-1]

    @cached_property
    def link_slot(self) -> Slot:
        return self.new_slot("link", 16)

    def temp(self, kind: RegClass = WORD) -> Reg:
        self.function.classes.append(kind)
        return len(self.function.classes) - 1

    def emit(self, form: Form, *operands: Any) -> Insn:
        insn = Insn(form, list(operands), self.value.line)
        self.code.append(insn)
        return insn

    def can_fold(self, value: Value) -> bool:
        """Whether computing a pure value at its use, and not before, costs nothing."""
        home = self._homes.get(value)
        return home is not None and home[0] is self.block and self._use_counts[value.id] == 1

    def is_near(self, value: Value) -> bool:
        """Whether computing a value again at its use would not bring it into a loop."""
        home = self._homes[value][0]
        if home is self.block:
            return True
        loops = self.source.graph.table(Loops)
        return loops.around(home) is loops.around(self.block)

    def is_last_use(self, value: Value) -> bool:
        """A guess at whether the value's register can be overwritten without a copy."""
        is_local = value.op is ssa.PARAM or (not value.is_floating and self.is_near(value))
        return is_local and self._use_counts[value.id] == 1

    def sees_same_memory(self, load: Value) -> bool:
        return self._homes[load] is self._homes[self.value]

    # Values in registers

    def reg(self, value: Value) -> Reg:
        """The register that holds a value. Only the value's own rule may write it.

        The upper half of a v256 is in the register with the next number.
        """
        reg = self.regs.get(value)
        if reg is None:
            kind = class_of(value.result_type)
            reg = self.temp(kind)
            if value.type is V256:
                self.temp(kind)
            if value.is_floating:
                self.hold(reg, value)
            else:
                self.regs[value] = reg
        return reg

    def parts(self, value: Value) -> range:
        first = self.reg(value)
        return range(first, first + (2 if value.type is V256 else 1))

    def copy(self, destination: Reg, source: Reg) -> Reg:
        insn = PROPERTIES.move(destination, source, self.function.classes[destination])
        self.code.append(insn)
        return destination

    def put(self, destination: Reg, value: Value) -> Reg:
        """Copy a value into a register that the caller may then change."""
        if value.is_floating:
            self._materialize(destination, value)
            return destination
        if value.type is V256:
            self.copy(destination + 1, self.reg(value) + 1)
        return self.copy(destination, self.reg(value))

    def hold(self, destination: Reg, constant: Value) -> None:
        """Make a constant in a register that nothing else writes, so it need not be spilled."""
        self._materialize(destination, constant)
        if constant.type is not V256:
            last = self.code[-1]
            assert isinstance(last, Insn)
            self.function.constants[destination] = PROPERTIES.replicate(last)

    def _materialize(self, destination: Reg, value: Value) -> None:
        if value.op is ssa.SYMBOL:
            self.emit(f.LEA[64], destination, Mem(None, 0, value.detail))
        elif value.op is ssa.SLOT:
            self.emit(f.LEA[64], destination, slot_address(self.slots[value.detail]))
        elif self.function.classes[destination].bank != SSE_BANK:
            self.integer(value.detail, destination)
        elif value.type is V256:
            self._load_bits(destination, value.detail & V128.mask, 16)
            self._load_bits(destination + 1, value.detail >> 128, 16)
        else:
            self._load_bits(destination, value.detail, value.result_type.size)

    def _load_bits(self, destination: Reg, bits: int, size: int) -> None:
        if bits:
            self.emit(LOADS[SSE_BANK, size], destination, self.pooled(bits, size))
        else:
            self.emit(f.ZERO_X, destination)

    def pooled(self, bits: int, size: int) -> Mem:
        """A constant in memory, aligned to its size."""
        symbol = f"{RUNTIME_PREFIX}const{size}_{bits:x}"
        self.function.pool[symbol] = bits.to_bytes(size, "little")
        return Mem(None, 0, symbol)

    def integer(self, number: int, destination: Reg | None = None) -> Reg:
        """Load all 64 bits of a number. The flags are kept."""
        reg = self.temp() if destination is None else destination
        bits = number & I64.mask
        if bits < 1 << 32:
            self.emit(f.MOV_RI[32], reg, (bits ^ 1 << 31) - (1 << 31))
        elif I64.signed(bits) >= -(1 << 31) and bits & I64.sign:
            self.emit(f.MOV_RI[64], reg, I64.signed(bits))
        else:
            self.emit(f.MOVABS, reg, I64.signed(bits))
        return reg

    def extend(self, destination: Reg, value: Value, width: int, *, signed: bool) -> Reg:
        """Copy an integer so that the low `width` bits hold the same number."""
        bits = max(value.result_type.bits, 8)
        if bits >= width:
            return self.put(destination, value)
        form = f.MOVSX_RR[bits][width] if signed else f.MOVZX_RR[bits]
        self.emit(form, destination, self.reg(value))
        return destination

    def extended(self, value: Value, width: int, *, signed: bool) -> Reg:
        if value.result_type.bits >= width:
            return self.reg(value)
        return self.extend(self.temp(), value, width, signed=signed)

    def alu_immediate(self, operation: f.Alu, width: int, reg: Reg, number: int) -> None:
        self.emit(operation.with_immediate(width, number), reg, number)

    # Flags and control

    def flags(self, condition: Value) -> Cond:
        """Set the flags from a `cc`, and return the condition under which it is true."""
        # A comparison is made again for each use, which is cheaper than keeping its result.
        if condition.op in flags_rule.rules:
            holds: Cond = flags_rule.apply(self, condition)
            return holds
        reg = self.reg(condition)
        self.emit(f.TEST_RR[8], reg, reg)
        return Cond.NE

    def jump(self, label: Label, when: Cond | None = None) -> Insn:
        return self.emit(f.JMP if when is None else f.JCC[when], label)

    def place(self, label: Label) -> None:
        self.code.append(label)

    @contextmanager
    def out_of_line(self, label: Label) -> Iterator[None]:
        """What is emitted inside goes to the end of the function, and must end with a jump."""
        inline, self.code = self.code, self.cold
        label.is_cold = True
        self.place(label)
        yield
        self.code = inline

    def call(self, callee: str | Reg, arguments: Sequence[Reg], point: CallPoint) -> None:
        insn = self.emit(f.CALL if isinstance(callee, str) else f.CALL_R, callee)
        insn.also_reads, insn.detail = arguments, point

    def trap(self, kind: str, when: Cond | None = None) -> None:
        traps = self.function.traps
        site = TrapSite(kind, self.value.line)
        if site not in traps:
            traps[site] = Label(f".{kind}{len(traps)}")
        self.jump(traps[site], when)
