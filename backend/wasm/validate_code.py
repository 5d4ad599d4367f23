"""Validation of one function's instructions, which also learns what the function needs."""

from collections.abc import Callable, Sequence, Sized
from typing import ClassVar

from backend.ir.types import I32, Signature, Type
from backend.wasm.errors import Invalid, TooLarge
from backend.wasm.limits import MAX_IF_NESTING, MAX_OPERANDS, ValueBudget
from backend.wasm.opcodes import Kind
from backend.wasm.structure import Instruction, WasmModule

#: A function's index, or the signature of an indirect call.
Callee = int | Signature


class Usage:
    """What a function's code mentions, whether or not that code can be reached."""

    def __init__(self) -> None:
        self.callees: dict[Callee, None] = {}
        self.locals: set[int] = set()
        #: The kinds of its memory instructions.
        self.memory: set[Kind] = set()
        self.deepest_stack = 0


def require_index(what: str, index: int, defined: Sized, offset: int) -> None:
    if index >= len(defined):
        raise Invalid(f"unknown {what} {index}", offset)


def format_types(types: Sequence[Type | None]) -> str:
    shown = [str(type or "any") for type in types[:8]] + ["..."] * (len(types) > 8)
    return f"[{' '.join(shown)}]"


class _Block:
    __slots__ = ("kind", "signature", "height", "is_dead")

    def __init__(self, kind: Kind, signature: Signature, height: int):
        self.kind = kind
        self.signature = signature
        #: The operands below this belong to the blocks around it.
        self.height = height
        #: After a jump, the block's stack supplies any types that are asked of it.
        self.is_dead = False

    @property
    def branch_types(self) -> tuple[Type, ...]:
        return self.signature.params if self.kind is Kind.LOOP else self.signature.results


