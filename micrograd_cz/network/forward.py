"""The forward pass on weight matrices, which `matrix.py` extends with the backward recurrence."""

import math
from collections.abc import Iterator
from typing import Self

lazy import numpy as np

from ..data import Array
from .architecture import Architecture
from .buffers import allocate_layers, get_rows_per_chunk


class ForwardPass:
    """The arrays of each layer for p samples, which are columns."""

    def __init__(
        self, architecture: Architecture, weights: list[Array], gradients: list[Array], p: int
    ) -> None:
        self.layers = allocate_layers(architecture, weights, gradients, p)
        self.output_layer = self.layers[-1]
        self.λ = self.output_layer.σ.steepness

    def forward(self, X: Array) -> Array:
        """Return the outputs for X, which has its row of ones."""
        y = X
        for layer in self.layers:
            layer.matmul(layer.W, y, layer.xi)  # ξ = W y
            layer.activate(layer.xi, out=layer.y)  # y = σ(ξ)
            y = layer.y_with_ones
        return layer.y

    def get_outputs(self, as_logits: bool) -> Array:
        if not as_logits:
            return self.output_layer.y
        return self.output_layer.xi if self.λ == 1 else self.output_layer.xi * self.λ

    @classmethod
    def forward_in_chunks(
        cls, architecture: Architecture, weights: list[Array], X: Array
    ) -> Iterator[tuple[slice, Array, Self]]:
        """Yield each chunk's rows in X, its inputs as columns, and its arrays after `forward`."""
        gradients = [np.empty_like(W) for W in weights]
        dtype = weights[0].dtype
        # Page faults cost more than the arithmetic, so even a small job reuses its arrays.
        chunk_size = min(get_rows_per_chunk(architecture, dtype), max(len(X) // 16, 1024))
        for start in range(0, len(X), chunk_size):
            rows = slice(start, start + chunk_size)
            if (p := len(X[rows])) < chunk_size or start == 0:  # otherwise the arrays are reused
                inputs = np.ones((p, 1 + X.shape[1]), dtype).T
                batch = cls(architecture, weights, gradients, p)
            inputs[1:] = X[rows].T
            batch.forward(inputs)
            yield rows, inputs, batch


def predict_on_matrices(
    architecture: Architecture, weights: list[Array], X: Array, as_logits: bool = False
) -> Array:
    """Return the outputs as (p, m). Some are nan if an input of any layer is not finite."""
    outputs = np.empty((len(X), architecture.sizes[-1]), weights[0].dtype)
    with np.errstate(all="ignore"):
        for rows, _, arrays in ForwardPass.forward_in_chunks(architecture, weights, X):
            # An activation may hide an infinite input, but the first ξ of its layer shows it.
            is_finite = all(math.isfinite(layer.xi[0].sum()) for layer in arrays.layers)
            outputs[rows] = arrays.get_outputs(as_logits).T if is_finite else np.nan
    return outputs
