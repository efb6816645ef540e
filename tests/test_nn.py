import math

import autograd
import autograd.numpy as anp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import MLP, Layer, MatrixMLP, Module, Neuron, Value, losses
from micrograd_cz.engine import toposort, toposort_interior_nodes
from tests.helpers import assert_same_weights

for_each_class = pytest.mark.parametrize("network_class", [MLP, MatrixMLP])


def test_gradient_matches_the_worked_2_2_1_example(net221):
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
def test_wrong_input_count_raises(count):
    with pytest.raises(ValueError, match=f"3 weights got {count} inputs"):
        Neuron(3)([1] * count)


@pytest.mark.parametrize("container", [iter, tuple, np.array, pd.Series])
def test_any_sequence_is_an_input(container):
    layer = Layer(2, 3, nonlin=False)
    expected = [n.w[0].data + 2 * n.w[1].data for n in layer.neurons]
    assert [y.data for y in layer(container([1, 2]))] == approx(expected)


def test_string_as_nonlin_and_batch_as_sample_raise():
    with pytest.raises(TypeError, match="activation='tanh'"):
        Neuron(2, "tanh")
    with pytest.raises(TypeError, match="predict"):
        MLP(2, [1])([[0, 1], [1, 0]])


def test_tied_weight_is_one_parameter():
    net = MLP(2, (1,))
    (neuron,) = net.layers[0].neurons
    neuron.w[1] = neuron.w[0]
    net([3, 4]).backward()
    assert [p.grad for p in net.parameters()] == [7, 1]
    with pytest.raises(ValueError, match="tied weight"):
        net.set_weights([[[0, 1, 2]]])


def test_single_output_is_a_bare_value():
    assert isinstance(MLP(2, [4, 1, 1])([1, 2]), Value)
    assert MLP.from_weights([[[1, 2]]], output="identity")(3).data == 7


@for_each_class
def test_predict_and_logits_apply_the_steepness(network_class):
    net = network_class.from_weights([[[1, 2]]], output="sigmoid", steepness=3)
    assert_allclose(net.predict([0, -1]), [[1 / (1 + math.exp(-3))], [1 / (1 + math.exp(3))]])
    assert net.logits([2]) == 15


def test_a_subclass_that_branches_still_predicts():
    class AbsoluteInput(MLP):
        def __call__(self, x):
            return super().__call__([x[0] if x[0] > 0 else -x[0]])

    assert AbsoluteInput.from_weights([[[0, 2]]], output="identity").predict([-1, 3]).tolist() == [
        [2],
        [6],
    ]


@for_each_class
def test_weights_are_copies(network_class):
    net = network_class(2, [2, 1], seed=0)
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
def test_initial_weights_fill_their_bound(init, bound):
    W = MatrixMLP(100, [50, 1], init=init, seed=1).weights()[0]
    assert 0.99 * bound < abs(W).max() <= bound
    assert (MLP(100, [50, 1], init=init, seed=1).weights()[0] == W).all()


@for_each_class
def test_summary_counts_layers_in_three_ways(network_class):
    text = network_class(2, [3, 1]).summary()
    for fact in ("2-3-1", "13 parameters", "3-layer", "single-hidden-layer", "two-layer"):
        assert fact in text


