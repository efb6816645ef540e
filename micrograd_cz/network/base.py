"""The interfaces of networks, from the most general to the most specific."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from ..data import (
    Array,
    ArrayLike,
    Dataset,
    DTypeLike,
    Names,
    require_probabilities,
    validate_names,
)
from ..losses import Objective
from ..utils.formatting import Text
from .architecture import Architecture, Matrices
from .graph import EdgeWeights, NeuronGraph


class Model:
    """Anything that `train` takes. Training on pandas data records the names of its columns."""

    _feature_names: Names | None = None
    _target_names: Names | None = None
    trained_input_count = 0  # the columns of X in the last call to `train`, or 0 before any

    @property
    def feature_names(self) -> Names | None:
        """The names by which the pandas columns of X are matched. None matches by position."""
        return self._feature_names

    @feature_names.setter
    def feature_names(self, names: Iterable[str] | None) -> None:
        self._feature_names = validate_names("feature_names", names, self.get_input_count())

    @property
    def target_names(self) -> Names | None:
        """The names by which the pandas columns of D are matched. None matches by position."""
        return self._target_names

    @target_names.setter
    def target_names(self, names: Iterable[str] | None) -> None:
        self._target_names = validate_names("target_names", names, self.get_output_count())

    def get_input_count(self) -> int | None:
        """Return the number of inputs, or None if only a call can determine it."""
        return None

    def get_output_count(self) -> int | None:
        """Return the number of outputs, or None if only a call can determine it."""
        return None

    def get_output_activation(self) -> str | None:
        """Return the name of the outputs' activation, or None if it is unknown or they differ."""
        return None

    def predict(self, X: ArrayLike) -> Array:
        """Return the outputs for p samples, with the shape (p, m)."""
        raise NotImplementedError

    def validate_dataset(
        self,
        X: object,
        D: object,
        objective: Objective,
        dtype: DTypeLike = float,
        *,
        training_data: Dataset | None = None,
    ) -> Dataset:
        """Return the samples, validated for this model and `objective`.

        pandas columns are matched to the names of `training_data` if given, and else the model's.
        """
        names = self if training_data is None else training_data
        data = Dataset.from_data(
            X,
            D,
            self.get_input_count() if training_data is None else training_data.X.shape[1],
            objective.output_count,
            classes=objective.has_class_targets,
            dtype=dtype,
            feature_names=names.feature_names,
            target_names=names.target_names,
        )
        spec = objective.spec
        if spec and spec.takes_probabilities and not objective.has_class_targets:
            require_probabilities(data.D, f"under {objective.name}, D")
        return data


class Network(Model, ABC):
    """A model whose neurons and edges are known: `MLP`, `MatrixMLP` or `DAGNetwork`."""

    @property
    @abstractmethod
    def graph(self) -> NeuronGraph:
        """The topology. Raises `ValueError` if it does not describe what the network computes."""

    @abstractmethod
    def weights(self) -> list[Array] | EdgeWeights:
        """Return a copy of the weights: a matrix for each layer, or a dict by edge."""

    @abstractmethod
    def set_weights(self, weights: Any) -> None:
        """Replace the weights with `weights`, in the form that `weights()` returns."""

    @abstractmethod
    def get_edge_weights(self) -> EdgeWeights:
        """Return each weight w_ji under the key (j, i), with i = 0 for a bias."""

    @abstractmethod
    def convert_edge_weights(self, weights: EdgeWeights) -> list[Array] | EdgeWeights:
        """Return numbers that are given by edge in the form that `weights()` returns."""

    @abstractmethod
    def summary(self) -> Text:
        """Return a table of the neurons, their activations and the number of parameters."""


class LayeredNetwork(Network):
    """A network of fully connected layers: `MLP` or `MatrixMLP`."""

    @property
    @abstractmethod
    def architecture(self) -> Architecture:
        """The sizes and activations. Raises `ValueError` if there is an unsupported reason."""

    @abstractmethod
    def get_unsupported_reason(self) -> str:
        """Return why matrices cannot express this network, or "" if they can."""

    @abstractmethod
    def weights(self) -> list[Array]:
        """Return a copy of each layer's matrix, with a row [bias, w₁, …, wₙ] for each neuron."""

    @abstractmethod
    def set_weights(self, weights: Matrices) -> None:
        """Replace the weights with `weights`, in the form that `weights()` returns."""

    @property
    def graph(self) -> NeuronGraph:
        return self.architecture.graph

    def get_edge_weights(self) -> EdgeWeights:
        return self.graph.to_edge_weights(self.weights())

    def convert_edge_weights(self, weights: EdgeWeights) -> list[Array]:
        return self.graph.to_matrices(weights)

    def summary(self) -> Text:
        """Return the sizes, the number of parameters, and the three ways of counting layers."""
        return self.architecture.summarize()


def copy_names[Target: Model](source: Model, target: Target) -> Target:
    """Give `target` the feature and target names of `source`, and return it."""
    target.feature_names, target.target_names = source.feature_names, source.target_names
    return target


def require_consistent_logits(net: Model, base: type, overrides_call: bool) -> None:
    """Raise if `net` inherits `logits` from `base`, but computes its outputs differently."""
    if overrides_call and type(net).logits is base.logits:  # type: ignore[attr-defined]
        raise TypeError(
            f"logits() would ignore the overridden __call__ in {type(net).__name__}; "
            "override logits() too, so that the two are consistent"
        )


def require_network(net: object) -> Network:
    if not isinstance(net, Network):
        raise TypeError(f"net must be an MLP, a MatrixMLP or a DAGNetwork; got {net!r:.60}")
    return net


def require_layered_network(net: object) -> LayeredNetwork:
    if not isinstance(net, LayeredNetwork):
        raise TypeError(f"net must be an MLP or a MatrixMLP; got {net!r:.60}")
    return net
