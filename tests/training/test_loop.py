import math
import tracemalloc

import autograd
import autograd.numpy as anp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import MatrixMLP, losses, train
from micrograd_cz.training.optimizers import SGD
from tests.helpers import assert_same_weights

RNG = np.random.default_rng(0)
X = RNG.normal(size=(10, 2))
D = np.sin(X.sum(axis=1))
each_engine = pytest.mark.parametrize("engine", ["matrix", "traced", "scalar"])


def make_linear_model():
    return MatrixMLP.from_weights([[[0.0, 0.0]]], output="identity")


@each_engine
def test_one_step_matches_mazurs_example(mazur, engine):
    w31 = mazur.layers[0].neurons[0].w[0]
    history = train(mazur, [0.05, 0.1], [0.01, 0.99], 0.5, 1, losses.squared_error, engine=engine)
    output_weights = mazur.weights()[1]
    assert history.loss == approx([0.298371109])
    assert (w31.data, output_weights[0, 1], output_weights[1, 2]) == approx(
        (0.149780716, 0.358916480, 0.561370121)
    )


def train_reference(
    w, epochs, size, rate, optimizer="sgd", momentum=0, weight_decay=0, reduction="sum"
):
    """One tanh neuron, by HIPS autograd and the update rules in PyTorch's documentation."""

    def compute_loss(w, rows):
        return anp.sum((anp.tanh(w[0] + anp.dot(X[rows], w[1:])) - D[rows]) ** 2) / 2

    m = v = t = 0
    history = []
    for _ in range(epochs):
        history.append(0)
        for start in range(0, len(X), size):
            rows, t = slice(start, start + size), t + 1
            E, g = autograd.value_and_grad(compute_loss)(w, rows)
            history[-1] += E / (len(X) if reduction == "mean" else 1)
            g = g / (len(X[rows]) if reduction == "mean" else 1) + weight_decay * w
            if optimizer == "adam":
                m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
                w = w - rate(t) * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
            else:
                m = momentum * m + g
                w = w - rate(t) * m
    return w, history


@pytest.mark.parametrize("size", [1, 4, 10])
@pytest.mark.parametrize("reduction", ["sum", "mean"])
@pytest.mark.parametrize(
    "options",
    [{}, {"momentum": 0.8, "weight_decay": 0.1}, {"optimizer": "adam", "weight_decay": 0.1}],
)
def test_update_rules_match_the_reference(size, reduction, options):
    start, rate = np.array([0.1, -0.2, 0.3]), lambda t: 0.1 / t**0.5
    net = MatrixMLP.from_weights([[start]], output="tanh")
    history = train(net, X, D, rate, 17, None, reduction, size, shuffle=False, **options)
    w, expected_losses = train_reference(start, 17, size, rate, reduction=reduction, **options)
    assert_allclose(net.weights()[0][0], w, 1e-9)
    assert_allclose(history.loss, expected_losses, 1e-9)


def test_seed_repeats_a_run_with_or_without_a_callback():
    def train_weights(seed, **options):
        net = MatrixMLP(2, [3, 1], seed=0)
        train(net, X, D, 0.05, 40, batch_size=3, seed=seed, **options)
        return net.weights()[0].tolist()

    assert (
        train_weights(1)
        == train_weights(1)
        == train_weights(1, callback=lambda *_: None)
        != train_weights(2)
    )


def test_each_epoch_sees_each_sample_once():
    net = MatrixMLP.from_weights([np.zeros((1, 3))], output="identity")
    inputs = RNG.normal(size=(9001, 2))
    train(net, inputs, np.zeros(9001), 1.0, 2, lambda y, d: y, "sum", batch_size=7, seed=0)
    assert_allclose(net.weights()[0][0], [-2 * 9001, *(-2 * inputs.sum(axis=0))], 1e-9)


def test_history_records_accuracy_validation_and_weights():
    net = MatrixMLP.from_weights([[[0, -1], [0, 1]]], output="softmax")
    x = [-2, -1, 1, 2]
    history = train(
        net, x, [0, 0, 1, 0], 1e-9, 2, validation=([3], [1]), batch_size=3, record_weights=True
    )
    assert (history.accuracy, history.validation_accuracy) == ([0.75] * 2, [1] * 2)
    assert history.validation_loss == approx([math.log1p(math.exp(-6))] * 2)
    assert len(history.weights) == 4
    assert_same_weights(history.weights[-1], net.weights())
    assert train(make_linear_model(), x, x, epochs=1).accuracy == []


def test_callback_gets_current_weights_and_can_stop():
    net, observed_biases = make_linear_model(), []

    def callback(epoch, history):
        observed_biases.append((epoch, net.weights()[0][0, 0]))
        return epoch == 2

    assert len(train(net, [0], [1], 0.5, 9, callback=callback).loss) == 2
    assert observed_biases == [(1, 0.5), (2, 0.75)]


