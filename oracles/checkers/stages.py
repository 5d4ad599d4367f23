"""The checkers that watch a compilation."""

from collections.abc import Iterator
from contextlib import contextmanager

from backend.cfg.verify import BrokenInvariant, verify_graph
from backend.ir.tokens import quote_name
from backend.pipeline import Observer
from backend.ssa.values import SsaFunction
from backend.ssa.verify import verify_ssa
from backend.x86.function import MachineFunction
from oracles.checkers.allocation import AllocationChecker


class StageFailed(Exception):
    def __init__(self, stage: str, function: str, rule: str, where: str):
        place = f"{where} of {quote_name(function)}" if where else quote_name(function)
        super().__init__(f"after {stage}, {rule} ({place})")
        self.stage = stage
        self.rule = rule


@contextmanager
def _blaming(stage: str, function: str) -> Iterator[None]:
    try:
        yield
    except BrokenInvariant as broken:
        raise StageFailed(stage, function, *broken.args) from None


class Checkers(Observer):
    def after_pass(self, name: str, function: SsaFunction) -> None:
        with _blaming(name, function.name):
            verify_ssa(function)

    def before_allocation(self, function: MachineFunction) -> None:
        with _blaming("selection", function.name):
            verify_graph(function.graph)
        self._allocation = AllocationChecker(function)

    def after_allocation(self, function: MachineFunction) -> None:
        with _blaming("allocation", function.name):
            self._allocation.check()

    def after_layout(self, function: MachineFunction) -> None:
        with _blaming("layout", function.name):
            verify_graph(function.graph)
