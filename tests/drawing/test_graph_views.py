"""What the pictures of a graph show."""

import math
import re

import pytest

from micrograd_cz import Stepper, Value, compute_gradient, draw, losses, total
from micrograd_cz.drawing.views import build_figure
from tests.checking.mutants import load_engine
from tests.drawing import samples
from tests.drawing.inspection import get_texts, inspect_picture, list_texts
from tests.drawing.samples import make_leaves, run_backward, set_label
from tests.helpers import build_chain, build_square_example

DETAILS = ["full", "circuit", "labeled", "summary"]


def list_nodes(drawable, position=None, **options):
    """Return the lines of each node: its gate, its value and its gradient."""
    figure = build_figure(drawable, options, is_stepped=position is not None)
    return [lines for label, lines in get_texts(figure, position).items() if "node-" in label]


def list_marked_nodes(drawable, position=None):
    figure = build_figure(drawable, {}, is_stepped=position is not None)
    nodes = figure.view.get_scene(position).nodes
    return [node.header[0][0].text for node in nodes if node.state == "marked"]


def test_full_detail_shows_formulas_values_and_derivatives():
    y = samples.build_neuron()
    assert not any("∂y/∂w" in text for text in list_texts(y))
    texts = list_texts(run_backward(y))
    assert {"y = tanh(w · x + b)", "∂y/∂w = 1.57", "0.462", "∂u₁/∂w = 2"} <= set(texts)


def test_default_is_full_only_where_it_needs_one_row():
    roots = samples.build_neuron(), samples.build_logistic_circuit()
    assert [build_figure(run_backward(root), {}).view.detail for root in roots] == DETAILS[:2]


def test_numbers_constants_and_parameters_are_shown(net221):
    assert "1⋅10−7" in inspect_picture(draw(3 * Value(1e-7, label="x"))).text
    assert "0.46212" in list_texts(samples.build_neuron(), digits=5)
    assert {"w₃₁", "w₅₀", "x₁"} <= set(list_texts(losses.squared_error(net221([1, 2]), 1)))


def test_rounding_noise_is_drawn_as_zero():
    w1, w2, b = make_leaves(w1=0.5, w2=-0.3, b=0.1)
    texts = list_texts(run_backward((w1 * 1 + w2 * 2 + b).tanh() * w1))
    assert not any("e-1" in text or "e−1" in text for text in texts)


def test_accumulated_grad_is_not_named_a_derivative():
    texts = list_texts(run_backward(run_backward(samples.build_neuron())))
    assert "grad = 3.15" in texts
    assert not any("∂y/∂w" in text for text in texts)


def test_drawing_does_not_run_a_closure():
    x, calls = Value(2, label="x"), []
    y = Value(4, (x,), "square")
    y._backward = lambda: calls.append(1)
    for detail in DETAILS:
        assert any(text.endswith("4") for text in list_texts(y, detail=detail))
    assert calls == []


def test_circuit_folds_constants_and_shows_operand_order():
    a, b = make_leaves(a=2, b=3)
    root = (2 - (1 + a * b).exp() - a) / (a - b) ** 2
    headers = [lines[0] for lines in list_nodes(root, detail="circuit") if lines[0] not in "ab"]
    assert headers == ["×", "+1", "exp", "2 − (·)", "(·) − a", "a − b", "(·)²", "(·) / u₇"]
    assert ["(·)²", "u₇ = 1"] in list_nodes(root, detail="circuit")


@pytest.mark.parametrize("detail", DETAILS)
def test_no_name_of_code_appears(detail):
    logits = make_leaves(z1=2, z2=1)
    loss = samples.build_mlp_loss(2, 2, 1) + losses.cross_entropy(logits, 0, from_logits=True)
    text = " ".join(list_texts(run_backward(loss), detail=detail))
    assert [word for word in ("_", "dot", "add", "detail", '"') if word in text] == []


def test_label_that_is_a_formula_is_not_printed_twice():
    x, w = make_leaves(x=2, w=-3)
    headers = [lines[0] for lines in list_nodes(set_label(x * w, "x*w").tanh(), detail="full")]
    assert headers == ["x", "w", "x*w", "y = tanh(x*w)"]


