"""The topology of an acyclic network: each neuron's predecessors, successors and activation.

Neurons are numbered from 1. As in the course, the edge (j, i) carries the weight w_ji from neuron
i to neuron j, and (j, 0) is the bias of j.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Literal, Self

lazy import numpy as np

from ..data import Array
from ..ops import Op
from .activations import validate_softmax

type Edge = tuple[int, int]
type EdgeWeights = dict[Edge, float]
type Role = Literal["input", "hidden", "output"]

BIAS = 0  # the number of the constant input 1
MAX_LISTED_NEURONS = 10  # in one error message


@dataclass(frozen=True, repr=False, eq=False)
class NeuronGraph:
    """A network without its weights. The neurons of a layered network share their `range` objects.

    `layers` groups the neurons by depth, the length of the longest path from an input; all outputs
    are in the last layer. Under `softmax`, the outputs' own activation is the identity.

    >>> from micrograd_cz import MLP
    >>> graph = MLP(2, [2, 1]).graph
    >>> list(graph.get_predecessors(5)), list(graph.get_successors(1)), graph.get_depth(5)
    ([3, 4], [3, 4], 2)
    """

    layers: tuple[Sequence[int], ...]
    softmax: bool
    _predecessors: Mapping[int, Sequence[int]]
    _successors: Mapping[int, Sequence[int]]
    _activations: Mapping[int, Op]
    _unbiased_neurons: frozenset[int] = frozenset()

    @classmethod
    def from_sizes(cls, sizes: Sequence[int], activations: Sequence[Op], softmax: bool) -> Self:
        """Return fully connected layers. `sizes` starts with the inputs."""
        layers = tuple(range(*bounds) for bounds in pairwise(accumulate(sizes, initial=1)))
        return cls(
            layers,
            softmax,
            {j: sources for sources, layer in pairwise(layers) for j in layer},
            {i: targets for layer, targets in pairwise(layers) for i in layer},
            {j: op for layer, op in zip(layers[1:], activations) for j in layer},
        )

    @classmethod
    def from_edges(
        cls, edges: Collection[Edge], activations: Mapping[int, Op], softmax: bool = False
    ) -> Self:
        """Return the graph of `edges`. `activations` has an entry for each non-input neuron."""
        predecessors, successors = find_neighbors(edges)
        validate_softmax(softmax, len(predecessors.keys() - successors.keys()))
        depths: dict[int, int] = {}
        for j in _sort_topologically(predecessors):
            depths[j] = 1 + max((depths[i] for i in predecessors.get(j, ())), default=-1)
        layers: list[list[int]] = [[] for _ in range(1 + max(depths.values()))]
        for j in sorted(depths):
            layers[depths[j] if j in successors else -1].append(j)
        unbiased_neurons = frozenset(j for j in predecessors if (j, BIAS) not in edges)
        return cls(
            tuple(map(tuple, layers)),
            softmax,
            predecessors,
            successors,
            activations,
            unbiased_neurons,
        )

    def with_activations(self, ops: Iterable[Op]) -> Self:
        """Return a copy with an activation for each neuron of `order`."""
        return replace(self, _activations=dict(zip(self.order, ops, strict=True)))

    def without_biases(self) -> Self:
        return replace(self, _unbiased_neurons=frozenset(self._predecessors))

    @property
    def inputs(self) -> Sequence[int]:
        return self.layers[0]

    @property
    def outputs(self) -> Sequence[int]:
        return self.layers[-1]

    @cached_property
    def hidden(self) -> Sequence[int]:
        """The hidden neurons, each after its predecessors, and otherwise in ascending order."""
        if self.is_layered:
            return tuple(*layer for layer in self.layers[1:-1])
        order = _sort_topologically(self._predecessors)
        return tuple(j for j in order if self.get_role(j) == "hidden")

    @cached_property
    def order(self) -> Sequence[int]:
        """The order of the forward pass: the hidden neurons, then the outputs."""
        return (*self.hidden, *self.outputs)

    @cached_property
    def is_layered(self) -> bool:
        """Whether each layer has one activation, and exactly the previous layer as its input."""
        return all(
            self._predecessors[j] == sources and self._activations[j] is self._activations[layer[0]]
            for sources, layer in pairwise(self.layers)
            for j in layer
        )

    @cached_property
    def distinct_activations(self) -> set[Op]:
        return set(self._activations.values())

    @property
    def neuron_count(self) -> int:
        return sum(map(len, self.layers))

    @cached_property
    def weight_count(self) -> int:
        """The number of edges, biases included."""
        return sum(len(sources) + self.has_bias(j) for j, sources in self._predecessors.items())

    @property
    def name(self) -> str:
        """The sizes of the layers, such as "2-3-1"."""
        return "-".join(str(len(layer)) for layer in self.layers)

    @property
    def output(self) -> str | None:
        """The name of the outputs' activation, or None if they have different ones."""
        names = {self._activations[j].name for j in self.outputs}
        return "softmax" if self.softmax else names.pop() if len(names) == 1 else None

    def get_predecessors(self, j: int) -> Sequence[int]:
        """Return the course's j←, in ascending order and without the bias."""
        return self._predecessors.get(j, ())

    def get_successors(self, j: int) -> Sequence[int]:
        """Return the course's j→, in ascending order."""
        return self._successors.get(j, ())

    def get_sources(self, j: int) -> Sequence[int]:
        """Return each i that has a weight w_ji: 0 if `j` has a bias, then its predecessors."""
        predecessors = self.get_predecessors(j)
        return (BIAS, *predecessors) if self.has_bias(j) else predecessors

    def get_activation(self, j: int) -> Op:
        return self._activations[j]

    def has_bias(self, j: int) -> bool:
        return j in self._predecessors and j not in self._unbiased_neurons

    def get_role(self, j: int) -> Role:
        if j not in self._predecessors:
            return "input"
        return "hidden" if j in self._successors else "output"

    def get_depth(self, j: int) -> int:
        """Return the index in `layers` of the layer that contains `j`."""
        return self._positions[j][0]

    def get_index_in_layer(self, j: int) -> int:
        """Return the index of `j` in its layer, from 1. The bias has the index 0."""
        return BIAS if j == BIAS else self._positions[j][1]

    @cached_property
    def _positions(self) -> dict[int, tuple[int, int]]:
        return {
            j: (depth, index)
            for depth, layer in enumerate(self.layers)
            for index, j in enumerate(layer, 1)
        }

    def iterate_edges(self) -> Iterator[Edge]:
        """Yield each (j, i) in the order of the forward pass, with a neuron's bias first."""
        return ((j, i) for j in self.order for i in self.get_sources(j))

    def require_edges(self, numbers: object, name: str) -> None:
        """Raise unless `numbers` is a dict whose keys are exactly the edges."""
        expected = f"{name} must be a dict with a number for each edge (j, i) of the network"
        if not isinstance(numbers, Mapping):
            raise TypeError(f"{expected}; got {numbers!r:.60}")
        edges = dict.fromkeys(self.iterate_edges())
        if missing_edges := [edge for edge in edges if edge not in numbers]:
            raise ValueError(f"{expected}; it lacks {missing_edges!r:.80}")
        if unknown_edges := [edge for edge in numbers if edge not in edges]:
            raise ValueError(f"{expected}; got the unknown keys {unknown_edges!r:.80}")

    def to_edge_weights(self, matrices: Sequence[Array]) -> EdgeWeights:
        """Convert a layered network's matrices, with rows [bias, w₁, …, wₙ], to a dict by edge."""
        return {
            (j, i): weight
            for (sources, layer), matrix in zip(pairwise(self.layers), matrices)
            for j, row in zip(layer, matrix.tolist())
            for i, weight in zip((BIAS, *sources), row)
            if i != BIAS or self.has_bias(j)
        }

    def to_matrices(self, weights: Mapping[Edge, float]) -> list[Array]:
        """Convert a layered network's dict by edge to matrices. A missing bias becomes 0."""
        return [
            np.array(
                [[weights.get((j, BIAS), 0), *(weights[j, i] for i in sources)] for j in layer]
            )
            for sources, layer in pairwise(self.layers)
        ]

    def __repr__(self) -> str:
        return f"NeuronGraph({self.name}, {self.weight_count} weights)"


