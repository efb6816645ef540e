"""The same network as `MLP`, on NumPy arrays and a whole batch at a time.

As in the lecture notes, samples are columns, and a layer's input has a first row of ones, so that
the bias is the weight w_j0 like any other. With δ = ∂E/∂ξ, and W̄ for W without its bias column:

    forward     ξ⁽ˡ⁾ = W⁽ˡ⁾ y⁽ˡ⁻¹⁾                     y⁽ˡ⁾ = σ(ξ⁽ˡ⁾)
    backward    δ⁽ˡ⁻¹⁾ = W̄⁽ˡ⁾ᵀ δ⁽ˡ⁾ ⊙ σ′(ξ⁽ˡ⁻¹⁾)       ∂E/∂W⁽ˡ⁾ = δ⁽ˡ⁾ y⁽ˡ⁻¹⁾ᵀ

`Batch.backward` is the second row, and `forward` in `network/forward.py` the first. For speed they
write each result into a preallocated array, the last argument: `matmul(A, B, C)` is C = A·B.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Self

lazy import numpy as np

from .data import Array, ArrayLike, DTypeLike, require_finite, validate_inputs
from .engine import Value
from .losses import LossChoice, Objective, Reduction
from .network import Activations, Architecture, Initializer, Matrices, Network, initialize_weights
from .network.architecture import validate_matrices
from .network.base import copy_names, require_network
from .network.forward import ForwardPass, predict_on_matrices
from .network.overrides import describe_replaced_method
from .nn import MLP
from .tracing.batch import DISCONNECTED_GRAPH
from .utils.validation import validate_choice


class Batch(ForwardPass):
    """The backward recurrence for p samples at once, over the arrays that `forward(X)` fills."""

    def __init__(
        self, architecture: Architecture, weights: list[Array], gradients: list[Array], p: int
    ) -> None:
        super().__init__(architecture, weights, gradients, p)
        self.first_layer, self.has_softmax = self.layers[0], architecture.softmax
        self.reversed_layer_pairs = list(pairwise(reversed(self.layers)))

    def backward(self, X: Array, δ: Array) -> None:
        """After `forward(X)`, compute each layer's ∂E/∂W from δ of the output layer."""
        for layer, previous in self.reversed_layer_pairs:
            layer.matmul(δ, previous.y_with_ones_T, layer.dE_dW)  # ∂E/∂W = δ yᵀ
            layer.matmul(layer.W_T, δ, previous.dE_dy_with_ones)  # ∂E/∂y = Wᵀ δ
            δ = previous.δ  # ∂E/∂y so far, without the row of the ones
            δ *= previous.compute_slopes()  # δ = ∂E/∂y ⊙ σ′(ξ)
        self.first_layer.matmul(δ, X.T, self.first_layer.dE_dW)

    def compute_output_delta(
        self, D: Array, objective: Objective, scale: float, dE_dy: Array | None = None
    ) -> Array:
        """Return δ of the output layer for E = scale · Σ_k E_k. A custom loss supplies `dE_dy`."""
        layer = self.output_layer
        y, δ = layer.y, layer.δ
        if objective.has_canonical_link:  # δ = λ (y − d)
            np.subtract(y, D, δ)
            δ *= scale * self.λ
            return δ
        if dE_dy is None:
            dE_dy = objective.compute_output_gradient(y, D)
        if self.has_softmax:  # each output depends on every ξ
            np.multiply(y, dE_dy - (dE_dy * y).sum(axis=0), δ)
        else:
            np.multiply(dE_dy, layer.compute_slopes(), δ)
        return np.multiply(δ, scale, δ)


