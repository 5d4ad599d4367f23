"""A graph as text, and as Graphviz source."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from backend.cfg.frequency import Frequencies
from backend.cfg.graph import Block, EdgeKind, Graph, Instruction

Show = Callable[[Instruction], str]
#: Gives the words that a side table has for a block.
Annotation = Callable[[Block[Instruction]], str]

_DASHED = (EdgeKind.EXCEPTION, EdgeKind.SIDE_EXIT)


def _with_values(block: Block[Instruction], values: list[Instruction]) -> str:
    return f"{block}({', '.join(map(repr, values))})" if values else repr(block)


def _block_lines(block: Block[Instruction], show: Show[Instruction], remark: str) -> Iterator[str]:
    yield f"{_with_values(block, block.params)}:{f'  ; {remark}' if remark else ''}"
    for insn in block.insns[:-1]:
        yield "  " + show(insn)
    targets = [
        _with_values(edge.target, edge.args) + f" ({edge.kind.value})" * (edge.kind in _DASHED)
        for edge in block.succs
    ]
    yield "  " + show(block.insns[-1]) + (" -> " + ", ".join(targets) if targets else "")


def format_graph(
    graph: Graph[Instruction],
    show: Show[Instruction],
    annotations: Sequence[Annotation[Instruction]] = (),
) -> str:
    lines: list[str] = []
    for block in graph.blocks:
        remark = "; ".join(filter(None, [annotate(block) for annotate in annotations]))
        lines += _block_lines(block, show, remark)
    return "".join(line + "\n" for line in lines)


def _escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def format_dot(
    graphs: Mapping[str, Graph[Instruction]],
    show: Show[Instruction],
    chosen: Collection[Block[Instruction]] | None = None,
) -> str:
    """One cluster for each named graph. Of blocks not `chosen`, only neighbours show, by name."""
    lines = ["digraph {", '  node [shape=box, fontname="monospace"]']
    for number, (name, graph) in enumerate(graphs.items()):
        lines += [f"  subgraph cluster_{number} {{", f'    label="{_escape(name)}"']
        shown = set(graph.blocks if chosen is None else chosen)
        lines += [f"    {line}" for line in _cluster(graph, show, shown, f"f{number}_")]
        lines.append("  }")
    return "\n".join([*lines, "}", ""])


def _cluster(
    graph: Graph[Instruction],
    show: Show[Instruction],
    shown: set[Block[Instruction]],
    prefix: str,
) -> Iterator[str]:
    frequencies = graph.table(Frequencies)
    for block in graph.blocks:
        neighbours = [edge.source for edge in block.preds] + [edge.target for edge in block.succs]
        if block in shown:
            text = _block_lines(block, show, f"frequency {frequencies.of[block.id]:.3g}")
            label = "".join(_escape(line) + "\\l" for line in text)
            yield f'{prefix}{block} [label="{label}"]'
        elif shown.intersection(neighbours):
            yield f'{prefix}{block} [label="{block}", shape=ellipse]'
        for edge in block.succs:
            if block in shown or edge.target in shown:
                label = f"{edge.kind.value} {frequencies.chance[edge]:.0%}"
                style = ", style=dashed" if edge.kind in _DASHED else ""
                yield f'{prefix}{block} -> {prefix}{edge.target} [label="{label}"{style}]'
