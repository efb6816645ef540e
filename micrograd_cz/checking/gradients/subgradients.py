"""The joint check of the entries that are at a kink.

Each partial derivative of max(a, b) at a tie may be anything from 0 to 1, but the two must sum to
1. In general, a subgradient lies in the convex hull of the gradients at nearby points. Gilbert's
algorithm moves a point of that hull towards the claimed vector, until it arrives there or finds a
direction that separates the two.
"""

import math
from collections.abc import Callable

import numpy as np

from ...primitives import Array
from .differences import EPS, SAFETY_FACTOR
from .verdict import Verdict

RADIUS, STEP_SIZE = 1e-5, 1e-9  # relative to max(|x|, 1); the first is that of the nearby points
GAP_TOLERANCE = 1e-2  # relative to the largest gap between two one-sided derivatives
MAX_ITERATIONS, RANDOM_POINT_COUNT = 24, 48


def check_subgradient(
    f: Callable[[Array], float], x: Array, claimed: Array, half_gaps: Array, noise: float
) -> Verdict:
    """Return the verdict for all of `claimed`. `half_gaps` are the entries' error bounds."""
    rng, scale, n = np.random.default_rng(0), max(abs(x).max(), 1.0), len(x)
    h = STEP_SIZE * scale
    rounding_error = SAFETY_FACTOR * math.sqrt(n) * (noise + EPS * abs(f(x))) / h
    tolerance = GAP_TOLERANCE * 2 * half_gaps.max() + rounding_error

    def compute_derivatives(offset: Array, directions: Array) -> Array:
        point = x + RADIUS * scale * offset
        try:
            return (np.array([f(point + h * direction) for direction in directions]) - f(point)) / h
        except Exception:
            return np.full(len(directions), math.nan)

    axes = np.eye(n)
    forward, backward = (side * compute_derivatives(0 * x, side * axes) for side in (1, -1))
    convexity = np.sign(forward - backward)  # the side on which each partial derivative is larger
    start = convexity * np.sign(claimed - (forward + backward) / 2) + rng.uniform(-0.02, 0.02, n)
    nearest, visited_offsets = compute_derivatives(start, axes), [start, -start]
    diagonals = [np.ones(n), -np.ones(n)]  # along which a tie stays a tie
    for _ in range(MAX_ITERATIONS):
        if not np.linalg.norm(claimed - nearest) > tolerance:
            break
        direction = diagonals.pop() if diagonals else claimed - nearest
        direction /= np.linalg.norm(direction)
        # Random points rarely reach a narrow region, such as that in which all units are active.
        targets = np.array([direction, -direction, convexity * direction]) / abs(direction).max()
        targets += 0.1 * start + rng.uniform(-0.02, 0.02, targets.shape)
        offsets = [*visited_offsets, *targets, *rng.uniform(-1, 1, (RANDOM_POINT_COUNT, n))]
        derivatives = np.concatenate([compute_derivatives(o, direction[None]) for o in offsets])
        visited_offsets.append(best_offset := offsets[derivatives.argmax()])
        if (margin := claimed @ direction - derivatives.max()) > tolerance:
            closer_derivative = compute_derivatives(best_offset / 10, direction[None])[0]
            if claimed @ direction - closer_derivative < margin / 4:
                break  # an effect of curvature, which vanishes with the radius
            # Sampling can miss a narrow region, so only an ordinary derivative is conclusive.
            return "wrong" if np.ptp(derivatives) <= tolerance else "unresolved"
        segment = compute_derivatives(best_offset, axes) - nearest
        if segment.any():
            nearest += np.clip((claimed - nearest) @ segment / (segment @ segment), 0, 1) * segment
    return "kink"
