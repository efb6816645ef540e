"""Entropy, cross-entropy and KL divergence, of numbers or of Values. 0 · ln 0 = 0.

A distribution is a list, an array, a Series or a dict. The outcomes of two Series or dicts are
matched by label, and an outcome that one of them lacks has the probability 0 there.
"""

import math
from collections.abc import Mapping
from typing import Any

from ..data import SUM_TOLERANCE, align_outcomes, require_distributions
from ..engine import Value
from ..ops import CROSS_ENTROPY
from ..tracing.guards import is_sum_in_range
from ..utils.validation import validate_positive
from .operands import (
    NumericArgument,
    Operands,
    Result,
    allow_infinite_result,
    parse_argument,
    sum_terms,
)

type Distribution = Operands | Mapping[Any, Value | float]  # keyed by outcomes of any type

_TERM = allow_infinite_result(CROSS_ENTROPY)  # (q, p) -> −p · ln q


def entropy(p: Distribution, base: float = math.e) -> Result:
    """Return H(P) = −Σ P ln P. `base=2` gives bits.

    >>> entropy([1/2, 1/4, 1/4], base=2)
    1.5
    """
    P = _parse_distribution(p, "p")
    return _convert_from_nats(sum_terms(_TERM, P, P), base)


def cross_entropy(p: Distribution, q: Distribution, base: float = math.e) -> Result:
    """Return H(P, Q) = −Σ P ln Q, which is infinite if Q = 0 where P > 0.

    >>> cross_entropy([1, 0], [1/4, 3/4], base=2)
    2.0
    """
    P, Q = _parse_distributions(p, q)
    return _convert_from_nats(sum_terms(_TERM, Q, P), base)


def kl_divergence(p: Distribution, q: Distribution, base: float = math.e) -> Result:
    """Return KL(P‖Q) = Σ P ln(P/Q) = H(P, Q) − H(P), which is infinite if Q = 0 where P > 0.

    >>> kl_divergence({"heads": 1}, {"tails": 1/2, "heads": 1/2}, base=2)
    1.0
    """
    P, Q = _parse_distributions(p, q)
    nats = sum_terms(_TERM, Q, P) - sum_terms(_TERM, P, P)
    return _convert_from_nats(nats if isinstance(nats, Value) else max(nats, 0.0), base)


def _parse_distribution(distribution: object, name: str) -> NumericArgument:
    probabilities = distribution.values() if isinstance(distribution, Mapping) else distribution
    argument = parse_argument(probabilities, name)
    bounds = 1 - SUM_TOLERANCE, 1 + SUM_TOLERANCE
    if not (
        argument.has_values_within(0, 1) and is_sum_in_range([*argument.entries.flat], *bounds)
    ):
        require_distributions(argument.get_numbers().reshape(-1), name)
    return argument


def _parse_distributions(p: object, q: object) -> tuple[NumericArgument, NumericArgument]:
    P, Q = map(_parse_distribution, align_outcomes(p, q), "pq")
    if P.entries.size != Q.entries.size:
        raise ValueError(
            f"p and q must have the same number of outcomes; got {P.entries.size} and "
            f"{Q.entries.size}"
        )
    return P, Q


def _convert_from_nats(nats: float | Value, base: float) -> float | Value:
    if validate_positive("base", base) <= 1:
        raise ValueError(f"base must be greater than 1; got {base}")
    return nats if base == math.e else nats / math.log(base)
