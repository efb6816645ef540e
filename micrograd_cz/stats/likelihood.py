"""Likelihoods, odds and the logit, of numbers or of Values."""

import math
import sys

import numpy as np

from ..data import Array, ArrayLike, require_same_index
from ..data.arrays import format_first_entry
from ..engine import Value, to_value
from ..ops import BINARY_CROSS_ENTROPY, SQUARED_ERROR
from ..tracing.guards import is_in_range
from .operands import (
    NumericArgument,
    Operands,
    Result,
    allow_infinite_result,
    parse_argument,
    parse_probabilities,
    sum_terms,
)

_BERNOULLI_TERM = allow_infinite_result(BINARY_CROSS_ENTROPY)
MIN_LOG, MAX_LOG = math.log(sys.float_info.min), math.log(sys.float_info.max)


def bernoulli_likelihood(y: Operands, outcomes: ArrayLike) -> Result:
    """Return L = Π y^d (1 − y)^(1 − d). `y` is one probability of a 1, or one for each outcome.

    >>> bernoulli_likelihood(0.5, [1, 1, 0, 0, 1])
    0.03125
    """
    Y, D = _parse_bernoulli_arguments(y, outcomes)
    _require_float_range(-sum_terms(_BERNOULLI_TERM, Y, D), "bernoulli")
    if Y.entries.ndim == 0:
        probability: float | Value = Y.entries.item()
        success_count = int(D.entries.sum())
        return probability**success_count * (1 - probability) ** (D.entries.size - success_count)
    factors: list[float] = [p if d else 1 - p for p, d in zip(Y.entries.tolist(), D.entries.flat)]
    return math.prod(factors[1:], start=factors[0])


def bernoulli_log_likelihood(y: Operands, outcomes: ArrayLike) -> Result:
    """Return ln L, which is minus the binary cross-entropy, and does not underflow.

    >>> round(bernoulli_log_likelihood(0.5, [1] * 5000), 2)
    -3465.74
    """
    return -sum_terms(_BERNOULLI_TERM, *_parse_bernoulli_arguments(y, outcomes))


def gaussian_log_likelihood(y: Operands, d: Operands, variance: float | Value) -> Result:
    """Return −(p/2) ln(2πσ̄²) − Σ (d − y)² / (2σ̄²), for one prediction y or one for each target.

    >>> round(gaussian_log_likelihood([1, 2], [1, 3], variance=1), 4)
    -2.3379
    """
    require_same_index(y=y, d=d)
    Y, D = parse_argument(y, "y"), parse_argument(d, "d")
    _require_matching_sizes(Y, D, "d")
    V = parse_argument(variance, "variance")
    if V.entries.ndim or not (V.has_values_within(math.ulp(0), math.inf) or V.get_numbers() > 0):
        raise ValueError(f"variance must be one positive number; got {variance}")
    scalar: float | Value = V.entries.item()
    normalization = -D.entries.size / 2 * _compute_log(math.tau * scalar)
    return normalization - sum_terms(SQUARED_ERROR, Y, D) / scalar


def gaussian_likelihood(y: Operands, d: Operands, variance: float | Value) -> Result:
    """Return the product of the normal densities. As a likelihood, it may exceed 1.

    >>> round(gaussian_likelihood(5, 5, variance=0.01), 4)
    3.9894
    """
    log_likelihood: float | Value = gaussian_log_likelihood(y, d, variance)
    _require_float_range(log_likelihood, "gaussian")
    return log_likelihood.exp() if isinstance(log_likelihood, Value) else math.exp(log_likelihood)


def odds(p: Operands) -> Result:
    """Return p / (1 − p), of one probability or of each in a list.

    >>> odds(0.75)
    3.0
    """
    probabilities = parse_probabilities(p, "p").entries
    with np.errstate(divide="ignore"):
        return _unwrap_scalar(probabilities / (1 - probabilities))


def logit(p: Operands) -> Result:
    """Return ln odds(p): the inverse of the sigmoid.

    >>> logit(0.5)
    0.0
    """
    with np.errstate(divide="ignore"):
        return _unwrap_scalar(np.log(odds(p)))


def _unwrap_scalar(x: np.floating | Value | Array) -> float | Value | Array:
    return float(x) if isinstance(x, np.floating) else x


def _compute_log(x: float | Value) -> float | Value:
    return x.log() if isinstance(x, Value) else math.log(x)


def _parse_bernoulli_arguments(
    y: Operands, outcomes: ArrayLike
) -> tuple[NumericArgument, NumericArgument]:
    require_same_index(y=y, outcomes=outcomes)
    Y, D = parse_probabilities(y, "y"), parse_probabilities(outcomes, "outcomes")
    if D.has_values:
        raise ValueError("each of outcomes must be the plain number 0 or 1; got a Value")
    if (is_fractional := D.entries % 1 != 0).any():
        entry = format_first_entry(D.entries, is_fractional)
        raise ValueError(f"each of outcomes must be 0 or 1; got {entry}")
    _require_matching_sizes(Y, D, "outcomes")
    return Y, D


def _require_matching_sizes(Y: NumericArgument, D: NumericArgument, name: str) -> None:
    if Y.entries.ndim and Y.entries.size != D.entries.size:
        raise ValueError(
            f"y must be a scalar, or have the {D.entries.size} entries of {name}; "
            f"got {Y.entries.size}"
        )


def _require_float_range(log_likelihood: float | Value, distribution_name: str) -> None:
    if is_in_range([to_value(log_likelihood)], MIN_LOG, MAX_LOG):
        return
    log_likelihood = to_value(log_likelihood).data
    if log_likelihood > -math.inf:  # otherwise the likelihood is exactly 0
        raise ValueError(
            f"the likelihood is about 1e{log_likelihood / math.log(10):.0f}, outside the range of "
            f"a float; use {distribution_name}_log_likelihood"
        )