class CodeValidator:
    def __init__(self, module: WasmModule, function: int, budget: ValueBudget):
        self._module = module
        self._code = module.code[function]
        self._signature = module.signature(function)
        self._budget = budget
        self._usage = Usage()
        #: None is an operand of any type.
        self._stack: list[Type | None] = []
        self._blocks = [_Block(Kind.BLOCK, self._signature, 0)]
        self._open_ifs = 0
        self._at = self._code.instructions[0]

    def validate(self) -> Usage:
        for instruction in self._code.instructions:
            self._at = instruction
            self._RULES[instruction.opcode.kind](self, instruction)
        return self._usage

    def _invalid(self, problem: str) -> Invalid:
        return Invalid(f"{self._at.opcode.name} {problem}", self._at.offset)

    def _require_index(self, what: str, index: int, defined: Sized) -> None:
        require_index(what, index, defined, self._at.offset)

    # The operand stack

    def _top(self, count: int) -> list[Type | None]:
        """The block's last operands, of which there may be fewer."""
        return self._stack[max(len(self._stack) - count, self._blocks[-1].height) :]

    def _require(self, wanted: Sequence[Type | None]) -> list[Type | None]:
        self._budget.spend(len(wanted), self._at.offset)
        found = self._top(len(wanted))
        is_enough = len(found) == len(wanted) or self._blocks[-1].is_dead
        pairs = zip(reversed(found), reversed(wanted), strict=False)
        if not is_enough or any(got and want and got is not want for got, want in pairs):
            needs = format_types(wanted)
            raise self._invalid(f"needs {needs}, but the stack has {format_types(found)}")
        return found

    def _pop(self, wanted: Sequence[Type | None]) -> list[Type | None]:
        found = self._require(wanted)
        del self._stack[len(self._stack) - len(found) :]
        return found

    def _push(self, types: Sequence[Type | None]) -> None:
        self._budget.spend(len(types), self._at.offset)
        self._stack += types
        if len(self._stack) > MAX_OPERANDS:
            cause = f"the operand stack is deeper than the limit of {MAX_OPERANDS}"
            raise TooLarge(cause, self._at.offset)
        self._usage.deepest_stack = max(self._usage.deepest_stack, len(self._stack))

    def _apply(self, params: Sequence[Type], results: Sequence[Type]) -> None:
        self._pop(params)
        self._push(results)

    def _fixed(self, instruction: Instruction) -> None:
        self._apply(instruction.opcode.params, instruction.opcode.results)

    def _drop(self, instruction: Instruction) -> None:
        self._pop([None])

    def _select(self, instruction: Instruction) -> None:
        self._pop([I32])
        known = next(filter(None, self._top(2)), None)
        self._pop([known, known])
        self._push([known])

    def _typed_select(self, instruction: Instruction) -> None:
        types = instruction.immediate
        if len(types) != 1:
            raise self._invalid(f"must have one type, not {len(types)}")
        self._apply([*types, *types, I32], types)

    # Control

    def _open(self, instruction: Instruction) -> None:
        if isinstance(instruction.immediate, int):
            self._require_index("type", instruction.immediate, self._module.types)
        signature = self._module.block_signature(instruction.immediate)
        self._pop(signature.params)
        self._enter(instruction.opcode.kind, signature)

    def _enter(self, kind: Kind, signature: Signature) -> None:
        self._blocks.append(_Block(kind, signature, len(self._stack)))
        self._push(signature.params)

    def _leave(self) -> _Block:
        block = self._blocks[-1]
        self._pop(block.signature.results)
        if len(self._stack) > block.height:
            left = format_types(self._stack[block.height :])
            raise self._invalid(f"leaves {left} on the stack, beyond the block's results")
        return self._blocks.pop()

    def _if(self, instruction: Instruction) -> None:
        self._open_ifs += 1
        if self._open_ifs > MAX_IF_NESTING:
            raise TooLarge(f"ifs nest deeper than the limit of {MAX_IF_NESTING}", self._at.offset)
        self._pop([I32])
        self._open(instruction)

    def _else(self, instruction: Instruction) -> None:
        self._enter(Kind.ELSE, self._leave().signature)

    def _end(self, instruction: Instruction) -> None:
        block = self._leave()
        params, results = block.signature
        if block.kind is Kind.IF and params != results:
            change = f"{format_types(params)} into {format_types(results)}"
            raise self._invalid(f"closes an if that needs an else, to turn {change}")
        if block.kind in (Kind.IF, Kind.ELSE):
            self._open_ifs -= 1
        self._push(results)

    def _branch_types(self, depth: int) -> tuple[Type, ...]:
        self._require_index("label", depth, self._blocks)
        return self._blocks[-1 - depth].branch_types

    def _unreachable(self, instruction: Instruction) -> None:
        del self._stack[self._blocks[-1].height :]
        self._blocks[-1].is_dead = True

    def _br(self, instruction: Instruction) -> None:
        self._pop(self._branch_types(instruction.immediate))
        self._unreachable(instruction)

    def _br_if(self, instruction: Instruction) -> None:
        types = self._branch_types(instruction.immediate)
        self._apply([*types, I32], types)

    def _br_table(self, instruction: Instruction) -> None:
        self._pop([I32])
        arity = len(self._branch_types(instruction.immediate[-1]))
        for depth in dict.fromkeys(instruction.immediate):
            types = self._branch_types(depth)
            if len(types) != arity:
                raise self._invalid(f"has labels that take {arity} and {len(types)} values")
            self._require(types)
        self._unreachable(instruction)

    def _return(self, instruction: Instruction) -> None:
        self._pop(self._signature.results)
        self._unreachable(instruction)

    def _call(self, instruction: Instruction) -> None:
        self._require_index("function", instruction.immediate, self._module.functions)
        self._apply(*self._module.signature(instruction.immediate))
        self._usage.callees[instruction.immediate] = None

    def _call_indirect(self, instruction: Instruction) -> None:
        type_index, table = instruction.immediate
        self._require_index("table", table, self._module.tables)
        self._require_index("type", type_index, self._module.types)
        signature = self._module.types[type_index]
        self._apply([*signature.params, I32], signature.results)
        self._usage.callees[signature] = None

    # Variables and memory

    def _local(self, instruction: Instruction) -> None:
        index, kind = instruction.immediate, instruction.opcode.kind
        type = self._code.locals.type_of(index, self._signature.params)
        if type is None:
            raise Invalid(f"unknown local {index}", instruction.offset)
        self._usage.locals.add(index)
        if kind is not Kind.LOCAL_GET:
            self._pop([type])
        if kind is not Kind.LOCAL_SET:
            self._push([type])

    def _global(self, instruction: Instruction) -> None:
        self._require_index("global", instruction.immediate, self._module.globals)
        variable = self._module.globals[instruction.immediate]
        if instruction.opcode.kind is Kind.GLOBAL_GET:
            self._push([variable.type])
        elif variable.is_mutable:
            self._pop([variable.type])
        else:
            raise self._invalid(f"writes global {instruction.immediate}, which is immutable")

    def _memory(self, instruction: Instruction) -> None:
        self._require_index("memory", 0, self._module.memories)
        self._usage.memory.add(instruction.opcode.kind)
        self._fixed(instruction)

    def _access(self, instruction: Instruction) -> None:
        self._memory(instruction)
        alignment, size = 1 << instruction.immediate.log2_alignment, instruction.opcode.stored.size
        if alignment > size:
            raise self._invalid(f"has an alignment of {alignment}, above its size of {size}")

    _RULES: ClassVar[dict[Kind, Callable[["CodeValidator", Instruction], None]]] = {
        Kind.UNREACHABLE: _unreachable,
        Kind.NOP: _fixed,
        Kind.BLOCK: _open,
        Kind.LOOP: _open,
        Kind.IF: _if,
        Kind.ELSE: _else,
        Kind.END: _end,
        Kind.BR: _br,
        Kind.BR_IF: _br_if,
        Kind.BR_TABLE: _br_table,
        Kind.RETURN: _return,
        Kind.CALL: _call,
        Kind.CALL_INDIRECT: _call_indirect,
        Kind.DROP: _drop,
        Kind.SELECT: _select,
        Kind.TYPED_SELECT: _typed_select,
        Kind.LOCAL_GET: _local,
        Kind.LOCAL_SET: _local,
        Kind.LOCAL_TEE: _local,
        Kind.GLOBAL_GET: _global,
        Kind.GLOBAL_SET: _global,
        Kind.LOAD: _access,
        Kind.STORE: _access,
        Kind.MEMORY_SIZE: _memory,
        Kind.MEMORY_GROW: _memory,
        Kind.MEMORY_COPY: _memory,
        Kind.MEMORY_FILL: _memory,
        Kind.CONST: _fixed,
        Kind.EQZ: _fixed,
        Kind.NUMERIC: _fixed,
    }
