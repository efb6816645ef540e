import math
import re

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from pytest import approx

from micrograd_cz import MLP, DAGNetwork, MatrixMLP, Neuron, diagnose_training, train

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def make_classes(seed, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120, 3))
    return X, 1.0 * (X[:, 0] * X[:, 1] + X[:, 2] + noise * rng.normal(size=120) > 0)


def make_network(seed, activation, sizes=(8, 8), change_weights=None, **options):
    net = MatrixMLP(3, [*sizes, 1], activation=activation, output="sigmoid", seed=seed, **options)
    if change_weights:
        net.set_weights([change_weights(W) for W in net.weights()[:-1]] + net.weights()[-1:])
    return net


def to_dag_network(net):
    return DAGNetwork.from_graph(net.graph, net.get_edge_weights())


def add_bias(bias):
    return lambda W: W + bias * np.eye(1, W.shape[1])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("finding", "options"),
    [
        ("dead_units", {"activation": "relu", "change_weights": add_bias(-50)}),
        ("dead_units", {"activation": "relu", "sizes": [16], "change_weights": add_bias(-3.5)}),
        ("dead_units", {"activation": "softplus", "change_weights": add_bias(-20)}),
        ("saturated_units", {"activation": "tanh", "change_weights": lambda W: 100 * W}),
        ("saturated_units", {"activation": "tanh", "change_weights": lambda W: 10 * W}),
        ("saturated_units", {"activation": "tanh", "change_weights": add_bias(6)}),
        ("saturated_units", {"activation": "sigmoid", "steepness": 50}),
        (
            "symmetric_units",
            {"activation": "sigmoid", "steepness": 2, "change_weights": np.ones_like},
        ),
        ("vanishing_gradient", {"activation": "sigmoid", "sizes": [6] * 8}),
        ("vanishing_gradient", {"activation": "tanh", "sizes": [6] * 5, "init": "small"}),
    ],
)
def test_layer_fault_is_found(finding, options, seed):
    net = make_network(seed, **options)
    report = diagnose_training(net if seed else to_dag_network(net), *make_classes(seed))
    assert finding in report.findings
    assert f"{finding}: " in str(report)
    assert "Remedy" in str(report)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_constant_weights_stay_symmetric(dtype):
    weights = [np.full((4, 4), 0.1), np.full((1, 5), 0.1)]
    net = MatrixMLP.from_weights(weights, activation="tanh", output="sigmoid", dtype=dtype)
    train(net, *make_classes(0), epochs=20)
    assert diagnose_training(net, *make_classes(0)).findings == ["symmetric_units"]


def test_tiny_distinct_weights_are_not_symmetric():
    net = make_network(0, "tanh")
    net.set_weights([1e-14 * W for W in net.weights()])
    assert "symmetric_units" not in diagnose_training(net, *make_classes(0)).findings


def test_moderately_vanishing_gradient_is_found_only_after_a_stall():
    net, samples = make_network(0, "sigmoid", [8] * 3), make_classes(0)
    assert diagnose_training(net, *samples).findings == []
    history = train(net, *samples, epochs=100)
    assert diagnose_training(net, *samples, history).findings == ["vanishing_gradient", "stalled"]


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e3, 0), (1e-4, 0), (1e-2, 0), ([1, 1, 1e-4], 0), (0.05, 8), (1, 2000)]
)
def test_unscaled_inputs_are_found(scale, offset):
    X, d = make_classes(0)
    report = diagnose_training(make_network(0, "relu"), X * scale + offset, d)
    assert "unscaled_inputs" in report.findings


def test_constant_and_sparse_features_count_as_scaled():
    X, d = make_classes(0)
    X[:, 0], X[:, 1] = 1, np.eye(1, len(X)) / 255
    assert diagnose_training(make_network(0, "tanh"), X, d).findings == []


@pytest.mark.parametrize("convert_network", [MatrixMLP.to_mlp, to_dag_network])
@pytest.mark.parametrize("output", ["sigmoid", "relu", "softplus"])
def test_negative_targets_are_unreachable(output, convert_network):
    X, d = make_classes(0)
    net = convert_network(MatrixMLP(3, [8, 1], activation="tanh", output=output, seed=0))
    assert "unreachable_targets" in diagnose_training(net, X, 2 * d - 1).findings
    assert "unreachable_targets" not in diagnose_training(net, X, d).findings


@pytest.mark.parametrize(
    ("D", "is_unreachable"),
    [
        ([[1, -1], [-1, 1]], True),
        ([[1, 1], [0, 1]], True),
        ([[1, 0], [0, 1]], False),
        ([1, 0], False),
    ],
)
def test_softmax_reaches_only_distributions(D, is_unreachable):
    report = diagnose_training(MLP(1, [2], output="softmax", seed=0), [0, 1], D)
    assert ("unreachable_targets" in report.findings) == is_unreachable


