"""A graph as text, and as Graphviz source."""

from collections.abc import Callable, Iterator, Mapping

from backend.cfg.graph import Block, Edge, EdgeKind, Graph, Instruction

Show = Callable[[Instruction], str]


def _with_values(block: Block[Instruction], values: list[Instruction]) -> str:
    return f"{block}({', '.join(map(repr, values))})" if values else repr(block)


def _edge_text(edge: Edge[Instruction]) -> str:
    return _with_values(edge.target, edge.args)


def _block_lines(block: Block[Instruction], show: Show[Instruction]) -> Iterator[str]:
    yield _with_values(block, block.params) + ":"
    for insn in block.insns[:-1]:
        yield "  " + show(insn)
    successors = " -> " + ", ".join(map(_edge_text, block.succs)) if block.succs else ""
    yield "  " + show(block.insns[-1]) + successors


def format_graph(graph: Graph[Instruction], show: Show[Instruction]) -> str:
    return "".join(line + "\n" for block in graph.blocks for line in _block_lines(block, show))


def _escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def format_dot(graphs: Mapping[str, Graph[Instruction]], show: Show[Instruction]) -> str:
    """One cluster for each named graph."""
    lines = ["digraph {", '  node [shape=box, fontname="monospace"]']
    for number, (name, graph) in enumerate(graphs.items()):
        lines += [f"  subgraph cluster_{number} {{", f'    label="{_escape(name)}"']
        for block in graph.blocks:
            label = "".join(_escape(line) + "\\l" for line in _block_lines(block, show))
            lines.append(f'    f{number}_{block} [label="{label}"]')
            for edge in block.succs:
                kind = "" if edge.kind is EdgeKind.JUMP else f' [label="{edge.kind.value}"]'
                lines.append(f"    f{number}_{block} -> f{number}_{edge.target}{kind}")
        lines.append("  }")
    return "\n".join([*lines, "}", ""])
