"""The forward pass of any acyclic network, on Values."""

from collections.abc import Mapping, Sequence

from ..engine import Value, apply
from ..functions import dot, softmax
from .graph import BIAS, Edge, NeuronGraph


def compute_forward_pass(
    graph: NeuronGraph, weights: Mapping[Edge, Value], inputs: Sequence[Value]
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
        y[j] = apply(graph.get_activation(j), (xi[j],))
    if graph.softmax:
        y.update(zip(graph.outputs, softmax(xi[j] for j in graph.outputs)))
    return xi, y
