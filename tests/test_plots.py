import math

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

from micrograd_cz import (
    DAGNetwork,
    History,
    MatrixMLP,
    Neuron,
    Value,
    diagnose_training,
    plots,
    stats,
    train,
)


@pytest.fixture(autouse=True)
def render_and_close_figures():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


def test_loss_curves_keep_names_as_text():
    runs = {"$5_$": History([9, 1, 0.1], validation_loss=[8, 2, 1]), "_b": History([3, 2])}
    ax = pyplot.subplots()[1]
    assert plots.loss_curves(runs, ax=ax) is ax
    assert [list(line.get_ydata()) for line in ax.lines] == [[9, 1, 0.1], [8, 2, 1], [3, 2]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "$5_$",
        "$5_$, validation",
        "_b",
    ]
    assert ax.get_yscale() == "log"


@pytest.mark.parametrize(
    ("weights", "output", "D"),
    [
        ([[0, 1, -1]], "sigmoid", [1, 0]),
        ([[0, 1, -1]], "identity", [1, -1]),
        ([[0, 1, 0], [0, 0, 1]], "softmax", [0, 1]),
    ],
)
def test_boundary_is_the_diagonal(weights, output, D):
    ax = plots.decision_boundary(
        MatrixMLP.from_weights([weights], output=output), [[1, 0], [0, 1]], D
    )
    line = next(each for each in ax.collections if getattr(each, "filled", None) is False)
    assert_allclose(*line.get_paths()[0].vertices.T, atol=1e-4)


def test_fitted_curve_is_the_model():
    x, y = (
        plots.fitted_curve(stats.linear_regression([1, 2], [3, 5]), [1, 2], [3, 5])
        .lines[0]
        .get_data()
    )
    assert_allclose(y, 2 * x + 1)


def test_activation_plot_shows_the_derivative():
    xi, slope = plots.activation("sigmoid", [1, 4]).lines[3].get_data()
    assert_allclose(slope, np.cosh(2 * xi) ** -2, atol=1e-12)


def test_three_descents_reach_the_minimum():
    x = np.linspace(-1, 1, 12)
    *paths, minimum = plots.error_surface(x, 2 * x + 1, epochs=60).lines
    assert [len(path.get_xdata()) for path in paths] == [721, 241, 61]
    for line in (*paths, minimum):
        assert_allclose(line.get_xydata()[-1], [1, 2], atol=1e-3)


def test_difference_error_has_an_interior_minimum():
    h, error = plots.finite_difference_error(Value.exp, 1).lines[1].get_data()
    assert 1e-7 < h[np.nanargmin(error)] < 1e-4
    assert_allclose(error[-1], math.e * (math.sinh(1) - 1))


@pytest.mark.parametrize(
    ("call", "message_pattern"),
    [
        (lambda: plots.loss_curves(History()), "one epoch"),
        (lambda: plots.decision_boundary(MatrixMLP(3, [1]), np.eye(3), [0, 1, 0]), "X has 3"),
        (lambda: plots.activation(lang="de"), "lang"),
        (lambda: plots.activation(theme="blue"), "theme"),
        (lambda: plots.error_surface(pd.Series([2, 1]).sort_values(), pd.Series([1, 2])), "index"),
        (lambda: plots.activation("tanh", 2), "sigmoid"),
        (lambda: plots.error_surface([1, 2], [1, 2], {"run": History()}), "record_weights"),
    ],
)
def test_invalid_arguments_raise_before_a_figure_opens(call, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        call()
    assert not pyplot.get_fignums()


def test_boundary_matches_columns_by_name():
    net = MatrixMLP.from_weights([[[0, 1, -2]]], output="sigmoid")
    net.feature_names = ["a", "b"]
    ax = plots.decision_boundary(net, pd.DataFrame({"b": [0, 1], "a": [1, 0]}), [1, 0])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "b")
    assert ax.collections[-1].get_offsets().tolist() == [[1, 0]]


X, D, NET = [-1, 0, 1, 2], [0, 0, 1, 1], MatrixMLP(1, [2, 1], activation="tanh", seed=0)


@pytest.mark.parametrize(
    ("plot", "arguments", "expected"),
    [
        (plots.loss_curves, [[History([1, 0.5], validation_loss=[1, 0.7])]], "validace"),
        (plots.decision_boundary, [lambda X: X[:, 0], np.eye(2), [1, 0]], "třída 0"),
        (plots.fitted_curve, [NET, X, D], "0,5"),
        (plots.activation, ["sigmoid", [0.5, 1]], "λ = 0,5"),
        (plots.error_surface, [X, D], "váha w₁"),
        (plots.finite_difference_error, [Value.sin, 1], "centrální"),
        (plots.layer_statistics, [diagnose_training(NET, X, D)], "vrstva"),
    ],
)
def test_plots_take_a_language_and_a_theme(plot, arguments, expected):
    ax = plot(*arguments, lang="cs", theme="dark")
    texts = [*ax.get_xticklabels(), ax.xaxis.label, ax.yaxis.label, *ax.get_legend().get_texts()]
    assert any(expected in text.get_text() for text in texts)
    assert max(ax.figure.get_facecolor()[:3]) < 0.2


@pytest.mark.parametrize("runs", [[[3, 2], [4, 1]], pd.DataFrame({"a": [3, 2], "b": [4, 1]})])
def test_loss_curves_take_lists_and_columns(runs):
    assert [line.get_ydata().tolist() for line in plots.loss_curves(runs).lines] == [[3, 2], [4, 1]]


def test_decision_boundary_names_one_hot_classes():
    net, D = MatrixMLP(2, [2], output="softmax", seed=0), pd.get_dummies(["cat", "dog"])
    legend = plots.decision_boundary(net, [[0, 1], [1, 0]], D).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["cat", "dog"]


def test_decision_boundary_rejects_labels_outside_the_range_of_a_sigmoid():
    with pytest.raises(ValueError, match="from 0 to 1"):
        plots.decision_boundary(MatrixMLP(2, [1], output="sigmoid"), [[0, 1], [1, 0]], [-1, 1])


def test_error_surface_reads_the_bias_first_from_each_history():
    def plot_history(net):
        history = train(net, [2], [1], 0.1, 1, record_weights=True)
        return plots.error_surface([1, 2], [0, 1], {"run": history}).lines[0].get_xydata()

    matrix_net = MatrixMLP.from_weights([[[0, 0]]], output="identity")
    for net in (matrix_net, DAGNetwork({(2, 1): 0, (2, 0): 0}, output="identity")):
        assert_allclose(plot_history(net), [[0.1, 0.2]])
    with pytest.raises(ValueError, match="pairs"):
        plot_history(Neuron(1, nonlin=False))  # its parameters are [w, b]
