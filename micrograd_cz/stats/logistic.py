"""Logistic regression by Newton's method, which needs no learning rate."""

from dataclasses import dataclass

import numpy as np

from ..data import Array, ArrayLike, require_probabilities
from ..ops import BCE_WITH_LOGITS
from ..primitives import ARRAYS
from ..utils.formatting import format_number
from ..utils.validation import validate_positive
from .design_matrix import DesignMatrix
from .fit import Fit, validate_samples

MAX_ITERATIONS = 200


@dataclass(frozen=True, repr=False, eq=False)
class LogisticFit(Fit):
    """The result of `logistic_regression`."""

    log_likelihood: float
    steepness: float
    standard_errors: Array  # of [b, w₁, …]: the root of the diagonal of the inverse Hessian

    def predict(self, X: ArrayLike) -> Array:
        """Return the probability of a 1 for each of p samples, with the shape (p,)."""
        with np.errstate(over="ignore"):
            return ARRAYS.sigmoid(self.steepness * self.potential(X))

    def to_text(self) -> str:
        title = "logistic regression: y = σ(w·x + b)"
        if self.steepness != 1:
            title += f", λ = {format_number(self.steepness)}"
        return self._format_report(title, {"log-likelihood": self.log_likelihood})


def logistic_regression(X: ArrayLike, d: ArrayLike, steepness: float = 1) -> LogisticFit:
    """Return the most likely w and b for P(d = 1) = σ(w·x + b). Separable classes raise ValueError.

    >>> fit = logistic_regression([0, 0, 0, 0, 1, 1, 1, 1], [1, 0, 0, 0, 1, 1, 1, 0])
    >>> fit.predict([0, 1]).round(4), fit.standard_errors.round(4)
    (array([0.25, 0.75]), array([1.1547, 1.633 ]))
    """
    steepness = validate_positive("steepness", steepness)
    inputs, targets, feature_names = validate_samples(X, d)
    require_probabilities(targets, "d")
    design = DesignMatrix(inputs, feature_names)
    if targets.min() == 1 or targets.max() == 0:
        raise ValueError(
            f"d must have both classes, 0 and 1; got only {targets[0]:g}, so the data is separable "
            "and the likelihood has no maximum"
        )
    whitening = design.compute_whitening_matrix()
    Z = np.ones((len(whitening), len(targets)))
    np.matmul(whitening[1:, 1:].T, design.scaled_columns, out=Z[1:])
    with np.errstate(over="ignore"):
        coefficients, loss, covariance_factor = _minimize_cross_entropy(Z, targets)
    weights = design.unscale_coefficients(whitening @ coefficients) / steepness
    errors = design.compute_standard_errors(whitening @ covariance_factor) / steepness
    return LogisticFit(weights[1:], float(weights[0]), feature_names, -loss, steepness, errors)


def _minimize_cross_entropy(Z: Array, d: Array) -> tuple[Array, float, Array]:
    """Return the β whose logits β·Z have the least loss, that loss, and an F with F·Fᵀ = H⁻¹."""

    def compute_loss(logits: Array) -> float:
        return float(BCE_WITH_LOGITS.kernel(logits, d).sum())

    is_below_one, is_above_zero = d < 1, d > 0
    β, logits, weighted_Z = np.zeros(len(Z)), np.zeros(len(d)), np.empty_like(Z)
    loss = compute_loss(logits)
    for _ in range(MAX_ITERATIONS):
        y, complement = ARRAYS.sigmoid(logits), ARRAYS.sigmoid(-logits)  # 1 − y would cancel
        np.multiply(Z, np.sqrt(y * complement), out=weighted_Z)
        eigenvalues, eigenvectors = np.linalg.eigh(weighted_Z @ weighted_Z.T)  # of the Hessian H
        if eigenvalues[0] <= 1e-14 * eigenvalues[-1]:
            break
        gradient = Z @ ((1 - d) * y - d * complement)
        step = -eigenvectors @ (eigenvectors.T @ gradient / eigenvalues)  # −H⁻¹ ∇E
        logit_step = step @ Z
        step_size = abs(logit_step).max()
        if step_size <= 1e-7:  # the next step would be about the square of this one
            return β + step, compute_loss(logits + logit_step), eigenvectors / np.sqrt(eigenvalues)
        # If no sample's loss rises in this direction, the minimum is at infinity.
        worst_step = max((logit_step * is_below_one).max(), -(logit_step * is_above_zero).min())
        if worst_step <= 1e-9 * step_size:
            break
        while (new_loss := compute_loss(logits + logit_step)) > loss * (1 + 1e-12):
            step, logit_step = step / 2, logit_step / 2
        β, logits, loss = β + step, logits + logit_step, new_loss
    raise ValueError(
        "the classes in d are separable: a hyperplane has each class on its own side, or on the "
        "hyperplane itself. The likelihood then increases with the weights, and has no maximum"
    )
