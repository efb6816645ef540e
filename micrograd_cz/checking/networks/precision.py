"""The precision of a gradient, inferred from its digits."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...primitives import Array
from ..gradients.verdict import RELATIVE_TOLERANCE

DIGIT_COUNTS = range(4, 9)  # numbers with fewer digits, such as 0.25, may well be exact
FLOAT64_NOISE, FLOAT32_NOISE = 1e-7, 2e-5  # relative to a sum's terms; y + 1e-8 is tolerated
ABSOLUTE_NOISE = 1e-15  # of y − d or 1 − y, which cancel
MIN_ROUNDED_SIZE = 10  # the largest entry, in units of the last decimal place


@dataclass(frozen=True)
class Precision:
    """`decimal_places` and `significant_digits` are None unless every entry is rounded to them."""

    decimal_places: int | None
    significant_digits: int | None
    noise: float

    @classmethod
    def from_values(cls, values: Array) -> Self:
        values = values[np.isfinite(values) & (values != 0)]
        is_float32 = bool((values.astype(np.float32) == values).all())
        tolerance = 2.0**-23 if is_float32 else 2.0**-48

        def is_integral(scaled: Array) -> bool:
            return bool((abs(scaled - scaled.round()) <= tolerance * abs(scaled)).all())

        largest, mantissas = abs(values).max(initial=0), values / _get_next_power_of_ten(values)
        decimal_places = (
            n
            for n in DIGIT_COUNTS
            if largest * 10**n >= MIN_ROUNDED_SIZE and is_integral(values * 10**n)
        )
        digits = (n for n in DIGIT_COUNTS if is_integral(mantissas * 10**n))
        noise = FLOAT32_NOISE if is_float32 else FLOAT64_NOISE
        return cls(next(decimal_places, None), next(digits, None), noise)

    @property
    def absolute_tolerance(self) -> float:
        return ABSOLUTE_NOISE + (0.5 * 10.0**-self.decimal_places if self.decimal_places else 0.0)

    def compute_tolerance(self, expected: Array, term_sizes: Array) -> Array:
        """Return, for each entry, the largest error that this precision explains."""
        rounding_error: Array | float = self.absolute_tolerance
        if self.significant_digits:
            last_digits = _get_next_power_of_ten(expected) * 10.0**-self.significant_digits
            rounding_error = np.maximum(rounding_error, 0.5 * last_digits)
        return np.add(rounding_error + RELATIVE_TOLERANCE * abs(expected), self.noise * term_sizes)


def _get_next_power_of_ten(values: Array) -> Array:
    """Return 0.1 for ±0.0625, and 0 for 0."""
    powers: Array = 10.0 ** (np.floor(np.log10(abs(values))) + 1)
    return powers
