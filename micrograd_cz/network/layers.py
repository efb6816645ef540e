"""The base class of `MLP`, which reads its layers as weight matrices.

A program may replace any layer, neuron or weight, so the structure is read from them each time.
"""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Self

lazy import numpy as np

from ..data import Array, ArrayLike, validate_inputs
from ..engine import Value
from ..ops import Op
from .architecture import Activations, Architecture, Matrices, validate_matrices
from .base import Network
from .graph import NeuronGraph
from .module import Module, assign_weights, describe_dependent_weights
from .overrides import find_replaced_method
from .prediction import predict_on_matrices

MIXED_ACTIVATIONS = "a layer has different activations"


class LayerStack(Module, Network):
    """The methods of `MLP` that record nothing in a graph."""

    layers: list[Any]  # of `nn.Layer`
    softmax = False

    @classmethod
    def from_weights(
        cls,
        weights: Matrices,
        *,
        activation: Activations | None = None,
        output: str,
        steepness: float = 1,
    ) -> Self:
        """Return a network with `weights`: for each layer, a row [bias, w₁, …] for each neuron."""
        architecture, matrices = Architecture.from_weights(weights, activation, output, steepness)
        return cls.from_architecture(architecture, matrices)

    @classmethod
    def from_architecture(cls, architecture: Architecture, weights: Matrices) -> Self:
        net = cls.__new__(cls)
        matrices = validate_matrices(weights, architecture.shapes)
        net._build_layers(architecture, (W.tolist() for W in matrices))
        return net

    @abstractmethod
    def _build_layers(
        self, architecture: Architecture, weights: Iterable[list[list[float]]]
    ) -> None: ...

    def predict(self, X: ArrayLike) -> Array:
        """Return the outputs for p samples, with the shape (p, m)."""
        if not self.get_unsupported_reason():
            architecture = self._read_architecture()
            inputs = validate_inputs(X, architecture.sizes[0], names=self.feature_names)
            outputs = predict_on_matrices(architecture, self.weights(), inputs)
            if np.isfinite(outputs).all():  # otherwise the Values name the row and the operation
                return outputs
        return super().predict(X)

    def weights(self) -> list[Array]:
        """Return a copy of each layer's matrix, with a row [bias, w₁, …, wₙ] for each neuron."""
        return [np.array([[w.data for w in row] for row in rows]) for rows in self._get_rows()]

    def set_weights(self, weights: Matrices) -> None:
        shapes = [(len(rows), len(rows[0])) for rows in self._get_rows()]
        numbers = [*W.ravel().tolist() for W in validate_matrices(weights, shapes)]
        assign_weights(self._get_flat_weights(), numbers)

    def get_input_count(self) -> int | None:
        return None if self.overrides_forward else self._get_sizes()[0]

    def get_output_count(self) -> int | None:
        return None if self.overrides_forward else self._get_sizes()[-1]

    def get_output_activation(self) -> str | None:
        if self.overrides_forward:
            return None
        names: set[str] = {neuron.op.name for neuron in self.layers[-1].neurons}
        if self.softmax:
            return "softmax" if names == {"identity"} else None
        return names.pop() if len(names) == 1 else None

    def get_unsupported_reason(self) -> str:
        if method := find_replaced_method(self):
            return f"it has its own {method}"
        for nin, layer in zip(self._get_sizes(), self.layers):
            if any(len(neuron.w) != nin for neuron in layer.neurons):
                return "a neuron's weights do not match its inputs"
        if self.softmax and any(neuron.nonlin for neuron in self.layers[-1].neurons):
            return "it has an activation under its softmax"
        if reason := describe_dependent_weights(self._get_flat_weights(), self.parameters()):
            return reason
        for layer in self.layers:
            if len({(neuron.op.name, neuron.op.parameter) for neuron in layer.neurons}) > 1:
                return MIXED_ACTIVATIONS
        return ""

    @property
    def graph(self) -> NeuronGraph:
        if self.get_unsupported_reason() != MIXED_ACTIVATIONS:
            return super().graph
        uniform_graph = self._read_architecture().graph
        ops: list[Op] = [neuron.op for layer in self.layers for neuron in layer.neurons]
        edges = set(uniform_graph.iterate_edges())
        return NeuronGraph.from_edges(edges, dict(zip(uniform_graph.order, ops)), self.softmax)

    def _read_architecture(self) -> Architecture:
        ops = tuple(layer.neurons[0].op for layer in self.layers)
        return Architecture(self._get_sizes(), ops, self.softmax)

    def _get_sizes(self) -> tuple[int, ...]:
        return len(self.layers[0].neurons[0].w), *(len(layer.neurons) for layer in self.layers)

    def _get_rows(self) -> list[list[list[Value]]]:
        return [[[neuron.b, *neuron.w] for neuron in layer.neurons] for layer in self.layers]

    def _get_flat_weights(self) -> list[Value]:
        return [*row for rows in self._get_rows() for row in rows]
