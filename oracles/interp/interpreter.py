"""Running a module's functions from the source tree."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from backend.ir.limits import deep_recursion, without_collection
from backend.ir.meaning import Trapped
from backend.ir.module import Datum, Module, Raises, Returns, Run, Traps
from backend.ir.survey import Survey
from backend.ir.tree import Expr, Node
from backend.runtime.layout import Frame
from oracles.interp.engine import Block, Budget, Engine, Externs, Inconclusive, Raised, Routine
from oracles.interp.expressions import Surroundings
from oracles.interp.memory import Memory
from oracles.interp.objects import Undefined
from oracles.interp.statements import prepare
from oracles.outcome import Aborted, Ending, Outcome, Problem

AMPLE = Budget()


class Interpreter:
    @deep_recursion()
    @without_collection()
    def __init__(
        self,
        module: Module,
        budget: Budget = AMPLE,
        *,
        profile: bool = False,
        observer: Callable[[Node, Datum], None] | None = None,
        externs: Externs | None = None,
    ):
        """It can do the module's own runs.

        `observer` is told each value that an expression takes, and each statement that begins.
        """
        self.survey = Survey(module)
        memory = Memory(module, self.survey)

        def observe(node: Node, value: int) -> None:
            assert observer is not None
            with suppress(Undefined):
                observer(
                    node, memory.datum_of(value, node.type) if isinstance(node, Expr) else value
                )

        self._module = module
        self._engine = Engine(memory, budget, externs or {}, profiles=profile)
        self._routines = {
            name: Routine(name, module.signature(name), is_extern=name in module.externs)
            for name in [*module.functions, *module.externs]
        }
        watcher = observe if observer else None
        surroundings = Surroundings(module, self.survey, self._engine, self._routines, watcher)
        self._blocks: list[Block] = []
        for function in module.functions.values():
            self._blocks += prepare(function, surroundings)

    def run(self, run: Run) -> Outcome:
        """From fresh data."""
        engine, memory = self._engine, self._engine.memory
        memory.reset()
        ending, trace = self._call(run)
        if isinstance(ending, Aborted):
            return Outcome(ending)
        profile = None if engine.profiler is None else engine.profiler.profile()
        shown = ending, memory.data(), engine.calls, trace, profile
        return Outcome(*shown, memory.unfixed(), engine.steps, engine.collector_steps)

    def call(self, function: str, args: Sequence[Datum]) -> Ending:
        """From the data that the last call or run left, as in a loaded library."""
        return self._call(Run(function, tuple(args)))[0]

    def _call(self, run: Run) -> tuple[Ending, list[Frame]]:
        engine, memory = self._engine, self._engine.memory
        engine.renew_budget()
        routine = self._routines[run.function]
        args = [memory.value_of(arg) for arg in run.args]
        try:
            # Every Python frame stands for a node, and a frame's budget covers its nodes.
            with deep_recursion(engine.budget.frame_bytes // 2), without_collection():
                results = engine.call(routine, args, context=0)
            return Returns(tuple(map(memory.datum_of, results, routine.signature.results))), []
        except Trapped as trapped:
            return Traps(trapped.kind), [Frame("", trapped.line)]
        except Raised as raised:
            return Raises(raised.exception), raised.trace
        except Undefined as undefined:
            line = undefined.line or self._module.functions[run.function].at.line
            where = f"line {line}: " if line else ""
            return Aborted(Problem.UNDEFINED, where + undefined.reason), []
        except Inconclusive as inconclusive:
            return Aborted(Problem.INCONCLUSIVE, str(inconclusive)), []

    def contents(self, name: str) -> bytes:
        """A data object's bytes, as they are now."""
        return self._engine.memory.contents(name)

    def ops(self) -> int:
        return sum(block.ops for block in self._blocks)

    def executed_ops(self) -> int:
        """The operators in blocks that some run has gone through to the end."""
        return sum(block.ops for block in self._blocks if block.completed)
