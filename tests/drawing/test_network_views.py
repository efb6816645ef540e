import re

import numpy as np
import pytest

from micrograd_cz import MLP, DAGNetwork, Layer, MatrixMLP, Neuron, backprop, draw
from micrograd_cz.drawing.elements import Curve
from micrograd_cz.drawing.views import build_figure
from tests.drawing import samples
from tests.drawing.inspection import (
    get_bernstein_matrix,
    get_texts,
    inspect_figure,
    inspect_picture,
    list_texts,
)

DETAILS = ["full", "labeled", "circuit", "summary", "schematic"]
SKIP_EDGES = {(3, 1): 0.5, (3, 2): -1, (4, 3): 2, (4, 0): 1, (5, 4): 1, (5, 1): -1, (5, 3): 0.25}


def find_position(trace, kind, j, i=0):
    return next(
        n for n, key in enumerate(trace.keys, 1) if (key.kind, key.j, key.i) == (kind, j, i)
    )


def list_numbers(figure, position):
    texts = get_texts(figure, position)
    lines = [*texts[label] for label in texts if label != "caption"]
    text = " ".join(lines).replace("−", "-")
    return [float(each) for each in re.findall(r"-?\d+\.?\d*(?:e-\d+)?", text)]


@pytest.mark.parametrize("seed", range(12))
def test_random_networks_are_legible_with_every_neuron(seed):
    trace = samples.build_random_trace(seed)
    figure = build_figure(trace, {}, is_stepped=True)
    [page] = inspect_figure(figure, [1 + 7 * seed % len(trace)])
    assert page.defects == []
    assert page.pixels >= 24
    assert figure.view.detail != "summary"


def test_lecture_networks_are_legible():
    minimum_pixels = {}
    for sizes, pixels in (([2, 1], 28), ([3, 3, 1], 24)):
        net = MLP(2, sizes, activation="sigmoid", output="sigmoid", seed=2)
        trace = backprop(net, [1, 2], 1, learning_rate=0.5, notation="bishop", lang="cs")
        pictures = draw(net), draw(trace), draw(trace, step=len(trace))
        minimum_pixels |= dict.fromkeys(pictures, pixels)
    minimum_pixels[draw(MatrixMLP(784, [28, 10], output="softmax", seed=0))] = 20
    minimum_pixels[draw(MLP(1, [1] * 1200))] = 20
    deep = backprop(MLP(2, [2] * 16 + [1], seed=0), [1, 2], 1, notation="bishop")
    minimum_pixels[draw(deep, step=1)] = 24
    for picture, expected in minimum_pixels.items():
        page = inspect_picture(picture)
        assert page.pixels >= expected
        assert page.defects == []


