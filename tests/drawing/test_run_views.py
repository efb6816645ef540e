"""The frames of a training run, read from their display lists and from their PDF text."""

import math

import numpy as np
import pandas as pd
import pytest
from pdfminer.high_level import extract_text
from pytest import approx

from micrograd_cz import (
    DAGNetwork,
    MatrixMLP,
    Module,
    Value,
    cli,
    datasets,
    draw,
    record_training,
    save_steps,
)
from micrograd_cz.drawing.elements import Curve, Markers, Raster, Shape, TextBox
from micrograd_cz.drawing.views import build_figure
from tests.drawing.inspection import inspect_picture

X, D = datasets.make_moons(30)


class Plane(Module):
    def __init__(self):
        self.w = [Value(0.1), Value(-0.2)]

    def __call__(self, x):
        return self.w[0] * x[0] + self.w[1] * x[1]

    def parameters(self):
        return self.w


def record(net, inputs=X, targets=D, learning_rate=0.01, epochs=4, **options):
    return record_training(net, inputs, targets, learning_rate, epochs, **options)


def make_classifier(*sizes, activation="tanh"):
    output = "sigmoid" if sizes[-1] == 1 else "softmax"
    return MatrixMLP(sizes[0], sizes[1:], activation=activation, output=output, seed=0)


def find_elements(drawable, label, kind, step=None):
    groups = build_figure(drawable, {}, is_stepped=True).get_elements(step)
    elements = [*group.elements for group in groups if label in (group.label, None)]
    return [element for element in elements if isinstance(element, kind)]


def read_text(drawable, **options):
    page = inspect_picture(draw(drawable, **options))
    assert (page.defects, page.pixels >= 24) == ([], True)
    return page.text


def read_levels(raster):
    """Return each pixel's opacity, negative where it is bluish."""
    pixels = np.frombuffer(raster.pixels, np.uint8).reshape(raster.row_count, -1, 4).astype(int)
    return pixels[..., 3] * np.sign(pixels[..., 0] - pixels[..., 2])


@pytest.mark.parametrize(
    "net",
    [
        MatrixMLP.from_weights(
            [[[0, 0, 3], [0, -3, 0]], [[0, 2, 0]]], activation="tanh", output="sigmoid"
        ),
        DAGNetwork({(3, 2): 3, (4, 1): -3, (5, 3): 2, (5, 4): 0, (5, 1): 0}, "tanh"),
    ],
)
def test_heat_maps_have_the_sign_of_each_neurons_output(net):
    run = record(net, [[-1, -1], [1, 1]], [0, 1])
    x1, x2, y3, y4 = map(read_levels, find_elements(run, "neuron", Raster, step=0))
    (output,) = map(read_levels, find_elements(run, "output", Raster, step=0))
    corners = [
        np.sign(each[:: len(each) - 1, :: len(each) - 1]) for each in (x1, x2, y3, y4, output)
    ]
    right, top = [[-1, 1], [-1, 1]], [[1, 1], [-1, -1]]
    assert np.array_equal(corners, [right, top, top, np.negative(right), top])


def test_each_sample_lies_on_the_color_that_the_network_gives_it():
    inputs, classes = datasets.make_circles(60, class_count=3)
    run = record(make_classifier(2, 12, 3), inputs, classes, 0.05, 300, optimizer="adam")
    assert run[-1].accuracy == 1
    (raster,) = find_elements(run, "output", Raster)
    pixels = np.frombuffer(raster.pixels, np.uint8).reshape(raster.row_count, -1, 4)
    hues = []
    for markers in find_elements(run, "samples", Markers):
        cells = (np.array(markers.centers) - raster.box[:2]) / raster.box[2:] * raster.row_count
        colors = pixels[*cells.astype(int).T[::-1], :3]
        hues.append(np.bincount(colors.argmax(axis=1), minlength=3).tolist())
    assert hues == [[0, 0, 20], [20, 0, 0], [0, 20, 0]]  # blue, orange and green


def test_weights_have_one_scale_for_the_whole_run():
    net = MatrixMLP.from_weights([[[0, -2, 0]]], output="identity")
    run = record(net, [[0, 1], [0, -1]], [9, -9], 0.1, 20)  # only the second weight changes
    first, last = (find_elements(run, "weights", Curve, step) for step in (0, 20))
    assert first[0] == last[0]
    assert first[1].stroke_width < first[0].stroke_width < last[1].stroke_width
    assert last[0].stroke != last[1].stroke


def test_cursor_lies_on_the_loss_curve():
    run = record(make_classifier(2, 3, 1), epochs=50, frame_count=6)
    curve = max(find_elements(run, "loss", Curve), key=lambda each: len(each.points))
    for step, frame in enumerate(run):
        (cursor,) = find_elements(run, "cursor", Markers, step)
        assert cursor.centers[0] == approx(curve.points[3 * frame.epoch], abs=0.2)


def test_frame_states_its_numbers_in_its_language():
    line = MatrixMLP.from_weights([[[0, 0]]], output="identity")
    run = record(line, [0], [2], 0.5, 2, validation=([0], [3]))
    assert "Epoch1of2" in read_text(run, step=1)
    assert "E=0,125(validace1,12)" in read_text(run, lang="cs")


def test_wide_and_deep_network_is_elided_without_overlap():
    run = record(make_classifier(2, 40, *[3] * 9, 2), epochs=1)
    boxes = [each.box for each in find_elements(run, "neurons", Shape)]
    assert len(boxes) < 50
    assert not any(a.contains(b.center) for a in boxes for b in boxes if a != b)
    assert "+33" in read_text(run)


