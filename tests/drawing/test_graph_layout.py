"""Where the nodes of a graph are, and how legible the result is."""

import random
from itertools import combinations, pairwise, product

import pytest

from micrograd_cz import Stepper, draw
from micrograd_cz.drawing.views import build_figure
from micrograd_cz.engine import toposort
from tests.drawing import samples
from tests.drawing.inspection import inspect_figure, inspect_picture
from tests.drawing.samples import run_backward


def get_boxes(figure):
    """Return the text of each node's gate, with its box."""
    nodes = figure.view.get_scene(None).nodes
    return [(node.header[0][0].text, figure.view.layout.boxes[node.id]) for node in nodes]


def test_lecture_graphs_are_legible():
    minimum_pixels = {
        samples.build_neuron(): 32,
        samples.build_logistic_circuit(): 32,
        samples.build_softmax_loss(): 28,
        samples.build_recurrent_cell(3)[0]: 28,
        samples.build_convolution(): 28,
        samples.build_two_layer_formula(): 28,
        samples.build_mlp_loss(2, 2, 1): 28,
        samples.build_operation_chain(18): 28,
        samples.build_mlp_loss(3, 4, 4, 1): 20,
        samples.build_operation_chain(3000): 20,
    }
    for root, expected in minimum_pixels.items():
        page = inspect_picture(draw(run_backward(root)))
        assert page.pixels >= expected
        assert page.defects == []


@pytest.mark.parametrize(
    ("build_graph", "is_stepped", "pixels", "fraction"),
    [
        (lambda seed: samples.build_random_graph(seed, 20), False, 28, 0.95),
        (samples.build_random_graph, False, 24, 0.95),
        (samples.build_random_graph, True, 24, 0.9),
        (samples.build_dense_graph, False, 20, 0.95),
    ],
    ids=["small", "large", "steps", "dense"],
)
def test_random_graphs_are_legible_with_every_node(build_graph, is_stepped, pixels, fraction):
    legible_count = 0
    for seed in range(20):
        root = run_backward(build_graph(seed))
        figure = build_figure(Stepper(root) if is_stepped else root, {}, is_stepped=is_stepped)
        position = random.Random(seed).randint(1, figure.subject.step_count) if is_stepped else None
        [page] = inspect_figure(figure, [position])
        assert page.defects == []
        legible_count += page.pixels >= pixels and figure.view.detail in ("full", "circuit")
    assert legible_count >= 20 * fraction


@pytest.mark.parametrize("detail", ["full", "circuit", "labeled", "summary"])
@pytest.mark.parametrize("direction", ["LR", "RL", "TB", "BT"])
def test_steps_have_no_defects_and_edges_follow_the_direction(detail, direction):
    seed = random.Random(detail + direction).randrange(1000)
    stepper = Stepper(samples.build_random_graph(seed, 16), include_forward_pass=seed % 2 == 0)
    figure = build_figure(stepper, {"detail": detail, "direction": direction}, is_stepped=True)
    assert inspect_figure(figure, [len(stepper) // 2])[0].defects == []
    axis, sign = direction in ("TB", "BT"), -1 if direction in ("RL", "BT") else 1
    for route in figure.view.layout.routes.values():
        assert all(sign * (b[axis] - a[axis]) >= 0 for a, b in pairwise(route.points))


def test_row_ends_at_a_labeled_separator_which_the_next_row_repeats():
    figure = build_figure(run_backward(samples.build_recurrent_cell(8)[0]), {})
    boxes, edges = figure.view.layout.boxes, figure.view.get_scene(None).edges
    assert figure.view.detail == "circuit"
    assert all(boxes[edge.source].right < boxes[edge.target].left for edge in edges)
    [copy] = [text for text, _ in get_boxes(figure) if text[0] == "h" and text != "h0"]
    assert copy in ("h4", "h5")


def test_convolution_keeps_its_inputs_in_order_and_repeats_its_kernel():
    boxes = get_boxes(build_figure(run_backward(samples.build_convolution()), {}))
    inputs = sorted((box.top, text) for text, box in boxes if text[0] == "x")
    assert [text for _, text in inputs] == ["x0", "x1", "x2", "x3", "x4"]
    assert sum(text == "k1" for text, _ in boxes) == 3


@pytest.mark.parametrize("direction", ["LR", "TB"])
def test_each_frame_has_its_title(direction):
    root, groups = samples.build_recurrent_cell(3)
    figure = build_figure(run_backward(root), {"groups": groups, "direction": direction})
    [page] = inspect_figure(figure)
    assert page.defects == []
    assert all(f"t={t}" in page.text for t in (1, 2, 3))


def are_disjoint(a, b):
    return a.right < b.left or b.right < a.left or a.bottom < b.top or b.bottom < a.top


@pytest.mark.parametrize("seed", range(12))
def test_frames_of_any_groups_are_clear_of_other_frames_nodes_and_text(seed):
    root = run_backward(samples.build_random_graph(seed, 24))
    members = random.Random(seed).sample(toposort(root), 5)
    options = {
        "groups": {str(i): members[i::3] for i in range(3)},
        "detail": ["full", "circuit", "labeled"][seed % 3],
        "direction": ["LR", "RL", "TB", "BT"][seed % 4],
    }
    figure = build_figure(root, options)
    scene, boxes = figure.view.get_scene(None), figure.view.layout.boxes
    for a, b in [*combinations(scene.groups, 2), *combinations(scene.nodes, 2)]:
        assert are_disjoint(boxes[a.id], boxes[b.id])
    for group, node in product(scene.groups, scene.nodes):
        assert are_disjoint(boxes[group.id], boxes[node.id]) == (node.id not in group.node_ids)
    assert inspect_figure(figure)[0].defects == []


def test_gates_stay_in_place_between_steps():
    stepper = Stepper(samples.build_recurrent_cell(8)[0])
    figure = build_figure(stepper, {}, is_stepped=True)
    outlines = [
        {group.label: group.elements[0].box for group in frame if "node-" in group.label}
        for frame in map(figure.get_elements, range(0, len(stepper), 9))
    ]
    assert outlines == [outlines[0]] * len(outlines)