type Neighbors = dict[int, tuple[int, ...]]


def find_neighbors(edges: Collection[Edge]) -> tuple[Neighbors, Neighbors]:
    """Validate `edges`, and return the predecessors and successors of the neurons that have any."""
    for edge in edges:
        _validate_edge(edge)
    predecessors: dict[int, list[int]] = {}
    successors: dict[int, list[int]] = {}
    for j, i in sorted((int(j), int(i)) for j, i in edges):
        if i != BIAS:
            predecessors.setdefault(j, []).append(i)
            successors.setdefault(i, []).append(j)
    if not predecessors:
        raise ValueError("a network needs at least one edge (j, i) between two neurons")
    if biased_inputs := {j for j, _ in edges} - predecessors.keys():
        j = min(biased_inputs)
        raise ValueError(
            f"the edge ({j}, 0) leads into an input: neuron {j} has no predecessor, so it is an "
            "input and cannot have a bias. Remove that edge, or add one from another neuron"
        )
    _validate_numbering(predecessors.keys() | successors.keys())
    _sort_topologically(predecessors)  # raises if there is a cycle
    return (
        {j: tuple(sources) for j, sources in predecessors.items()},
        {i: tuple(targets) for i, targets in successors.items()},
    )


def format_neurons(neurons: Iterable[int]) -> str:
    """Return "neuron 3" or "neurons 3, 4" for an error message."""
    numbers = [str(j) for j in sorted(neurons)]
    if len(numbers) > MAX_LISTED_NEURONS:
        numbers[MAX_LISTED_NEURONS:] = ["…"]
    return f"{'neuron' if len(numbers) == 1 else 'neurons'} {', '.join(numbers)}"


def _validate_edge(edge: object) -> None:
    match edge:
        case tuple((Integral() as j, Integral() as i)) if int(j) >= 1 and int(i) >= 0:
            return
        case tuple((Integral(), Integral())):
            raise ValueError(
                f"an edge (j, i) leads to neuron j ≥ 1 from neuron i ≥ 1, or from the bias i = 0; "
                f"got {edge}"
            )
    raise TypeError(f"an edge must be a pair of integers (j, i); got {edge!r:.60}")


def _validate_numbering(neurons: Collection[int]) -> None:
    candidates = range(1, min(max(neurons), len(neurons) + MAX_LISTED_NEURONS + 1) + 1)
    if missing := [j for j in candidates if j not in neurons]:
        raise ValueError(
            f"neurons must be numbered from 1 without a gap, but the numbers reach {max(neurons)} "
            f"and no edge has {format_neurons(missing)}"
        )


def _sort_topologically(predecessors: Mapping[int, Sequence[int]]) -> list[int]:
    """Return each neuron after its predecessors, always taking the lowest number that is ready."""
    sorter = TopologicalSorter(predecessors)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " → ".join(map(str, error.args[1]))
        raise ValueError(
            f"the network must be acyclic, but has the cycle {cycle}; "
            "the edge (j, i) leads from i to j"
        ) from None
    order: list[int] = []
    ready: list[int] = []
    while sorter.is_active():
        for j in sorter.get_ready():
            heapq.heappush(ready, j)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order
