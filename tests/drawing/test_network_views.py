import re
from itertools import pairwise

import numpy as np
import pytest

from micrograd_cz import MLP, DAGNetwork, Layer, MatrixMLP, Neuron, backprop, draw
from micrograd_cz.drawing.elements import Text
from micrograd_cz.drawing.views import build_figure, get_style
from micrograd_cz.drawing.writers.dot import write_dot
from tests.drawing import samples
from tests.drawing.inspection import (
    find_defects,
    get_texts,
    list_texts,
    measure_smallest_text,
    render_svgs,
)

DETAILS = ["full", "labeled", "circuit", "summary", "schematic"]
SKIP_EDGES = {(3, 1): 0.5, (3, 2): -1, (4, 3): 2, (4, 0): 1, (5, 4): 1, (5, 1): -1, (5, 3): 0.25}


def find_position(trace, kind, j, i=0):
    return next(
        n for n, key in enumerate(trace.keys, 1) if (key.kind, key.j, key.i) == (kind, j, i)
    )


def test_random_networks_are_legible_with_every_neuron():
    sources, details = [], []
    for seed in range(20):
        trace = samples.build_random_trace(seed)
        figure = build_figure(trace, {}, is_stepped=True)
        sources.append(write_dot(figure, 1 + 7 * seed % len(trace)))
        details.append(figure.view.detail)
    svgs = render_svgs(sources)
    assert [find_defects(svg) for svg in svgs] == [[]] * 20
    pixels = [measure_smallest_text(svg) for svg in svgs]
    assert min(pixels) >= 20
    assert sum(size >= 24 and detail != "summary" for size, detail in zip(pixels, details)) >= 19


def test_lecture_networks_are_legible(renderer):
    minimum_pixels = {}
    for sizes, pixels in (([2, 1], 28), ([3, 3, 1], 24)):
        net = MLP(2, sizes, activation="sigmoid", output="sigmoid", seed=2)
        trace = backprop(net, [1, 2], 1, learning_rate=0.5, notation="bishop", lang="cs")
        pictures = draw(net), draw(trace), draw(trace, step=len(trace))
        minimum_pixels |= dict.fromkeys(pictures, pixels)
    trace = backprop(MLP(3, [4, 2], output="softmax", seed=0), [1, -2, 0.5], 1)
    minimum_pixels[draw(trace, step=17)] = 24
    minimum_pixels[draw(MatrixMLP(784, [128, 10], output="softmax", seed=0))] = 20
    minimum_pixels[draw(MLP(1, [1] * 1200))] = 20
    svgs = render_svgs([picture.source for picture in minimum_pixels])
    for svg, expected in zip(svgs, minimum_pixels.values()):
        assert measure_smallest_text(svg) >= expected
        assert find_defects(svg) == []


