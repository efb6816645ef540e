import math
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import (
    MLP,
    DAGNetwork,
    MatrixMLP,
    Value,
    backprop,
    datasets,
    record_training,
    train,
)

X, D = datasets.make_moons(24)
OPTIONS = {"activation": "tanh", "output": "sigmoid"}


class Plane:
    """A model with no base class, as in Karpathy's lecture."""

    def __init__(self):
        self.w = [Value(0.1), Value(-0.2)]

    def __call__(self, x):
        return (self.w[0] * x[0] + self.w[1] * x[1]).sigmoid()

    def parameters(self):
        return self.w


def make_line():
    return MatrixMLP.from_weights([[[0, 0]]], output="identity")


@pytest.mark.parametrize(
    "make_net",
    [
        lambda: MLP(2, [3, 1], seed=0, **OPTIONS),
        lambda: MatrixMLP(2, [3, 1], seed=0, dtype="float32", **OPTIONS),
        lambda: DAGNetwork({(3, 1): 1, (3, 2): -1, (4, 3): 0.5, (4, 1): 0.2}),
        Plane,
    ],
)
@pytest.mark.parametrize(
    "options",
    [{}, {"batch_size": 5, "seed": 1, "optimizer": "adam"}, {"validation": (X[:7], D[:7])}],
)
def test_training_is_exactly_that_of_train(make_net, options):
    recorded, trained = make_net(), make_net()
    run = record_training(recorded, X, D, 0.05, 30, frame_count=5, **options)
    history = train(trained, X, D, 0.05, 30, **options)
    assert (run.history.loss, run.history.validation_loss) == (
        history.loss,
        history.validation_loss,
    )
    assert str(recorded(X[0])) == str(trained(X[0]))
    assert (len(run), run[0].epoch, run[-1].epoch) == (5, 0, 30)


def test_each_frame_has_the_weights_and_the_metrics_of_its_epoch():
    net = MLP(2, [3, 1], seed=0, **OPTIONS)
    options = {"batch_size": 4, "seed": 0, "validation": (X[:5], D[:5])}
    for frame in record_training(net, X, D, 0.05, 40, frame_count=6, **options):
        expected = MLP(2, [3, 1], seed=0, **OPTIONS)
        train(expected, X, D, 0.05, frame.epoch, **options)
        y = expected.predict(X)[:, 0]
        losses = -np.log(np.where(D, y, 1 - y))
        assert_allclose(frame.net.predict(X)[:, 0], y)
        assert (frame.loss, frame.validation_loss) == approx((losses.sum(), losses[:5].sum()))
        assert frame.accuracy == np.mean((y > 0.5) == D)


def test_backprop_of_a_frame_gives_the_next_frame():
    run = record_training(MLP(2, [2, 1], seed=0, **OPTIONS), X[:3], D[:3], 0.5, 4)
    trace = backprop(run[2].net, X[:3], D[:3], "binary_cross_entropy", 0.5)
    assert approx(run[2].loss) == trace.E
    for actual, expected in zip(trace.new_weights, run[3].weights):
        assert_allclose(actual, expected)


def test_loss_that_reads_the_parameters_gets_those_of_the_frame():
    net = Plane()
    run = record_training(net, X, D, 0.25, 2, loss=lambda y, d: 0 * y + net.w[0] ** 2)
    assert [frame.loss for frame in run] == approx([0.1**2, 0.05**2, 0.025**2])
    assert net.w[0].data == approx(0.025)


def test_frames_are_dense_where_the_loss_falls():
    def get_rate(t):
        return 0.02 if t > 2000 else 1e-9  # the loss falls from epoch 2,000 to about 2,100

    run = record_training(make_line(), [0], [1], get_rate, 4000, frame_count=40)
    epochs = np.array([frame.epoch for frame in run])
    assert len(epochs) == 40
    assert 15 <= np.sum((epochs >= 2000) & (epochs <= 2100)) <= 25
    assert 0 < np.diff(epochs).min() <= np.diff(epochs).max() < 400


def test_memory_does_not_grow_with_the_epochs():
    def measure_peak(epochs):
        net = MatrixMLP(2, [60, 60, 1], seed=0)
        tracemalloc.start()
        record_training(net, X, D, 1e-4, epochs, frame_count=4)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    measure_peak(1)  # imports allocate memory too
    assert measure_peak(400) < 1.2 * measure_peak(40)


@pytest.mark.parametrize(("learning_rate", "x"), [(3, 0), (1e200, 0), (None, 100)])
def test_diverged_run_keeps_its_finite_frames(learning_rate, x):
    with pytest.warns(RuntimeWarning, match="diverged"):
        run = record_training(make_line(), [x], [1], learning_rate, 2000)
    losses = [frame.loss for frame in run]
    assert run.diverged
    assert losses[0] == 0.5
    assert losses == sorted(losses)
    assert math.isfinite(losses[-1])
    if learning_rate == 3:  # each update doubles the error
        assert losses == approx([0.5 * 4.0**frame.epoch for frame in run])
        assert losses[-1] > 1e300


def test_callback_can_stop_the_run():
    run = record_training(make_line(), [0], [1], 0.1, 50, callback=lambda epoch, _: epoch == 3)
    assert [frame.epoch for frame in pickle.loads(pickle.dumps(run))] == [0, 1, 2, 3]


def test_validation_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["a", "b"])
    run = record_training(MatrixMLP(2, [1]), frame, D, 0.01, 1, validation=(frame[["b", "a"]], D))
    assert run[1].validation_loss == approx(run[1].loss)
    assert_allclose(run.validation_samples.X, X)


@pytest.mark.parametrize(("sizes", "frame_count"), [([1], 1), ([1], 501), ([220, 220, 1], 500)])
def test_frame_count_past_a_limit_raises_before_training(sizes, frame_count):
    with pytest.raises(ValueError, match="frame_count"):
        record_training(MatrixMLP(2, sizes), X, D, epochs=10**9, frame_count=frame_count)


def test_later_edit_of_the_network_leaves_the_frames_unchanged():
    net = MLP.from_weights([[[0, -2]]], output="identity")
    run = record_training(net, [1], [0], 0.1, 2)
    net.layers[0].neurons[0].nonlin = True
    assert run[0].predict([1]).item() == run[0].net([1]).data == -2
