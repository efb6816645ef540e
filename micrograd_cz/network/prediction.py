"""The outputs of a layered network for many samples. Nothing is kept for a backward pass."""

lazy import numpy as np

from ..data import Array
from .architecture import Architecture
from .buffers import get_rows_per_chunk, make_softmax


def predict_on_matrices(
    architecture: Architecture, weights: list[Array], X: Array, as_logits: bool = False
) -> Array:
    """Return the outputs as (p, m). They are nan if an input of any layer is not finite."""
    dtype, (*_, output_count) = weights[0].dtype, architecture.sizes
    functions = [op.kernel for op in architecture.ops]
    if as_logits:
        functions[-1] = lambda xi, out: np.multiply(xi, architecture.ops[-1].steepness, out)
    elif architecture.softmax:
        functions[-1] = make_softmax(output_count, dtype)
    outputs = np.empty((len(X), output_count), dtype)
    chunk_size = get_rows_per_chunk(architecture, dtype)
    with np.errstate(all="ignore"):
        for start in range(0, len(X), chunk_size):
            rows = slice(start, start + chunk_size)
            y = X[rows].T.astype(dtype, copy=False)
            for W, activate in zip(weights, functions):
                y = W[:, 1:] @ y
                y += W[:, :1]
                if not np.isfinite(y[0].sum()):  # one neuron depends on every input of its layer
                    return np.full_like(outputs, np.nan)
                activate(y, out=y)
            outputs[rows] = y.T
    return outputs
