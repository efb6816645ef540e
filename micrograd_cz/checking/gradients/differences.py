"""The derivative of a function of one number, with an error bound, from finite differences.

No single step size h suits every function: a large one has truncation error, and a small one has
rounding error. So each step size gives an estimate with its own error bound, and the smallest
bound that is consistent with all smaller steps is selected.
"""

import math
import sys
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import numpy as np

type Scheme = Literal[-1, 0, 1]  # backward, central or forward differences

EPS = sys.float_info.epsilon
SIDES: tuple[Scheme, Scheme] = (1, -1)
# Not round numbers, so that no step is a multiple of a typical period.
LARGEST_STEP, STEP_RATIO = 0.3719, 4.1231
SAFETY_FACTOR = 3.0
NOISE_SAMPLE_OFFSETS = np.array([0.07, 0.19, 0.33, 0.46, 0.61, 0.72, 0.89, 1.0])
MAX_NOISE_ITERATIONS = 8
MAX_NOISE_TO_JUMP = 1e4  # a larger residual comes from a nearby kink, and not from rounding


class Estimate(NamedTuple):
    derivative: float
    error_bound: float
    step_index: int  # of the smallest of its three steps
    rounding_error: float  # the part of `error_bound` that grows as the step shrinks


class FiniteDifferenceTable:
    """The values of `function` at x ± h, computed on demand. h shrinks as `step_index` grows.

    Where `function` raises or is not finite, its value and the estimates that use it are nan.
    """

    def __init__(
        self, function: Callable[[float], float], x: float, base_value: float, noise: float = 0.0
    ) -> None:
        self._function, self.x, self.base_value = function, x, base_value
        self.scale = max(abs(x), 1.0)
        self.noise = noise  # the rounding error of a value of `function`, beyond its last bit
        self._values = {x: base_value}
        smallest_step = 4 * math.ulp(x) if x else 1e-22
        log_range = math.log(LARGEST_STEP * self.scale) - math.log(smallest_step)
        self.last_index = int(log_range / math.log(STEP_RATIO))

    def evaluate_function(self, t: float) -> float:
        if t not in self._values:
            try:
                value = self._function(t)
            except Exception:
                value = math.nan
            self._values[t] = value if math.isfinite(value) else math.nan
        return self._values[t]

    def get_step_size(self, step_index: int) -> float:
        """Return h, rounded so that x + h is exact."""
        return (abs(self.x) + LARGEST_STEP * self.scale * STEP_RATIO**-step_index) - abs(self.x)

    def compute_difference(self, step_index: int, direction: Scheme) -> float:
        """Return f(x + h) − f(x), where h is `direction` times the step size."""
        h = direction * self.get_step_size(step_index)
        return self.evaluate_function(self.x + h) - self.base_value

    def compute_difference_quotient(self, step_index: int, direction: Scheme) -> float:
        h = direction * self.get_step_size(step_index)
        return (self.evaluate_function(self.x + h) - self.base_value) / h

    def is_constant(self, step_indices: Iterable[int]) -> bool:
        return all(self.compute_difference(i, side) == 0 for i in step_indices for side in SIDES)

    def compute_estimate(self, step_index: int, direction: Scheme = 0) -> Estimate:
        """Extrapolate from this step and the two next larger ones."""
        h = [*map(self.get_step_size, (step_index - 2, step_index - 1, step_index))]
        f, sides = self.evaluate_function, (direction,) if direction else SIDES
        quotients = [[(f(self.x + s * t) - self.base_value) / (s * t) for s in sides] for t in h]
        means = [sum(row) / len(row) for row in quotients]
        coarse, fine = _extrapolate_to_zero(means, h, order=1 if direction else 2)

        argument_error = EPS * (abs(self.x) + h[2]) * max(map(abs, quotients[2]))
        noise = max(self.noise + EPS * abs(self.base_value) + argument_error, math.ulp(0))
        rounding_error = SAFETY_FACTOR * (3 if direction else 1) * noise / h[2]
        error_bound = 2 * abs(coarse - fine) + rounding_error
        if not direction:  # a gap between the two sides that does not shrink with h is a kink
            gaps = [forward - backward for forward, backward in quotients]
            error_bound += 0.75 * abs(_extrapolate_to_zero(gaps, h, order=1)[1])
        return Estimate(fine, error_bound, step_index, rounding_error)

    def select_estimate(self, direction: Scheme = 0) -> tuple[Estimate | None, int]:
        """Return the best estimate, and the index of the largest step that is still consistent.

        Large steps can agree with each other across a pole or an oscillation, and all be wrong.
        So the search starts at the smallest step, and stops when the intervals no longer overlap.
        """
        best, consistent_index = None, self.last_index
        lower, upper = -math.inf, math.inf
        for step_index in range(self.last_index, 1, -1):
            estimate = self.compute_estimate(step_index, direction)
            if not math.isfinite(estimate.error_bound):
                break
            lower = max(lower, estimate.derivative - estimate.error_bound)
            upper = min(upper, estimate.derivative + estimate.error_bound)
            if lower > upper:
                break
            consistent_index = step_index
            if best is None or estimate.error_bound <= best.error_bound:
                best = estimate
        return best, consistent_index

    def measure_noise(self, allow_large_jumps: bool = False) -> None:
        """Set `noise`. float32 or cancellation inside the function makes it piecewise constant.

        A large jump counts as noise only with `allow_large_jumps`, and only if it repeats.
        """
        self.noise = max(self.noise, self._estimate_noise(self.last_index - 3))
        for _ in range(MAX_NOISE_ITERATIONS):
            best, consistent_index = self.select_estimate()
            if best is None:
                return
            # At a kink, the central estimate may have a step at which curvature looks like noise.
            tightest = min(best, self.select_estimate(1)[0] or best, key=lambda e: e.error_bound)
            noise = self._estimate_noise(max(best.step_index, tightest.step_index))
            jump_index = consistent_index - 1 if consistent_index > 2 else None
            if self.is_constant([best.step_index - 2]):  # perhaps only between two jumps
                indices = range(best.step_index, -1, -1)
                jump_index = next((i for i in indices if not self.is_constant([i])), None)
            if jump_index is not None:
                jump = self._measure_discontinuity(jump_index, best.derivative)
                if jump and self._is_small_jump(jump):
                    fit_residual = self._estimate_noise(max(jump_index - 1, 2))
                    noise = max(noise, abs(jump), min(fit_residual, MAX_NOISE_TO_JUMP * abs(jump)))
                elif jump and allow_large_jumps and self._is_repeated_jump(jump, best.derivative):
                    noise = max(noise, abs(jump))
            if noise <= 1.5 * self.noise:
                return
            self.noise = noise

    def _estimate_noise(self, step_index: int) -> float:
        """Return twice the largest residual of a cubic fit on either side, within that step."""
        noise, h = 0.0, self.get_step_size(step_index)
        for side in SIDES:
            points = self.x + side * h * NOISE_SAMPLE_OFFSETS
            differences = np.array(
                [self.evaluate_function(t) - self.base_value for t in points.tolist()]
            )
            if np.isfinite(differences).all() and (size := float(abs(differences).max())):
                powers = np.vander((points - self.x) / h, 4)
                fitted = powers @ np.linalg.lstsq(powers, differences / size)[0]
                noise = max(noise, 2 * size * float(abs(differences / size - fitted).max()))
        return noise

    def _compute_residual(self, start: float, stop: float, derivative: float) -> float:
        change = self.evaluate_function(stop) - self.evaluate_function(start)
        return change - derivative * (stop - start)

    def _measure_discontinuity(self, step_index: int, derivative: float) -> float:
        """Return the signed height of a jump within that step, or 0.

        Bisection keeps the half that deviates more from the tangent. The deviation of a curve or
        a kink tends to 0 with the interval's length, and that of a jump does not.
        """

        def compute_deviation(interval: tuple[float, float]) -> float:
            residual = self._compute_residual(*interval, derivative)
            return 0.0 if math.isnan(residual) else abs(residual)

        h = self.get_step_size(step_index)
        interval = max((self.x, self.x + h), (self.x - h, self.x), key=compute_deviation)
        initial_deviation = compute_deviation(interval)
        for _ in range(sys.float_info.mant_dig):
            start, stop = interval
            if compute_deviation(interval) <= 2 * self.noise + EPS * abs(self.base_value):
                return 0.0
            if not start < (middle := (start + stop) / 2) < stop:
                break
            interval = max((start, middle), (middle, stop), key=compute_deviation)
        jump = self._compute_residual(*interval, derivative)
        is_discontinuous = abs(jump) > 100 * initial_deviation * (interval[1] - interval[0]) / h
        return jump if is_discontinuous else 0.0

    def _is_small_jump(self, jump: float) -> bool:
        changes = [abs(self.compute_difference(i, side)) for i in (0, 1) for side in SIDES]
        return abs(jump) <= 1e-5 * max(abs(self.base_value), 1) or abs(jump) <= 0.05 * min(changes)

    def _is_repeated_jump(self, jump: float, derivative: float) -> bool:
        """Return whether the function jumps in the same direction, or fails, on both sides of x."""
        return any(
            not self._compute_residual(self.x, self.x + h, derivative) / jump < 0.4
            and not self._compute_residual(self.x - h, self.x, derivative) / jump < 0.4
            for h in map(self.get_step_size, range(self.last_index))
        )


def _extrapolate_to_zero(values: list[float], h: list[float], order: int) -> tuple[float, float]:
    """Cancel the error term in h^order (Richardson), in the first two values and the last two."""
    a, b, c = values
    return b + (b - a) / ((h[0] / h[1]) ** order - 1), c + (c - b) / ((h[1] / h[2]) ** order - 1)
