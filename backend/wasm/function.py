"""From one function's instructions to a function of the IR."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from backend.ir import tree
from backend.ir.builder import op
from backend.ir.module import Function
from backend.ir.operators import Op
from backend.ir.tree import Const, Expr, Var
from backend.ir.types import I32, Signature, Type
from backend.wasm.calls import Calls, call_into, numbered
from backend.wasm.control import ControlTranslator, is_nonzero
from backend.wasm.names import Names
from backend.wasm.nans import fix_visible_nans
from backend.wasm.opcodes import Kind
from backend.wasm.state import Globals, Memory, store
from backend.wasm.structure import Instruction, WasmModule
from backend.wasm.support import ROUTINES
from backend.wasm.validate_code import Callee

_LOCAL = "l"


class Surroundings(NamedTuple):
    """What the functions of one module share."""

    module: WasmModule
    names: Names
    calls: Calls
    globals: Globals
    memory: Memory


def translate_function(index: int, surroundings: Surroundings) -> Function:
    return _FunctionTranslator(index, surroundings).translate()


def _through(ops: Sequence[Op], *operands: Expr) -> Expr:
    for each in ops:
        operands = (tree.Apply(each, operands),)
    return operands[0]


class _FunctionTranslator(ControlTranslator):
    def __init__(self, index: int, surroundings: Surroundings):
        module, self._names, self._calls, self._globals, self._memory = surroundings
        self._index = index
        self._code = module.code[index]
        self._signature = module.signature(index)
        super().__init__(module, self._signature)

    def translate(self) -> Function:
        calls, index = self._calls, self._index
        self._stack.emit(*calls.prologue(index))
        for instruction in self._code.instructions:
            kind = instruction.opcode.kind
            if not self._is_dead(kind):
                self._RULES[kind](self, instruction)
        params = (*numbered(_LOCAL, self._signature.params), *calls.room_for(index))
        body = fix_visible_nans(tuple(self._stack.statements))
        return Function(calls.name(index), params, self._signature.results, body)

    # Values

    def _const(self, instruction: Instruction) -> None:
        self._stack.push(Const(instruction.opcode.results[0], instruction.immediate))

    def _numeric(self, instruction: Instruction) -> None:
        opcode, stack = instruction.opcode, self._stack
        value = _through(opcode.ops, *stack.pop_all(len(opcode.params)))
        stack.push(stack.evaluate(value) if opcode.ops[0].traps else value)

    def _eqz(self, instruction: Instruction) -> None:
        value = self._stack.pop()
        test = is_nonzero(value)
        was_condition = test in value.args
        is_zero = op("not.cc", test) if was_condition else op(f"eq.{value.type}", value, 0)
        self._stack.push(op("zx.i32.cc", is_zero))

    def _drop(self, instruction: Instruction) -> None:
        self._stack.pop()

    def _select(self, instruction: Instruction) -> None:
        first, second, condition = self._stack.pop_all(3)
        self._stack.push(op(f"select.{first.type}", is_nonzero(condition), first, second))

    # Variables

    def _local(self, instruction: Instruction) -> Var:
        type = self._code.locals.type_of(instruction.immediate, self._signature.params)
        assert type is not None
        return Var(f"{_LOCAL}{instruction.immediate}", type)

    def _write(self, statement: tree.Stmt) -> None:
        self._stack.settle()
        self._stack.emit(statement)

    def _local_get(self, instruction: Instruction) -> None:
        self._stack.push(self._local(instruction))

    def _local_set(self, instruction: Instruction) -> None:
        self._write(tree.Assign([self._local(instruction)], [self._stack.pop()]))

    def _local_tee(self, instruction: Instruction) -> None:
        self._local_set(instruction)
        self._local_get(instruction)

    def _global_get(self, instruction: Instruction) -> None:
        self._stack.push(self._globals.read(instruction.immediate))

    def _global_set(self, instruction: Instruction) -> None:
        self._write(self._globals.write(instruction.immediate, self._stack.pop()))

    # Memory

    def _checked_pointer(self, instruction: Instruction) -> Expr:
        """The access that follows cannot trap, so a load may wait on the stack."""
        address, displacement = self._stack.pop(), instruction.immediate.displacement
        if address.args:
            address = self._stack.evaluate(address)
        self._stack.emit(*self._memory.check(address, displacement, instruction.opcode.stored))
        return self._memory.pointer(address, displacement)

    def _load(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        loaded = op(f"load.{opcode.stored}", self._checked_pointer(instruction))
        self._stack.push(_through(opcode.ops, loaded))

    def _store(self, instruction: Instruction) -> None:
        value = _through(instruction.opcode.ops, self._stack.pop())
        self._write(store(self._checked_pointer(instruction), value))

    def _memory_size(self, instruction: Instruction) -> None:
        self._stack.push(self._memory.size_in_pages())

    def _memory_routine(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        args = self._stack.pop_all(len(opcode.params))
        self._invoke(self._names.own(ROUTINES[opcode.kind]), args, opcode.results)

    # Calls

    def _invoke(self, name: str, args: Sequence[Expr], results: Sequence[Type]) -> None:
        targets = [self._stack.temporary(type) for type in results]
        self._write(call_into(targets, name, args))
        self._stack.push_all(targets)

    def _call_with(self, callee: Callee, signature: Signature) -> None:
        args = [*self._stack.pop_all(len(signature.params)), *self._calls.room_for(callee)]
        self._invoke(self._calls.name(callee), args, signature.results)

    def _call(self, instruction: Instruction) -> None:
        self._call_with(instruction.immediate, self._module.signature(instruction.immediate))

    def _call_indirect(self, instruction: Instruction) -> None:
        signature = self._module.types[instruction.immediate.type_index]
        self._call_with(signature, Signature((*signature.params, I32), signature.results))

    _RULES: ClassVar[dict[Kind, Callable[["_FunctionTranslator", Instruction], None]]] = {
        Kind.UNREACHABLE: ControlTranslator._unreachable,
        Kind.NOP: lambda self, instruction: None,
        Kind.BLOCK: ControlTranslator._block,
        Kind.LOOP: ControlTranslator._loop,
        Kind.IF: ControlTranslator._if,
        Kind.ELSE: ControlTranslator._else,
        Kind.END: ControlTranslator._end,
        Kind.BR: ControlTranslator._br,
        Kind.BR_IF: ControlTranslator._br_if,
        Kind.BR_TABLE: ControlTranslator._br_table,
        Kind.RETURN: ControlTranslator._return,
        Kind.CALL: _call,
        Kind.CALL_INDIRECT: _call_indirect,
        Kind.DROP: _drop,
        Kind.SELECT: _select,
        Kind.TYPED_SELECT: _select,
        Kind.LOCAL_GET: _local_get,
        Kind.LOCAL_SET: _local_set,
        Kind.LOCAL_TEE: _local_tee,
        Kind.GLOBAL_GET: _global_get,
        Kind.GLOBAL_SET: _global_set,
        Kind.LOAD: _load,
        Kind.STORE: _store,
        Kind.MEMORY_SIZE: _memory_size,
        Kind.MEMORY_GROW: _memory_routine,
        Kind.MEMORY_COPY: _memory_routine,
        Kind.MEMORY_FILL: _memory_routine,
        Kind.CONST: _const,
        Kind.EQZ: _eqz,
        Kind.NUMERIC: _numeric,
    }
