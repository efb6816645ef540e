"""`Model`, which is anything that can be trained, and `Network`, whose neurons are known."""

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
from ..protocols.node import reject_foreign_node
from ..utils.formatting import Text
from .architecture import Architecture
from .graph import EdgeWeights, NeuronGraph
from .overrides import find_replaced_method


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

    @property
    def overrides_forward(self) -> bool:
        """Whether the forward pass calls a method that is not the package's own."""
        return bool(find_replaced_method(self))

    def get_unsupported_reason(self) -> str:
        """Return why this model cannot run on weight matrices, or "" if it can."""
        return "it is not an MLP"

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

    @abstractmethod
    def weights(self) -> Any:
        """Return a copy of the weights: a matrix for each layer, or a dict by edge."""

    @abstractmethod
    def set_weights(self, weights: Any) -> None:
        """Replace the weights with `weights`, in the form that `weights()` returns."""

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


def copy_names[Target: Model](source: Model, target: Target) -> Target:
    """Give `target` the feature and target names of `source`, and return it."""
    target.feature_names, target.target_names = source.feature_names, source.target_names
    return target


def require_network(net: object) -> Network:
    if not isinstance(net, Network):
        reject_foreign_model(net)
        raise TypeError(f"net must be an MLP, a MatrixMLP or a DAGNetwork; got {net!r:.60}")
    return net


def reject_foreign_model(net: Any) -> None:
    """Raise if `net` is a Value of another autodiff engine, or a model made of them."""
    reject_foreign_node(net)
    if callable(getattr(net, "parameters", None)) and not isinstance(net, type):
        reject_foreign_node(next(iter(net.parameters()), None))
