"""From a stack machine to expression trees."""

from collections.abc import Iterable

from backend.ir import tree
from backend.ir.tree import Const, Expr, Stmt, Var
from backend.ir.types import Type

# A deeper tree is cut with a temporary, so no chain of operators meets the IR's limit on nesting.
_MAX_DEPTH = 12


class Operands:
    """The operand stack, and the statements so far.

    An operand is an expression that is yet to be evaluated. It cannot trap and has no effect, but
    it may read locals, globals and memory. So before anything writes to those, and wherever control
    forks or joins, the stack is *settled*: each operand is evaluated into a temporary.
    """

    def __init__(self) -> None:
        self.statements: list[Stmt] = []
        self._stack: list[Expr] = []
        #: The operands below this are settled.
        self._settled = 0
        self._depths: dict[Expr, int] = {}
        self._temporaries: set[Expr] = set()

    def __len__(self) -> int:
        return len(self._stack)

    def emit(self, *statements: Stmt) -> None:
        self.statements += statements

    def temporary(self, type: Type) -> Var:
        """A variable that must not be assigned while it is on the stack."""
        variable = Var(f"t{len(self._temporaries)}", type)
        self._temporaries.add(variable)
        return variable

    def evaluate(self, value: Expr) -> Expr:
        """Evaluate it here, and give something that keeps the value."""
        if isinstance(value, Const) or value in self._temporaries:
            return value
        variable = self.temporary(value.type)
        self.emit(tree.Assign([variable], [value]))
        return variable

    def push(self, value: Expr) -> None:
        self._stack.append(value if self._depth(value) <= _MAX_DEPTH else self.evaluate(value))

    def _depth(self, value: Expr) -> int:
        if value.args and value not in self._depths:
            self._depths[value] = 1 + max(map(self._depth, value.args))
        return self._depths.get(value, 0)

    def push_all(self, values: Iterable[Expr]) -> None:
        for value in values:
            self.push(value)

    def top(self, count: int) -> list[Expr]:
        return self._stack[len(self._stack) - count :]

    def pop_all(self, count: int) -> list[Expr]:
        values = self.top(count)
        self.cut_to(len(self._stack) - count)
        return values

    def pop(self) -> Expr:
        return self.pop_all(1)[0]

    def cut_to(self, height: int) -> None:
        del self._stack[height:]
        self._settled = min(self._settled, height)

    def settle(self) -> None:
        self._stack[self._settled :] = map(self.evaluate, self._stack[self._settled :])
        self._settled = len(self._stack)
