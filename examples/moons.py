"""Two interleaved half moons, learned in three ways: a loop, `compute_batch_loss`, and matrices.

The data, the network and the schedule are those of micrograd's demo, so the figures agree.
"""

import random

import numpy as np

from micrograd_cz import MLP, MatrixMLP, compute_batch_loss, plots, total

PENALTY_FACTOR = 1e-4


def make_moons(p=100, noise=0.1, seed=1337):
    """Return the points of scikit-learn's `make_moons`, with the classes −1 and +1."""
    angles = np.linspace(0, np.pi, p // 2)
    upper = np.column_stack([np.cos(angles), np.sin(angles)])
    X, d = np.vstack([upper, [1, 0.5] - upper]), np.repeat([-1, 1], p // 2)
    rng = np.random.RandomState(seed)
    order = rng.permutation(p)
    return X[order] + rng.normal(scale=noise, size=X.shape), d[order]


def compute_hinge(y, d):
    return (1 - d * y).relu()


def get_learning_rate(step):
    return 1 - 0.9 * step / 100


def compute_accuracy(net, X, D):
    return np.mean(np.sign(net.predict(X)[:, 0]) == D)


def compute_loop_loss(sample_loss, X, D):
    return total(map(sample_loss, X, D)) / len(X)


def train_values(net, X, D, compute_mean_loss):
    """Yield the loss before each step."""
    for step in range(100):
        data_loss = compute_mean_loss(lambda x, d: compute_hinge(net(x), d), X, D)
        loss = data_loss + PENALTY_FACTOR * total(w * w for w in net.parameters())
        yield loss.data
        net.zero_grad()
        loss.backward()
        for w in net.parameters():
            w.data -= get_learning_rate(step) * w.grad


def train_matrices(net, X, D):
    """Yield the loss before each step."""
    for step in range(100):
        E, grads = net.gradient(X, D, loss=compute_hinge)
        weights, rate = net.weights(), get_learning_rate(step)
        yield E + PENALTY_FACTOR * sum((W * W).sum() for W in weights)
        net.set_weights([W - rate * (g + 2 * PENALTY_FACTOR * W) for W, g in zip(weights, grads)])


if __name__ == "__main__":
    X, d = make_moons()
    random.seed(1337)
    net = MLP(2, [16, 16, 1])
    print(len(net.parameters()), "parameters, expected 337")
    matrix_net = MatrixMLP.from_mlp(net)
    traced_net = matrix_net.to_mlp()
    runs = {
        "a loop over Values": (net, train_values(net, X, d, compute_loop_loss)),
        "compute_batch_loss": (traced_net, train_values(traced_net, X, d, compute_batch_loss)),
        "MatrixMLP.gradient": (matrix_net, train_matrices(matrix_net, X, d)),
    }
    expected = {0: "0.895844103 at 50%", 1: "1.723590534", 99: "0.010978370 at 100%"}
    for name, (model, losses) in runs.items():
        print(name)
        for step, loss in enumerate(losses):
            if step in expected:
                actual = f"{loss:.9f} at {compute_accuracy(model, X, d):.0%}"
                print(f"  step {step:2}: loss {actual}, expected {expected[step]}")
    plots.decision_boundary(net, X, d).figure.savefig("moons.png")
