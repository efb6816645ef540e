"""Seeded random networks, and their gradient descent in HIPS autograd."""

from dataclasses import dataclass
from itertools import pairwise

import autograd
import autograd.numpy as anp
import numpy as np

from micrograd_cz import MLP, DAGNetwork

ACTIVATIONS = {
    "sigmoid": lambda x, steepness: 1 / (1 + anp.exp(-steepness * x)),
    "tanh": lambda x, _: anp.tanh(x),
    "relu": lambda x, _: x * (x > 0),
    "leaky_relu": lambda x, _: x * (1 if x > 0 else 0.01),
    "softplus": lambda x, _: anp.logaddexp(0.0, x),
    "identity": lambda x, _: x,
    "sin": lambda x, _: anp.sin(x),
}
LOSS_TERMS = {
    "squared_error": lambda y, d: (y - d) ** 2 / 2,
    "binary_cross_entropy": lambda y, d: -d * anp.log(y) - (1 - d) * anp.log(1 - y),
    "cross_entropy": lambda y, d: -d * anp.log(y),
}


@dataclass
class RandomProblem:
    net: object
    weights: dict
    activations: dict  # by neuron, in the order of the forward pass
    inputs: list
    outputs: list
    has_softmax: bool
    steepness: float
    X: np.ndarray
    D: np.ndarray
    options: dict

    def compute_error(self, weights, rows):
        error = 0.0
        for x, d in zip(self.X[rows], self.D[rows]):
            y = {0: 1.0} | dict(zip(self.inputs, x))
            for j, name in self.activations.items():
                xi = sum(w * y[i] for (target, i), w in weights.items() if target == j)
                y[j] = ACTIVATIONS[name](xi, self.steepness)
            outputs = anp.array([y[j] for j in self.outputs])
            if self.has_softmax:
                outputs = anp.exp(outputs) / anp.sum(anp.exp(outputs))
            error = error + anp.sum(LOSS_TERMS[self.options["loss"]](outputs, d))
        return error / len(self.X[rows]) if self.options["reduction"] == "mean" else error

    def iterate_updates(self):
        """Yield the error, the gradient, the new weights and the new error of each update."""
        options, weights, start = self.options, self.weights, 0
        velocity = dict.fromkeys(weights, 0.0)
        for _ in range(options["iterations"]):
            rows = slice(start, start + options["batch_size"])
            start = rows.stop if rows.stop < len(self.X) else 0
            error, gradient = autograd.value_and_grad(self.compute_error)(weights, rows)
            gradient = {edge: float(derivative) for edge, derivative in gradient.items()}
            for edge, w in weights.items():
                velocity[edge] *= options["momentum"]
                velocity[edge] += gradient[edge] + options["weight_decay"] * w
            weights = {e: w - options["learning_rate"] * velocity[e] for e, w in weights.items()}
            yield error, gradient, weights, self.compute_error(weights, rows)


def make_random_problem(seed, is_layered):
    rng = np.random.default_rng(seed)

    def choose(*items):
        return items[rng.integers(len(items))]

    output = choose("softmax", "softmax", "sigmoid", "sigmoid", *ACTIVATIONS)
    sizes = rng.integers(1, 4, rng.integers(2, 5))
    sizes[-1] += output == "softmax"
    layers = [range(a, b) for a, b in pairwise(np.cumsum([1, *sizes]).tolist())]
    names = [choose(*ACTIVATIONS) for _ in layers[2:]] + [output.replace("softmax", "identity")]
    activations = {j: name for layer, name in zip(layers[1:], names) for j in layer}
    edges = [(j, i) for below, layer in pairwise(layers) for j in layer for i in (0, *below)]
    if not is_layered:
        activations |= {j: choose(*ACTIVATIONS) for layer in layers[1:-1] for j in layer}
        edges = [(j, i) for j, i in edges if i or rng.random() < 0.7]
        edges += [
            (j, i)
            for j in activations
            for i in range(1, min(j, layers[-1][0]))
            if rng.random() < 0.3
        ]
    decimals = choose(1, 1, 16)  # short decimals give exact results and cancellations
    weights = {edge: round(rng.uniform(-1, 1), decimals) for edge in sorted(set(edges))}
    steepness = choose(1, 0.5, 2.5) if "sigmoid" in activations.values() else 1
    if is_layered:
        matrices = [
            [[weights[j, i] for i in (0, *below)] for j in layer]
            for below, layer in pairwise(layers)
        ]
        net = MLP.from_weights(matrices, activation=names[:-1], output=output, steepness=steepness)
    else:
        hidden = {j: name for j, name in activations.items() if j not in layers[-1]}
        net = DAGNetwork(weights, activation=hidden, output=output, steepness=steepness)
    sample_count = choose(1, 1, 2, 3)
    X = rng.normal(size=(sample_count, sizes[0])).round(decimals)
    D = rng.uniform(0, 1, (sample_count, sizes[-1])).round(decimals)
    losses = {"sigmoid": [*LOSS_TERMS][:2], "softmax": LOSS_TERMS}.get(output, ["squared_error"])
    options = {
        "loss": choose(*losses),
        "reduction": choose("sum", "mean"),
        "learning_rate": choose(0.1, 0.25),
        "iterations": choose(1, 1, 2, 3),
        "batch_size": choose(1, 2, 3),
        "momentum": choose(0, 0.5),
        "weight_decay": choose(0, 0.1),
    }
    has_softmax = output == "softmax"
    D = np.eye(sizes[-1])[D.argmax(1)] if has_softmax else D
    ends = list(layers[0]), list(layers[-1])
    return RandomProblem(net, weights, activations, *ends, has_softmax, steepness, X, D, options)