@for_each_class
@pytest.mark.parametrize(
    ("build", "error", "message_pattern"),
    [
        (lambda network_class: network_class(2, [2, 1], steepness=2), ValueError, "sigmoid"),
        (lambda network_class: network_class(2, [1], output="softmax"), ValueError, "one output"),
        (lambda network_class: network_class(2, [2, 1], activation="sigmod"), ValueError, "sigmod"),
        (
            lambda network_class: network_class(2, [2, 1], activation=["relu"] * 2),
            ValueError,
            "1 hidden",
        ),
        (
            lambda network_class: network_class(2, [2], output="linear"),
            ValueError,
            "output must .* softmax",
        ),
        (lambda network_class: network_class(2, 3), TypeError, r"\[3\]"),
        (lambda network_class: network_class(2, [0]), ValueError, "at least 1"),
        (lambda network_class: network_class(2, [1], init="big"), ValueError, "init"),
        (
            lambda network_class: network_class.from_weights([[[0, 1]]] * 2, output="tanh"),
            TypeError,
            "activation=",
        ),
        (lambda network_class: network_class.from_weights([[[0, 1]]]), TypeError, "output"),
        (lambda network_class: network_class(2, [1]).predict([[1, 2, 3]]), ValueError, "2 input"),
    ],
)
def test_invalid_arguments_raise(network_class, build, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        build(network_class)


def test_tied_weights_and_skip_connection_match_autograd():
    class Residual(MLP):
        def __call__(self, x):
            hidden = self.layers[0](x)
            return self.layers[2]([a + b for a, b in zip(self.layers[1](hidden), hidden)])

    def compute_reference(W, v):
        hidden = anp.tanh(W @ anp.array([1, 0.3, -0.8]))
        residual = anp.tanh(W[:, 0] + W[:, 1:] @ hidden) + hidden
        return v[0] + v[1:] @ residual

    net = Residual(2, [2, 2, 1], activation="tanh", seed=3)
    net.layers[1] = net.layers[0]
    W, _, (v,) = net.weights()
    net([0.3, -0.8]).backward()
    expected_dW, expected_dv = autograd.grad(compute_reference, (0, 1))(W, v)
    actual = [[w.grad for w in (n.b, *n.w)] for i in (0, 2) for n in net.layers[i].neurons]
    assert_allclose(actual, [*expected_dW, expected_dv], rtol=1e-12)


def test_potentials_and_outputs_are_labeled(net221):
    labels = [node.label for node in toposort_interior_nodes(net221([1, 2]))]
    assert labels == ["ξ₃", "y₃", "ξ₄", "y₄", "ξ₅", "y₅"]


def test_inputs_are_labeled_leaves():
    def get_input_labels(y):
        return [node.label for node in toposort(y) if node.op is None and node.label[0] != "w"]

    net = MLP(2, [2, 1])
    assert get_input_labels(net([1, 2])) == ["x₁", "x₂"]
    net.feature_names = ["height", "age"]
    assert get_input_labels(net([1, Value(2, label="own")])) == ["height", "own"]


class Line(Module):
    def __init__(self):
        self.slope = Value(2)

    def __call__(self, x):
        return self.slope * x[0]

    def parameters(self):
        return [self.slope]


@pytest.mark.parametrize("module", [MLP(1, [1]), Line()], ids=["MLP", "Module"])
def test_augmented_update_of_a_parameter_warns(module):
    module([3]).backward()
    parameter = total = module.parameters()[0]
    with pytest.warns(RuntimeWarning, match=r"p\.data -="):
        parameter -= 0.1 * parameter.grad
    weight = total.data
    total += total * 2  # a Value as the operand gives no warning
    assert total.data == approx(3 * weight)


def test_any_module_predicts():
    assert Line().predict([1, 3]).tolist() == [[2], [6]]


@for_each_class
def test_logits_of_a_subclass_with_its_own_call_raise(network_class):
    class Shifted(network_class):
        def __call__(self, x):
            return super().__call__([x[0] + 1])

    class Consistent(Shifted):
        def logits(self, x):
            return super().logits([x[0] + 1])

    with pytest.raises(TypeError, match="override logits"):
        Shifted(1, [1]).logits([1])
    assert Consistent.from_weights([[[0, 2]]], output="sigmoid").logits([1]) == 4


def test_graph_has_each_neurons_own_activation():
    net = MLP(2, [2, 1])
    net.layers[0].neurons[1].nonlin = False
    assert [net.graph.get_activation(j).name for j in (3, 4, 5)] == ["relu", "identity", "identity"]
    assert net.get_edge_weights()[5, 4] == net.layers[1].neurons[0].w[1].data
