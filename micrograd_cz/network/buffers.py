"""The preallocated arrays that the recurrence in `matrix.py` reads and writes."""

from collections.abc import Callable

lazy import numpy as np

from ..data import Array, DTypeLike
from ..ops import Kernel, Op
from ..primitives import ARRAYS
from .activations import IDENTITY
from .architecture import Architecture

MAX_DOT_SIZE = 8192  # entries of a result
CHUNK_BYTES = 1 << 21  # the data processed at a time, so that it stays in the CPU cache


class LayerArrays:
    """One layer's arrays for p samples. They are allocated once, and overwritten by each pass."""

    def __init__(self, W: Array, dE_dW: Array, σ: Op, p: int) -> None:
        self.W, self.dE_dW, self.σ = W, dE_dW, σ
        self.y_with_ones = np.ones((1 + len(W), p), W.dtype)
        self.y = self.y_with_ones[1:]
        self.xi = self.y if σ is IDENTITY else np.empty_like(self.y)
        self.dE_dy_with_ones = np.empty_like(self.y_with_ones)
        self.δ = self.dE_dy_with_ones[1:]  # it overwrites ∂E/∂y
        self.W_T, self.y_with_ones_T = W.T, self.y_with_ones.T
        self._slopes = np.empty_like(self.y)
        self.activate: Kernel = (lambda xi, out: None) if σ is IDENTITY else σ.kernel
        # `dot` has less overhead for each call, but makes an extra pass to clear its result.
        is_large = max(W.size, self.y.size) > MAX_DOT_SIZE
        self.matmul: Callable[..., Array] = np.matmul if is_large else np.ndarray.dot

    def compute_slopes(self) -> Array:
        """Return σ′(ξ), from the operation's derivative rule."""
        (self._slopes[...],) = self.σ.derivative(ARRAYS, self.y, self.xi)  # booleans become floats
        return self._slopes


def allocate_layers(
    architecture: Architecture, weights: list[Array], gradients: list[Array], p: int
) -> list[LayerArrays]:
    layers = [LayerArrays(*each, p) for each in zip(weights, gradients, architecture.ops)]
    if architecture.softmax:
        output_layer = layers[-1]
        output_layer.xi = np.empty_like(output_layer.y)
        output_layer.activate = ARRAYS.softmax
    return layers


def get_rows_per_chunk(architecture: Architecture, dtype: DTypeLike) -> int:
    row_count: int = CHUNK_BYTES // (sum(architecture.sizes) * np.dtype(dtype).itemsize)
    return min(max(row_count, 256), 4096)
