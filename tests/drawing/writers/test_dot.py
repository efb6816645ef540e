"""A picture's DOT source, and `draw_dot`."""

import xml.etree.ElementTree as ET

import graphviz
import pygraphviz
import pytest

from micrograd_cz import Value, draw, draw_dot, total
from micrograd_cz.drawing.layout.engines import run_graphviz
from micrograd_cz.viz import trace
from tests.drawing import samples

LABELS = ["w_{1}", "a<b", "x->y", "a|b", r"\N\G\n\\", "]", "<b>&amp;</b>", "\"q'", "a:b", "váha"]


def list_rendered_texts(svg):
    return [each.text for each in ET.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("detail", ["full", "circuit", "labeled", "summary"])
def test_source_is_the_graph_itself_at_every_level(detail):
    root, _ = samples.build_recurrent_cell(6)  # its picture has rows and repeated leaves
    graph = pygraphviz.AGraph(string=draw(root, detail=detail).source)
    nodes, edges = trace(root)
    assert (graph.number_of_nodes(), graph.number_of_edges()) == (len(nodes), len(edges))
    assert not any(node.attr.get("pos") for node in graph.nodes())


def test_source_has_both_edges_of_a_square_and_the_groups():
    x = Value(3, label="x")
    graph = pygraphviz.AGraph(string=draw(x * x, groups={"input": [x]}).source)
    assert graph.number_of_edges() == 2
    assert [each.number_of_nodes() for each in graph.subgraphs()] == [1]


def test_any_graphviz_renders_labels_and_the_title_as_typed(renderer):
    root = total(Value(1, label=label) for label in [*LABELS, "bell\a"])
    svg = run_graphviz(draw(root, title="<i>\\G").source, "svg")
    assert {*LABELS, "<i>\\G"} <= set(list_rendered_texts(svg))


def test_draw_dot_returns_an_editable_digraph(renderer):
    dot = draw_dot(samples.run_backward(samples.build_neuron()), rankdir="TB")
    assert isinstance(dot, graphviz.Digraph)
    assert dot.graph_attr["rankdir"] == "TB"
    dot.node("note", "edited")
    assert {"edited", "∂y/∂w = 1.57"} <= set(list_rendered_texts(dot.pipe()))
    assert "edited" in dot._repr_mimebundle_()["image/svg+xml"]


def test_draw_dot_renders_as_in_micrograd_and_keeps_a_file_of_the_same_name(tmp_path):
    (tmp_path / "graph").write_text("mine")
    path = draw_dot(Value(2) * 3).render("graph", tmp_path, cleanup=True)
    assert path == str(tmp_path / "graph.svg")
    assert {"2", "3", "6"} <= set(list_rendered_texts((tmp_path / "graph.svg").read_bytes()))
    assert (tmp_path / "graph").read_text() == "mine"


def test_draw_dot_saves_the_format_that_the_suffix_names(tmp_path):
    dot = draw_dot(Value(2) * 3)
    signatures = {"a.png": b"\x89PNG", "b.PDF": b"%PDF", "c.svg": b"<?xml", "d.gv": b"digraph"}
    for name, signature in signatures.items():
        assert dot.save(tmp_path / name) == str(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(signature)
