"""`diagnose_gradient` on implementations that are written without the catalog."""

import math

import numpy as np
import pytest

from micrograd_cz import (
    MLP,
    DAGNetwork,
    MatrixMLP,
    backprop,
    define_op,
    diagnose_gradient,
    pack_weights,
)
from tests.checking.injected import (
    ALL_BUGS,
    LAYER_BUGS,
    ROUNDINGS,
    UNKNOWN_BUGS,
    backpropagate,
    inject_bugs,
    make_problem,
)

COURSE_WEIGHTS = [[[0, 0.5, -0.25], [1, 1, -1]], [[-0.5, 2, -1]]]


def diagnose_problem(problem, grads, round_array=ROUNDINGS["float64"]):
    return diagnose_gradient(*problem.make_arguments([*map(round_array, grads)]))


@pytest.mark.parametrize("round_array", ROUNDINGS.values(), ids=ROUNDINGS)
def test_correct_gradients_pass(round_array):
    rng = np.random.default_rng(0)
    for problem in (make_problem(rng) for _ in range(25)):
        report = diagnose_problem(problem, backpropagate(problem), round_array)
        assert (report.status, report.mistakes, bool(report)) == ("pass", [], True)


@pytest.mark.parametrize("name", ALL_BUGS)
def test_each_mistake_is_named(name):
    rng = np.random.default_rng(1)
    for round_array in ROUNDINGS.values():
        problem, _, grads = inject_bugs(rng, [name])
        report = diagnose_problem(problem, grads, round_array)
        assert (report.status, report.mistakes) == ("fail", [name])
        ((mistake,),) = report.explanations
        assert mistake.correct_equation != mistake.wrong_equation
        assert mistake.wrong_equation in str(report)


@pytest.mark.parametrize("name", LAYER_BUGS)
def test_mistake_in_one_layer_is_located(name):
    rng = np.random.default_rng(2)
    problem = make_problem(rng, sample_counts=[5], sizes=[3, 3, 3, 3, 3])
    problem.activation, problem.steepness = "sigmoid", 1.5
    problem.reduction = "mean" if name == "sum_for_mean" else "sum"
    report = diagnose_problem(problem, backpropagate(problem, {name: 1}))
    assert [(m.name, m.layer) for (m,) in report.explanations] == [(name, 1)]
    assert "only in grads[1]" in str(report)


@pytest.mark.parametrize("name", ["derivative_of_output", "missing_steepness"])
def test_mistake_in_all_hidden_layers_is_located(name):
    problem = make_problem(np.random.default_rng(2), sample_counts=[5], sizes=[3, 3, 4, 3, 2])
    problem.activation = problem.output = "sigmoid"
    problem.steepness, problem.loss = 1.5, "binary_cross_entropy"
    report = diagnose_problem(problem, backpropagate(problem, {name: "hidden"}))
    assert [(m.name, m.layer) for (m,) in report.explanations] == [(name, "hidden")]
    assert "only in the hidden layers" in str(report)


def test_softmax_without_its_jacobian_shows_both_equations():
    problem = make_problem(np.random.default_rng(0), sizes=[2, 3, 3])
    problem.output, problem.loss = "softmax", "squared_error"
    report = diagnose_problem(problem, backpropagate(problem, {"missing_output_derivative": None}))
    assert report.explanations[0][0].wrong_equation == "∂Eₖ/∂ξⱼ = ∂Eₖ/∂yⱼ"


def test_mistake_that_only_scales_the_gradient_is_not_stated_as_the_only_cause():
    problem = make_problem(np.random.default_rng(0), sample_counts=[10])
    problem.reduction = "sum"
    report = diagnose_problem(problem, [0.1 * grad for grad in backpropagate(problem)])
    assert report.mistakes == ["mean_for_sum"]
    assert "times 0.1. Any other such factor, like a learning rate" in str(report)


def test_correct_gradient_of_squared_error_gets_no_name_under_the_default_loss():
    """At ξ = 0, σ′ = ¼ is also the factor of a mean over four samples."""
    net, X = MatrixMLP.from_weights([[[0, 0]]], output="sigmoid"), [1, 2, 3, 4]
    report = diagnose_gradient(net, X, [1] * 4, [[-4 / 8, -10 / 8]])
    assert (report.status, report.mistakes) == ("fail", [])
    assert "With loss='squared_error', this gradient is correct" in str(report)


