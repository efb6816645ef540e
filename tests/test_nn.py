import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import MLP, Layer, MatrixMLP, Neuron, Value, losses
from micrograd_cz.engine import toposort_interior_nodes
from tests.helpers import assert_same_weights

both_kinds = pytest.mark.parametrize("kind", [MLP, MatrixMLP])


def test_the_2_2_1_example(net221):
    E = losses.squared_error(net221([1, 2]), 1)
    E.backward()
    assert E.data == 1 / 8
    assert {p.label: 32 * p.grad for p in net221.parameters()} == {
        **{"w₃₀": -2, "w₃₁": -2, "w₃₂": -4, "w₄₀": 1, "w₄₁": 1, "w₄₂": 2},
        **{"w₅₀": -4, "w₅₃": -2, "w₅₄": -2},
    }


def test_a_weighted_sum_is_one_node():
    assert [node.op.name for node in toposort_interior_nodes(Neuron(5)([1] * 5))] == ["dot", "relu"]


@pytest.mark.parametrize("count", [2, 4])
def test_the_wrong_number_of_inputs(count):
    with pytest.raises(ValueError, match=f"3 weights got {count} inputs"):
        Neuron(3)([1] * count)


@pytest.mark.parametrize("form", [iter, tuple, np.array, pd.Series])
def test_any_sequence_is_an_input(form):
    layer = Layer(2, 3, nonlin=False)
    expected = [n.w[0].data + 2 * n.w[1].data for n in layer.neurons]
    assert [y.data for y in layer(form([1, 2]))] == approx(expected)


def test_a_name_in_place_of_nonlin_and_a_batch_in_place_of_a_sample():
    with pytest.raises(TypeError, match="activation='tanh'"):
        Neuron(2, "tanh")
    with pytest.raises(TypeError, match="predict"):
        MLP(2, [1])([[0, 1], [1, 0]])


def test_a_tied_weight():
    net = MLP(2, (1,))
    (neuron,) = net.layers[0].neurons
    neuron.w[1] = neuron.w[0]
    net([3, 4]).backward()
    assert [p.grad for p in net.parameters()] == [7, 1]
    with pytest.raises(ValueError, match="tied weight"):
        net.set_weights([[[0, 1, 2]]])


def test_layers_of_one():
    assert isinstance(MLP(2, [4, 1, 1])([1, 2]), Value)
    assert MLP.from_weights([[[1, 2]]], output="identity")(3).data == 7


@both_kinds
def test_predict_and_logits(kind):
    net = kind.from_weights([[[1, 2]]], output="sigmoid", steepness=3)
    assert_allclose(net.predict([0, -1]), [[1 / (1 + math.exp(-3))], [1 / (1 + math.exp(3))]])
    assert net.logits([2]) == 15


def test_a_subclass_that_branches_still_predicts():
    class Folded(MLP):
        def __call__(self, x):
            return super().__call__([x[0] if x[0] > 0 else -x[0]])

    assert Folded.from_weights([[[0, 2]]], output="identity").predict([-1, 3]).tolist() == [
        [2],
        [6],
    ]


@both_kinds
def test_weights_are_copies(kind):
    net = kind(2, [2, 1], seed=0)
    before, changed = net.weights(), net.weights()
    changed[0] += 1
    assert_same_weights(net.weights(), before)
    net.set_weights(changed)
    changed[1][0, 0] = math.nan
    with pytest.raises(ValueError, match="nan"):
        net.set_weights(changed)
    assert_same_weights(net.weights(), [before[0] + 1, before[1]])


@pytest.mark.parametrize(
    ("init", "bound"),
    [("uniform", 1), ("small", 0.1), ("glorot", 0.2), ("he", 0.06**0.5), ("auto", 0.06**0.5)],
)
def test_first_weights(init, bound):
    W = MatrixMLP(100, [50, 1], init=init, seed=1).weights()[0]
    assert 0.99 * bound < abs(W).max() <= bound
    assert (MLP(100, [50, 1], init=init, seed=1).weights()[0] == W).all()


@both_kinds
def test_summary(kind):
    text = kind(2, [3, 1]).summary()
    for fact in ("2-3-1", "13 parameters", "3-layer", "single-hidden-layer", "two-layer"):
        assert fact in text


@both_kinds
@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda kind: kind(2, [2, 1], steepness=2), ValueError, "sigmoid"),
        (lambda kind: kind(2, [1], output="softmax"), ValueError, "one output"),
        (lambda kind: kind(2, [2, 1], activation="sigmod"), ValueError, "sigmod"),
        (lambda kind: kind(2, [2, 1], activation=["relu"] * 2), ValueError, "1 hidden"),
        (lambda kind: kind(2, [2], output="linear"), ValueError, "output must .* softmax"),
        (lambda kind: kind(2, 3), TypeError, r"\[3\]"),
        (lambda kind: kind(2, [0]), ValueError, "at least 1"),
        (lambda kind: kind(2, [1], init="big"), ValueError, "init"),
        (lambda kind: kind.from_weights([[[0, 1]]] * 2, output="tanh"), TypeError, "activation="),
        (lambda kind: kind.from_weights([[[0, 1]]]), TypeError, "output"),
        (lambda kind: kind(2, [1]).predict([[1, 2, 3]]), ValueError, "2 input"),
    ],
)
def test_refusals(kind, build, error, words):
    with pytest.raises(error, match=words):
        build(kind)
