"""ADALINE: one linear neuron, trained by gradient descent on the squared error."""

import math
from dataclasses import dataclass

import numpy as np

from ..data import Array, ArrayLike, require_finite, to_real_array, validate_inputs
from ..matrix import MatrixMLP
from ..training.loop import train
from ..training.optimizers import LearningRate
from ..utils.validation import validate_integer
from .fit import Fit, validate_samples

MAX_RECORDED_UPDATES = 100_000
MAX_INPUT = 1e150

# An epoch at the rate 1/λ_max shrinks the error by the factor 1 − 1/κ, where κ = λ_max/λ_min.
# Up to this κ, the default 1000 epochs converge.
MAX_CONDITION_NUMBER = 50


@dataclass(frozen=True, repr=False, eq=False)
class AdalineFit(Fit):
    """The result of `adaline`."""

    path: Array  # rows [b, w₁, …]: the start, then one for each update (or epoch, past 100,000)
    loss: list[float]  # for each epoch, as in a `History`
    error: float  # E at the end
    least_error: float  # E at the least-squares weights
    is_whitened: bool  # whether the descent ran on whitened inputs

    def to_text(self) -> str:
        inputs = " on whitened inputs" if self.is_whitened else ""
        return self._format_report(
            f"ADALINE after {len(self.loss)} epochs{inputs}: y = w·x + b",
            {"E": self.error, "least possible E": self.least_error},
        )


def max_learning_rate(X: ArrayLike) -> float:
    """Return 2/λ_max(XᵀX), with X's column of ones. Batch descent converges for any lower rate.

    >>> round(max_learning_rate([1, 2, 3]), 6)
    0.120197
    """
    return 2 / float(_compute_eigenvalues(validate_inputs(X, None))[-1])


def adaline(
    X: ArrayLike,
    d: ArrayLike,
    learning_rate: LearningRate | None = None,
    epochs: int = 1000,
    *,
    batch_size: int | None = None,
    start: ArrayLike | None = None,
    seed: int | None = None,
) -> AdalineFit:
    """Apply the Widrow-Hoff rule, from `start` = [b, w₁, …] or from 0. `batch_size=1` is online.

    Without a `learning_rate`, the rate is 1/λ_max, and with minibatches it decays to 0. Inputs on
    which that would converge slowly are then whitened first; all results are in the units of X.
    The samples are taken in order, unless a `seed` shuffles them.

    >>> fit = adaline([1, 2, 3], [3, 5, 7])
    >>> fit.w.round(4), round(fit.b, 4)
    (array([2.]), 1.0)
    """
    inputs, targets, feature_names = validate_samples(X, d)
    p, n = inputs.shape
    initial_weights = np.zeros(1 + n) if start is None else _validate_start(start, n)
    batch_size = p if batch_size is None else validate_integer("batch_size", batch_size)
    update_count = validate_integer("epochs", epochs, 0) * math.ceil(p / batch_size)
    whitened_inputs, to_raw_weights = _whiten_inputs(inputs)
    eigenvalues = _compute_eigenvalues(inputs)
    is_whitened = learning_rate is None and eigenvalues[-1] > MAX_CONDITION_NUMBER * eigenvalues[0]
    if learning_rate is None:
        rate = 1 / float(p if is_whitened else eigenvalues[-1])
        learning_rate = rate if batch_size >= p else lambda t: rate * (1 - (t - 1) / update_count)

    # On whitened inputs, the neuron learns a correction to the initial weights.
    net = MatrixMLP.from_weights(
        [[np.zeros(1 + n) if is_whitened else initial_weights]], output="identity"
    )
    snapshots = [net.weights()]
    records_updates = update_count <= MAX_RECORDED_UPDATES
    try:
        history = train(
            net,
            whitened_inputs if is_whitened else inputs,
            targets - _prepend_ones(inputs) @ initial_weights if is_whitened else targets,
            learning_rate,
            epochs,
            batch_size=batch_size,
            shuffle=seed is not None,
            seed=seed,
            record_weights=records_updates,
            callback=None if records_updates else lambda *_: snapshots.append(net.weights()),
        )
    except FloatingPointError:
        raise FloatingPointError(
            "the descent diverged until the weights overflowed; learning_rate must be below "
            f"{2 / eigenvalues[-1]:.6g} for this X"
        ) from None
    path: Array = np.array(snapshots + history.weights)[:, 0, 0]
    if is_whitened:
        path = initial_weights + path @ to_raw_weights.T

    error = _compute_squared_error(inputs, targets, path[-1])
    projections = targets @ _prepend_ones(whitened_inputs) / p  # the columns are orthogonal
    least_error = _compute_squared_error(whitened_inputs, targets, projections)
    w, b = path[-1, 1:], float(path[-1, 0])
    return AdalineFit(
        w, b, feature_names, path, history.loss, error, least_error, bool(is_whitened)
    )


def _validate_start(start: ArrayLike, feature_count: int) -> Array:
    weights = to_real_array(start, "start").astype(float)
    if weights.shape != (1 + feature_count,):
        raise ValueError(
            f"start must list a bias and {feature_count} weight(s); got the shape {weights.shape}"
        )
    require_finite(weights, "start")
    return weights


def _prepend_ones(X: Array) -> Array:
    return np.column_stack([np.ones(len(X)), X])


def _compute_eigenvalues(X: Array) -> Array:
    """Return the eigenvalues of E's Hessian, XᵀX with X's column of ones, in ascending order."""
    design = _prepend_ones(X)
    if (largest := abs(design).max()) > MAX_INPUT:
        raise ValueError(f"X must be within ±{MAX_INPUT:g}, or XᵀX overflows; got {largest:g}")
    return np.linalg.eigvalsh(design.T @ design)


def _compute_squared_error(X: Array, d: Array, weights: Array) -> float:
    return 0.5 * float(np.square(X @ weights[1:] + weights[0] - d).sum())


def _whiten_inputs(X: Array) -> tuple[Array, Array]:
    """Return uncorrelated inputs of mean 0 and variance 1, and the map from their weights to X's.

    ADALINE accepts constant and collinear columns: each redundant direction becomes a zero column.
    """
    means, ranges = X.mean(axis=0), np.ptp(X, axis=0)
    inverse_ranges = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 0)
    scaled = (X - means) * inverse_ranges
    _, singular_values, right_vectors = np.linalg.svd(scaled, full_matrices=False)
    rounding_error = np.spacing(abs(X).max(axis=0)) @ inverse_ranges * len(X) ** 0.5
    rank = np.count_nonzero(singular_values > 16 * rounding_error)
    whitening = np.zeros((len(means), len(means)))
    whitening[:, :rank] = right_vectors[:rank].T / singular_values[:rank] * len(X) ** 0.5
    to_raw_weights = np.eye(1 + len(means))
    to_raw_weights[1:, 1:] = inverse_ranges[:, None] * whitening
    to_raw_weights[0, 1:] = -means @ to_raw_weights[1:, 1:]
    return scaled @ whitening, to_raw_weights