@pytest.mark.parametrize("seed", range(12))
def test_random_run_is_drawn_inside_its_frame(seed):
    rng = np.random.default_rng(seed)
    n, m, is_classifier = 1 + seed % 3, 1 + 2 * (seed // 3 % 2), seed >= 6
    inputs = rng.normal(size=(30, n)) * 10 ** rng.uniform(-3, 0)
    hidden = rng.integers(1, 7, rng.integers(3)).tolist()
    net = make_classifier(n, *hidden, m) if is_classifier else MatrixMLP(n, [*hidden, m], seed=0)
    targets = np.arange(30) % max(m, 2) if is_classifier else rng.normal(size=(30, m))
    run = record(net, inputs, targets, 1e-3, validation=(inputs[:5], targets[:5]))
    size = build_figure(run, {}).view.arrange(None)
    points = [*each.points for each in find_elements(run, None, Curve)]
    points += [*each.centers for each in find_elements(run, None, Markers)]
    assert all(0 <= x <= size.width and 0 <= y <= size.height for x, y in points)
    assert bool(find_elements(run, "neuron", Raster)) == (n == 2)
    assert bool(find_elements(run, "neuron", Curve)) == (n == 1)
    assert ("accuracy" in read_text(run, theme=("dark", "print")[seed % 2])) == is_classifier


def test_output_that_is_undefined_on_the_axes_is_left_blank():
    run = record(DAGNetwork({(2, 1): 1, (3, 2): 1}, "log", "identity"), [0.01, 9], [0, 2], 0.001)
    assert find_elements(run, "output", Curve) == []
    assert "Epoch4of4" in read_text(run)


def test_long_column_names_stay_inside_the_frame():
    frame = pd.DataFrame(X, columns=["income in $ <b> " * 5, "the second feature " * 5])
    assert "incomein$<b>" in read_text(record(make_classifier(2, 1), frame, epochs=1000))


def test_custom_module_shows_its_output_and_loss():
    run = record(Plane(), targets=2 * D - 1)
    assert len(find_elements(run, None, Raster)) == 1
    assert find_elements(run, "weights", Curve) == []


@pytest.mark.parametrize("learning_rate", [3, 1e200])
def test_divergence_is_named_in_the_last_frame(learning_rate):
    with pytest.warns(RuntimeWarning):
        run = record(MatrixMLP(2, [1], seed=0), learning_rate=learning_rate, epochs=500)
    assert "diverged" in read_text(run)
    assert all(map(math.isfinite, np.ravel(find_elements(run, "loss", Curve)[-1].points)))


def test_runs_side_by_side_are_named_by_their_differences():
    runs = [record(make_classifier(2, 3, 1, activation=name)) for name in ("tanh", "relu")]
    runs.append(record(make_classifier(2, 3, 1), epochs=2))
    texts = [box.lines[0][0].text for box in find_elements(runs, "metrics", TextBox)]
    assert texts[::4] == ["run 1, tanh", "run 2, relu", "run 3, tanh"]  # two have equal settings
    assert [box.lines[0][0].text for box in find_elements(runs[:2], "metrics", TextBox)][::4] == [
        "tanh",
        "relu",
    ]
    assert texts[1::4] == ["Epoch 4 of 4", "Epoch 4 of 4", "Epoch 2 of 2"]
    assert "$a$<b>" in read_text({"$a$<b>": runs[0], "c": runs[1]})
    with pytest.raises(ValueError, match="at most 4"):
        draw(runs * 2)
    with pytest.raises(TypeError, match="does not apply"):
        draw(runs, detail="full")


@pytest.mark.parametrize("name", ["a.html", "a.gif", "a.pdf", "a.tex", "a.pptx", "frames"])
def test_each_deck_format_takes_a_run(name, tmp_path):
    save_steps(record(make_classifier(2, 1), epochs=1), tmp_path / name)
    assert (tmp_path / name).stat().st_size
    if name == "a.pdf":
        pages = extract_text(tmp_path / name).split("\f")
        assert [f"Epoch {k} of 1" in page for k, page in enumerate(pages)] == [True, True, False]
    if name == "frames":
        assert len([*(tmp_path / name).glob("*.png")]) == 2


@pytest.mark.parametrize(("dataset", "sizes"), [("circles", "2-4-1"), ("xor", "2-4-2")])
def test_command_learns_with_its_defaults(dataset, sizes, tmp_path, capsys):
    assert cli.main(["train", dataset, sizes, "-o", str(tmp_path / "run.pdf")]) == 0
    assert "accuracy 1" in capsys.readouterr().out
    assert "accuracy 100%" in extract_text(tmp_path / "run.pdf")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("rings 2-1", "circles"), ("xor 3-1", "2 inputs"), ("xor 2-3", "2 classes")],
)
def test_command_names_an_invalid_argument(arguments, expected, capsys):
    assert cli.main(["train", *arguments.split()]) == 2
    assert expected in capsys.readouterr().err


def test_softmax_neuron_has_the_color_of_its_class():
    net = MatrixMLP.from_weights([[[0, 5, 0], [0, -5, 0], [0, 0, 5]]], output="softmax")
    run = record(net, epochs=0)

    def read_colors(raster):
        return {tuple(rgb) for rgb in np.frombuffer(raster.pixels, np.uint8).reshape(-1, 4)[:, :3]}

    neuron_colors = [read_colors(each) for each in find_elements(run, "neuron", Raster)[2:]]
    (output,) = find_elements(run, "output", Raster)
    assert [len(colors) for colors in neuron_colors] == [1, 1, 1]
    assert set.union(*neuron_colors) == read_colors(output)
