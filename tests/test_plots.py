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


def get_contours(ax):
    """Return the vertices of each contour line."""
    return [path.vertices for path in ax.collections[0].get_paths() if len(path.vertices)]


@pytest.mark.parametrize(
    ("loss", "compute_term"),
    [
        (None, lambda y, d: -d * np.log(y) - (1 - d) * np.log(1 - y)),
        ("squared_error", lambda y, d: (y - d) ** 2),
        (lambda y, d: (y - d) ** 4, lambda y, d: (y - d) ** 4),
    ],
)
def test_contours_are_those_of_the_historys_neuron_and_loss(loss, compute_term):
    x, d = np.array([-2, -1, 0, 1, 2]), np.array([0, 1, 0, 1, 1])
    net = MatrixMLP.from_weights([[[1, -1]]], output="sigmoid", steepness=2)
    history = train(net, x, d, 0.1, 100, loss, record_weights=True)
    contours = get_contours(plots.error_surface(x, d, {"run": history}))
    assert len(contours) > 10
    for vertices in contours:
        y = 1 / (1 + np.exp(-2 * vertices @ [np.ones(5), x]))
        errors = compute_term(y, d).sum(axis=1)
        assert_allclose(errors, errors[0], rtol=0.01)
    with pytest.raises(ValueError, match="one activation and one loss"):
        plots.error_surface(x, d, {"run": history, "line": stats.adaline(x, d)})


def test_descents_of_a_logistic_neuron_reach_the_log_odds():
    x, d = [0] * 4 + [1] * 4, [1, 0, 0, 0, 1, 1, 1, 0]
    *_, full_batch, minimum = plots.error_surface(x, d, output="sigmoid", epochs=200).lines
    for line in (full_batch, minimum):
        assert_allclose(line.get_xydata()[-1], [-math.log(3), math.log(9)], atol=1e-3)


def test_curves_of_one_probability_match_their_formulas():
    curve, maximum = plots.bernoulli_likelihood([1, 1, 0, 0, 1]).lines
    y, L = curve.get_data()
    assert_allclose(L, y**3 * (1 - y) ** 2)
    assert_allclose(maximum.get_xydata(), [[0.6, 0.03456]])
    y, log_L = plots.bernoulli_likelihood([1, 0] * 5000, log=True).lines[0].get_data()
    assert_allclose(log_L, 5000 * np.log(y - y * y))
    (p, odds), (_, logit) = (line.get_data() for line in plots.odds_and_logit().lines)
    assert_allclose([odds / (1 + odds), 1 / (1 + np.exp(-logit))], [p, p])
    p, H = plots.entropy(base=2).lines[0].get_data()
    assert_allclose(np.interp([0, 0.25, 0.5], p, H), [0, 0.811278, 1], atol=1e-6)
    q, KL = plots.kl_divergence(0.5).lines[1].get_data()
    assert_allclose(KL, -np.log(4 * q * (1 - q)) / 2, atol=1e-12)


def test_boundary_marks_the_probability_of_nine_tenths():
    net = MatrixMLP.from_weights([[[0, 9, 0]]], output="sigmoid")
    ax = plots.decision_boundary(net, [[1, 0], [-1, 1]], [1, 0], probabilities=True)
    (*_, line) = (each for each in ax.collections if list(getattr(each, "levels", ())) == [0.9])
    assert_allclose(line.get_paths()[0].vertices[:, 0], math.log(9) / 9, atol=1e-4)
    with pytest.raises(ValueError, match="from 0 to 1"):
        plots.decision_boundary(lambda X: X[:, 0], [[1, 0], [-1, 1]], [1, 0], probabilities=True)


@pytest.mark.parametrize(
    "plot",
    [
        lambda ax: plots.loss_curves([3, 2, 1], ax=ax),
        lambda ax: plots.activation(ax=ax),
        lambda ax: plots.fitted_curve(NET, X, D, ax=ax),
        lambda ax: plots.bernoulli_likelihood(D, ax=ax),
        lambda ax: plots.decision_boundary(lambda X: X[:, 0], np.eye(2), [1, 0], label="f", ax=ax),
    ],
)
def test_calls_on_one_axes_get_distinct_colors_and_labels(plot):
    ax = pyplot.subplots()[1]
    colors = {plot(ax).lines[-1].get_color() for _ in range(3)}
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(colors) == 3
    assert len(set(labels)) == len(labels) >= 3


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
    assert ax.get_legend_handles_labels()[0][-1].get_offsets().tolist() == [[1, 0]]


X, D, NET = [-1, 0, 1, 2], [0, 0, 1, 1], MatrixMLP(1, [2, 1], activation="tanh", seed=0)


@pytest.mark.parametrize(
    ("plot", "arguments", "expected"),
    [
        (plots.loss_curves, [[History([1, 0.5], validation_loss=[1, 0.7])]], "validace"),
        (plots.decision_boundary, [lambda X: X[:, 0], np.eye(2), [1, 0]], "třída 0"),
        (plots.fitted_curve, [NET, X, D], "0,5"),
        (plots.activation, ["sigmoid", [0.5, 1]], "λ = 0,5"),
        (plots.error_surface, [X, D], "váha w₁"),
        (plots.bernoulli_likelihood, [D], "věrohodnost"),
        (plots.odds_and_logit, [], "šance"),
        (plots.kl_divergence, [0.3], "P = 0,3"),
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


def test_axis_of_entropies_in_two_bases_names_no_unit():
    ax = plots.entropy(base=2)
    assert ax.get_ylabel() == "entropy (bits)"
    assert plots.entropy(ax=ax).get_ylabel() == "entropy"
