"""The checker's picture of control flow: what can be reached, and where a `goto` may lead."""

from collections import defaultdict
from collections.abc import Sequence

from backend.ir.errors import IRError, Position, unknown


class Flow:
    """A graph of numbered points, built in one walk. `point` is where the walk stands.

    A region is a body that `goto` may leave but not enter. Regions are numbered in order, so those
    inside region r are the ones from r to `_last_inside[r]`.
    """

    def __init__(self) -> None:
        self.point = 0
        #: The region of each label.
        self.labels: dict[str, int] = {}
        self._successors: list[list[int]] = [[]]
        self._label_points: dict[str, int] = defaultdict(self.new_point)
        self._region = 0
        self._last_inside = [0]
        self._gotos: list[tuple[str, int, Position]] = []

    def new_point(self) -> int:
        self._successors.append([])
        return len(self._successors) - 1

    def may_go_to(self, point: int | None) -> None:
        if point is not None:
            self._successors[self.point].append(point)

    def fall_into(self, point: int) -> None:
        self.may_go_to(point)
        self.point = point

    def jump(self, point: int | None) -> None:
        """None stands for leaving the function."""
        self.may_go_to(point)
        self.point = self.new_point()

    def open_region(self) -> int:
        """Returns the region around the new one, for `close_region`."""
        outer, self._region = self._region, len(self._last_inside)
        self._last_inside.append(0)
        return outer

    def close_region(self, outer: int) -> None:
        self._last_inside[self._region] = len(self._last_inside) - 1
        self._region = outer

    def place_label(self, name: str, at: Position) -> None:
        if name in self.labels:
            raise IRError(f"label {name!r} is defined twice", at)
        self.labels[name] = self._region
        self.fall_into(self._label_points[name])

    def go_to(self, labels: Sequence[str], at: Position) -> None:
        for label in labels:
            self._gotos.append((label, self._region, at))
            self.may_go_to(self._label_points[label])
        self.jump(None)

    def check_gotos(self) -> None:
        self._last_inside[0] = len(self._last_inside)
        for label, region, at in self._gotos:
            if label not in self.labels:
                raise IRError(unknown("label", label, self.labels), at)
            target = self.labels[label]
            if not target <= region <= self._last_inside[target]:
                raise IRError(f"goto {label} would enter a try, a handler or a let", at)

    def is_reachable(self) -> bool:
        """Whether control can come to `point`."""
        seen, pending = {0}, [0]
        while pending:
            for successor in self._successors[pending.pop()]:
                if successor not in seen:
                    seen.add(successor)
                    pending.append(successor)
        return self.point in seen
