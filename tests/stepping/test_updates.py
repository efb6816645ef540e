"""DAG networks, the matrix form and several updates."""

import numpy as np
import pytest
from pytest import approx

from micrograd_cz import MLP, DAGNetwork, MatrixMLP, backprop, train
from tests.helpers import assert_same_weights
from tests.stepping.random_networks import make_random_problem

# fmt: off
SKIP_WEIGHTS = {
    (3, 0): 0, (3, 1): 1 / 2, (3, 2): -1 / 4, (4, 0): -1, (4, 3): 2,
    (5, 0): -1, (5, 1): 1 / 2, (5, 3): 2, (5, 4): -1,
}
# fmt: on


@pytest.mark.parametrize("seed", range(30))
def test_updates_match_autograd(seed):
    problem = make_random_problem(seed, is_layered=seed % 3 == 0)
    trace = backprop(problem.net, problem.X, problem.D, **problem.options)
    for actual, expected in zip(trace.iterations, problem.iterate_updates(), strict=True):
        actual = actual.E, actual.dE_dw, actual.new_edge_weights, actual.new_E
        for actual_part, expected_part in zip(actual, expected):
            assert actual_part == approx(expected_part, rel=1e-10, abs=1e-12)
    assert problem.net.get_edge_weights() == problem.weights


@pytest.mark.parametrize("seed", range(12))
def test_updates_equal_those_of_train(seed):
    problem = make_random_problem(seed, is_layered=seed % 2 == 0)
    net, options = problem.net, problem.options
    epochs = options.pop("iterations")
    batch_count = len(range(0, len(problem.X), options["batch_size"]))
    trace = backprop(net, problem.X, problem.D, iterations=epochs * batch_count, **options)
    train(net, problem.X, problem.D, epochs=epochs, shuffle=False, **options)
    expected = net.get_edge_weights()
    net.set_weights(trace.new_weights)
    assert net.get_edge_weights() == approx(expected, rel=1e-10, abs=1e-12)


def test_two_updates_with_momentum_match_the_worked_example(net221):
    trace = backprop(net221, [1, 2], 1, learning_rate=1, iterations=2, momentum=0.5)
    first, second = trace.iterations
    assert (first.E, first.new_E, second.E) == approx((0.125, 0.078381303, 0.078381303))
    hidden = [[0.140900068, 0.640900068, 0.031800136], [0.931124745, 0.931124745, -1.137750510]]
    assert_same_weights(
        trace.new_weights, [hidden, [[-0.217804817, 2.149872672, -0.863328286]]], 1e-9
    )
    assert first.y[3] == 0.5
    assert trace[-1].result == second.new_E
    assert "v₅₀ ← μ · v₅₀ + ∂E/∂w₅₀ = 0.5 · 0 + (−0.125) = −0.125" in trace.worksheet()
    assert trace.run(until="update")[-1].iteration_index == 0
    assert trace.run(until="update")[-1].iteration_index == 1
    with pytest.raises(AttributeError, match=r"iterations\[k\]"):
        trace.E  # noqa: B018


def test_overflow_in_a_later_update_names_the_learning_rate():
    with pytest.raises(ValueError, match=r"diverged.*learning_rate"):
        backprop(MLP(1, [1], seed=0), 10, 1, learning_rate=5, iterations=400)


@pytest.mark.parametrize("form", ["neuron", "matrix"])
def test_blank_worksheet_gives_away_no_update(net221, form):
    trace = backprop(net221, [1, 2], 1, learning_rate=1, iterations=2, momentum=0.5, form=form)
    for answer in ("0.0625", "0.5625", "0.375", "0.125", "0.0783813"):
        assert answer in trace.worksheet()
        assert answer not in trace.worksheet(blank=True)


def test_batches_are_taken_in_order_and_keep_their_sample_numbers(net221):
    X, D = [[1, 2], [0, 1], [3, 1]], [1, 0, 1]
    trace = backprop(net221, X, D, learning_rate=1, iterations=3, batch_size=2)
    assert [len(iteration.samples) for iteration in trace.iterations] == [2, 1, 2]
    worksheet = trace.worksheet()
    assert "Samples of each update: 1–2; 3; 1–2" in worksheet
    assert "Forward pass, iteration 2, sample 3" in worksheet
    assert worksheet.count("sample 1: y₁ = 1") == 1


