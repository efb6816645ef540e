"""The joint check of the entries that are at a kink.

Each partial derivative of max(a, b) at a tie may be anything from 0 to 1, but the two must sum to
1. In general, a subgradient lies in the convex hull of the gradients at nearby points. Gilbert's
algorithm moves a point of that hull towards the claimed vector, until it arrives there or finds a
direction that separates the two.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ...primitives import Array
from .differences import EPS, SAFETY_FACTOR

RADII = (1e-4, 1e-5)  # distances of the nearby points, relative to max(|x|, 1)
STEP_TO_RADIUS = 1e-4
MARGIN_TOLERANCE = 1e-2  # relative to the largest gap between two one-sided derivatives
MAX_ITERATIONS = 24
RANDOM_POINT_COUNT = 48


class Separation(NamedTuple):
    margin: float  # by how much the claimed directional derivative exceeds each nearby one
    is_differentiable: bool  # whether the nearby directional derivatives are all equal


def check_subgradient(
    function: Callable[[Array], float], x: Array, claimed: Array, half_gaps: Array, noise: float
) -> Literal["kink", "unresolved", "wrong"]:
    """Return the verdict for all of `claimed`. `half_gaps` are the entries' error bounds."""
    margins = []
    for radius in RADII:
        neighborhood = _Neighborhood(function, x, radius, noise)
        tolerance = MARGIN_TOLERANCE * 2 * float(half_gaps.max()) + neighborhood.rounding_error
        if not (separation := _find_separation(neighborhood, claimed, tolerance)):
            return "kink"
        margins.append(separation.margin)
    if margins[1] < margins[0] / 4:  # an effect of curvature, which vanishes with the radius
        return "kink"
    # Sampling can miss a narrow region, so only an ordinary derivative is conclusive.
    return "wrong" if separation and separation.is_differentiable else "unresolved"


class _Neighborhood:
    """Derivatives at the points x + radius · offset, for offsets with entries of at most 1."""

    def __init__(
        self, function: Callable[[Array], float], x: Array, radius: float, noise: float
    ) -> None:
        self._function, self._x = function, x
        self._radius = radius * max(float(abs(x).max()), 1.0)
        self._step_size = STEP_TO_RADIUS * self._radius
        self._rng = np.random.default_rng(0)
        self.base_value = function(x)
        value_error = noise + EPS * abs(self.base_value)
        self.rounding_error = SAFETY_FACTOR * math.sqrt(len(x)) * value_error / self._step_size

    def evaluate_function(self, offset: Array) -> float:
        try:
            return self._function(self._x + self._radius * offset)
        except Exception:
            return math.nan

    def make_offset(self, direction: Array) -> Array:
        """Return `direction` normalized, with a random part that avoids the kink itself."""
        offset: Array = direction / (float(abs(direction).max()) or 1.0)
        offset += self._rng.uniform(-0.02, 0.02, len(direction))
        return offset

    def make_random_offsets(self, count: int) -> list[Array]:
        return list(self._rng.uniform(-1, 1, (count, len(self._x))))

    def compute_derivatives(self, offset: Array, directions: Array) -> Array:
        values = [
            self.evaluate_function(offset + STEP_TO_RADIUS * direction) for direction in directions
        ]
        return (np.array(values) - self.evaluate_function(offset)) / self._step_size


def _find_separation(
    neighborhood: _Neighborhood, claimed: Array, tolerance: float
) -> Separation | None:
    axes = np.eye(len(claimed))
    forward, backward = (
        side * neighborhood.compute_derivatives(0 * claimed, side * axes) for side in (1, -1)
    )
    convexity = np.sign(forward - backward)  # the side on which each partial derivative is larger
    initial_offset = neighborhood.make_offset(
        convexity * np.sign(claimed - (forward + backward) / 2)
    )
    offsets = [initial_offset, -initial_offset]

    def find_separation_along(direction: Array) -> Separation | None:
        """Also append to `offsets` the nearby point with the largest directional derivative."""
        candidates = offsets + [
            neighborhood.make_offset(target / abs(target).max() + 0.1 * initial_offset)
            for target in (direction, -direction, convexity * direction + EPS)
        ]
        candidates += neighborhood.make_random_offsets(RANDOM_POINT_COUNT)
        derivatives = np.concatenate(
            [neighborhood.compute_derivatives(offset, direction[None]) for offset in candidates]
        )
        offsets.append(candidates[int(derivatives.argmax())])
        margin = float(claimed @ direction - derivatives.max())
        is_differentiable = float(np.ptp(derivatives)) <= tolerance
        return Separation(margin, is_differentiable) if margin > tolerance else None

    diagonal = np.full(len(claimed), len(claimed) ** -0.5)  # along which a tie stays a tie
    if separation := find_separation_along(diagonal) or find_separation_along(-diagonal):
        return separation
    nearest = neighborhood.compute_derivatives(initial_offset, axes)
    for _ in range(MAX_ITERATIONS):
        distance = float(np.linalg.norm(claimed - nearest))
        if not distance > tolerance:
            return None
        if separation := find_separation_along((claimed - nearest) / distance):
            return separation
        segment = neighborhood.compute_derivatives(offsets[-1], axes) - nearest
        nearest += np.clip((claimed - nearest) @ segment / (segment @ segment), 0, 1) * segment
    return None