def test_shared_leaf_has_a_copy_with_each_contribution_and_their_sum():
    w, *xs = make_leaves(w=2, a=3, b=-4, c=5)
    root = run_backward(total((w * x) ** 2 for x in xs))  # a term's derivative is 2 · w · x²
    assert [lines for lines in list_nodes(root, detail="circuit") if lines[0] == "w"] == [
        ["w", "2", contribution] for contribution in ("36", "64", "100")
    ]
    assert "∂y/∂w = 36 + 64 + 100 = 200" in list_texts(root, detail="circuit")


def test_sum_of_a_shared_leaf_grows_with_the_steps():
    w = Value(2, label="w")
    stepper = Stepper(total([3 * w, 4 * w, 5 * w]))
    sums = [list_texts(stepper, step, detail="circuit") for step in (3, 4, 6)]
    expected = "∂y/∂w = ⋯", "∂y/∂w = 5 + ⋯", "∂y/∂w = 3 + 4 + 5 = 12"
    assert [line in texts for line, texts in zip(expected, sums)] == [True] * 3


def test_leaf_is_not_repeated_if_its_grad_is_not_the_sum_of_its_uses():
    w = Value(2, label="w")
    root = run_backward(total([3 * w, 4 * w, 5 * w]))
    w.grad += 1
    assert [lines for lines in list_nodes(root, detail="circuit") if lines[0] == "w"] == [
        ["w", "2", "13"]
    ]


def test_several_results_share_their_nodes():
    a, b = make_leaves(a=2, b=3)
    u = a * b
    nodes = list_nodes([set_label(u + 1, "p"), set_label(u - b, "q")])
    assert [lines[:2] for lines in nodes][2:] == [
        ["u₁ = a · b", "6"],
        ["p = u₁ + 1", "7"],
        ["q = u₁ − b", "3"],
    ]


@pytest.mark.parametrize("position", [None, 1])
def test_node_whose_input_has_changed_is_marked(position):
    w, x = make_leaves(w=3, x=2)
    loss = run_backward((w * x - 1) ** 2)
    assert list_marked_nodes(loss) == []
    w.data -= 0.24
    drawable = loss if position is None else Stepper(loss)
    assert list_marked_nodes(drawable, position) == ["u₁ = w · x"]
    assert any("has changed" in text for text in list_texts(drawable, position))


def test_first_wrong_gradient_of_another_engine_is_marked():
    engine = load_engine("closures", ("b.grad += a.data", "b.grad = a.data"))
    x = engine(3.0, label="x")
    y = run_backward(x * x)
    assert list_marked_nodes(y) == ["x"]
    assert ["x", "3", "∂y/∂x = 3", "should be 6"] in list_nodes(y)


def test_labeled_edge_sums_the_hidden_paths():
    x = Value(0.5, label="x")
    h = set_label(x * x + x.sin(), "h")
    texts = list_texts(h.exp(), detail="labeled")
    assert f"∂h/∂x = {2 * 0.5 + math.cos(0.5):.3g}" in texts
    assert {"h = x · x + sin(x)", "y = exp(h)"} <= set(texts)


def test_labeled_edge_appears_once_its_paths_are_complete():
    x = Value(2, label="x")
    stepper = Stepper(x * x + x)
    texts = [list_texts(stepper, position, detail="labeled") for position in (3, 4)]
    assert ["∂y/∂x = 5" in each for each in texts] == [False, True]


def test_labeled_convolution_shows_every_input_and_every_term():
    root = run_backward(samples.build_convolution())
    headers = [lines[0] for lines in list_nodes(root, detail="labeled")]
    assert {f"x{i}" for i in range(5)} <= set(headers)
    terms = {f"∂y{i}/∂k0 = {x}" for i, x in enumerate(["1", "2", "−1"])}
    assert terms <= set(list_texts(root, detail="labeled"))


def test_summary_merges_similar_nodes_with_their_range():
    xs = [Value(index - 4, label=f"x{index}") for index in range(16)]
    nodes = list_nodes(run_backward(total(x.relu() for x in xs)), detail="summary")
    assert nodes[:2] == [["x (16)", "−4 … 11", "0 … 1"], ["relu (16)", "0 … 11", "1"]]


