"""A network with the options of `backprop`, which the variants of an exam have in common."""

import random
from collections.abc import Iterator
from typing import Any

from ...losses import Objective
from ...matrix import MatrixMLP
from ...network import Activations, Architecture, Network, NeuronGraph
from ...network.architecture import parse_architecture
from ...nn import MLP, DAGNetwork
from ...stepping.network.backprop import backprop
from ...utils.validation import validate_integer, validate_positive
from ..calculation import Givens
from .calculation import NetworkCalculation
from .construction import GivensSampler

MAX_DERIVATIVES = 300  # weights × samples × updates, in one variant


class NetworkTemplate:
    """Its givens are `x`, `d` and `weights`, which has the weight from i to j under "j,i"."""

    def __init__(
        self, topology: Architecture | NeuronGraph, sample_count: int, options: dict[str, Any]
    ) -> None:
        self.topology, self.options = topology, options
        self.sample_count = validate_integer("sample_count", sample_count)
        iteration_count = validate_integer("iterations", options.get("iterations", 1))
        self._pass_count = self.sample_count * iteration_count
        if (derivative_count := topology.weight_count * self._pass_count) > MAX_DERIVATIVES:
            raise ValueError(
                f"an exercise has at most {MAX_DERIVATIVES} derivatives "
                f"(weights × samples × updates); got {derivative_count:,}"
            )
        self.graph = topology if isinstance(topology, NeuronGraph) else topology.graph
        self._prototype: NetworkCalculation | None = None

    def draw_givens(self, max_denominator: int, rng: random.Random) -> Iterator[Givens]:
        graph = self.graph if self.options.get("bias", True) else self.graph.without_biases()
        rate = self.options.get("learning_rate")
        scale = 1.0 if rate is None else validate_positive("learning_rate", rate)
        # With the targets 0 and 1 alone, y = ½ would give every variant the same squared error.
        has_soft_targets = not self.build_objective().from_logits and self._pass_count == 1
        samplers = [
            GivensSampler(
                graph, self.sample_count, max_denominator, scale, self._pass_count > 1, error, rng
            )
            for error in ((0.5, 0.25) if has_soft_targets else (0.5,))
        ]
        while True:
            X, D, weights = rng.choice(samplers).draw_givens()
            x, d = (X, D) if len(X) > 1 else (X[0], D[0])
            yield {"x": x, "d": d, "weights": {f"{j},{i}": w for (j, i), w in weights.items()}}

    def build_objective(self) -> Objective:
        loss = self.options.get("loss") or (None if self.graph.softmax else "squared_error")
        reduction = self.options.get("reduction")
        return Objective(loss, reduction, self.graph.output, len(self.graph.outputs))

    def build_network(self, givens: Givens) -> MLP | DAGNetwork:
        edges = self.graph.iterate_edges()
        weights = {(j, i): givens["weights"].get(f"{j},{i}", 0.0) for j, i in edges}
        if isinstance(self.topology, NeuronGraph):
            return DAGNetwork.from_graph(self.graph, weights)
        return MLP.from_architecture(self.topology, self.graph.to_matrices(weights))

    def solve_givens(self, givens: Givens) -> NetworkCalculation:
        trace = backprop(self.build_network(givens), givens["x"], givens["d"], **self.options)
        calculation = NetworkCalculation(trace, self._prototype)
        self._prototype = self._prototype or calculation
        return calculation


def get_topology(
    architecture: object, activation: Activations, output: str, steepness: float
) -> Architecture | NeuronGraph:
    if isinstance(architecture, str):
        nin, *nouts = parse_architecture(architecture)
        return Architecture.from_sizes(nin, nouts, activation, output, steepness)
    if not isinstance(architecture, Network):
        raise TypeError(
            'architecture must be a string such as "2-2-1" or "(a*b + c)^2", or a network; '
            f"got {architecture!r:.60}"
        )
    if (activation, output, steepness) != ("sigmoid", "sigmoid", 1):
        raise ValueError("a network keeps its activations; omit activation, output and steepness")
    if isinstance(architecture, MLP | MatrixMLP) and not architecture.get_unsupported_reason():
        return architecture.architecture
    return architecture.graph