@pytest.mark.parametrize("detail", DETAILS)
def test_every_kind_of_network_draws_at_every_level(detail, net221):
    dag = DAGNetwork(SKIP_EDGES)
    networks = [Neuron(2), Layer(2, 2), net221, MatrixMLP(2, [3, 1], seed=0), dag]
    sources = [draw(net, detail=detail).source for net in networks]
    trace = backprop(dag, [[1, 2], [0, 1]], [1, 0], learning_rate=0.5, iterations=2, momentum=0.5)
    for position, direction in ((3, "LR"), (len(trace) // 2, "TB"), (len(trace), "RL")):
        sources.append(draw(trace, step=position, detail=detail, direction=direction).source)
    assert [find_defects(svg) for svg in render_svgs(sources)] == [[]] * len(sources)


@pytest.mark.parametrize("detail", ["full", "labeled", "circuit", "summary"])
def test_step_shows_every_number_of_its_equation_outside_the_caption(detail):
    net = MLP(2, [2, 2], activation="tanh", output="softmax", seed=1)
    X, D = [[1, 2], [-1, 0.5]], [0, 1]
    trace = backprop(net, X, D, learning_rate=0.3, momentum=0.9, weight_decay=0.1, iterations=2)
    figure = build_figure(trace, {"detail": detail}, is_stepped=True, has_caption=False)
    for step in trace[::3]:
        text = " ".join(get_texts(figure, step.number).values()).replace("−", "-")
        shown = [float(each) for each in re.findall(r"-?\d+\.?\d*(?:e-\d+)?", text)]
        for quantity in step.equation.operands + step.equation.results:
            assert np.isclose(shown, quantity.value, rtol=0.006, atol=1e-15).any(), step


def test_numbers_appear_at_their_step(net221):
    trace = backprop(net221, [1, 2], 1)
    position = find_position(trace, "dE_dw", 5, 3)
    is_shown = ["∂E/∂w₅₃ = −0.0625" in list_texts(trace, p) for p in (position - 1, position, None)]
    assert is_shown == [False, True, True]


@pytest.mark.parametrize("detail", ["full", "labeled", "circuit"])
def test_zero_slope_blocks_the_gradient(detail):
    net = MLP.from_weights([[[0, 1], [0, -1]], [[0, 1, 1]]], activation="relu", output="identity")
    trace = backprop(net, [1], 3)
    figure = build_figure(trace, {"detail": detail}, is_stepped=True)
    position = find_position(trace, "slope", 3)
    before, after = figure.view.get_scene(position - 1), figure.view.get_scene(len(trace))
    assert "blocked" not in [each.state for each in (*before.nodes, *before.edges)]
    [node] = [node for node in after.nodes if node.state == "blocked"]
    assert any(field.name == "σ′⁽¹⁾(ξ₃)" and field.text == "0" for field in node.fields)
    assert [edge.target for edge in after.edges if edge.state == "blocked"] == [node.id]
    assert any("blocks the gradient" in text for text in get_texts(figure, position).values())


def test_changed_weight_looks_changed(mazur):
    x, d = [0.05, 0.10], [0.01, 0.99]
    trace = backprop(mazur, x, d, learning_rate=0.5, digits=6)
    assert get_style(trace, {}).digits == 6
    assert "w₃₁ = 0.15 → 0.149781" in list_texts(trace, detail="full")
    assert "w₃₁ = 0.15 → 0.1498" in list_texts(
        backprop(mazur, x, d, learning_rate=0.5), detail="full"
    )


@pytest.mark.parametrize("options", [{"blank": True}, {"givens_only": True}])
def test_exercise_shows_the_givens_and_no_result(net221, options):
    texts = list_texts(backprop(net221, [1, 2], 1, learning_rate=1, iterations=2), **options)
    assert any(text.startswith("w₃₂ = −0.25") for text in texts)
    assert not re.search(r"0\.125|0\.0625|0\.031|0\.53", " ".join(texts))
    assert ("_____" in texts) == ("blank" in options)


@pytest.mark.parametrize("options", [{"blank": True}, {"givens_only": True}])
def test_exercise_with_many_weights_is_legible(options):
    net = MLP(5, [5, 2], seed=0)
    trace = backprop(net, [1, 2, 0, -1, 0.5], [1, 0])
    [svg] = render_svgs([draw(trace, **options).source])
    assert measure_smallest_text(svg) >= 24
    assert find_defects(svg) == []
    weights = {f"{weight.data:.3g}".replace("-", "−") for weight in net.parameters()}
    assert weights <= set(list_texts(trace, **options))


def test_feature_and_target_names_are_shown(net221):
    net221.feature_names, net221.target_names = ["height", "váha"], ["risk"]
    assert {"height", "váha", "risk"} <= set(list_texts(net221))


def test_neurons_keep_their_order():
    figure = build_figure(MLP(3, [3, 2], seed=0), {})
    tops = {n.header: figure.layout.boxes[n.id].top for n in figure.view.get_scene(None).nodes}
    assert all(tops[f"hidden {a}"] < tops[f"hidden {b}"] for a, b in pairwise([4, 5, 6]))


@pytest.mark.parametrize("direction", ["LR", "TB"])
def test_wide_layers_are_elided_and_only_active_weights_are_labeled(direction):
    net = MatrixMLP(40, [30, 3], output="softmax", seed=0)
    assert list_texts(net).count("⋮") == 4
    trace = backprop(net, np.ones(40), 1)
    figure = build_figure(trace, {"compact": True, "direction": direction}, is_stepped=True)
    keys = [("xi", 53), ("dE_dy", 50), ("dE_dw", 60, 17)]
    positions = [0, *(find_position(trace, *key) for key in keys)]
    sources = [write_dot(figure, position) for position in positions]
    assert [source.count("_callout [") for source in sources] == [0, 6, 3, 1]
    assert [find_defects(svg) for svg in render_svgs(sources)] == [[]] * 4


@pytest.mark.parametrize(
    ("notation", "symbols"),
    [("course", {"y₃", "w₃₁", "w₅₀"}), ("bishop", {"z₁", "w₁₂⁽¹⁾"}), ("aima", {"a₃", "w₁₃"})],
)
def test_schematic_has_symbols_and_no_numbers(net221, notation, symbols):
    texts = list_texts(net221, detail="schematic", notation=notation, lang="cs", title="")
    assert symbols | {"1", "skrytá vrstva"} <= set(texts)
    assert not re.search(r"[02-9]", " ".join(texts))


def test_schematic_of_a_neuron_shows_sum_and_activation():
    texts = list_texts(Neuron(3, activation="sigmoid"), detail="schematic")
    assert {"Σ", "σ", "ξ", "x₁", "x₃", "w₀", "w₃"} <= set(texts)


def test_schematic_of_a_wide_network_states_the_layer_sizes():
    texts = list_texts(MatrixMLP(784, [128, 3], seed=0), detail="schematic")
    assert {"input layer (784)", "hidden layer (128)", "output layer"} <= set(texts)
    assert texts.count("⋮") == 2


@pytest.mark.parametrize(("sample_count", "expected"), [(3, "3, 5, 7"), (5, "3 … 11")])
def test_matrix_form_shows_every_sample_of_a_neuron(sample_count, expected):
    net = MLP.from_weights([[[1, 2]]], output="identity")
    trace = backprop(net, [[x + 1] for x in range(sample_count)], [0] * sample_count, form="matrix")
    [_, neuron, _] = build_figure(trace, {}, is_stepped=True).view.get_scene(1).nodes
    assert {field.name: field.text for field in neuron.fields}["ξ₂"] == expected


def test_matrix_step_highlights_the_entries_that_its_caption_elides():
    trace = backprop(MLP(9, [9, 1], seed=0), np.ones(9), 1, form="matrix")
    scene = build_figure(trace, {"detail": "full"}, is_stepped=True).view.get_scene(1)
    assert [edge.state for edge in scene.edges] == ["forward"] * 81 + ["plain"] * 9


def test_matrix_step_shows_entries_and_shapes(net221):
    trace = backprop(net221, [[1, 2], [0, 1], [3, 1]], [1, 0, 1], form="matrix", learning_rate=1)
    figure = build_figure(trace, {}, is_stepped=True)
    assert {"−0.25", "2×3", "3×3"} <= set(get_texts(figure, 1).values())
    svgs = render_svgs([write_dot(figure, position) for position in range(1, len(trace), 2)])
    assert [find_defects(svg) for svg in svgs] == [[]] * len(svgs)
    assert min(map(measure_smallest_text, svgs)) >= 24


def test_transpose_is_marked_at_the_top_of_its_matrix(net221):
    trace = backprop(net221, [1, 2], 1, form="matrix")
    elements = build_figure(trace, {}, is_stepped=True).get_elements(len(trace))
    boxes = {each.id: each.box for each in elements if isinstance(each, Text)}
    [id] = [id for id in boxes if id.endswith("_script")]
    first_entry = boxes[id.replace("script", "r0c0")]
    assert boxes[id].top == first_entry.top
    assert boxes[id].left > first_entry.right


def test_summary_callouts_have_the_terms_that_the_caption_prints():
    trace = backprop(MLP(9, [1], seed=0), range(1, 10), 1)
    texts = list_texts(trace, 1, detail="summary")
    assert {"y₁ = 1", "y₂ = 2", "y₃ = 3", "y₉ = 9"} <= set(texts)


def test_invalid_network_options_raise(net221):
    class Doubled(Neuron):
        def __call__(self, x):
            return 2 * super().__call__(x)

    with pytest.raises(ValueError, match="at most 1,000"):
        draw(MLP(1, [1] * 1200), detail="full")
    with pytest.raises(TypeError, match="pass it to backprop"):
        draw(backprop(net221, [1, 2], 1), notation="aima")
    with pytest.raises(ValueError, match="not both"):
        draw(net221, detail="full", compact=True)
    with pytest.raises(ValueError, match="every bias"):
        draw(net221, bias=False)
    with pytest.raises(ValueError, match="draw its output"):
        draw(Doubled(2))
