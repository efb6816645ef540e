"""Copy this file, put your own backpropagation in it, and run `pytest` on it."""

import numpy as np
import pytest

from micrograd_cz import MatrixMLP, assert_gradients, diagnose_gradient, pack_weights

rng = np.random.default_rng(0)
X, D = rng.normal(size=(5, 3)), rng.uniform(size=(5, 2))


def compute_outputs(W1, b1, W2, b2):
    hidden = np.tanh(X @ W1 + b1)
    return hidden, 1 / (1 + np.exp(-(hidden @ W2 + b2)))


def compute_loss(W1, b1, W2, b2):
    _, y = compute_outputs(W1, b1, W2, b2)
    return 0.5 * np.sum((y - D) ** 2)


def backpropagate(W1, b1, W2, b2):
    hidden, y = compute_outputs(W1, b1, W2, b2)
    delta2 = (y - D) * y * (1 - y)
    delta1 = delta2 @ W2.T * (1 - hidden**2)
    return {"W1": X.T @ delta1, "b1": delta1.sum(0), "W2": hidden.T @ delta2, "b2": delta2.sum(0)}


@pytest.fixture(params=range(3))
def weights(request):
    rng = np.random.default_rng(request.param)
    shapes = {"W1": (3, 4), "b1": 4, "W2": (4, 2), "b2": 2}
    return {name: rng.normal(size=shape) for name, shape in shapes.items()}


def test_gradient_matches_finite_differences(weights):
    """Works for any function. A failure says which arrays are wrong."""
    assert_gradients(compute_loss, weights, grad=backpropagate)


def test_gradient_has_no_known_mistake(weights):
    """Works for a network. A failure names the mistake, and shows the correct equation."""
    net = MatrixMLP.from_weights(pack_weights(weights), activation="tanh", output="sigmoid")
    grads = pack_weights(backpropagate(**weights))
    report = diagnose_gradient(net, X, D, grads, loss="squared_error")
    assert report, str(report)
