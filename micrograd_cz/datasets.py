"""Toy classification problems in the plane, scaled so that a network can train on them as they are.

Each function returns X with the shape (p, 2) and the classes D, from 0, with the shape (p,). The
samples are shuffled, so any slice can serve for validation. `noise` is the standard deviation of
each coordinate around the exact shape.
"""

import math

import numpy as np

from .data import Array
from .utils.validation import validate_integer, validate_positive

__all__ = ["make_circles", "make_moons", "make_spirals", "make_xor"]

MAX_SAMPLE_COUNT = 10_000_000


def make_xor(sample_count: int = 200, noise: float = 0.25, seed: int = 0) -> tuple[Array, Array]:
    """Return four clusters at (±1, ±1). The class is 1 where the two signs differ.

    >>> X, D = make_xor(4, noise=0)
    >>> sorted(zip(X.tolist(), D.tolist()))
    [([-1.0, -1.0], 0), ([-1.0, 1.0], 1), ([1.0, -1.0], 1), ([1.0, 1.0], 0)]
    """
    D, t = _spread_samples(sample_count, 2)
    x = np.where(t < 0.5, -1.0, 1.0)
    return _add_noise(x + 1j * x * (1 - 2 * D), D, noise, seed)


def make_circles(
    sample_count: int = 200, noise: float = 0.1, seed: int = 0, *, class_count: int = 2
) -> tuple[Array, Array]:
    """Return concentric circles. Class 0 has the radius 0.6, and each next class 0.8 more.

    >>> X, D = make_circles(noise=0)
    >>> np.unique(np.hypot(*X[D == 1].T).round(9))
    array([1.4])
    """
    D, t = _spread_samples(sample_count, class_count)
    return _add_noise((0.6 + 0.8 * D) * np.exp(1j * math.tau * t), D, noise, seed)


def make_moons(sample_count: int = 200, noise: float = 0.1, seed: int = 0) -> tuple[Array, Array]:
    """Return two interleaved half circles of radius 1. Class 0 is the upper one.

    >>> X, D = make_moons(100)
    >>> X.shape, int(D.sum())
    ((100, 2), 50)
    """
    D, t = _spread_samples(sample_count, 2)
    upper_moon = np.exp(1j * math.pi * t) - (0.5 + 0.25j)
    return _add_noise(upper_moon * (1 - 2 * D), D, noise, seed)


def make_spirals(
    sample_count: int = 200, noise: float = 0.1, seed: int = 0, *, class_count: int = 2
) -> tuple[Array, Array]:
    """Return an arm for each class, from the radius 0.25 to 2.5. Neighboring arms are 0.75 apart.

    >>> np.bincount(make_spirals(90, class_count=3)[1])
    array([30, 30, 30])
    """
    D, t = _spread_samples(sample_count, class_count)
    t **= 0.7  # the outer part of an arm is longer, and needs more of its samples
    turns = (3 * t + D) / class_count
    return _add_noise((0.25 + 2.25 * t) * np.exp(1j * math.tau * turns), D, noise, seed)


def _spread_samples(sample_count: int, class_count: int) -> tuple[Array, Array]:
    """Return each sample's class, and its position from 0 to 1 along the shape of that class."""
    validate_integer("class_count", class_count, 2)
    validate_integer("sample_count", sample_count, class_count, MAX_SAMPLE_COUNT)
    indices, D = np.divmod(np.arange(sample_count), class_count)
    return D, (indices + 0.5) / np.bincount(D)[D]


def _add_noise(points: Array, D: Array, noise: float, seed: int) -> tuple[Array, Array]:
    """Return the complex `points` as noisy rows (x₁, x₂), shuffled together with D."""
    noise = validate_positive("noise", noise, allow_zero=True)
    generator = np.random.default_rng(validate_integer("seed", seed, 0))
    X = generator.normal(np.column_stack([points.real, points.imag]), noise)
    order = generator.permutation(len(D))
    return X[order], D[order]
