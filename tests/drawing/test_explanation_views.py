import pytest

from micrograd_cz import MLP, Value, draw, explain_gradient, perturb_input
from micrograd_cz.drawing.elements import Curve
from micrograd_cz.drawing.views import build_figure
from tests.drawing.inspection import inspect_picture, list_texts
from tests.helpers import build_square_example


@pytest.mark.parametrize(("max_paths", "edge_count"), [(1, 3), (2, 4)])
def test_only_the_edges_of_the_listed_paths_are_highlighted(max_paths, edge_count):
    explanation = explain_gradient(build_square_example()[2], "a", max_paths)
    groups = build_figure(explanation, {}).get_elements(None)
    curves = [x for group in groups for x in group.elements if isinstance(x, Curve)]
    assert sum(curve.stroke == "accent" for curve in curves) == edge_count


def test_a_perturbation_shows_both_changes_in_the_language_of_its_report():
    perturbation = perturb_input(build_square_example()[2], "a", 0.5, lang="cs")
    assert {"+8", "+9", "−1,5"} <= set(list_texts(perturbation))  # L goes from 16 to 25


@pytest.mark.parametrize("explain", [explain_gradient, perturb_input])
def test_a_weight_of_a_large_network_is_legible(explain):
    net = MLP(30, [40, 10, 1], activation="tanh", seed=0)
    page = inspect_picture(draw(explain(net([0.1] * 30), net.parameters()[0])))
    assert "largestpaths" in page.text.replace(" ", "")
    assert page.pixels >= 20
    assert page.defects == []


def test_the_cause_is_in_the_caption():
    x = Value(-1, label="x")
    assert any("An inactive ReLU" in text for text in list_texts(explain_gradient(x.relu(), x)))


@pytest.mark.parametrize("explain", [explain_gradient, perturb_input])
def test_a_long_path_is_legible(explain):
    y = x = Value(0.5, label="x")
    for _ in range(100):
        y = (0.9 * y).tanh()
    page = inspect_picture(draw(explain(y, x)))
    assert page.pixels >= 20
    assert page.defects == []


def test_a_perturbation_of_a_stale_graph_has_the_current_derivatives():
    a, b, L = build_square_example()
    a.data = 3  # L = s² with s = a · b + a = −6, so ∂L/∂s = −12
    assert "−12" in " ".join(list_texts(perturb_input(L, b, 0.25)))
