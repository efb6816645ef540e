"""Linear regression: least squares, which is maximum likelihood under normal noise."""

import math
from dataclasses import dataclass

import numpy as np

from ..data import Array, ArrayLike
from .design_matrix import EPSILON, DesignMatrix
from .fit import Fit, validate_samples

MAX_REFINEMENTS = 6


@dataclass(frozen=True, repr=False, eq=False)
class LinearFit(Fit):
    """The result of `linear_regression`. S is the sum of the squared residuals."""

    variance: float  # S/p; 0 for a perfect fit
    log_likelihood: float  # ∞ for a perfect fit
    standard_errors: Array  # of [b, w₁, …], from the unbiased S/(p − n − 1); nan if p = n + 1

    def to_text(self) -> str:
        statistics = {"variance": self.variance, "log-likelihood": self.log_likelihood}
        return self._format_report("linear regression: y = w·x + b", statistics)


def linear_regression(X: ArrayLike, d: ArrayLike) -> LinearFit:
    """Return the most likely w, b and variance for d = w·x + b + normal noise.

    >>> fit = linear_regression([1, 2, 3, 4], [2, 3, 3, 5])
    >>> fit.w.round(4), round(fit.b, 4), fit.standard_errors.round(4)
    (array([0.9]), 1.0, array([0.7246, 0.2646]))
    """
    inputs, targets, feature_names = validate_samples(X, d)
    p, n = inputs.shape
    target_mean = targets.sum() / p
    design = DesignMatrix(inputs, feature_names, response=targets - target_mean)
    slopes = design.R_inverse @ design.projected_response
    weights = design.unscale_coefficients(np.concatenate([[target_mean], slopes]))
    residual_norm = design.residual_norm

    # The rounding error grows with the condition number, and with its square where d is noisy.
    noise_ratio = residual_norm / (math.hypot(*design.projected_response.tolist()) or 1)
    if EPSILON * design.condition_number * (1 + design.condition_number * noise_ratio) > 1e-12:
        weights, residual_norm = _refine_weights(design, inputs, targets, weights)
    w, b = weights[1:], float(weights[0])

    deviation = residual_norm / math.sqrt(p)  # σ̄
    if deviation <= 2 * EPSILON * (abs(w) @ design.magnitudes + abs(targets).max()):
        deviation, log_likelihood = 0.0, math.inf
    else:  # at σ̄² = S/p, the term S/(2σ̄²) of the log-likelihood is p/2
        log_likelihood = -p * (math.log(deviation) + (math.log(math.tau) + 1) / 2)

    # On whitened columns, the coefficients are uncorrelated, each with this standard error.
    whitened_error = deviation / math.sqrt(p - n - 1) if p > n + 1 else math.nan
    errors = whitened_error * design.compute_standard_errors(design.compute_whitening_matrix())
    return LinearFit(w, b, feature_names, deviation * deviation, log_likelihood, errors)


def _refine_weights(
    design: DesignMatrix, X: Array, d: Array, weights: Array
) -> tuple[Array, float]:
    """Return [b, w…] and the residuals' norm after iterative refinement in extended precision."""
    rows, columns = np.column_stack([d, np.ones(len(d)), X]).tolist(), X.T.tolist()
    for _ in range(MAX_REFINEMENTS):
        factors = [1.0, *(-weights).tolist()]
        residuals = [math.sumprod(row, factors) for row in rows]
        residual_sum = math.fsum(residuals)
        gradient = np.array([math.sumprod(column, residuals) for column in columns])
        gradient = (gradient - design.means * residual_sum) / design.scales
        slopes = design.R_inverse @ (gradient @ design.R_inverse)
        correction = design.unscale_coefficients(np.append(residual_sum / len(d), slopes))
        weights = weights + correction
        if (abs(correction[1:]) <= 1e-10 * abs(weights[1:])).all():
            break
    return weights, math.hypot(*residuals)
