import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import DAGNetwork, losses

# fmt: off
SKIP_WEIGHTS = {
    (3, 0): 0, (3, 1): 1 / 2, (3, 2): -1 / 4, (4, 0): -1, (4, 3): 2,
    (5, 0): -1, (5, 1): 1 / 2, (5, 3): 2, (5, 4): -1,
}
# fmt: on
REFERENCE_ACTIVATIONS = {
    "tanh": anp.tanh,
    "sigmoid": lambda x: 1 / (1 + anp.exp(-x)),
    "relu": lambda x: x * (x > 0),
    "identity": lambda x: x,
}


def test_gradient_matches_the_worked_example():
    net = DAGNetwork(SKIP_WEIGHTS)
    losses.squared_error(net([1, 2]), 1).backward()
    assert [net.w[edge].grad for edge in [(3, 2), (4, 3), (5, 1)]] == [-3 / 32, 1 / 64, -1 / 8]


@pytest.mark.parametrize("seed", range(25))
def test_random_network_matches_autograd(seed):
    rng = np.random.default_rng(seed)
    order = (rng.permutation(7) + 1).tolist()  # the numbering is not topological
    weights = {(order[2], i): rng.normal() for i in order[:2]}
    for index, j in enumerate(order[3:], 3):
        sources = [
            rng.choice(order[:index]),
            *(i for i in [0, *order[:index]] if rng.random() < 0.4),
        ]
        weights |= {(j, int(i)): rng.normal() for i in sources}
    activations = {j: str(rng.choice(list(REFERENCE_ACTIVATIONS))) for j in order[2:]}
    outputs = sorted(set(order) - {i for _, i in weights})
    x = rng.normal(size=2)

    def compute_outputs(w):
        y = {0: 1.0, **dict(zip(sorted(order[:2]), x))}
        for j in order[2:]:
            y[j] = REFERENCE_ACTIVATIONS[activations[j]](
                sum(w[k, i] * y[i] for k, i in w if k == j)
            )
        return [y[j] for j in outputs]

    net = DAGNetwork(weights, activations)
    assert_allclose(net.predict([x]), [compute_outputs(weights)], atol=1e-12)
    sum(y**2 for y in net.compute_outputs(x)).backward()
    expected = autograd.grad(lambda w: sum(y**2 for y in compute_outputs(w)))(weights)
    assert {edge: w.grad for edge, w in net.w.items()} == approx(
        {k: float(g) for k, g in expected.items()}, abs=1e-12
    )


def test_set_weights_changes_all_weights_or_none():
    net = DAGNetwork(SKIP_WEIGHTS)
    for weights, message_pattern in [
        ({(3, 0): 9}, r"lacks \[\(3, 1\)"),
        (SKIP_WEIGHTS | {(3, 0): 9, (4, 1): 1}, r"unknown keys \[\(4, 1\)"),
        (SKIP_WEIGHTS | {(3, 0): 9, (5, 4): np.nan}, "finite"),
    ]:
        with pytest.raises(ValueError, match=message_pattern):
            net.set_weights(weights)
        assert net.weights() == SKIP_WEIGHTS
    net.set_weights(dict.fromkeys(SKIP_WEIGHTS, 1))
    assert {p.data for p in net.parameters()} == {1}


def test_logits_include_the_steepness():
    assert DAGNetwork({(2, 1): 3}, steepness=2).logits(1).data == 6


def test_tied_weight_is_one_parameter_and_has_no_graph():
    net = DAGNetwork({(2, 1): 3, (3, 2): 0}, "identity", "identity")
    net.w[3, 2] = net.w[2, 1]
    net(1).backward()
    assert [p.grad for p in net.parameters()] == [6]
    with pytest.raises(ValueError, match="tied"):
        _ = net.graph


@pytest.mark.parametrize(
    ("weights", "options", "error", "message_pattern"),
    [
        ({(2, 1): 1, (3, 2): 1, (2, 3): 1, (4, 3): 1}, {}, ValueError, "cycle [23] → [23] → [23]"),
        ({(2, 1): 1, (2, 2): 1}, {}, ValueError, "cycle 2 → 2"),
        ({(2, 1): 1, (1, 0): 1}, {}, ValueError, "neuron 1 has no predecessor"),
        ({(4, 1): 1}, {}, ValueError, "neurons 2, 3"),
        ({}, {}, ValueError, "at least one edge"),
        ({(0, 1): 1}, {}, ValueError, "j ≥ 1"),
        ({"2,1": 1}, {}, TypeError, "pair of integers"),
        ([(2, 1)], {}, TypeError, "dict"),
        ({(2, 1): "1"}, {}, TypeError, r"weights\[\(2, 1\)\]"),
        ({(2, 1): 1}, {"output": "softmax"}, ValueError, "one output"),
        ({(2, 1): 1}, {"activation": "sigmod"}, ValueError, "sigmod"),
        (SKIP_WEIGHTS, {"activation": {3: "relu"}}, ValueError, "hidden neuron 4"),
        ({(2, 1): 1}, {"activation": {1: "relu"}}, ValueError, "an input"),
    ],
)
def test_invalid_arguments_raise(weights, options, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        DAGNetwork(weights, **options)


def test_from_weights_names_the_classes_that_take_matrices():
    with pytest.raises(TypeError, match="use MLP or MatrixMLP"):
        DAGNetwork.from_weights([[[0, 1]]], output="identity")
