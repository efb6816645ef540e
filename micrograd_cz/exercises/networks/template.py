"""A network with the options of `backprop`, and what makes its numbers suitable for an exam."""

import random
from collections.abc import Iterator
from typing import Any, Self

from ...losses import Objective
from ...matrix import MatrixMLP
from ...network import Activations, Architecture, Network, NeuronGraph
from ...network.activations import BUILTIN_ACTIVATIONS
from ...network.architecture import parse_architecture
from ...nn import MLP, DAGNetwork
from ...ops import get_op
from ...stepping.network.backprop import backprop
from ...utils.validation import validate_choice, validate_integer, validate_positive
from ..exactness import MIN_KINK_DISTANCE, is_mostly_nonzero
from ..template import Givens, Template
from .calculation import NetworkCalculation
from .construction import KINKED_ACTIVATIONS, GivensSampler

MAX_DERIVATIVES = 300  # weights × samples × updates, in one variant
RATIONAL_ACTIVATIONS = ("identity", "relu", "abs", "sigmoid")  # the sigmoid only at ξ = 0


class NetworkTemplate(Template[NetworkCalculation]):
    """Its givens are `x`, `d` and `weights`, which has the weight from i to j under "j,i"."""

    preferred_magnitude = 4.0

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
        self.graph = graph = topology if isinstance(topology, NeuronGraph) else topology.graph
        names = {graph.get_activation(j).name for j in graph.order}
        self.can_be_exact = not graph.softmax and names.issubset(RATIONAL_ACTIVATIONS)

    def draw_givens(self, max_denominator: int, rng: random.Random) -> Iterator[Givens]:
        graph = self.graph if self.options.get("bias", True) else self.graph.without_biases()
        rate = self.options.get("learning_rate")
        scale = 1.0 if rate is None else validate_positive("learning_rate", rate)
        # With the targets 0 and 1 alone, y = ½ would give every variant the same squared error.
        has_soft_targets = not self._build_objective().from_logits and self._pass_count == 1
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

    def _build_objective(self) -> Objective:
        loss = self.options.get("loss") or (None if self.graph.softmax else "squared_error")
        return Objective(loss, None, self.graph.output, len(self.graph.outputs))

    def build_network(self, givens: Givens) -> MLP | DAGNetwork:
        edges = self.graph.iterate_edges()
        weights = {(j, i): givens["weights"].get(f"{j},{i}", 0.0) for j, i in edges}
        if isinstance(self.topology, NeuronGraph):
            return DAGNetwork.from_graph(self.graph, weights)
        return MLP.from_architecture(self.topology, self.graph.to_matrices(weights))

    def solve_givens(self, givens: Givens) -> NetworkCalculation:
        net = self.build_network(givens)
        return NetworkCalculation(backprop(net, givens["x"], givens["d"], **self.options))

    def is_well_posed(self, calculation: NetworkCalculation) -> bool:
        graph, trace = self.graph, calculation.trace
        kinked = [j for j in graph.order if graph.get_activation(j).name in KINKED_ACTIVATIONS]
        passes = {key.iteration for key in calculation.keys if key.kind == "xi"}
        samples = [*trace.get_iteration(index).samples for index in passes]
        if any(abs(sample.xi[j]) < MIN_KINK_DISTANCE for sample in samples for j in kinked):
            return False
        if graph.softmax and any(len({s.xi[j] for j in graph.outputs}) == 1 for s in samples):
            return False  # equal logits would make this variant easier than the others
        return all(is_mostly_nonzero(each.dE_dw.values()) for each in trace.iterations)

    def encode_json(self) -> dict[str, Any]:
        graph, objective = self.graph, self._build_objective()
        network: dict[str, Any] = {"softmax": graph.softmax}
        if isinstance(self.topology, Architecture):
            network["sizes"], ops = self.topology.sizes, [*self.topology.ops]
        else:
            network["edges"] = [*graph.iterate_edges()]
            ops = [*map(graph.get_activation, sorted(graph.order))]
        if objective.spec is None or not all(op.is_builtin for op in ops):
            raise ValueError(
                "a stored exam cannot hold the code of a custom loss or activation; "
                "grade it in the program that generates it"
            )
        network["activations"] = [(op.name, op.parameter) for op in ops]
        options = self.options | {"loss": objective.name}
        return {"network": network, "sample_count": self.sample_count, "options": options}

    @classmethod
    def decode_json(cls, entries: dict[str, Any]) -> Self:
        network = entries["network"]
        topology: Architecture | NeuronGraph
        ops = tuple(
            get_op(validate_choice("activation", name, BUILTIN_ACTIVATIONS), parameter)
            for name, parameter in network["activations"]
        )
        if "sizes" in network:
            topology = Architecture(tuple(network["sizes"]), ops, network["softmax"])
        else:
            edges = dict.fromkeys((j, i) for j, i in network["edges"])
            activations = dict(zip(sorted({j for j, _ in edges}), ops, strict=True))
            topology = NeuronGraph.from_edges(edges, activations, network["softmax"])
        return cls(topology, entries["sample_count"], entries["options"])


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
