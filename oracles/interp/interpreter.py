"""Running a module's functions from the source tree."""

from collections.abc import Callable
from contextlib import suppress

from backend.ir.limits import deep_recursion
from backend.ir.meaning import Trapped
from backend.ir.module import Datum, Module, Returns, Run, Traps
from backend.ir.tree import Expr
from oracles.interp.engine import Block, Budget, Engine, Inconclusive, Routine
from oracles.interp.memory import Memory, Undefined
from oracles.interp.prepare import Preparer
from oracles.outcome import Aborted, Ending, Outcome, Problem

AMPLE = Budget()


class Interpreter:
    def __init__(
        self,
        module: Module,
        budget: Budget = AMPLE,
        observer: Callable[[Expr, Datum], None] | None = None,
    ):
        """`observer` is told each value that each expression takes."""
        memory = Memory(module.data)

        def observe(node: Expr, value: int) -> None:
            assert observer is not None
            with suppress(Undefined):
                observer(node, memory.datum_of(value))

        self._module = module
        self._engine = Engine(memory, budget)
        self._routines = {name: Routine(name) for name in module.functions}
        self._blocks: list[Block] = []
        with deep_recursion():
            for function in module.functions.values():
                watch = observe if observer else None
                self._blocks += Preparer(function, self._routines, self._engine, watch).prepare()

    def run(self, run: Run) -> Outcome:
        engine, memory = self._engine, self._engine.memory
        engine.reset()
        args = [memory.value_of(arg) for arg in run.args]
        ending: Ending
        try:
            # Every Python frame stands for a node, and a frame's budget covers its nodes.
            with deep_recursion(engine.budget.frame_bytes // 2):
                results = engine.call(self._routines[run.function], args)
            ending = Returns(tuple([memory.datum_of(result) for result in results]))
        except Trapped as trapped:
            ending = Traps(trapped.kind)
        except Undefined as undefined:
            line = undefined.line or self._module.functions[run.function].at.line
            where = f"line {line}: " if line else ""
            return Outcome(Aborted(Problem.UNDEFINED, where + undefined.reason))
        except Inconclusive as inconclusive:
            return Outcome(Aborted(Problem.INCONCLUSIVE, str(inconclusive)))
        return Outcome(ending, memory.data(), list(memory.unfixed()), steps=engine.steps)

    def executed_ops(self) -> int:
        """The operators in blocks that some run has gone through to the end."""
        return sum(block.ops for block in self._blocks if block.completed)