def test_pairs_are_named_without_a_wrong_name():
    rng, named_count = np.random.default_rng(3), 0
    for _ in range(60):
        problem, bugs, grads = inject_bugs(rng, ALL_BUGS, count=2)
        mistakes = diagnose_problem(problem, grads).mistakes
        assert set(mistakes) <= set(bugs)
        named_count += len(mistakes)
    assert named_count >= 0.95 * 120


@pytest.mark.parametrize("name", UNKNOWN_BUGS)
def test_unknown_mistake_gets_no_name(name):
    rng = np.random.default_rng(4)
    for round_array in [*ROUNDINGS.values()] * 2:
        problem, _, grads = inject_bugs(rng, [name])
        report = diagnose_problem(problem, grads, round_array)
        assert (report.status, report.mistakes) == ("fail", [])


def test_last_correct_layer_is_named():
    problem = make_problem(np.random.default_rng(0), sizes=[3, 4, 5, 4, 2])
    grads = backpropagate(problem)
    grads[1] *= 1.37
    report = diagnose_problem(problem, grads)
    assert (report.mistakes, report.last_correct_layer) == ([], 2)
    assert "the last correct layer is grads[2]" in str(report)
    assert "grads[1] is off by a constant factor of 1.37" in str(report)


def test_report_of_a_deep_network_shows_the_first_wrong_layer():
    net = MatrixMLP(2, [4] * 40, activation="tanh", seed=0)
    _, grads = net.gradient([1, 2], [0, 1, 0, 1])
    grads[20] *= 1.37
    lines = str(diagnose_gradient(net, [1, 2], [0, 1, 0, 1], grads)).splitlines()
    assert len(lines) < 25
    assert any(line.startswith("grads[20]  16 of 16 wrong") for line in lines)


def test_small_error_fails_unless_the_gradient_is_rounded():
    problem = make_problem(np.random.default_rng(5))
    grads = [grad * (1 + 1e-4) for grad in backpropagate(problem)]
    assert diagnose_problem(problem, grads).status == "fail"


def test_gradient_that_rounding_erases_is_explained():
    net = MatrixMLP.from_weights([[[0, 1]]], output="identity")
    report = diagnose_gradient(net, 2, 2 - 6e-5, [[0.0001, 0.0001]])
    assert "too small to verify at four decimal places" in str(report)


def test_indistinguishable_mistakes_are_reported_as_alternatives():
    net, X, D = MatrixMLP(2, [3, 1], activation="tanh", seed=0), [[1, 2], [0, -1]], [1, 0]
    grads = [2 * grad for grad in net.gradient(X, D, reduction="mean")[1]]
    report = diagnose_gradient(net, X, D, grads, reduction="mean")
    assert (report.mistakes, report.is_ambiguous) == (["sum_for_mean", "missing_half"], True)
    assert "cannot distinguish" in str(report)


def test_course_example_shows_both_equations():
    net = MLP.from_weights(COURSE_WEIGHTS, activation="sigmoid", output="sigmoid")
    grads = [np.outer([-1 / 4, 1 / 8], [1, 1, 2]), [-1 / 8, -1 / 16, -1 / 16]]
    report = diagnose_gradient(net, [1, 2], 1, grads, loss="squared_error")
    assert report.mistakes == ["missing_hidden_derivative"]
    assert "correct:  σ′(ξⱼ) = yⱼ · (1 − yⱼ)\n    wrong:    σ′(ξⱼ) = 1" in str(report)


def test_gradient_of_squared_error_is_recognized_under_the_default_loss():
    problem = make_problem(np.random.default_rng(6))
    problem.output, problem.loss, problem.reduction = "sigmoid", "squared_error", "sum"
    report = diagnose_gradient(*problem.make_arguments(backpropagate(problem))[:4])
    assert "With loss='squared_error', this gradient is correct" in str(report)


def test_bias_that_is_summed_while_the_weights_are_averaged():
    problem = make_problem(np.random.default_rng(7), sample_counts=[5])
    problem.reduction = "mean"
    grads = [np.c_[5 * grad[:, 0], grad[:, 1:]] for grad in backpropagate(problem)]
    assert diagnose_problem(problem, grads).mistakes == ["sum_for_mean"]