def test_skip_connection_sums_over_successors_in_two_layers():
    trace = backprop(DAGNetwork(SKIP_WEIGHTS), [1, 2], 1, learning_rate=1, fractions=True)
    assert [trace.dE_dy[j] for j in (5, 4, 3)] == [-1 / 2, 1 / 8, -3 / 16]
    assert [trace.dE_dw[edge] for edge in [(3, 2), (4, 3), (5, 1)]] == [-3 / 32, 1 / 64, -1 / 8]
    assert "∂E/∂y₃ = ∂E/∂y₄ · σ′(ξ₄) · w₄₃ + ∂E/∂y₅ · σ′(ξ₅) · w₅₃" in trace.worksheet()
    assert trace.new_weights.keys() == SKIP_WEIGHTS.keys()
    assert trace.new_weights[5, 1] == 5 / 8


@pytest.mark.parametrize("notation", ["course", "bishop", "aima", "nielsen"])
def test_symbols_of_a_dag_are_distinct(notation):
    net = DAGNetwork(SKIP_WEIGHTS, activation={3: "tanh", 4: "relu"})
    trace = backprop(net, [1, 2], 1, notation=notation)
    quantities = [*(step.equation.left, *step.equation.operands) for step in trace]
    symbols = list({quantity.key: quantity.symbol for quantity in quantities}.values())
    assert len(set(symbols)) == len(symbols)
    assert trace.symbols.get_activation(3) != trace.symbols.get_activation(4)


def test_dag_steps_follow_the_edges_and_not_the_numbering():
    net = DAGNetwork({(1, 2): 2, (2, 3): 3, (1, 3): 1}, activation="identity", output="identity")
    trace = backprop(net, 1, 0)
    assert (trace.y[1], trace.dE_dw) == (7, {(1, 2): 21, (1, 3): 7, (2, 3): 14})


def test_matrix_form_prints_symbols_then_matrices_with_shapes(net221):
    trace = backprop(net221, [1, 2], 1, form="matrix", fractions=True)
    assert str(trace[0]).splitlines()[1:] == [
        "                                              ⎡1⎤",
        "ξ⁽¹⁾ = W⁽¹⁾ · (1, y⁽⁰⁾) = ⎡0  1/2  −1/4⎤    · ⎢1⎥    = ⎡0⎤",
        "                          ⎣1    1    −1⎦₂ₓ₃   ⎣2⎦₃ₓ₁   ⎣0⎦₂ₓ₁",
    ]
    assert "δ⁽¹⁾ = ((W̄⁽²⁾)ᵀ · δ⁽²⁾) ⊙ σ′(ξ⁽¹⁾)" in trace.worksheet()
    assert trace[-1].result.tolist() == [[-1 / 16, -1 / 16, -1 / 8], [1 / 32, 1 / 32, 1 / 16]]
    assert r"\begin{bmatrix}" in trace[-1]._repr_latex_()
    assert trace.dE_dw == trace.with_options(form="neuron").dE_dw


def test_matrix_form_omits_absent_biases():
    net = MLP.from_weights([[[0, 1, 2]], [[0, 3]]], activation="identity", output="identity")
    trace = backprop(net, [1, 1], 0, learning_rate=0.1, form="matrix", bias=False)
    assert "ξ⁽¹⁾ = W⁽¹⁾ · y⁽⁰⁾" in trace.worksheet()
    assert_same_weights(trace.new_weights, [[[0, -1.7, -0.7]], [[0, 0.3]]], 1e-12)


def test_wide_matrices_are_elided_in_steps_and_refused_in_worksheets():
    trace = backprop(MatrixMLP(30, [20, 1], seed=0), np.ones(30), 1, form="matrix")
    assert "⋱" in str(trace[0])
    assert "₂₀ₓ₃₁" in str(trace[0])
    with pytest.raises(ValueError, match="at most 16 columns"):
        trace.worksheet()


@pytest.mark.parametrize(
    ("options", "error", "message_pattern"),
    [
        ({"form": "matrix"}, ValueError, 'form="neuron"'),
        ({"form": "tensor"}, ValueError, "neuron, matrix"),
        ({"iterations": 2}, ValueError, "need a learning_rate"),
        ({"momentum": 0.5}, ValueError, "need a learning_rate"),
        ({"learning_rate": 1, "momentum": 1}, ValueError, "momentum must be below 1"),
        ({"learning_rate": 1, "weight_decay": -1}, ValueError, "weight_decay"),
        ({"learning_rate": 1, "iterations": 0}, ValueError, "iterations"),
        ({"learning_rate": 1, "iterations": 10**9}, ValueError, "10000"),
        ({"learning_rate": 1, "iterations": 1.5}, TypeError, "iterations"),
        ({"batch_size": 0}, ValueError, "batch_size"),
        ({"learning_rate": 1e300, "weight_decay": 1e300}, ValueError, "smaller learning_rate"),
    ],
)
def test_invalid_update_options_raise(options, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        backprop(DAGNetwork(SKIP_WEIGHTS), [1, 2], 1, **options)
