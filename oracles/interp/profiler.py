"""The interpreter's own calling-context tree."""

from backend.runtime.profile import Context, Profile

_Step = tuple[int, str | None]


class Profiler:
    def __init__(self) -> None:
        #: By node. Node 0 is the root.
        self._parents = [0]
        self._steps: list[_Step] = [(-1, None)]
        self._counts = [0]
        #: The node that a step leads to from a node: a child, or for recursion an ancestor.
        self._successors: dict[tuple[int, _Step], int] = {}

    def __len__(self) -> int:
        return len(self._counts)

    def count(self, context: int, site: int, callee: str | None) -> int:
        step = site, callee
        node = self._successors.get((context, step))
        if node is None:
            node = context
            while node and self._steps[node] != step:
                node = self._parents[node]
            if not node:
                node = len(self._counts)
                self._parents.append(context)
                self._steps.append(step)
                self._counts.append(0)
            self._successors[context, step] = node
        self._counts[node] += 1
        return node

    def profile(self) -> Profile:
        rows = zip(self._parents, self._steps, self._counts, strict=True)
        return tuple(Context(parent, *step, times) for parent, step, times in rows)[1:]
