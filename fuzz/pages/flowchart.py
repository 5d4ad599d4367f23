"""A control-flow graph, laid out in layers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from backend.cfg.graph import depth_first

WIDTH, HEIGHT = 40, 18
_COLUMN, _ROW, _MARGIN = 58, 38, 30


class Box(NamedTuple):
    name: str
    #: The middle of it.
    x: float
    y: float


class Arrow(NamedTuple):
    #: An SVG path.
    path: str
    goes_back: bool


class Flowchart(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    width: float
    height: float


def flowchart(graph: Mapping[str, Sequence[str]]) -> Flowchart:
    """The first block is the entry. Each lies below all that lead to it, but for loops."""
    # A broken stage can leave an edge to a block that is not there.
    graph = {name: [each for each in targets if each in graph] for name, targets in graph.items()}
    order = depth_first(next(iter(graph)), lambda name: list(graph[name]))
    rank = {name: index for index, name in enumerate(order)}
    depth = dict.fromkeys(order, 0)
    layers: list[list[str]] = []
    for name in order:
        for target in graph[name]:
            if rank[target] > rank[name]:
                depth[target] = max(depth[target], depth[name] + 1)
        layers += [[] for _ in range(depth[name] + 1 - len(layers))]
        layers[depth[name]].append(name)

    width = _COLUMN * max(map(len, layers)) + 2 * _MARGIN
    boxes = {
        name: Box(name, width / 2 + _COLUMN * (column - (len(layer) - 1) / 2), _ROW * row + HEIGHT)
        for row, layer in enumerate(layers)
        for column, name in enumerate(layer)
    }
    arrows = [_arrow(boxes[name], boxes[target], width) for name in order for target in graph[name]]
    return Flowchart(list(boxes.values()), arrows, width, _ROW * len(layers))


def _arrow(start: Box, end: Box, width: float) -> Arrow:
    """One that skips a layer goes round the left of it, and one that goes back round the right."""
    if end.y - start.y == _ROW:
        return Arrow(f"M{start.x} {start.y + HEIGHT / 2} L{end.x} {end.y - HEIGHT / 2}", False)
    goes_back = end.y <= start.y
    side = 1 if goes_back else -1
    bend = width / 2 + side * (width / 2 - 14 + min(abs(end.y - start.y) / 6, 26))
    x1, y1, x2, y2 = start.x + side * WIDTH / 2, start.y + 4, end.x + side * WIDTH / 2, end.y - 4
    curve = f"C{bend} {y1 + 6} {bend} {y2 - 6}"
    return Arrow(f"M{x1} {y1} {curve} {x2} {y2}", goes_back)