@pytest.mark.parametrize("round_array", ROUNDINGS.values(), ids=ROUNDINGS)
def test_updated_weights_are_named_given_the_learning_rate(round_array):
    net, x = MatrixMLP(2, [3, 1], activation="tanh", seed=0), np.array([1, 0.3, -0.8])
    W1, W2 = net.weights()
    hidden = np.r_[1, np.tanh(W1 @ x)]
    delta = W2 @ hidden - 2
    dW2 = np.outer(delta, hidden)
    W2 -= 2 * dW2
    grads = [*map(round_array, [np.outer((delta @ W2 * (1 - hidden**2))[1:], x), dW2])]
    assert diagnose_gradient(net, x[1:], 2, grads, learning_rate=2).mistakes == ["updated_weights"]
    report = diagnose_gradient(net, x[1:], 2, grads)
    assert (report.mistakes, "pass learning_rate=" in str(report)) == ([], True)


@pytest.mark.parametrize(
    ("dE_dy3", "expected_mistakes"),
    [(1 / 16 - 1 / 4, []), (1 / 16, ["single_successor"]), (-1 / 4, ["single_successor"])],
)
def test_skip_connection(dE_dy3, expected_mistakes):
    edges = [(3, 0), (3, 1), (3, 2), (4, 0), (4, 3), (5, 0), (5, 1), (5, 3), (5, 4)]
    net = DAGNetwork(dict(zip(edges, [0, 0.5, -0.25, -1, 2, -1, 0.5, 2, -1])))
    dE_dy, y = {3: dE_dy3, 4: 1 / 8, 5: -1 / 2}, [1, 1, 2, 0.5, 0.5]
    grads = {(j, i): dE_dy[j] / 4 * y[i] for j, i in edges}
    report = diagnose_gradient(net, [1, 2], 1, grads, loss="squared_error")
    assert (bool(report), report.mistakes) == (not expected_mistakes, expected_mistakes)


@pytest.mark.parametrize("output", ["sigmoid", "softmax"])
@pytest.mark.parametrize("seed", range(4))
def test_random_dag_agrees_with_the_scalar_engine(output, seed):
    rng = np.random.default_rng(seed)
    edges = [(j, i) for j in range(3, 9) for i in range(min(j, 7)) if rng.random() < 0.6]
    edges += [(3, 1), (3, 2), (4, 3), (5, 4), (6, 5), (7, 6), (8, 6)]
    activations = {j: str(rng.choice(["tanh", "sigmoid", "softplus"])) for j in range(3, 7)}
    net = DAGNetwork({edge: rng.normal() for edge in edges}, activation=activations, output=output)
    X, D = rng.normal(size=(3, 2)), np.eye(2)[[0, 1, 1]]
    grads = backprop(net, X, D, "squared_error").dE_dw
    assert diagnose_gradient(net, X, D, grads, "squared_error")
    means = {edge: grad / 3 for edge, grad in grads.items()}
    assert diagnose_gradient(net, X, D, means, "squared_error").mistakes == ["mean_for_sum"]


@pytest.mark.parametrize("is_active", [np.greater, np.greater_equal])
def test_either_derivative_of_relu_at_its_kink_is_accepted(is_active):
    net, inputs = MatrixMLP(2, [3, 1], seed=0), np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0]])
    W1, W2 = net.weights()
    hidden = np.c_[np.ones(3), np.maximum(inputs @ W1.T, 0)]
    delta = hidden @ W2.T - 1
    grads = [(delta @ W2[:, 1:] * is_active(inputs @ W1.T, 0)).T @ inputs, delta.T @ hidden]
    assert diagnose_gradient(net, inputs[:, 1:], [1, 1, 1], grads)
    report = diagnose_gradient(net, inputs[:, 1:], [1, 1, 1], [-grad for grad in grads])
    assert report.mistakes == ["flipped_sign"]


def test_custom_activation_and_loss():
    define_op("diagnosed_atan", math.atan, lambda x: 1 / (1 + x * x))
    net, X, D = MatrixMLP(2, [3, 1], activation="diagnosed_atan", seed=0), [[1, 2]], [3]

    def compute_quartic_loss(y, d):
        return (y - d) ** 4

    grads = [-grad for grad in net.gradient(X, D, compute_quartic_loss)[1]]
    assert diagnose_gradient(net, X, D, grads, compute_quartic_loss).mistakes == ["flipped_sign"]


