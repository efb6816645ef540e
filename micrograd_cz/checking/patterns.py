"""Relations between a wrong gradient and the true one: rounding, a transposition, a factor.

A note states the relation and no cause, since different mistakes give the same factor.
"""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from ..primitives import Array
from ..symbolic.style import Style

MAX_NOTES, MAX_DIGITS = 8, 6


class Comparison(NamedTuple):
    """Arrays of one shape. `transposed` is `actual` with its square matrices transposed."""

    actual: Array
    expected: Array
    tolerance: Array
    transposed: Array

    def select_entries(self, index: Any) -> Comparison:
        return Comparison(*(array[index] for array in self))

    def find_mismatches(self, candidate: Array) -> Array:
        return np.logical_not(abs(candidate - self.expected) <= self.tolerance)


def transpose_if_square(array: Array) -> Array:
    return array.T if array.ndim == 2 and array.shape == array.T.shape else array


def describe_patterns(
    whole: Comparison, parts: Mapping[str, Comparison], style: Style
) -> list[str]:
    """Describe the `whole` gradient, or else each of its named `parts`."""
    if pattern := _describe_rounding(whole, style) or _describe_factor(whole, style):
        return [style.translate("checking.gradient", pattern)]
    patterns = {name: _describe_part(part, style) for name, part in parts.items()}
    notes = [style.translate("checking.gradient of", *item) for item in patterns.items() if item[1]]
    return notes[:MAX_NOTES]


def _describe_part(part: Comparison, style: Style) -> str:
    if not part.find_mismatches(part.actual).any():
        return ""
    if not np.isfinite(part.actual).all():
        return style.translate("checking.not finite")
    if not part.find_mismatches(part.transposed).any():
        return style.translate("checking.transposed")
    return _describe_rounding(part, style) or _describe_factor(part, style)


def _describe_rounding(comparison: Comparison, style: Style) -> str:
    """Recognize wrong entries that all equal the true ones to their last decimal place."""
    digit_counts = []
    mismatches = comparison.select_entries(comparison.find_mismatches(comparison.actual))
    for actual, expected, tolerance, _ in zip(*mismatches):
        _, digits, exponent = Decimal(str(actual)).normalize().as_tuple()
        if not isinstance(exponent, int) or abs(actual - expected) > 10.0**exponent / 2 + tolerance:
            return ""
        digit_counts.append(len(digits))
    if (digit_count := min(max(digit_counts, default=0), MAX_DIGITS)) < 2:
        return ""
    words = style.translate("checking.digit counts").split("|")[digit_count - 2]
    key = "rounded up to" if min(digit_counts) < digit_count else "rounded"
    return style.translate(f"checking.{key}", words)


def find_factor(comparison: Comparison) -> float | None:
    """Return c if `actual` is c times `expected`. A single entry must give n or 1/n."""
    actual, expected, tolerance, _ = (array.ravel() for array in comparison)
    errors = np.nan_to_num(tolerance / abs(expected), nan=np.inf)
    index = errors.argmin()  # of the most precise entry
    factor, error = float(actual[index] / expected[index]), float(errors[index])
    # The last of a number's significant digits may weigh ten times as much in another entry.
    bounds = 2 * abs(factor) * ((1e-5 + 10 * error) * abs(expected) + tolerance)
    if error > 1e-3 or not math.isfinite(factor) or abs(factor - 1) <= error:
        return None
    is_evident = factor == 0 or _find_integer_ratio(factor) or np.sum(errors <= 1e-3) > 1
    return factor if is_evident and not (abs(actual - factor * expected) > bounds).any() else None


def _find_integer_ratio(factor: float) -> int | None:
    """Return n if `factor` is ±n or ±1/n, and not just close to 1."""
    ratio = max(abs(factor), 1 / abs(factor))
    is_integer = ratio < 1e4 and math.isclose(ratio, round(ratio), rel_tol=1e-5)
    return round(ratio) if is_integer and not 0.5 < factor < 1.5 else None


def _describe_factor(comparison: Comparison, style: Style) -> str:
    if not (factor := find_factor(comparison)):
        return "" if factor is None else style.translate("checking.zero")
    if (ratio := _find_integer_ratio(factor)) == 1:
        return style.translate("checking.flipped")
    if ratio:
        factor_text = str(ratio) if abs(factor) > 1 else f"1/{ratio}"
    else:
        factor_text = style.format_number(abs(factor), 5 if abs(factor - 1) > 0.001 else 8)
    return style.translate(f"checking.{'flipped factor' if factor < 0 else 'factor'}", factor_text)
