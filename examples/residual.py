"""A residual network with tied weights separates two spirals.

It is written for one sample, with Values. `train` traces it, and runs it on arrays.
"""

import random

import numpy as np

from micrograd_cz import Layer, Module, train


class ResidualNetwork(Module):
    """h ← h + ½ tanh(W·h + b), with the same W and b in each of `depth` blocks."""

    def __init__(self, width, depth):
        self.embedding = Layer(2, width, activation="tanh")
        self.block = Layer(width, width, activation="tanh")
        self.head = Layer(width, 1, nonlin=False)
        self.depth = depth

    def __call__(self, x):
        h = self.embedding(x)
        for _ in range(self.depth):
            h = [h_j + 0.5 * y_j for h_j, y_j in zip(h, self.block(h))]
        return self.head(h)

    def parameters(self):
        return [*layer.parameters() for layer in (self.embedding, self.block, self.head)]


def make_spirals(sample_count, rng):
    """Return points on two spirals of one and a half turns, and their classes −1 and +1."""
    radii, classes = rng.uniform(0.2, 2, sample_count), rng.choice([-1, 1], sample_count)
    angles = 1.5 * np.pi * radii
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * (classes * radii)[:, None]
    return points + rng.normal(0, 0.03, points.shape), classes


def compute_logistic_loss(y, d):
    return (-d * y).softplus()


if __name__ == "__main__":
    random.seed(0)
    rng = np.random.default_rng(0)
    (X, d), (test_X, test_d) = make_spirals(1000, rng), make_spirals(500, rng)
    net = ResidualNetwork(width=12, depth=3)
    history = train(
        net, X, d, 0.01, 60, compute_logistic_loss, batch_size=50, optimizer="adam", seed=0
    )
    print(f"engine {history.engine}: {history.program}")
    print(history)
    accuracy = np.mean(np.sign(net.predict(test_X)[:, 0]) == test_d)
    print(f"test accuracy {accuracy:.1%}, expected at least 95%")
