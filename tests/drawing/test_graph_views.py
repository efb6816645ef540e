import math
import re

import pytest

from micrograd_cz import Stepper, Value, compute_gradient, draw, losses, total
from micrograd_cz.drawing.elements import Curve, Text
from micrograd_cz.drawing.views import build_figure
from micrograd_cz.drawing.writers.dot import write_dot
from micrograd_cz.engine import toposort
from tests.drawing import samples
from tests.drawing.inspection import (
    SVG,
    find_defects,
    get_texts,
    list_texts,
    measure_smallest_text,
    render_svgs,
)
from tests.helpers import build_chain, build_square_example

DETAILS = ["full", "circuit", "labeled", "summary"]


def run_backward(root):
    root.backward()
    return root


def get_nodes(drawable, position=None, **options):
    figure = build_figure(drawable, options, is_stepped=position is not None)
    return {node.header: node for node in figure.view.get_scene(position).nodes}


def test_lecture_graphs_are_legible(renderer):
    minimum_pixels = {
        samples.build_neuron(): 30,
        samples.build_logistic_circuit(): 24,
        samples.build_softmax_loss(): 24,
        samples.build_two_layer_formula(): 24,
        samples.build_mlp_loss(2, 2, 1): 24,
        samples.build_operation_chain(18): 24,
        samples.build_mlp_loss(3, 4, 4, 1): 20,
        samples.build_mlp_loss(2, 16, 16, 1): 20,
        samples.build_operation_chain(3000): 20,
    }
    svgs = render_svgs([draw(run_backward(root)).source for root in minimum_pixels])
    for svg, expected in zip(svgs, minimum_pixels.values()):
        assert measure_smallest_text(svg) >= expected
        assert find_defects(svg) == []


def test_random_graphs_are_legible_with_every_labeled_node():
    builders = samples.build_random_graph, samples.build_dense_graph
    roots = [run_backward(build(seed)) for build in builders for seed in range(10)]
    figures = [build_figure(root, {}) for root in roots]
    svgs = render_svgs([write_dot(figure, None) for figure in figures])
    legible_count = 0
    for root, figure, svg in zip(roots, figures, svgs):
        assert find_defects(svg) == []
        assert measure_smallest_text(svg) >= 20
        text = " ".join(t for id, t in get_texts(figure).items() if not id.startswith("title"))
        has_labels = all(node.label in text for node in toposort(root))
        legible_count += (
            has_labels and figure.view.detail != "summary" and measure_smallest_text(svg) >= 24
        )
    assert legible_count >= 19


