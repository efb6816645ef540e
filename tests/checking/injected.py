"""Backpropagation as a student writes it in NumPy, with bugs to switch on. It uses no catalog."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from micrograd_cz import MatrixMLP

HIDDEN_BUGS = ["missing_hidden_derivative", "untransposed_weights", "single_successor"]
LAYER_BUGS = [
    *HIDDEN_BUGS,
    "derivative_of_output",
    "missing_steepness",
    "last_sample_only",
    "sum_for_mean",
    "mean_for_sum",
    "missing_bias_gradient",
    "formula_of_potential",
    "potential_for_output",
    "missing_forward_bias",
]
OUTPUT_BUGS = ["missing_output_derivative", "extra_output_derivative", "diagonal_softmax_jacobian"]
KNOWN_BUGS = [*LAYER_BUGS, *OUTPUT_BUGS, "flipped_sign", "missing_half"]  # also possible by hand
ALL_BUGS = [*KNOWN_BUGS, "wrong_softmax_axis", "bias_summed_over_neurons"]
UNKNOWN_BUGS = ["derivative_twice", "weight_decay", "frozen_hidden_layers", "reversed_samples"]


@dataclass
class Problem:
    weights: list
    activation: str
    output: str
    steepness: float
    X: np.ndarray
    D: np.ndarray
    loss: str
    reduction: str

    def make_arguments(self, grads):
        """Return the arguments of `diagnose_gradient`."""
        net = MatrixMLP.from_weights(
            self.weights, activation=self.activation, output=self.output, steepness=self.steepness
        )
        return net, self.X, self.D, grads, self.loss, self.reduction


def make_problem(rng, sample_counts=(1, 3, 5, 8, 20), sizes=None):
    activation = str(rng.choice(["sigmoid", "sigmoid", "tanh", "relu"]))
    output = str(rng.choice(["sigmoid", "sigmoid", "identity", "tanh", "softmax"]))
    if sizes is None:
        sizes = rng.integers(2, 5, size=rng.integers(3, 6))
        sizes[1:] = sizes[1] if rng.random() < 0.4 else sizes[1:]  # square matrices
    weights = [rng.normal(size=(m, 1 + n)) * 1.4 / np.sqrt(n) for n, m in pairwise(sizes)]
    steepness = rng.choice([1, 1, 0.7, 1.5]) if "sigmoid" in (activation, output) else 1
    matching_loss = {"sigmoid": "binary_cross_entropy", "softmax": "cross_entropy"}.get(output)
    loss = matching_loss if matching_loss and rng.random() < 0.5 else "squared_error"
    p = rng.choice(sample_counts)
    X, D = rng.normal(size=(p, sizes[0])), np.eye(sizes[-1])[rng.integers(sizes[-1], size=p)]
    reduction = str(rng.choice(["sum", "mean"]))
    return Problem(weights, activation, output, float(steepness), X, D, loss, reduction)


def apply_activation(name, z, steepness, axis=1):
    match name:
        case "sigmoid":
            return 1 / (1 + np.exp(-steepness * z))
        case "softmax":
            return np.exp(z) / np.exp(z).sum(axis=axis, keepdims=True)
    return {"tanh": np.tanh(z), "relu": np.maximum(z, 0), "identity": z}[name]


def differentiate_activation(name, a, steepness):
    """Return the derivative of the activation `name`, given its output `a`."""
    return {"sigmoid": steepness * a * (1 - a), "tanh": 1 - a * a, "relu": a > 0}.get(name, 1)


def backpropagate(problem, bugs=None):
    """Return the gradient with `bugs`, a dict from a name to a layer, "hidden" or None."""
    bugs, steepness, last = bugs or {}, problem.steepness, len(problem.weights) - 1
    names = [problem.activation] * last + [problem.output]

    def has_bug(name, layer=None):
        return name in bugs and bugs[name] in (None, layer, "hidden" if layer != last else None)

    zs, outputs = [problem.X], [problem.X]
    for layer, (name, W) in enumerate(zip(names, problem.weights)):
        b = 0 if has_bug("missing_forward_bias", layer) else W[:, 0]
        zs.append(outputs[-1] @ W[:, 1:].T + b)
        axis = 0 if has_bug("wrong_softmax_axis") else 1
        outputs.append(apply_activation(name, zs[-1], steepness, axis))

    y, d = outputs[-1], problem.D
    if problem.loss == "squared_error":
        error = (y - d) * (2 if has_bug("missing_half") else 1)
    elif has_bug("extra_output_derivative"):
        error = y - d
    else:
        error = -d / y if problem.loss == "cross_entropy" else (y - d) / (y * (1 - y))
    error *= -1 if has_bug("flipped_sign") else 1

    is_elementwise = has_bug("diagonal_softmax_jacobian") or (
        has_bug("extra_output_derivative") and problem.loss == "cross_entropy"
    )
    grads = []
    for layer in range(last, -1, -1):
        name, a, W = names[layer], outputs[layer + 1], problem.weights[layer][:, 1:]
        if has_bug("derivative_of_output", layer) and name != "softmax":
            a = apply_activation(name, a, steepness)
        if has_bug("formula_of_potential", layer) and name != "softmax":
            a = zs[layer + 1]
        derivative = differentiate_activation(
            name, a, 1 if has_bug("missing_steepness", layer) else steepness
        )
        if has_bug(f"missing_{'output' if layer == last else 'hidden'}_derivative", layer):
            delta = error
        elif name == "softmax" and is_elementwise:
            delta = error * a * (1 - a)
        elif name == "softmax":
            delta = np.array([(np.diag(s) - np.outer(s, s)) @ e for s, e in zip(a, error)])
        else:
            delta = error * derivative ** (2 if has_bug("derivative_twice") and layer < last else 1)

        inputs = (zs if has_bug("potential_for_output", layer) else outputs)[layer]
        dW, db = np.zeros_like(W), np.zeros(len(W))
        for row, x in zip(delta, inputs[::-1] if has_bug("reversed_samples") else inputs):
            if has_bug("last_sample_only", layer):
                dW, db = np.outer(row, x), row
            else:
                dW, db = dW + np.outer(row, x), db + row
        if has_bug("bias_summed_over_neurons", layer):
            db = np.full(len(W), db.sum())
        grad = np.column_stack([db * (not has_bug("missing_bias_gradient", layer)), dW])
        is_mean = problem.reduction == "mean"
        if is_mean != has_bug("sum_for_mean" if is_mean else "mean_for_sum", layer):
            grad /= len(delta)
        if has_bug("weight_decay"):
            grad += 0.01 * problem.weights[layer]
        grads.insert(0, grad)

        if has_bug("untransposed_weights", layer - 1) and W.shape == W.T.shape:
            W = W.T
        error = np.zeros((len(delta), W.shape[1]))
        for r in range(len(W)):
            contribution = np.outer(delta[:, r], W[r])
            error = contribution if has_bug("single_successor", layer - 1) else error + contribution
        if has_bug("frozen_hidden_layers"):
            error *= 0
    return grads


def inject_bugs(rng, names, count=1, in_one_layer=False, **problem_options):
    """Return a problem, `count` of the bugs `names` that each have an effect, and the gradient."""
    while True:
        problem = make_problem(rng, **problem_options)
        layer = int(rng.integers(len(problem.weights))) if in_one_layer else None
        bugs = dict.fromkeys(map(str, rng.choice(names, count, replace=False)), layer)
        grads = backpropagate(problem, bugs)
        subsets = [{}, *({name: layer} for name in bugs if count > 1)]
        if all(is_different(grads, backpropagate(problem, subset)) for subset in subsets):
            return problem, bugs, grads


def is_different(grads, other_grads):
    return max(abs(a - b).max() for a, b in zip(grads, other_grads)) > 1e-3


ROUNDINGS = {
    "float64": lambda grad: grad,
    "float32": lambda grad: grad.astype(np.float32),
    "4 significant digits": np.vectorize(lambda x: float(f"{x:.4g}")),
    "4 decimal places": lambda grad: grad.round(4),
}
