"""Calls between a module's functions: through the table, and within a bounded stack.

The stack that is left travels as a last argument, `room`, so a trap has nothing to restore. Each
function takes its own charge from that, and traps if too little was there. A function whose calls
cannot recurse, and need little stack in all, does without.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from backend.ir import tree
from backend.ir.builder import op
from backend.ir.meaning import BOUNDS
from backend.ir.module import Function
from backend.ir.tree import Expr, Stmt, Var
from backend.ir.types import I32, I64, Signature, Type
from backend.wasm.names import Names
from backend.wasm.state import table_contents
from backend.wasm.structure import WasmModule
from backend.wasm.validate_code import Callee, Usage

STACK_OVERFLOW = "stack_overflow"
ROOM = Var("room", I64)

# A frame holds a return address, saved registers, a little of what was inlined, and the function's
# values. Optimisation can keep more values alive, but it takes several bytes of code to make one.
_FRAME_BYTES, _VALUE_BYTES, _MAX_CODE_CHARGE = 128, 8, 256 << 10
#: The most stack that the functions which do not count can take, beyond what is counted.
_UNCOUNTED_BYTES = 128 << 10


def numbered(stem: str, types: Sequence[Type]) -> list[Var]:
    return [Var(f"{stem}{index}", type) for index, type in enumerate(types)]


def call_into(targets: Sequence[Var], callee: str, args: Sequence[Expr]) -> Stmt:
    if len(targets) == 1:
        return tree.Assign(targets, [tree.CallExpr(targets[0].type, callee, args)])
    return tree.Call(targets, callee, args)


class Calls:
    def __init__(self, module: WasmModule, usages: Mapping[int, Usage], names: Names):
        self._module = module
        self._usages = usages
        self._names: dict[Callee, str] = {
            index: names.function(index) for index in range(len(module.functions))
        }
        #: For each signature that is called indirectly, the slots of each function that has it.
        self._slots: dict[Signature, dict[int, list[int]]] = {}
        for usage in usages.values():
            for callee in usage.callees:
                if isinstance(callee, Signature) and callee not in self._slots:
                    self._names[callee] = names.own(f"indirect{len(self._slots)}")
                    self._slots[callee] = {}
        self._sort_table()
        # Every frame leaves room for the arguments of the dispatchers' tail calls.
        widest = max((len(signature.params) for signature in self._slots), default=0)
        self._least_charge = _FRAME_BYTES + _VALUE_BYTES * widest
        self._uncounted = self._find_uncounted()

    def _sort_table(self) -> None:
        by_function = defaultdict(list)
        for slot, function in sorted(table_contents(self._module).items()):
            by_function[function].append(slot)
        for function, slots in by_function.items():
            signature = self._module.signature(function)
            if signature in self._slots:
                self._slots[signature][function] = slots

    def _arity(self, callee: Callee) -> int:
        signature = callee if isinstance(callee, Signature) else self._module.signature(callee)
        return len(signature.params) + len(signature.results)

    def _charge(self, callee: Callee) -> int:
        """An estimate from above of one call's frame. It is the same at every level."""
        if isinstance(callee, Signature):
            return 0
        values = self._arity(callee)
        if callee not in self._usages:
            return self._least_charge + _VALUE_BYTES * values
        usage = self._usages[callee]
        widest_call = max(map(self._arity, usage.callees), default=0)
        values += len(usage.locals) + usage.deepest_stack + widest_call
        code_bytes = min(self._module.code[callee].size, _MAX_CODE_CHARGE)
        return self._least_charge + _VALUE_BYTES * values + code_bytes

    def _callees(self, caller: Callee) -> list[Callee]:
        if isinstance(caller, Signature):
            return list(self._slots[caller])
        return list(self._usages[caller].callees) if caller in self._usages else []

    def _find_uncounted(self) -> set[Callee]:
        """From the leaves up, which never comes to a function that can reach a cycle."""
        callers = defaultdict(list)
        waiting_for = {}
        for caller in self._names:
            callees = self._callees(caller)
            waiting_for[caller] = len(callees)
            for callee in callees:
                callers[callee].append(caller)
        needs: dict[Callee, int] = {}
        ready = [each for each, count in waiting_for.items() if count == 0]
        while ready:
            callee = ready.pop()
            deepest = max((needs[each] for each in self._callees(callee)), default=0)
            if self._charge(callee) + deepest > _UNCOUNTED_BYTES:
                continue
            needs[callee] = self._charge(callee) + deepest
            for caller in callers[callee]:
                waiting_for[caller] -= 1
                if waiting_for[caller] == 0:
                    ready.append(caller)
        return set(needs)

    def name(self, callee: Callee) -> str:
        return self._names[callee]

    def room_for(self, callee: Callee) -> list[Var]:
        """What follows the callee's own parameters, and so the arguments of a call to it."""
        return [] if callee in self._uncounted else [ROOM]

    def prologue(self, function: int) -> list[Stmt]:
        if function in self._uncounted:
            return []
        return [
            tree.Assign([ROOM], [op("sub.i64", ROOM, self._charge(function))]),
            tree.If(op("lts.i64", ROOM, 0), (tree.Trap(STACK_OVERFLOW),)),
        ]

    def dispatchers(self) -> list[Function]:
        """The table, as one function for each signature. It takes the slot after the arguments.

        One switch checks the bounds, that the slot is filled, and the function's type.
        """
        return [self._dispatcher(signature) for signature in self._slots]

    def _dispatcher(self, signature: Signature) -> Function:
        params, slot = numbered("p", signature.params), Var("slot", I32)
        targets = self._slots[signature]
        cases = [tuple(slots) for slots in targets.values()]
        bodies: list[tree.Body] = [
            (tree.TailCall(self.name(function), [*params, *self.room_for(function)]),)
            for function in targets
        ]
        switch = tree.Switch(I32, slot, cases, [*bodies, (tree.Trap(BOUNDS),)])
        all_params = (*params, slot, *self.room_for(signature))
        return Function(self.name(signature), all_params, signature.results, (switch,))
