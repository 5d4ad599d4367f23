"""The checkers that watch a compilation."""

from collections.abc import Callable
from typing import TypeVarTuple

from backend.cfg.verify import BrokenInvariant, verify_graph
from backend.ir.tokens import quote_name
from backend.pipeline import Observer
from backend.ssa.values import SsaFunction
from backend.ssa.verify import verify_ssa
from backend.x86.function import MachineFunction
from oracles.checkers.allocation import AllocationChecker

Args = TypeVarTuple("Args")


class StageFailed(Exception):
    def __init__(self, stage: str, function: str, rule: str, where: str):
        place = f"{where} of {quote_name(function)}" if where else quote_name(function)
        super().__init__(f"after {stage}, {rule} ({place})")
        self.stage = stage
        self.rule = rule


def _blame(stage: str, function: str, check: Callable[[*Args], None], *args: *Args) -> None:
    try:
        check(*args)
    except BrokenInvariant as broken:
        raise StageFailed(stage, function, *broken.args) from None


class Checkers(Observer):
    def after_pass(self, name: str, function: SsaFunction) -> None:
        _blame(name, function.name, verify_ssa, function)

    def before_allocation(self, function: MachineFunction) -> None:
        _blame("selection", function.name, verify_graph, function.graph)
        self._allocation = AllocationChecker(function)

    def after_allocation(self, function: MachineFunction) -> None:
        _blame("allocation", function.name, self._allocation.check)

    def after_layout(self, function: MachineFunction) -> None:
        _blame("layout", function.name, verify_graph, function.graph)