class MatrixMLP(Network):
    """A multilayer perceptron made of arrays. It takes the arguments of `MLP`, and a `dtype`.

    >>> net = MatrixMLP.from_weights([[[1, 2]]], output="identity")
    >>> net.predict([0, 3]).tolist()
    [[1.0], [7.0]]
    >>> net.gradient([[3]], [5])
    (2.0, [array([[2., 6.]])])
    """

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        *,
        activation: Activations = "relu",
        output: str = "identity",
        steepness: float = 1,
        init: Initializer = "auto",
        seed: int | None = None,
        dtype: DTypeLike = "float64",
    ) -> None:
        architecture = Architecture.from_sizes(nin, nouts, activation, output, steepness)
        self._build_weights(architecture, initialize_weights(architecture, init, seed), dtype)

    @classmethod
    def from_architecture(
        cls, architecture: Architecture, weights: Matrices, dtype: DTypeLike = "float64"
    ) -> Self:
        net = cls.__new__(cls)
        net._build_weights(architecture, weights, dtype)
        return net

    @classmethod
    def from_mlp(cls, net: MLP, dtype: DTypeLike = "float64") -> Self:
        """Return a copy of a network of Values."""
        architecture = require_network(net).architecture
        return copy_names(net, cls.from_architecture(architecture, net.weights(), dtype))

    def to_mlp(self) -> MLP:
        """Return a copy made of Values."""
        return copy_names(self, MLP.from_architecture(self.architecture, self._weights))

    def _build_weights(
        self, architecture: Architecture, weights: Matrices, dtype: DTypeLike
    ) -> None:
        self._architecture = architecture
        self.dtype = np.dtype(
            validate_choice("dtype", np.dtype(dtype).name, ("float64", "float32"))
        )
        self.set_weights(weights)

    def _read_architecture(self) -> Architecture:
        return self._architecture

    def get_unsupported_reason(self) -> str:
        return describe_replaced_method(self)

    def _get_sizes(self) -> tuple[int, ...]:
        return self._architecture.sizes

    def get_output_activation(self) -> str:
        return self._architecture.output

    def parameters(self) -> list[Value]:
        raise TypeError("a MatrixMLP has no Values; use weights() and gradient(X, D), or to_mlp()")

    def weights(self) -> list[Array]:
        return [W.copy() for W in self._weights]

    def set_weights(self, weights: Matrices) -> None:
        self._weights = validate_matrices(weights, self._architecture.shapes, self.dtype)

    def __call__(self, X: ArrayLike) -> Array:
        return self._compute_outputs(X, as_logits=False)

    def predict(self, X: ArrayLike) -> Array:
        return self(X)

    def logits(self, X: ArrayLike) -> Array:
        """Return what `from_logits=True` takes, as (p, m): λξ under a sigmoid, and otherwise ξ."""
        self._require_consistent_logits(MatrixMLP)
        return self._compute_outputs(X, as_logits=True)

    def _compute_outputs(self, X: ArrayLike, as_logits: bool) -> Array:
        inputs = validate_inputs(X, self._architecture.sizes[0], None, self.feature_names)
        outputs = predict_on_matrices(self._architecture, self._weights, inputs, as_logits)
        if not np.isfinite(outputs).all():
            require_finite(inputs, "X", self.dtype)
            _require_finite_results("an output", outputs)
        return outputs

    def gradient(
        self,
        X: ArrayLike,
        D: ArrayLike,
        loss: LossChoice = None,
        reduction: Reduction | None = None,
    ) -> tuple[float, list[Array]]:
        """Return E over these samples, and ∂E/∂w in the form of `weights()`."""
        architecture = self.architecture
        objective = Objective(loss, reduction, architecture.output, architecture.sizes[-1])
        data = self.validate_dataset(X, D, objective, self.dtype)
        E, gradients = 0.0, [np.zeros_like(W) for W in self._weights]
        divisor = len(data) if objective.is_mean else 1
        custom_loss = objective.trace_loss() if objective.function else None
        with np.errstate(all="ignore"):
            for rows, inputs, batch in Batch.forward_in_chunks(architecture, self._weights, data.X):
                targets = data.get_targets(rows).T.astype(self.dtype, order="C")
                outputs = batch.get_outputs(objective.from_logits)
                if custom_loss:  # one call for both, so that a random loss draws once
                    columns = np.concatenate([outputs, targets])
                    row_numbers = range(len(data))[rows]
                    losses, dE_dy = custom_loss.compute_row_gradients(columns, row_numbers)
                else:
                    losses, dE_dy = objective.compute_sample_losses(outputs, targets), None
                E += float(losses.sum(dtype=float))
                δ = batch.compute_output_delta(targets, objective, 1 / divisor, dE_dy)
                batch.backward(inputs, δ)
                for gradient, layer in zip(gradients, batch.layers):
                    gradient += layer.dE_dW
        if custom_loss and E and not custom_loss.is_connected:
            raise ValueError(DISCONNECTED_GRAPH)
        _require_finite_results("E or its gradient", E, *gradients)
        return E / divisor, gradients

    def __repr__(self) -> str:
        layers = map(self._architecture.describe_layer, range(len(self._weights)))
        return f"MatrixMLP({self._architecture.name}: {', '.join(layers)}; {self.dtype})"


LayeredNetwork = MLP | MatrixMLP


def _require_finite_results(name: str, *results: Array | float) -> None:
    if not all(np.isfinite(result).all() for result in results):
        raise FloatingPointError(
            f"{name} is inf or nan: a number overflowed, or was outside an operation's domain. "
            "The same network as an MLP (see to_mlp) names the operation"
        )
