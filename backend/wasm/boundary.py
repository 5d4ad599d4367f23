"""The functions through which the host and the module call each other."""

from collections.abc import Sequence

from backend.ir import tree
from backend.ir.builder import op
from backend.ir.module import Data, Function
from backend.ir.tree import Const, Expr, Stmt, Var
from backend.ir.types import I8, I64, Signature
from backend.wasm.calls import Calls, call_into, numbered
from backend.wasm.control import UNREACHABLE
from backend.wasm.names import Names
from backend.wasm.state import store
from backend.wasm.structure import WasmModule

_NOT_STARTED, _STARTING, _STARTED = range(3)


def _forwarder(
    name: str, signature: Signature, callee: str, extra: Sequence[Expr], before: Sequence[Stmt] = ()
) -> Function:
    params, results = numbered("p", signature.params), numbered("r", signature.results)
    body = [*before, call_into(results, callee, [*params, *extra]), tree.Return(results)]
    return Function(name, tuple(params), signature.results, tuple(body))


class Boundary:
    def __init__(self, module: WasmModule, names: Names, calls: Calls, stack_bytes: int):
        self._module = module
        self._names = names
        self._calls = calls
        self._stack_bytes = stack_bytes
        #: The function that runs the start function, unless that has been done.
        self.start = None if module.start is None else names.own("start")
        self._progress = names.own("start_progress")

    def _fresh_room(self, function: int) -> list[Expr]:
        return [Const(I64, self._stack_bytes) for _ in self._calls.room_for(function)]

    def imported(self, function: int) -> Function:
        """Stands for an extern inside the module, so that a long name is written only once."""
        signature, extern = self._module.signature(function), self._names.externs[function]
        return _forwarder(self._calls.name(function), signature, extern, [])

    def exported(self, name: str, function: int) -> Function:
        signature, callee = self._module.signature(function), self._calls.name(function)
        before = [tree.Call([], self.start, [])] if self.start else []
        return _forwarder(name, signature, callee, self._fresh_room(function), before)

    def starter(self) -> tuple[Function, Data]:
        """If the start function has trapped there is no instance, and every later call traps."""
        assert self.start is not None and self._module.start is not None
        function = self._module.start.target
        pointer, progress = tree.AddressOf(self._progress), Var("progress", I8)
        body = (
            tree.Assign([progress], [op("load.i8", pointer)]),
            tree.If(op("eq.i8", progress, _STARTED), (tree.Return(),)),
            tree.If(op("ne.i8", progress, _NOT_STARTED), (tree.Trap(UNREACHABLE),)),
            store(pointer, Const(I8, _STARTING)),
            tree.Call([], self._calls.name(function), self._fresh_room(function)),
            store(pointer, Const(I8, _STARTED)),
        )
        return Function(self.start, (), (), body), Data(self._progress, I8.size)
