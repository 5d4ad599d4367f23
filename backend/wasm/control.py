"""The half of a function's translation that deals with blocks and branches.

A block or a loop becomes a label, so these add no nesting. Code that cannot be reached is left out.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from backend.ir import tree
from backend.ir.builder import op
from backend.ir.tree import Body, Expr, Stmt, Var
from backend.ir.types import CC, I32, Signature
from backend.wasm.opcodes import OPENERS, Kind
from backend.wasm.operands import Operands
from backend.wasm.structure import Instruction, WasmModule

UNREACHABLE = "unreachable"


def is_nonzero(value: Expr) -> Expr:
    """An integer as a `cc`, which undoes the widening of a comparison's result."""
    if isinstance(value, tree.Apply) and value.op.name == "zx" and value.args[0].type is CC:
        return value.args[0]
    return op(f"ne.{value.type}", value, 0)


def _assignment(targets: Sequence[Var], values: Sequence[Expr]) -> Body:
    return (tree.Assign(targets, values),) if targets else ()


@dataclass
class _Block:
    kind: Kind
    signature: Signature
    #: The operands below this belong to the blocks around it.
    height: int = 0
    label: str = ""
    #: The variables in which a branch passes its values.
    carriers: Sequence[Var] = ()
    is_branched_to: bool = False


@dataclass
class _If:
    """An `if` whose arms are being collected."""

    condition: Expr
    #: Both arms begin with these on the stack.
    arguments: list[Expr]
    #: The statements that come before it.
    outer: list[Stmt]
    arms: list[Body] = field(default_factory=list)
    is_fallen_out_of: bool = False


class ControlTranslator:
    def __init__(self, module: WasmModule, signature: Signature):
        self._module = module
        self._stack = Operands()
        #: A branch to the outermost block is a return.
        self._blocks = [_Block(Kind.RETURN, signature)]
        self._ifs: list[_If] = []
        self._labels = 0
        self._is_reachable = True
        #: The blocks that have been opened since the code became unreachable.
        self._dead_blocks = 0

    def _is_dead(self, kind: Kind) -> bool:
        """Whether to pass over an instruction. It must be asked once about each."""
        if self._is_reachable:
            return False
        if kind in (Kind.END, Kind.ELSE) and not self._dead_blocks:
            return False
        self._dead_blocks += (kind in OPENERS) - (kind is Kind.END)
        return True

    # Blocks

    def _open(self, instruction: Instruction) -> _Block:
        stack, kind = self._stack, instruction.opcode.kind
        signature = self._module.block_signature(instruction.immediate)
        passed = signature.params if kind is Kind.LOOP else signature.results
        stack.settle()
        self._labels += 1
        label = f"{'loop' if kind is Kind.LOOP else 'end'}{self._labels}"
        carriers = [stack.temporary(type) for type in passed]
        block = _Block(kind, signature, len(stack) - len(signature.params), label, carriers)
        self._blocks.append(block)
        return block

    def _block(self, instruction: Instruction) -> None:
        self._open(instruction)

    def _loop(self, instruction: Instruction) -> None:
        loop = self._open(instruction)
        self._carry(loop)
        self._stack.emit(tree.Label(loop.label))
        self._stack.push_all(loop.carriers)

    def _if(self, instruction: Instruction) -> None:
        stack = self._stack
        condition = is_nonzero(stack.pop())
        block = self._open(instruction)
        self._ifs.append(_If(condition, stack.top(len(block.signature.params)), stack.statements))
        stack.statements = []

    def _else(self, instruction: Instruction) -> None:
        self._finish_arm()
        self._stack.push_all(self._ifs[-1].arguments)
        self._is_reachable = True

    def _finish_arm(self) -> None:
        pending = self._ifs[-1]
        self._carry(self._blocks[-1])
        pending.is_fallen_out_of |= self._is_reachable
        pending.arms.append(tuple(self._stack.statements))
        self._stack.statements = []

    def _carry(self, block: _Block) -> None:
        """Move the block's operands to its carriers, as control runs on to its label."""
        if self._is_reachable:
            self._stack.emit(*_assignment(block.carriers, self._stack.top(len(block.carriers))))
        self._stack.cut_to(block.height)

    def _end(self, instruction: Instruction) -> None:
        block = self._blocks[-1]
        if block.kind is Kind.IF:
            self._end_if(instruction)
            self._join(block)
        elif block.kind is Kind.BLOCK and block.is_branched_to:
            self._carry(block)
            self._join(block)
        elif block.kind is Kind.RETURN and self._is_reachable and block.signature.results:
            self._return(instruction)
        # Any other end is reached only by running on, which leaves the results where they are.
        self._blocks.pop()

    def _end_if(self, instruction: Instruction) -> None:
        if not self._ifs[-1].arms:
            self._else(instruction)
        self._finish_arm()
        finished = self._ifs.pop()
        self._stack.statements = finished.outer
        then, otherwise = finished.arms
        self._stack.emit(tree.If(finished.condition, then, otherwise))
        self._is_reachable = finished.is_fallen_out_of

    def _join(self, block: _Block) -> None:
        if block.is_branched_to:
            self._stack.emit(tree.Label(block.label))
            self._is_reachable = True
        self._stack.push_all(block.carriers)

    # Branches

    def _jump(self, depth: int) -> Body:
        block = self._blocks[-1 - depth]
        if block.kind is Kind.RETURN:
            return (tree.Return(self._stack.top(len(block.signature.results))),)
        block.is_branched_to = True
        values = self._stack.top(len(block.carriers))
        return (*_assignment(block.carriers, values), tree.Goto(block.label))

    def _leave_with(self, *statements: Stmt) -> None:
        self._stack.emit(*statements)
        self._is_reachable = False

    def _unreachable(self, instruction: Instruction) -> None:
        self._leave_with(tree.Trap(UNREACHABLE))

    def _return(self, instruction: Instruction) -> None:
        self._leave_with(*self._jump(len(self._blocks) - 1))

    def _br(self, instruction: Instruction) -> None:
        self._leave_with(*self._jump(instruction.immediate))

    def _br_if(self, instruction: Instruction) -> None:
        condition = is_nonzero(self._stack.pop())
        self._stack.settle()
        self._stack.emit(tree.If(condition, self._jump(instruction.immediate)))

    def _br_table(self, instruction: Instruction) -> None:
        index = self._stack.pop()
        self._stack.settle()
        *depths, default = instruction.immediate
        cases = defaultdict(list)
        for value, depth in enumerate(depths):
            if depth != default:
                cases[depth].append(value)
        bodies = [self._jump(depth) for depth in [*cases, default]]
        self._leave_with(tree.Switch(I32, index, [tuple(each) for each in cases.values()], bodies))
