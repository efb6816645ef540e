"""Rounding noise: a float such as 0.1 + 0.2 − 0.3, which stands for 0 and is printed as 0."""

import sys

EPSILON = sys.float_info.epsilon
MAX_NOISE = 1e-9  # a larger number is always printed as itself
CANCELLATION_TOLERANCE = 32 * EPSILON  # relative to the terms of a sum, which are rounded too


class RoundingNoise(float):
    """A computed float that is no larger than its own rounding error."""

    __slots__ = ()


def is_tiny(x: float) -> bool:
    return 0 < abs(x) < MAX_NOISE


def remove_noise(x: float) -> float:
    return 0.0 if type(x) is RoundingNoise else x


def mark_noise(x: float, error_bound: float) -> float:
    """Return `x`, as `RoundingNoise` if it is tiny and within `error_bound` of 0."""
    return RoundingNoise(x) if is_tiny(x) and abs(x) <= error_bound else x


def add_with_noise(*terms: float) -> float:
    """Return the sum from left to right, marked as noise if the terms cancel.

    >>> type(add_with_noise(0.1, 0.2, -0.3)).__name__, type(add_with_noise(1e-17, 2e-17)).__name__
    ('RoundingNoise', 'float')
    """
    total = 0.0
    for term in terms:
        total += term
    if not is_tiny(total):
        return total
    return mark_noise(total, sum(abs(x) * get_relative_error(x) for x in terms))


def get_relative_error(x: float) -> float:
    return 2 if type(x) is RoundingNoise else CANCELLATION_TOLERANCE


def multiply_with_noise(a: float, b: float) -> float:
    """Return a · b, marked as noise if a factor is. As in the engine, 0 · ∞ is 0."""
    product = a * b if a and b else 0.0
    has_noise = type(a) is RoundingNoise or type(b) is RoundingNoise
    return mark_noise(product, MAX_NOISE) if has_noise else product
