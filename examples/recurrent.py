"""An Elman network learns the parity of a sequence of bits, by backpropagation through time.

It is written for one sequence, with plain + and *. `train` traces it, and runs it on arrays.
"""

import random

import numpy as np

from micrograd_cz import Module, Value, train


def make_weights(count):
    return [Value(random.gauss(0, count**-0.5)) for _ in range(count)]


def compute_weighted_sum(weights, inputs):
    return sum(w * x for w, x in zip(weights, inputs, strict=True))


class ElmanNetwork(Module):
    """h ← tanh(W·[h, xₜ, 1]) for each bit xₜ. Output t is the probability of odd parity."""

    def __init__(self, width):
        self.W = [make_weights(width + 2) for _ in range(width)]
        self.output_weights = make_weights(width + 1)

    def __call__(self, bits):
        h = [0] * len(self.W)  # a local variable, so each sequence starts from the same state
        outputs = []
        for bit in bits:
            h = [compute_weighted_sum(row, [*h, bit, 1]).tanh() for row in self.W]
            outputs.append(compute_weighted_sum(self.output_weights, [*h, 1]).sigmoid())
        return outputs

    def parameters(self):
        return [*row for row in self.W] + self.output_weights


def make_sequences(sequence_count, length, rng):
    """Return random bits, and the parity of each of their prefixes."""
    bits = rng.integers(0, 2, (sequence_count, length))
    return bits, bits.cumsum(axis=1) % 2


if __name__ == "__main__":
    random.seed(0)
    rng = np.random.default_rng(0)
    net = ElmanNetwork(width=8)
    X, D = make_sequences(512, 8, rng)
    history = train(
        net, X, D, 0.03, 40, "binary_cross_entropy", batch_size=32, optimizer="adam", seed=0
    )
    print(f"engine {history.engine}")
    print(history)
    test_X, test_D = make_sequences(500, 40, rng)  # five times as long as in training
    accuracy = np.mean((net.predict(test_X)[:, -1] > 0.5) == test_D[:, -1])
    print(f"test accuracy {accuracy:.1%}, expected at least 95%")
