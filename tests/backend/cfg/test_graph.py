from backend.cfg.graph import EdgeKind, Graph
from backend.cfg.views import format_dot


def graph_of(*edges):
    graph = Graph()
    blocks = [graph.new_block() for _ in range(1 + max(map(max, edges)))]
    for block in blocks:
        block.insns.append("end")
    for source, target in edges:
        graph.connect(blocks[source], blocks[target])
    return graph


def test_sorting_keeps_arms_in_order_and_drops_what_is_unreachable():
    graph = graph_of((0, 3), (0, 2), (3, 1), (2, 1), (4, 1))
    graph.sort()
    assert [block.id for block in graph.blocks] == [0, 3, 2, 1]
    assert [edge.source.id for edge in graph.blocks[-1].preds] == [3, 2]


def test_a_split_edge_keeps_its_place_at_both_ends():
    graph = graph_of((0, 1), (0, 2), (2, 1))
    edge = graph.entry.succs[0]
    edge.kind = EdgeKind.TAKEN
    graph.split_edge(edge, ["jump"])
    assert [each.target.id for each in graph.entry.succs] == [3, 2]
    assert graph.entry.succs[0].kind is EdgeKind.TAKEN
    assert [each.source.id for each in graph.blocks[1].preds] == [3, 2]


def test_names_stay_text_in_dot():
    assert r'label="a\"b\\"' in format_dot({'a"b\\': graph_of((0, 1))}, str)