@pytest.mark.parametrize("detail", DETAILS)
def test_steps_have_no_defects_in_any_direction(detail):
    sources = []
    for seed, direction in enumerate(["LR", "RL", "TB", "BT"]):
        stepper = Stepper(samples.build_random_graph(seed, 14), include_forward_pass=seed == 1)
        sources.append(
            draw(stepper, step=len(stepper) // 2, detail=detail, direction=direction).source
        )
    assert [find_defects(svg) for svg in render_svgs(sources)] == [[]] * 4


def test_full_detail_shows_formulas_values_and_derivatives():
    y = samples.build_neuron()
    assert "∂y/∂w" not in list_texts(y)
    texts = list_texts(run_backward(y))
    assert {"y = tanh(w · x + b)", "∂y/∂w", "1.57", "0.462", "∂u₁/∂w = 2"} <= set(texts)
    assert not any("Hidden" in text for text in texts)


def test_numbers_constants_and_parameters_are_shown(net221):
    x = Value(1e-7, label="x")
    assert {"1e-7", "3"} <= set(list_texts(3 * x))
    assert "0.46212" in list_texts(samples.build_neuron(), digits=5)
    assert {"w₃₁", "w₅₀", "x₁"} <= set(list_texts(losses.squared_error(net221([1, 2]), 1)))
    assert draw(x * x).source.count("n0 -> n1") == 2


def test_rounding_noise_is_drawn_as_zero():
    w1, w2, b = samples.make_leaves(w1=0.5, w2=-0.3, b=0.1)
    texts = list_texts(run_backward((w1 * 1 + w2 * 2 + b).tanh() * w1))
    assert not any("e-1" in text for text in texts)


def test_accumulated_grad_is_not_named_a_derivative():
    texts = list_texts(run_backward(run_backward(samples.build_neuron())))
    assert "grad" in texts
    assert "∂y/∂w" not in texts


def test_drawing_does_not_run_a_closure():
    x, calls = Value(2, label="x"), []
    y = Value(4, (x,), "square")
    y._backward = lambda: calls.append(1)
    for detail in DETAILS:
        assert "4" in list_texts(y, detail=detail)
    assert calls == []


def test_softmax_with_cross_entropy_is_seven_nodes():
    scene = build_figure(run_backward(samples.build_softmax_loss()), {}).view.get_scene(None)
    assert len(scene.nodes) == 7
    logits = {node.id for node in scene.nodes if node.header in ("z1", "z2", "z3")}
    assert len({(edge.source, edge.target) for edge in scene.edges if edge.source in logits}) == 9


def test_circuit_folds_constants_and_shows_operand_order():
    a, b = samples.make_leaves(a=2, b=3)
    headers = get_nodes(((1 + a * b).exp() - a) / b, detail="circuit")
    assert set(headers) == {"a", "b", "×", "1 + u", "u₃: exp", "u₄ = u₃ − a", "y = u₄ / b"}


def test_default_is_a_circuit_where_full_would_wrap_a_bundle_of_edges():
    figure = build_figure(run_backward(samples.build_mlp_loss(2, 2, 1)), {})
    boxes, edges = figure.layout.boxes, figure.view.get_scene(None).edges
    assert figure.view.detail == "circuit"
    assert all(boxes[edge.source].right < boxes[edge.target].left for edge in edges)


def test_long_operand_is_abbreviated_and_keeps_its_position():
    node, bias = samples.make_leaves(x=1, b=0.5)
    for index in range(28):
        node = samples.set_label(bias - node if index % 2 else node - bias, f"temperature{index}")
    headers = {header.replace("\n", " ") for header in get_nodes(run_backward(node))}
    assert {"temperature4 = u − b", "temperature5 = b − u"} <= headers


def test_circuit_of_the_minimum_size_is_preferred_to_merged_ranks():
    root = run_backward(samples.build_operation_chain(64))
    for index, node in enumerate(toposort(root)):
        node.label = "" if node.is_constant else f"h{index}"
    figure = build_figure(root, {})
    assert figure.view.detail == "circuit"
    assert 20 <= figure.text_pixels < 24


def test_labeled_edge_sums_the_hidden_paths():
    x = Value(0.5, label="x")
    h = samples.set_label(x * x + x.sin(), "h")
    texts = list_texts(h.exp(), detail="labeled")
    assert f"∂h/∂x = {2 * 0.5 + math.cos(0.5):.3g}" in texts
    assert {"h = x · x + sin(x)", "y = exp(h)"} <= set(texts)


def test_labeled_edge_appears_once_its_paths_are_complete():
    x = Value(2, label="x")
    stepper = Stepper(x * x + x)
    texts = [list_texts(stepper, position, detail="labeled") for position in (3, 4)]
    assert ["∂y/∂x = 5" in each for each in texts] == [False, True]


def test_labeled_weight_is_written_on_its_edge():
    root = run_backward(samples.build_two_layer_formula())
    v1 = next(node for node in toposort(root) if node.label == "v1")
    assert "v1" not in get_nodes(root, detail="labeled")
    assert f"v1 = 1.5\u2003∂L/∂v1 = {v1.grad:.3g}".replace("-", "−") in list_texts(
        root, detail="labeled"
    )


def test_summary_merges_similar_nodes_with_their_range():
    xs = [Value(index - 4, label=f"x{index}") for index in range(16)]
    nodes = get_nodes(run_backward(total(x.relu() for x in xs)), detail="summary")
    assert [field.text for field in nodes["16 × relu"].fields] == ["0 … 11", "1"]
    assert [field.text for field in nodes["16 × x"].fields] == ["−4 … 11", "0 … 1"]


@pytest.mark.parametrize("detail", DETAILS[1:])
def test_notice_names_the_option_that_shows_more(detail):
    for lang, word in (("en", "Hidden"), ("cs", "Skryto")):
        texts = list_texts(samples.build_two_layer_formula(), detail=detail, lang=lang)
        assert any(re.search(f'{word}: .* detail="(full|circuit)"', text) for text in texts)


def test_step_shows_its_equation_and_one_backward_edge(renderer):
    stepper = Stepper(build_square_example()[2])
    stepper.run(until="a")
    picture = draw(stepper)
    [svg] = render_svgs([picture.source])
    text = "".join(each.text for each in svg.iter(SVG + "text")).replace("\u00a0", " ")
    assert "∂L/∂a += ∂L/∂u · ∂u/∂a = (−8) · (−3) = 24, so ∂L/∂a = 16" in text
    assert "–" in list_texts(stepper, stepper.position)
    assert picture.source.count("dir=back") == 1
    assert find_defects(svg) == []


@pytest.mark.parametrize("detail", DETAILS)
def test_step_shows_its_numbers_outside_the_caption(detail):
    stepper = Stepper(samples.build_two_layer_formula())
    figure = build_figure(stepper, {"detail": detail}, is_stepped=True, has_caption=False)
    for step in stepper:
        words = " ".join(get_texts(figure, step.number).values()).split()
        for number in (step.upstream, step.local, step.total):
            assert f"{number:.3g}".replace("-", "−") in words


@pytest.mark.parametrize("detail", DETAILS)
def test_frames_share_one_layout(detail):
    stepper = Stepper(samples.build_two_layer_formula())
    figure = build_figure(stepper, {"detail": detail}, is_stepped=True)
    frames = [figure.get_elements(position) for position in range(0, len(stepper), 5)]
    header_boxes = [
        [e.box for e in frame if isinstance(e, Text) and "_h" in e.id] for frame in frames
    ]
    edge_ids = [{e.id for e in frame if isinstance(e, Curve)} for frame in frames]
    assert header_boxes == [header_boxes[0]] * len(frames)
    assert edge_ids == [edge_ids[0]] * len(frames)


def test_forward_pass_reveals_values_step_by_step():
    stepper = Stepper(samples.build_neuron(), include_forward_pass=True)
    assert ["0.462" in list_texts(stepper, position) for position in (0, 2, 3)] == [
        False,
        False,
        True,
    ]


def test_forward_mode_shows_tangents_and_forward_edges():
    stepper = Stepper(samples.build_neuron(), mode="forward", wrt="w")
    texts = list_texts(stepper, len(stepper))
    assert {f"{2 * (1 - math.tanh(0.5) ** 2):.3g}"} <= set(texts)
    assert any("with respect to w" in text for text in texts)
    assert "dir=back" not in draw(stepper, step=1).source


def test_gradient_graph_is_drawn():
    x = Value(0.5, label="x")
    [svg] = render_svgs([draw(run_backward(compute_gradient((x * x).sin(), x))).source])
    assert any(each.text.startswith("∂y/∂x") for each in svg.iter(SVG + "text"))
    assert find_defects(svg) == []


def test_blank_graph_shows_only_the_leaves():
    texts = list_texts(samples.build_neuron(), blank=True)
    assert {"0.5", "2", "−0.5", "_____"} <= set(texts)
    assert not any("0.462" in text or "0.786" in text for text in texts)


def test_large_graph_needs_a_summary_or_a_depth():
    _, root = build_chain(5000)
    with pytest.raises(ValueError, match="depth="):
        draw(root, detail="full")
    assert draw(root, depth=2).source.count(" -> ") == 4
    assert any("depth=None" in text for text in list_texts(root, depth=2))
    assert build_figure(root, {}).view.detail == "summary"


@pytest.mark.parametrize(
    ("options", "error_type", "message_pattern"),
    [
        ({"colour": 1}, TypeError, "no option colour"),
        ({"direction": "up"}, ValueError, "TB"),
        ({"detail": "tiny"}, ValueError, "full, circuit, labeled, summary, schematic"),
        ({"detail": "schematic"}, ValueError, "draws a network"),
        ({"theme": "blue"}, ValueError, "light, dark, print"),
        ({"transparent": "yes"}, TypeError, "True or False"),
        ({"notation": "aima"}, TypeError, "does not apply"),
        ({"depth": -1}, ValueError, "depth"),
        ({"step": 9}, ValueError, "from 0 to 5"),
    ],
)
def test_invalid_options_raise(options, error_type, message_pattern):
    with pytest.raises(error_type, match=message_pattern):
        draw(samples.build_neuron(), **options)


def test_unsupported_object_raises():
    with pytest.raises(TypeError, match="a Value"):
        draw(3)
