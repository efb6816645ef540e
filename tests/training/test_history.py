import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import MLP, History, MatrixMLP, train
from tests.helpers import assert_same_weights

XOR_X, XOR_D = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["a", "b"])
TARGET = 3 * FRAME.a - 2 * FRAME.b


@pytest.mark.parametrize("reduction", ["sum", "mean"])
def test_default_rate_steps_by_the_gradient_of_the_mean(reduction):
    net = MatrixMLP.from_weights([[[0, 0, 0]]], output="identity")
    train(net, FRAME, TARGET, epochs=1, reduction=reduction)
    assert_allclose(net.weights()[0][0], 0.1 * np.array([TARGET.mean(), *(TARGET @ FRAME / 100)]))


@pytest.mark.parametrize("batch_size", [None, 1, 7])
def test_default_regressions_improve_on_standard_normal_data(batch_size):
    for seed in range(5):
        net = MatrixMLP(2, [1], seed=seed)
        history = train(net, FRAME, TARGET, batch_size=batch_size, seed=seed)
        assert history.loss[-1] < 0.1 * history.loss[0]
        assert not (history.diverged or history.stalled)


@pytest.mark.parametrize(("scale", "epochs"), [(4.5, 20), (10, 20), (1e12, 20), (10, 1), (5, 2)])
def test_divergence_at_the_default_rate_raises_and_changes_nothing(scale, epochs):
    net = MatrixMLP(2, [1], seed=0)
    initial_weights = net.weights()
    with pytest.raises(
        FloatingPointError, match=r"diverged.*Scale the inputs.*below 0\.001\..*unchanged"
    ):
        train(net, FRAME * scale, TARGET, epochs=epochs)
    assert_same_weights(net.weights(), initial_weights)
    assert net.feature_names is None


def test_divergence_at_an_explicit_rate_warns_and_keeps_the_numbers():
    net = MatrixMLP.from_weights([[[0, 0]]], output="identity")
    with pytest.warns(RuntimeWarning, match="diverged") as warnings:
        history = train(net, [0], [1], 3, 10)
    assert warnings[0].filename == __file__
    assert net.weights()[0][0, 0] == 1 - (-2) ** 10
    assert history.diverged
    assert "diverged" in repr(history)


def test_explosion_counts_as_divergence_until_the_loss_recovers():
    assert History(loss=[50, 1e6, 1e4, 200], chance_loss=40).diverged
    assert not History(loss=[50, 1e6, 1e4, 20], chance_loss=40).diverged


def test_noise_around_an_optimum_is_not_divergence():
    net, rng = MatrixMLP(2, [1], seed=0), np.random.default_rng(0)
    noisy_target = TARGET + rng.normal(size=100)
    train(net, FRAME, noisy_target, epochs=200)
    for seed in range(10):
        assert not train(net, FRAME, noisy_target, batch_size=1, epochs=6, seed=seed).diverged


@pytest.mark.parametrize("epochs", [20, 100, 1000])
def test_xor_run_that_ends_at_chance_says_so(epochs):
    histories = [train(MLP(2, [2, 1], seed=s), XOR_X, XOR_D, epochs=epochs) for s in range(10)]
    says_chance = ["at chance" in repr(history) for history in histories]
    assert says_chance == [history.loss[-1] >= 0.49 for history in histories]
    assert sum(says_chance) >= 5


def test_flat_loss_slightly_below_chance_is_stalled_only_with_chance_accuracy():
    levels = {"loss": [0.96] * 8, "chance_loss": 1, "chance_accuracy": 0.5}
    assert History(accuracy=[0.5] * 8, **levels).stalled
    assert not History(accuracy=[0.6] * 8, **levels).stalled


def test_stalled_run_says_so():
    net = MLP.from_weights([[[-1, -1, -1]] * 2, [[0, 1, 1]]], activation="relu", output="identity")
    history = train(net, XOR_X, XOR_D, 0.1, 50)
    assert history.loss[-1] == approx(history.chance_loss) == 0.5
    assert history.stalled
    assert "stalled at chance" in repr(history)
    assert train(net, XOR_X, [-1, 1, 1, -1], 0.1, 50, lambda y, d: (1 - d * y).relu()).stalled