def test_saturated_output_under_cross_entropy_passes():
    net = MatrixMLP.from_weights([[[0, 100]]], output="sigmoid")
    assert diagnose_gradient(net, [[1], [-9]], [0, 1], [[[0, 10]]])


@pytest.mark.parametrize(
    ("corrupt", "expected_note"),
    [
        (lambda grad: np.roll(grad, -1, axis=1), "biases in its last column"),
        (lambda grad: np.c_[grad[:, 0], grad[:, 1:].T], "the weights in grads[0] is transposed"),
        (lambda grad: grad * np.nan, "inf or nan"),
        (np.vectorize(lambda x: float(f"{x:.3g}")), "three digits, as a rounded number"),
    ],
)
def test_layout_errors_are_described(corrupt, expected_note):
    problem = make_problem(np.random.default_rng(0), sizes=[3, 3, 3])
    report = diagnose_problem(problem, map(corrupt, backpropagate(problem)))
    assert (report.status, report.mistakes) == ("fail", [])
    assert expected_note in str(report)


@pytest.mark.parametrize(
    ("corrupt", "error_type", "message_pattern"),
    [
        (lambda grads: [grad.T for grad in grads], ValueError, "layer 0 is transposed"),
        (lambda grads: grads[::-1], ValueError, "reverse order"),
        (lambda grads: [grad[:, 1:] for grad in grads], ValueError, "bias=False"),
        (lambda grads: (0.5, grads), ValueError, "list of arrays"),
        (lambda grads: {"W1": grads[0]}, TypeError, "list of arrays"),
        (lambda grads: {(3, 1): 0.5}, ValueError, "lacks"),
        (lambda grads: None, TypeError, "list of arrays"),
    ],
)
def test_invalid_gradient_raises(corrupt, error_type, message_pattern):
    net = MatrixMLP(2, [4, 1], seed=0)
    with pytest.raises(error_type, match=message_pattern):
        diagnose_gradient(net, [[1, 2]], [1], corrupt(net.weights()))


def test_network_without_biases():
    problem = make_problem(np.random.default_rng(0), sample_counts=[5])
    problem.activation = "tanh"
    with pytest.raises(ValueError, match="every bias"):
        diagnose_gradient(*problem.make_arguments(problem.weights), bias=False)
    problem.weights = [np.c_[0 * W[:, 0], W[:, 1:]] for W in problem.weights]
    grads = [grad[:, 1:] for grad in backpropagate(problem)]
    packed = pack_weights(grads, layout="out_in")
    assert "pass bias=False" in str(diagnose_gradient(*problem.make_arguments(packed)))
    for each in (grads, packed):
        assert diagnose_gradient(*problem.make_arguments(each), bias=False)
    report = diagnose_gradient(*problem.make_arguments([-grad for grad in grads]), bias=False)
    assert report.mistakes == ["flipped_sign"]
    net = DAGNetwork({(2, 0): 0, (2, 1): 2}, output="identity")
    assert diagnose_gradient(net, [3], [1], {(2, 1): 15}, bias=False)


@pytest.mark.parametrize("bias_decay", [0, 0.3])
@pytest.mark.parametrize("bugs", [[], ["missing_hidden_derivative"]])
def test_penalty_with_or_without_the_biases(bias_decay, bugs):
    problem = make_problem(np.random.default_rng(1), sample_counts=[5])
    grads = backpropagate(problem, dict.fromkeys(bugs))
    report = diagnose_gradient(*problem.make_arguments(grads), weight_decay=0.3)
    assert (report.status, "With weight_decay=0," in str(report)) == ("fail", True)
    for grad, W in zip(grads, problem.weights):
        grad += np.c_[bias_decay * W[:, 0], 0.3 * W[:, 1:]]
    report = diagnose_gradient(*problem.make_arguments(grads), weight_decay=0.3)
    assert (bool(report), report.mistakes) == (not bugs, bugs)