@pytest.mark.parametrize("detail", DETAILS)
def test_every_kind_of_network_draws_at_every_level(detail, net221):
    dag = DAGNetwork(SKIP_EDGES)
    pictures = [draw(net, detail=detail) for net in (Neuron(2), Layer(2, 2), net221, dag)]
    trace = backprop(dag, [[1, 2], [0, 1]], [1, 0], learning_rate=0.5, iterations=2, momentum=0.5)
    for position, direction in ((3, "BT"), (len(trace) // 2, "TB"), (len(trace), "RL")):
        pictures.append(draw(trace, step=position, detail=detail, direction=direction))
    assert [inspect_picture(each).defects for each in pictures] == [[]] * len(pictures)


@pytest.mark.parametrize("detail", ["full", "labeled", "circuit", "summary"])
def test_step_shows_every_number_of_its_equation_outside_the_caption(detail):
    net = MLP(2, [2, 2], activation="tanh", output="softmax", seed=1)
    X, D = [[1, 2], [-1, 0.5]], [0, 1]
    trace = backprop(net, X, D, learning_rate=0.3, momentum=0.9, weight_decay=0.1, iterations=2)
    figure = build_figure(trace, {"detail": detail}, is_stepped=True)
    for step in trace[::3]:
        shown = list_numbers(figure, step.number)
        for quantity in step.equation.operands + step.equation.results:
            assert np.isclose(shown, quantity.value, rtol=0.006, atol=1e-15).any(), step


def test_numbers_appear_at_their_step(net221):
    trace = backprop(net221, [1, 2], 1)
    position = find_position(trace, "dE_dw", 5, 3)
    is_shown = ["∂E/∂w₅₃ = −0.0625" in list_texts(trace, p) for p in (position - 1, position, None)]
    assert is_shown == [False, True, True]
    assert "∂E/∂w₅₃" not in " ".join(list_texts(trace, position - 1))


@pytest.mark.parametrize("detail", ["full", "labeled", "circuit"])
def test_zero_slope_blocks_the_gradient(detail):
    net = MLP.from_weights([[[0, 1], [0, -1]], [[0, 1, 1]]], activation="relu", output="identity")
    trace = backprop(net, [1], 3)
    figure = build_figure(trace, {"detail": detail}, is_stepped=True)
    position = find_position(trace, "slope", 3)
    before, after = figure.view.get_scene(position - 1), figure.view.get_scene(len(trace))
    assert "blocked" not in [each.state for each in (*before.nodes, *before.edges)]
    [node] = [node for node in after.nodes if node.state == "blocked"]
    assert "σ′⁽¹⁾(ξ₃) 0" in get_texts(figure, len(trace))[f"node-{node.id}"]
    assert {edge.target for edge in after.edges if edge.state == "blocked"} == {node.id}


def test_legend_does_not_reveal_whether_a_neuron_is_blocked():
    net = MLP.from_weights([[[0, 1]], [[0, 1]]], activation="relu", output="identity")
    figures = (build_figure(backprop(net, x, 3), {}, is_stepped=True) for x in (1, -1))
    first, second = (get_texts(figure, 0)["legend"] for figure in figures)
    assert first == second
    assert "blocks the gradient" in first[0]


@pytest.mark.parametrize("seed", [29, 35, 41, 45])  # edges that share a lane, and narrow gaps
def test_every_callout_is_shown_at_its_anchor_and_covers_no_other_active_edge(seed):
    trace = samples.build_random_trace(seed)
    view = build_figure(trace, {}, is_stepped=True).view
    for position in range(2, len(trace), 3):
        scene = view.get_scene(position)
        shapes = {group.label: group.elements[0] for group in view.paint(position)}
        for anchor, *_ in scene.callouts:
            box = shapes[f"callout-{anchor}"].box
            target = shapes.get(f"edge-{anchor}") or shapes[f"node-{anchor}"]
            assert measure_distance(box, target) < (100 if f"leader-{anchor}" in shapes else 16)
            others = (edge for edge in scene.edges if edge.is_highlighted and edge.id != anchor)
            assert all(measure_distance(box, shapes[f"edge-{edge.id}"]) > 0 for edge in others)


def test_every_output_of_a_deep_network_leads_to_the_error():
    figure = build_figure(backprop(MLP(1, [1, 1, 2], seed=0), [1], [1, 0]), {})
    edges = figure.view.get_scene(None).edges
    assert [edge.source for edge in edges if edge.target == "error"] == ["n4", "n5"]
    assert inspect_figure(figure)[0].defects == []


@pytest.mark.parametrize("detail", ["full", "labeled", "circuit"])
def test_callout_is_next_to_its_edge_and_marks_old_and_new(detail):
    net = MLP(3, [4, 2], activation="tanh", output="softmax", seed=1)
    trace = backprop(net, [[1, 0.5, -1], [0, 1, 2]], [1, 0])
    figure = build_figure(trace, {"detail": detail}, is_stepped=True)
    for position, key in enumerate(trace.keys, 1):
        if (key.kind, key.sample) != ("running", 1):
            continue
        groups = {group.label: group.elements for group in figure.get_elements(position)}
        [label] = [label for label in groups if label.startswith("callout-")]
        first, second = (sample.dE_dw[key.j, key.i] for sample in trace.samples)
        old, new = re.search(r"= (\S+) → (\S+)", get_texts(figure, position)[label][0]).groups()
        numbers = [float(each.replace("−", "-")) for each in (old, new)]
        assert numbers == pytest.approx([first, first + second], rel=0.006)
        anchor = label.removeprefix("callout-")
        target = (groups.get(f"edge-{anchor}") or groups[f"node-{anchor}"])[0]
        assert measure_distance(groups[label][0].box, target) < 70


def measure_distance(box, element):
    """Return the distance from `box` to a Shape, or to a Curve."""
    if isinstance(element, Curve):
        points = get_bernstein_matrix(3, 40) @ [
            element.points[index : index + 4] for index in range(0, len(element.points) - 1, 3)
        ]
    else:
        other = element.box
        points = np.clip(box.center, other[:2], (other.right, other.bottom))
    return np.linalg.norm(points - points.clip(box[:2], (box.right, box.bottom)), axis=-1).min()


def test_changed_weight_looks_changed(mazur):
    x, d = [0.05, 0.10], [0.01, 0.99]
    trace = backprop(mazur, x, d, learning_rate=0.5, digits=6)
    assert "w₃₁ = 0.15 → 0.149781" in list_texts(trace, detail="full")
    assert "w₃₁ = 0.15 → 0.1498" in list_texts(
        backprop(mazur, x, d, learning_rate=0.5), detail="full"
    )


@pytest.mark.parametrize("options", [{"blank": True}, {"givens_only": True}])
def test_exercise_shows_the_givens_and_no_result(net221, options):
    texts = list_texts(backprop(net221, [1, 2], 1, learning_rate=1, iterations=2), **options)
    assert any(text.startswith("w₃₂ = −0.25") for text in texts)
    assert not re.search(r"0\.125|0\.0625|0\.031|0\.53", " ".join(texts))
    assert any("___" in text for text in texts) == ("blank" in options)


@pytest.mark.parametrize("options", [{"blank": True}, {"givens_only": True}])
def test_exercise_with_many_weights_is_legible(options):
    net = MLP(5, [5, 2], seed=0)
    trace = backprop(net, [1, 2, 0, -1, 0.5], [1, 0])
    page = inspect_picture(draw(trace, **options))
    assert page.pixels >= 24
    assert page.defects == []
    weights = {f"{weight.data:.3g}".replace("-", "−") for weight in net.parameters()}
    assert weights <= {text.split()[-1] for text in list_texts(trace, **options)}


def test_feature_and_target_names_are_shown(net221):
    net221.feature_names, net221.target_names = ["height", "váha"], ["risk"]
    assert {"height", "váha", "risk"} <= set(list_texts(net221))


def test_neurons_keep_their_order():
    figure = build_figure(MLP(3, [3, 2], seed=0), {})
    tops = [figure.view.layout.boxes[f"n{j}"].top for j in (4, 5, 6)]
    assert tops == sorted(tops)


@pytest.mark.parametrize("direction", ["LR", "TB"])
def test_wide_layers_are_elided_and_only_active_weights_are_labeled(direction):
    net = MatrixMLP(40, [30, 3], output="softmax", seed=0)
    assert list_texts(net).count("⋮") == 2
    trace = backprop(net, np.ones(40), 1)
    figure = build_figure(trace, {"compact": True, "direction": direction}, is_stepped=True)
    keys = [("xi", 53), ("dE_dy", 50), ("dE_dw", 60, 17)]
    positions = [0, *(find_position(trace, *key) for key in keys)]
    labels = [" ".join(get_texts(figure, position)) for position in positions]
    assert [each.count("callout-") for each in labels] == [0, 6, 3, 1]
    assert [page.defects for page in inspect_figure(figure, positions)] == [[]] * 4


@pytest.mark.parametrize(
    ("notation", "symbols"),
    [
        ("course", {"y₃", "w₃₁", "w₅₀"}),
        ("bishop", {"z₁", "w₁₂⁽¹⁾"}),
        ("aima", {"a₃", "w₁₃"}),
        ("nielsen", {"a₁⁽³⁾", "b₂⁽²⁾"}),
    ],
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
    assert f"ξ₂ {expected}" in list_texts(trace, 1)


def test_matrix_step_highlights_the_entries_that_its_caption_elides():
    trace = backprop(MLP(9, [9, 1], seed=0), np.ones(9), 1, form="matrix")
    scene = build_figure(trace, {"detail": "full"}, is_stepped=True).view.get_scene(1)
    assert [edge.state for edge in scene.edges] == ["forward"] * 90 + ["plain"] * 11


def test_matrix_step_shows_entries_and_shapes(net221):
    trace = backprop(net221, [[1, 2], [0, 1], [3, 1]], [1, 0, 1], form="matrix", learning_rate=1)
    figure = build_figure(trace, {}, is_stepped=True)
    pages = inspect_figure(figure, range(1, len(trace), 3))
    assert all(text in pages[0].text for text in ("−0.25", "2×3", "3×3"))
    assert [page.defects for page in pages] == [[]] * len(pages)
    assert min(page.pixels for page in pages) >= 24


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