def test_divergence_is_found():
    (X, d), net = make_classes(0), MatrixMLP(3, [1], seed=0)
    with pytest.warns(RuntimeWarning):
        history = train(net, X, d, 1, 10, loss="squared_error")
    assert "diverged" in diagnose_training(net, X, d, history).findings


@pytest.mark.parametrize("convert_network", [MatrixMLP.to_mlp, to_dag_network])
def test_overflow_is_found_without_a_history(convert_network):
    (X, d), net = make_classes(0), MatrixMLP(3, [2, 1], activation="identity", seed=0)
    with pytest.raises(FloatingPointError):
        train(net, X, d, 1, 100)
    assert "diverged" in diagnose_training(convert_network(net), X, d).findings


def test_nan_output_is_a_finding():
    net = MatrixMLP.from_weights([[[0, 1]], [[0, 1]]], activation="log", output="identity")
    assert diagnose_training(net, [-1, 2], [0, 1]).findings == ["diverged"]


def test_stalled_xor_is_found():
    net = MLP(2, [2, 1], seed=0)
    net.set_weights([[[-1, -1, -1], [-1, -2, 0]], [[0, 1, 1]]])
    history = train(net, *XOR, epochs=300)
    assert diagnose_training(net, *XOR, history).findings == ["dead_units", "stalled"]


@pytest.mark.parametrize("seed", range(12))
def test_converging_run_has_no_finding(seed):
    X, d = make_classes(seed, noise=[0, 0.3, 1][seed % 3])
    net = make_network(
        seed, ["relu", "tanh", "sigmoid", "leaky_relu"][seed % 4], [16] * (1 + seed % 2)
    )
    assert diagnose_training(net, X, d).findings == []
    history = train(net, X, d, 0.02, 100, optimizer="adam", batch_size=30, seed=seed)
    assert diagnose_training(net, X, d, history).findings == []


def test_layer_statistics_match_the_worked_example(net221):
    hidden, output = diagnose_training(net221, [[1, 2]], [1]).layers
    assert (hidden.activation_rms, output.gradient_rms) == (0.5, 0.5)  # δ = y − d
    assert hidden.gradient_rms == approx(math.hypot(1 / 4, 1 / 8) / math.sqrt(2))


def test_statistics_with_skip_edges_match_autograd():
    X, d = make_classes(0)
    weights = {(4, 1): 1, (4, 2): -2, (5, 0): 0.5, (5, 3): 1, (6, 1): 3, (6, 4): 2, (6, 5): -1}
    net = DAGNetwork(weights, activation={4: "tanh", 5: "sigmoid"}, output="identity", steepness=2)

    def compute_hidden_outputs(xi):
        return anp.array([anp.tanh(xi[0]), 1 / (1 + anp.exp(-2 * xi[1]))])

    def compute_loss(xi):
        y4, y5 = compute_hidden_outputs(xi)
        return anp.sum((3 * X[:, 0] + 2 * y4 - y5 - d) ** 2) / 2

    xi = np.array([X[:, 0] - 2 * X[:, 1], 0.5 + X[:, 2]])
    hidden, _ = diagnose_training(net, X, d).layers
    assert (hidden.activation, hidden.unit_count) == ("tanh/sigmoid", 2)
    assert hidden.activation_rms**2 == approx(np.mean(compute_hidden_outputs(xi) ** 2))
    assert hidden.gradient_rms**2 == approx(np.mean(autograd.grad(compute_loss)(xi) ** 2))


def test_module_without_a_neuron_graph_raises():
    with pytest.raises(TypeError, match="MatrixMLP or a DAGNetwork"):
        diagnose_training(Neuron(1), [1], [1])


def test_vanishing_ratio_is_that_of_the_table():
    report = diagnose_training(MatrixMLP(2, [16] * 6 + [1], activation="sigmoid", seed=0), *XOR)
    ratio = re.search(r"δ in layer 1 is (\S+) times", str(report))[1].replace("−", "-")
    first, *_, last = (layer.gradient_rms for layer in report.layers)
    assert float(ratio) == approx(first / last, rel=0.05)


def test_report_prints_in_czech():
    text = str(diagnose_training(MLP(1, [1], output="sigmoid", seed=0), [0, 1], [2, 5], lang="cs"))
    assert text.startswith("diagnóza učení: unreachable_targets\nvrstva")
    assert "[2, 5]" in text