@pytest.mark.parametrize(
    "convert_data",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        np.asfortranarray,
        lambda a: a.astype(np.uint8),
        lambda a: a.astype(bool),
    ],
)
def test_data_types_give_the_same_weights(convert_data):
    bits, nets = (
        np.array([[0.0, 1], [1, 0], [1, 1]]),
        [MatrixMLP(2, [2], output="softmax", seed=0) for _ in "ab"],
    )
    converted = convert_data(bits)
    train(nets[0], converted, pd.Series([1, 0, 1]), batch_size=2, seed=0)
    train(nets[1], bits, [[0, 1], [1, 0], [0, 1]], batch_size=2, seed=0)
    assert_same_weights(nets[0].weights(), nets[1].weights())
    assert (np.asarray(converted) == [[0, 1], [1, 0], [1, 1]]).all()


@pytest.mark.parametrize(
    ("changes", "message_pattern"),
    [
        ({"X": [[1, 2], [3, math.nan]]}, "nan in row 1, column 1"),
        ({"X": [[1, 2], [math.inf, 4]]}, "inf in row 1, column 0"),
        ({"X": [[1, "2"], [3, 4]]}, "got '2' in row 0, column 1"),
        ({"X": pd.DataFrame({"a": [1, None], "b": [1, 2]}, dtype="Int64")}, "row 1, column 0"),
        ({"X": [], "D": []}, "no rows"),
        ({"X": [[1, 2], [3]]}, "differ in length"),
        ({"X": [[1, 2, 3]] * 2}, "2 input"),
        ({"D": [0, 1, 2, 0]}, "shape"),
        ({"D": [0, 3]}, "class indices"),
        ({"D": [-1, 1]}, "class indices"),
        ({"D": [[1, -1, -1], [-1, 1, -1]]}, "−1/\\+1"),
        ({"D": [[1, 1, 0], [0, 1, 0]]}, "sum to 1"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"learning_rate": lambda t: -1}, "learning_rate"),
        ({"batch_size": 0}, "batch_size"),
        ({"optimizer": "adam", "momentum": 0.9}, "momentum"),
        ({"loss": "mse"}, "loss"),
        ({"engine": "fast"}, "engine"),
        ({"X": pd.DataFrame([[1, 2], [3, 4]], [1, 0]), "D": pd.Series([0, 1])}, "indexes"),
        ({"validation": ([[1]], [0])}, "validation"),
    ],
)
def test_invalid_arguments_raise_and_change_no_weight(changes, message_pattern):
    net = MatrixMLP(2, [3], output="softmax", seed=0)
    before = net.weights()
    with pytest.raises(ValueError, match=message_pattern):
        train(net, **{"X": [[1, 2], [3, 4]], "D": [0, 1]} | changes)
    assert_same_weights(net.weights(), before)


@each_engine
def test_divergence_names_its_step_and_keeps_finite_weights(engine):
    # Each step multiplies the error b − 1 by 1 − 1e10, so its square overflows at step 17.
    net = make_linear_model()
    with pytest.raises(FloatingPointError, match=r"step 17\b.*learning rate"):
        train(net, [0], [1], 1e10, 500, engine=engine)
    assert net.weights()[0][0, 0] == approx(1 - (1 - 1e10) ** 16)


@each_engine
def test_interrupt_leaves_the_weights_of_a_complete_step(monkeypatch, engine):
    update = SGD.update

    def update_or_interrupt(self, batch, rate, t):
        if t == 4:
            raise KeyboardInterrupt
        update(self, batch, rate, t)

    monkeypatch.setattr(SGD, "update", update_or_interrupt)
    net = make_linear_model().to_mlp()
    with pytest.raises(KeyboardInterrupt):
        train(net, [0], [1], 0.5, 100, engine=engine)
    assert net.weights()[0].tolist() == [[0.875, 0]]


def test_memory_stays_flat_as_images_grow_tenfold():
    def measure_peak_bytes(p):
        images, classes = np.zeros((p, 200), np.uint8), np.zeros(p, np.uint8)
        net = MatrixMLP(200, [2], output="softmax", dtype="float32")
        tracemalloc.start()
        train(net, images, classes, epochs=1, batch_size=100)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    measure_peak_bytes(200)  # loads the lazy imports
    assert measure_peak_bytes(100_000) < 1.5 * measure_peak_bytes(10_000)


def test_validation_labels_must_be_those_of_the_training_data():
    with pytest.raises(ValueError, match=r"validation.*-1 and 1; got 2 in row 1"):
        train(make_linear_model(), [0, 1], [-1, 1], validation=([0, 1], [1, 2]))


def test_validation_columns_match_by_name():
    frame = pd.DataFrame(X, columns=["a", "b"])
    first, second = (
        train(MatrixMLP(2, [1], seed=0), frame, frame.a, validation=(frame[columns], frame.a))
        for columns in (["a", "b"], ["b", "a"])
    )
    assert first.validation_loss == second.validation_loss


def test_progress_bar_is_off_outside_a_terminal_unless_forced(capsys):
    train(make_linear_model(), [0], [1])
    assert capsys.readouterr() == ("", "")
    train(make_linear_model(), [0], [1], progress=True)
    assert "20/20" in capsys.readouterr().err


@pytest.mark.parametrize("wrap", [lambda node: node, lambda node: [[node]]])
def test_data_of_another_engine_is_rejected_by_its_class(wrap):
    node = type("StudentValue", (), {"data": 1.0, "grad": 0.0, "backward": None})()
    with pytest.raises(TypeError, match=r"StudentValue.*check_engine"):
        train(MatrixMLP(1, [1]), wrap(node), [0])