@pytest.mark.parametrize(
    ("factor", "mistakes"),
    [(-0.1, []), (0.1, ["gradient_ascent"]), (-1, ["missing_learning_rate"]), (-0.2, [])],
)
def test_update_is_checked_given_the_new_weights(factor, mistakes):
    problem = make_problem(np.random.default_rng(2))
    grads = backpropagate(problem)
    new = [W + factor * grad for W, grad in zip(problem.weights, grads)]
    report = diagnose_gradient(*problem.make_arguments(grads), learning_rate=0.1, new_weights=new)
    assert (bool(report), report.mistakes) == (factor == -0.1, mistakes)
    assert ("The new weights are not" in str(report)) != bool(report)


@pytest.mark.parametrize("given_decay", [0, 0.1])
def test_penalty_of_another_size_is_solved_for(given_decay):
    problem = make_problem(np.random.default_rng(1), sample_counts=[5])
    penalties = [np.c_[0 * W[:, 0], 0.2 * W[:, 1:]] for W in problem.weights]
    arguments = problem.make_arguments([*map(np.add, backpropagate(problem), penalties)])
    report = diagnose_gradient(*arguments, weight_decay=given_decay)
    assert str(report).startswith("gradient diagnosis: fail (correct only with weight_decay=0.2)")


def test_unknown_mistake_is_located_under_a_penalty_without_the_biases():
    problem = make_problem(np.random.default_rng(1), sample_counts=[5], sizes=[3, 4, 2])
    grads = backpropagate(problem, {"derivative_twice": None})
    grads[0] += 1
    grads = [grad + np.c_[0 * W[:, 0], W[:, 1:]] for grad, W in zip(grads, problem.weights)]
    assert diagnose_gradient(*problem.make_arguments(grads), weight_decay=1).last_correct_layer == 1


def test_biases_that_are_averaged_twice_get_their_factor():
    problem = make_problem(np.random.default_rng(7), sample_counts=[5])
    problem.reduction = "mean"
    grads = [np.c_[grad[:, 0] / 5, grad[:, 1:]] for grad in backpropagate(problem)]
    expected_note = "The gradient of the biases in grads[3] is off by a constant factor of 1/5."
    assert expected_note in diagnose_problem(problem, grads).notes


def test_bias_gradient_that_is_summed_along_the_wrong_axis():
    net, X = MatrixMLP.from_weights([[[0, 1], [0, 2]]], output="identity"), np.array([[1], [5]])
    delta = X * [1, 2]
    for db in (delta.sum(axis=1), delta.sum()):
        report = diagnose_gradient(net, X, 0 * delta, pack_weights([X.T @ delta], [db], "in_out"))
        assert report.mistakes == ["bias_summed_over_neurons"]


def test_czech_report_has_no_english_name():
    problem, _, grads = inject_bugs(np.random.default_rng(0), ["single_successor"])
    text = str(diagnose_gradient(*problem.make_arguments(grads), lang="cs"))
    assert text.startswith("diagnóza gradientu: chyba (jen jeden následník)")
    assert "jen pro posledního následníka r" in text


def test_layouts_of_three_courses_pack_alike():
    W1, b1, W2, b2 = np.array([[1, 2], [3, 4], [5, 6]]), np.array([7, 8, 9]), np.eye(1, 3), [0.5]
    expected = [[[7, 1, 2], [8, 3, 4], [9, 5, 6]], [[0.5, 1, 0, 0]]]
    for packed in (
        pack_weights([W1, W2], [b1[:, None], [b2]]),
        pack_weights({"dW2": W2, "db2": b2, "dA1": None, "dW1": W1, "db1": b1}),
        pack_weights([W1.T, W2[0]], [b1[None], 0.5]),
    ):
        assert [W.tolist() for W in packed] == expected


@pytest.mark.parametrize(
    ("arguments", "message_pattern"),
    [
        (([np.eye(2)], [[0, 0]]), "both layouts fit"),
        (([np.ones((3, 2))],), "both layouts fit"),
        (([np.ones((3, 2)), np.ones((4, 5))],), "do not form a network"),
        (([np.ones((3, 2))], [[0, 0, 0]], "in_out"), "in the layout in_out"),
        (([np.eye(2)], []), "and its biases"),
    ],
)
def test_ambiguous_or_inconsistent_arrays_are_not_packed(arguments, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        pack_weights(*arguments)


def test_too_many_samples_raise():
    net = MatrixMLP(1, [2000, 1], seed=0)
    with pytest.raises(ValueError, match="at most 9,990 samples"):
        diagnose_gradient(net, np.ones(10_000), np.ones(10_000), net.weights())
