"""The standardized design matrix of a regression, with the check for collinear columns."""

import sys

import numpy as np

from ..data import Array, Names
from .fit import get_feature_labels

EPSILON = sys.float_info.epsilon


class DesignMatrix:
    """X, centered and scaled so that units do not matter, and the R of its QR factorization.

    A `response` is factored as one more column. That leaves Qᵀ · response in `projected_response`,
    and the norm of the least-squares residuals in `residual_norm`.
    """

    def __init__(
        self, X: Array, feature_names: Names | None, response: Array | None = None
    ) -> None:
        self.sample_count, n = X.shape
        if self.sample_count <= n:
            raise ValueError(
                f"X must have at least {n + 1} rows, for {n} weight(s) and a bias; got {len(X)}"
            )
        columns = np.empty((n + (response is not None), len(X)))  # transposed, for speed
        columns[:n] = X.T
        if response is not None:
            columns[n] = response
        self.scaled_columns = scaled = columns[:n]
        minima, maxima = scaled.min(axis=1), scaled.max(axis=1)
        if (is_constant := minima == maxima).any():
            label = get_feature_labels(feature_names, n)[is_constant.argmax()]
            raise ValueError(
                f"the column {label} is constant, so it duplicates the bias; remove it from X"
            )
        self.magnitudes = np.maximum(maxima, -minima)
        self.means = scaled.sum(axis=1) / len(X)
        self.scales = maxima - minima
        scaled -= self.means[:, None]
        scaled /= self.scales[:, None]
        triangle = np.linalg.qr(columns.T, mode="r")
        self.projected_response, self.residual_norm = triangle[:n, -1], abs(triangle.item(-1))
        U, singular_values, V_T = np.linalg.svd(triangle[:n, :n])
        self._validate_rank(singular_values, abs(V_T[-1]), feature_names)
        self.condition_number = float(singular_values[0] / singular_values[-1])
        self.R_inverse = (V_T.T / singular_values) @ U.T

    def _validate_rank(
        self, singular_values: Array, loadings: Array, feature_names: Names | None
    ) -> None:
        """Raise if R is singular within X's rounding error, in the direction of `loadings`."""
        n = len(loadings)
        input_error = self.sample_count**0.5 * (loadings @ (self.magnitudes / self.scales))
        if singular_values[-1] <= 4 * EPSILON * (input_error + n * singular_values[0]):
            labels = get_feature_labels(feature_names, n)
            collinear_columns = [label for label, x in zip(labels, loadings) if x > 1e-6]
            raise ValueError(
                f"the columns {', '.join(collinear_columns)} are collinear, so the weights are "
                "not unique; remove one of them from X"
            )

    def unscale_coefficients(self, coefficients: Array) -> Array:
        """Convert [intercept, slopes…] of the scaled columns to [b, w…]; a matrix, by column."""
        w = (coefficients[1:].T / self.scales).T
        return np.concatenate([[coefficients[0] - self.means @ w], w])

    def compute_whitening_matrix(self) -> Array:
        """Return the A for which [1, scaled X] · A has orthogonal columns of mean square 1."""
        matrix = np.eye(1 + len(self.scales))
        matrix[1:, 1:] = self.R_inverse * self.sample_count**0.5
        return matrix

    def compute_standard_errors(self, covariance_factor: Array) -> Array:
        """Return the standard errors of [b, w…]. The scaled fit's covariance is F·Fᵀ."""
        errors: Array = np.hypot.reduce(self.unscale_coefficients(covariance_factor), axis=1)
        return errors
