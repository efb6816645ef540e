"""A network with any acyclic topology, given by its edges."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Self, SupportsFloat

from ..engine import Value, apply
from ..functions import dot, softmax
from ..ops import Op
from ..protocols import to_float
from ..utils.formatting import Text, format_subscript, format_table
from .activations import (
    activate,
    describe_activation,
    get_activation_op,
    get_activation_ops,
    resolve_output,
    to_logit,
)
from .base import Network
from .graph import BIAS, Edge, EdgeWeights, NeuronGraph, find_neighbors, format_neurons
from .module import Inputs, Outputs, assign_weights, make_weight, to_inputs, to_outputs
from .overrides import describe_dependent_weights, describe_replaced_method


def compute_forward_pass(
    graph: NeuronGraph,
    weights: Mapping[Edge, Value],
    inputs: Sequence[Value],
    activate: Callable[[Op, Value], Value] = lambda op, xi: apply(op, (xi,)),
) -> tuple[dict[int, Value], dict[int, Value]]:
    """Return the potentials ξ_j and the outputs y_j by neuron. The outputs include the inputs.

    ξ_j and y_j are different nodes even under the identity, so each has its own gradient.
    """
    xi: dict[int, Value] = {}
    y = dict(zip(graph.inputs, inputs, strict=True))
    for j in graph.order:
        predecessors = graph.get_predecessors(j)
        bias = weights.get((j, BIAS))
        xi[j] = dot([weights[j, i] for i in predecessors], [y[i] for i in predecessors], bias)
        y[j] = activate(graph.get_activation(j), xi[j])
    if graph.softmax:
        y.update(zip(graph.outputs, softmax(xi[j] for j in graph.outputs)))
    return xi, y


class DAGNetwork(Network):
    """A network with the weight w_ji, from neuron i to neuron j, for each key (j, i) of `weights`.

    (j, 0) is the bias of j; without that key, j has none. The inputs are the neurons with no
    predecessor, and the outputs those with no successor, both in ascending order. `activation` is
    that of the hidden neurons, or a dict by neuron, in which an output overrides `output`.
    `.w[j, i]` is a weight as a Value.

    >>> net = DAGNetwork({(2, 1): 3, (3, 2): 2, (3, 1): -1}, activation="relu", output="identity")
    >>> y = net([1])
    >>> y.backward()
    >>> y.data, net.w[2, 1].grad
    (5.0, 2.0)
    """

    def __init__(
        self,
        weights: Mapping[Edge, SupportsFloat],
        activation: str | Mapping[int, str] = "sigmoid",
        output: str = "sigmoid",
        steepness: float = 1,
    ) -> None:
        if not isinstance(weights, Mapping):
            raise TypeError(f"weights must be a dict such as {{(3, 1): 0.5}}; got {weights!r:.60}")
        predecessors, successors = find_neighbors(weights)
        outputs = predecessors.keys() - successors.keys()
        names = _name_activations(activation, output, predecessors.keys() - outputs, outputs)
        ops = dict(zip(names, get_activation_ops(list(names.values()), steepness)))
        self._build_weights(NeuronGraph.from_edges(weights, ops, output == "softmax"), weights)

    @classmethod
    def from_graph(cls, graph: NeuronGraph, weights: Mapping[Edge, SupportsFloat]) -> Self:
        """Return a network with the topology and activations of `graph`."""
        net = cls.__new__(cls)
        net._build_weights(graph, weights)
        return net

    def _build_weights(self, graph: NeuronGraph, weights: Mapping[Edge, SupportsFloat]) -> None:
        self._graph = graph
        numbers = self._validate_weights(weights)
        self.w = {edge: make_weight(w, *edge) for edge, w in numbers.items()}

    def __call__(self, x: Inputs) -> Outputs:
        """Return the outputs for one sample: a list of Values, or a bare Value if there is one."""
        _, y = self._compute_neurons(x)
        return to_outputs([y[j] for j in self._graph.outputs], self.target_names)

    def logits(self, x: Inputs) -> Outputs:
        """Return what `from_logits=True` takes: λξ under a sigmoid, and otherwise ξ."""
        self._require_consistent_logits(DAGNetwork, self)
        xi, _ = self._compute_neurons(x)
        graph = self._graph
        logits = [to_logit(xi[j], graph.get_activation(j)) for j in graph.outputs]
        return to_outputs(logits, self.target_names)

    def _compute_neurons(self, x: Inputs) -> tuple[dict[int, Value], dict[int, Value]]:
        inputs = to_inputs(x, self.feature_names)
        if len(inputs) != len(self._graph.inputs):
            raise ValueError(
                f"x must have {len(self._graph.inputs)} input(s), for "
                f"{format_neurons(self._graph.inputs)}; got {len(inputs)}"
            )
        self._require_original_edges()
        xi, y = compute_forward_pass(self._graph, self.w, inputs, activate)
        for j in xi:
            xi[j].label, y[j].label = "ξ" + format_subscript(j), "y" + format_subscript(j)
        return xi, y

    def parameters(self) -> list[Value]:
        return list(dict.fromkeys(self.w.values()))

    def weights(self) -> EdgeWeights:
        """Return a copy of the weights, as a dict by edge."""
        return {edge: weight.data for edge, weight in self.w.items()}

    def set_weights(self, weights: Mapping[Edge, SupportsFloat]) -> None:
        """Replace the weights with `weights`, which must have the keys of `weights()`."""
        numbers = self._validate_weights(weights)
        assign_weights([self.w[edge] for edge in numbers], numbers.values())

    def _validate_weights(self, weights: Mapping[Edge, SupportsFloat]) -> EdgeWeights:
        self._graph.require_edges(weights, "weights")
        return {edge: _validate_weight(edge, weights[edge]) for edge in self._graph.iterate_edges()}

    def get_edge_weights(self) -> EdgeWeights:
        return self.weights()

    def convert_edge_weights(self, weights: EdgeWeights) -> EdgeWeights:
        return dict(weights)

    @property
    def graph(self) -> NeuronGraph:
        self._require_original_edges()
        if reason := (
            describe_replaced_method(self)
            or describe_dependent_weights(list(self.w.values()), self.parameters())
        ):
            raise ValueError(f"a list of edges cannot express this network: {reason}")
        return self._graph

    def _require_original_edges(self) -> None:
        if len(self.w) != self._graph.weight_count:
            raise ValueError("edges cannot be added to or removed from .w; build a new DAGNetwork")

    def _get_sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self._graph.layers))

    def get_output_activation(self) -> str | None:
        return None if self.overrides_forward else self._graph.output

    def summary(self) -> Text:
        """Return a table of the neurons, with their activations and predecessors."""
        graph = self._graph
        rows = [["neuron", "role", "activation", "bias", "predecessors"]]
        rows += [[str(j), "input", "", "", ""] for j in graph.inputs]
        for j in graph.order:
            is_softmax = graph.softmax and graph.get_role(j) == "output"
            activation = "softmax" if is_softmax else describe_activation(graph.get_activation(j))
            bias = "yes" if graph.has_bias(j) else "no"
            predecessors = ", ".join(map(str, graph.get_predecessors(j)))
            rows.append([str(j), graph.get_role(j), activation, bias, predecessors])
        title = f"network of {graph.neuron_count} neurons, {graph.weight_count} parameters"
        return Text(f"{title}\n{format_table(rows, '><<<<')}")

    def __repr__(self) -> str:
        return f"DAGNetwork({self._graph.neuron_count} neurons, {self._graph.weight_count} weights)"


def _name_activations(
    activation: str | Mapping[int, str], output: str, hidden: set[int], outputs: set[int]
) -> dict[int, str]:
    """Return the name of the activation of each neuron that is not an input."""
    names = dict.fromkeys(outputs, resolve_output(output))
    if not isinstance(activation, Mapping):
        get_activation_op(activation)  # validates the name even if no neuron is hidden
        return names | dict.fromkeys(hidden, activation)
    if missing_neurons := hidden - activation.keys():
        raise ValueError(
            f"activation has no entry for the hidden {format_neurons(missing_neurons)}"
        )
    valid_neurons = hidden if output == "softmax" else hidden | outputs
    if invalid_neurons := [j for j in activation if j not in valid_neurons]:
        raise ValueError(
            f"activation has an entry for {invalid_neurons[0]!r:.40}, which is an input, a softmax "
            "output or no neuron's number"
        )
    return names | dict(activation)


def _validate_weight(edge: Edge, weight: object) -> float:
    try:
        number = to_float(weight)
    except TypeError as error:
        raise TypeError(f"weights[{edge}]: {error}") from None
    if not math.isfinite(number):
        raise ValueError(f"weights[{edge}] must be finite; got {number}")
    return number
