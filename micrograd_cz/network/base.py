"""`Network`, the base class of the modules whose neurons and edges are known."""

from abc import ABC, abstractmethod
from typing import Any, Self

lazy import numpy as np

from ..data import Array, ArrayLike, validate_inputs
from ..protocols.node import reject_foreign_node
from ..utils.formatting import Text
from .architecture import Activations, Architecture, Matrices
from .forward import predict_on_matrices
from .graph import EdgeWeights, NeuronGraph
from .module import Module
from .overrides import find_replaced_method


class Network(Module, ABC):
    """An `MLP`, a `MatrixMLP` or a `DAGNetwork`: what `backprop`, `draw` and `save` take."""

    @classmethod
    def from_weights(
        cls,
        weights: Matrices,
        *,
        activation: Activations | None = None,
        output: str,
        steepness: float = 1,
        **options: Any,
    ) -> Self:
        """Return a network with `weights`: for each layer, a row [bias, w₁, …] for each neuron.

        The only one of `options` is the `dtype` of a `MatrixMLP`.
        """
        architecture, matrices = Architecture.from_weights(weights, activation, output, steepness)
        return cls.from_architecture(architecture, matrices, **options)

    @classmethod
    def from_architecture(cls, architecture: Architecture, weights: Matrices) -> Self:
        raise TypeError(f"{cls.__name__} is not built from matrices; use MLP or MatrixMLP")

    @abstractmethod
    def weights(self) -> Any:
        """Return a copy of the weights: a matrix for each layer, or a dict by edge."""

    @abstractmethod
    def set_weights(self, weights: Any) -> None:
        """Replace the weights with `weights`, in the form that `weights()` returns."""

    def predict(self, X: ArrayLike) -> Array:
        """Return the outputs for p samples, with the shape (p, m)."""
        if not self.get_unsupported_reason():
            architecture = self._read_architecture()
            inputs = validate_inputs(X, architecture.sizes[0], names=self.feature_names)
            outputs = predict_on_matrices(architecture, self.weights(), inputs)
            if np.isfinite(outputs).all():  # otherwise the Values name the row and the operation
                return outputs
        return super().predict(X)

    def get_input_count(self) -> int | None:
        return None if self.overrides_forward else self._get_sizes()[0]

    def get_output_count(self) -> int | None:
        return None if self.overrides_forward else self._get_sizes()[-1]

    @abstractmethod
    def _get_sizes(self) -> tuple[int, ...]:
        """Return the number of neurons in each layer, starting with the inputs."""

    @property
    def architecture(self) -> Architecture:
        """The sizes and activations of the layers. Raises if there is an unsupported reason."""
        if reason := self.get_unsupported_reason():
            raise ValueError(f"weight matrices cannot express this network: {reason}")
        return self._read_architecture()

    def _read_architecture(self) -> Architecture:
        raise NotImplementedError

    @property
    def graph(self) -> NeuronGraph:
        """The topology. Raises `ValueError` if it does not describe what the network computes."""
        return self.architecture.graph

    def get_edge_weights(self) -> EdgeWeights:
        """Return each weight w_ji under the key (j, i), with i = 0 for a bias."""
        return self.graph.to_edge_weights(self.weights())

    def convert_edge_weights(self, weights: EdgeWeights) -> Any:
        """Return numbers that are given by edge in the form that `weights()` returns."""
        return self.graph.to_matrices(weights)

    def summary(self) -> Text:
        """Return the sizes, the number of parameters, and the three ways of counting layers."""
        return self.architecture.summarize()

    def _require_consistent_logits(self, base: Any, *output_layers: object) -> None:
        """Raise if `logits` is that of `base`, but the outputs are computed differently."""
        methods = [find_replaced_method(self, False), *map(find_replaced_method, output_layers)]
        if any(methods) and type(self).logits is base.logits:  # type: ignore[attr-defined]
            raise TypeError(
                f"logits() would ignore the overridden {next(filter(None, methods))}; "
                "override logits() too, so that the two are consistent"
            )


def copy_names[Target: Module](source: Module, target: Target) -> Target:
    """Give `target` the feature and target names of `source`, and return it."""
    target.feature_names, target.target_names = source.feature_names, source.target_names
    return target


def require_network(net: Any) -> Network:
    if isinstance(net, Network):
        return net
    reject_foreign_node(net)  # a Value of another autodiff engine, or a model made of them
    if callable(getattr(net, "parameters", None)) and not isinstance(net, type):
        reject_foreign_node(next(iter(net.parameters()), None))
    raise TypeError(f"net must be an MLP, a MatrixMLP or a DAGNetwork; got {net!r:.60}")