@pytest.mark.parametrize("detail", DETAILS[1:])
@pytest.mark.parametrize(("lang", "word"), [("en", "Hidden"), ("cs", "Skryto")])
def test_hint_about_detail_is_in_the_repr_and_not_in_the_file(detail, lang, word):
    picture = draw(samples.build_two_layer_formula(), detail=detail, lang=lang)
    assert word in repr(picture)
    assert 'detail="' in repr(picture)
    assert word not in inspect_picture(picture).text


def test_step_shows_its_equation_and_one_backward_edge():
    stepper = Stepper(build_square_example()[2])
    stepper.run(until="a")
    page = inspect_picture(draw(stepper))
    assert "∂L∂a+=∂L∂u⋅∂u∂a=(−8)⋅(−3)=24,so∂L∂a=16" in page.text
    assert ["b", "−3", "–"] in list_nodes(stepper, stepper.position)
    scene = build_figure(stepper, {}, is_stepped=True).view.get_scene(stepper.position)
    assert [edge.state for edge in scene.edges if edge.state != "plain"] == ["backward"]


@pytest.mark.parametrize("detail", DETAILS)
def test_step_shows_its_numbers_outside_the_caption(detail):
    stepper = Stepper(samples.build_two_layer_formula())
    figure = build_figure(stepper, {"detail": detail}, is_stepped=True)
    for step in stepper:
        texts = get_texts(figure, step.number)
        words = " ".join([*texts[label] for label in texts if label != "caption"]).split()
        for number in (step.upstream, step.local, step.total):
            assert f"{number:.3g}".replace("-", "−") in words


def test_forward_pass_reveals_values_step_by_step():
    stepper = Stepper(samples.build_neuron(), include_forward_pass=True)
    assert ["0.462" in list_texts(stepper, step) for step in (2, 3)] == [False, True]


def test_forward_mode_shows_tangents():
    stepper = Stepper(samples.build_neuron(), mode="forward", wrt="w")
    texts = list_texts(stepper, len(stepper))
    assert f"y\N{COMBINING DOT ABOVE} = {2 * (1 - math.tanh(0.5) ** 2):.3g}" in texts
    assert any("with respect to w" in text for text in texts)


def test_gradient_graph_is_drawn():
    x = Value(0.5, label="x")
    page = inspect_picture(draw(run_backward(compute_gradient((x * x).sin(), x))))
    assert "∂y∂x=" in page.text
    assert page.defects == []


@pytest.mark.parametrize("detail", DETAILS)
def test_blank_graph_shows_only_the_leaves(detail):
    root = run_backward(samples.build_recurrent_cell(3)[0])
    text = " ".join(list_texts(root, blank=True, detail=detail))
    assert {"0.4"} <= set(re.findall(r"\d\.\d+", text)) <= {"0.9", "0.4", "0.3"}


def test_large_graph_needs_a_summary_or_a_depth():
    _, root = build_chain(5000)
    with pytest.raises(ValueError, match="depth="):
        draw(root, detail="full")
    assert len(list_nodes(root, depth=2)) == 4
    assert "depth=None" in repr(draw(root, depth=2))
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
        ({"groups": {"a": ["w"], "b": ["w"]}}, ValueError, "only one of groups"),
        ({"groups": {"a": [Value(1)]}}, ValueError, "groups"),
        ({"groups": ["w"]}, TypeError, "groups"),
        ({"step": 9}, ValueError, "from 0 to 5"),
    ],
)
def test_invalid_options_raise(options, error_type, message_pattern):
    with pytest.raises(error_type, match=message_pattern):
        draw(samples.build_neuron(), **options)


def test_unsupported_object_raises():
    with pytest.raises(TypeError, match="a Value"):
        draw(3)


def test_title_omits_the_zero_that_sum_starts_with():
    a, b = samples.make_leaves(a=1, b=2)
    assert "y = a² + b²" in list_texts(sum([a**2, b**2]))