@pytest.mark.parametrize(
    ("output", "size", "D", "loss", "expected"),
    [
        ("sigmoid", 1, [0, 0, 0, 1], None, -3 * math.log(0.75) - math.log(0.25)),
        ("softmax", 3, [0, 0, 2, 2], None, math.log(2)),
        ("softmax", 2, np.eye(2)[[0, 0, 1, 1]], None, math.log(2)),
        ("softmax", 2, [0, 0, 1, 1], "squared_error", 1),
        ("identity", 1, [1, 1, 5, 5], "mean_squared_error", 2),
    ],
)
def test_chance_loss_is_that_of_the_best_constant(output, size, D, loss, expected):
    net = MatrixMLP(2, [size], output=output, seed=0)
    assert train(net, XOR_X, D, epochs=1, loss=loss).chance_loss == approx(expected)


def test_history_names_the_loss_and_the_reduction():
    history = train(MatrixMLP(2, [1], output="sigmoid", seed=0), XOR_X, XOR_D, epochs=1)
    assert (history.loss_name, history.reduction) == ("binary_cross_entropy", "sum")
    assert "sum of binary_cross_entropy" in repr(history)
    assert repr(history).startswith("History(1 epoch:")


@pytest.mark.parametrize("seed", range(10))
def test_rate_beyond_the_stability_limit_warns_within_five_epochs(seed):
    inputs = np.column_stack([np.ones(100), FRAME])
    stability_limit = 2 / np.linalg.eigvalsh(inputs.T @ inputs).max()
    with pytest.warns(RuntimeWarning, match="diverged"):
        history = train(MLP(2, [1], seed=seed), FRAME, TARGET, 1.5 * stability_limit, 5)
    assert history.diverged
    assert not train(MLP(2, [1], seed=seed), FRAME, TARGET, 0.99 * stability_limit, 5).diverged


@pytest.mark.parametrize("engine", ["matrix", "traced", "scalar"])
def test_divergence_in_the_only_update_warns(engine):
    net = MLP(2, [1], seed=0)
    with pytest.warns(RuntimeWarning, match="diverged"):
        history = train(net, FRAME * 100, TARGET, 0.005, 1, engine=engine)
    errors = net.predict(FRAME * 100)[:, 0] - TARGET
    assert history.final_loss == approx(0.5 * (errors**2).sum())


@pytest.mark.parametrize("engine", ["auto", "scalar"])
def test_divergence_in_the_only_update_of_a_branching_loss_warns(engine):
    net, loss = MLP(2, [1], seed=0), lambda y, d: max(y - d, d - y) ** 2
    with pytest.warns(RuntimeWarning, match="diverged"):
        history = train(net, FRAME * 100, TARGET, 0.5, 1, loss, engine=engine)
    errors = net.predict(FRAME * 100)[:, 0] - TARGET
    assert (history.engine, history.final_loss) == ("scalar", approx((errors**2).mean()))


@pytest.mark.parametrize("engine", ["auto", "scalar"])
def test_final_loss_is_not_measured_if_only_a_later_sample_has_a_side_effect(engine):
    positives, steps = [], []

    def compute_loss(y, d):
        if d > 0:
            positives.append(d.data)
        return (y - d) ** 2

    def get_rate(t):  # a change to its state starts a new trace
        steps.append(t)
        return 0.01

    options = {"batch_size": 1, "shuffle": False, "engine": engine}
    history = train(MLP(1, [1], seed=0), [1, 2, 3], [0, 3, 0], get_rate, 2, compute_loss, **options)
    assert (positives, history.final_loss) == ([3, 3], None)


def test_outlier_among_the_sampled_rows_is_not_divergence():
    D = np.zeros(50_000)
    D[0] = 1e6
    assert not train(MatrixMLP(1, [1], seed=0), np.ones(len(D)), D, epochs=1).diverged


def test_history_prints_in_czech_and_pickles_without_its_loss_function():
    net = MLP.from_weights([[[0, 0]]], output="identity")
    history = train(net, [0], [2], 0.25, 2, lambda y, d: (y - d) ** 2, lang="cs")
    assert repr(history) == "History(2 epochy: chyba 1 (průměr <lambda>))"
    assert history.to_text("en") == "History(2 epochs: loss 1 (mean of <lambda>))"
    assert pickle.loads(pickle.dumps(history)).loss == [4, 1]
