"""Relations between a wrong gradient and the numerical one: rounding, a factor, a transposition.

A note states the relation and no cause, since different mistakes give the same factor.
"""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal

from ...utils.formatting import format_number
from .verdict import Entry

MAX_NOTES = 8
NUMBER_WORDS = ("one", "two", "three", "four", "five", "six")


def describe_patterns(
    entries_by_argument: Mapping[str, Sequence[Entry]], transposed_gradient: Mapping[str, float]
) -> list[str]:
    """Describe the whole gradient, or else each argument. `transposed_gradient` is by name."""
    all_entries = [entry for entries in entries_by_argument.values() for entry in entries]
    if pattern := _describe_rounding(all_entries) or _describe_factor(all_entries):
        return [f"The gradient {pattern}."]
    patterns = {
        name: _describe_rounding(entries)
        or _describe_transposition(entries, transposed_gradient)
        or _describe_factor(entries)
        for name, entries in entries_by_argument.items()
    }
    notes = [f"The gradient of {name} {text}." for name, text in patterns.items() if text]
    return notes[:MAX_NOTES]


def _select_mismatches(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries that are wrong by themselves, and not only jointly at a kink."""
    return [e for e in entries if e.verdict == "wrong" and not e.is_consistent_with(e.claimed)]


def _describe_transposition(entries: Sequence[Entry], transposed: Mapping[str, float]) -> str:
    is_transposed = _select_mismatches(entries) and all(
        entry.is_consistent_with(transposed[entry.name]) for entry in entries
    )
    return "is transposed: its transpose matches" if is_transposed else ""


def _describe_rounding(entries: Sequence[Entry]) -> str:
    """Recognize wrong entries that all equal the numerical values to their last decimal place."""
    digit_counts = []
    for entry in _select_mismatches(entries):
        _, digits, exponent = Decimal(repr(entry.claimed)).normalize().as_tuple()
        if not isinstance(exponent, int):  # inf or nan
            return ""
        if abs(entry.claimed - entry.measured) > 10.0**exponent / 2 + entry.bar:
            return ""
        digit_counts.append(len(digits))
    digit_count = min(max(digit_counts, default=0), len(NUMBER_WORDS))
    if digit_count < 2:
        return ""
    qualifier = "up to " if min(digit_counts) < digit_count else ""
    return (
        f"agrees to {qualifier}{NUMBER_WORDS[digit_count - 1]} digits, as a rounded number would; "
        "pass it without rounding"
    )


def _describe_factor(entries: Sequence[Entry]) -> str:
    precise_entries = [e for e in entries if e.verdict != "kink" and e.bar < 1e-3 * abs(e.measured)]
    if not precise_entries or any(entry.verdict != "wrong" for entry in precise_entries):
        return ""
    reference = min(precise_entries, key=lambda entry: entry.bar / abs(entry.measured))
    factor = reference.claimed / reference.measured
    if not math.isfinite(factor) or not all(
        abs(entry.claimed - factor * entry.measured)
        <= abs(factor) * (2e-5 * abs(entry.measured) + 2 * entry.bar)
        for entry in entries
        if entry.verdict != "kink"
    ):
        return ""
    if factor == 0:
        return "is 0, although f changes"
    if math.isclose(factor, -1, rel_tol=1e-4):
        return "has its sign flipped"
    ratio = max(abs(factor), 1 / abs(factor))
    is_integer_ratio = 1.5 < ratio < 1e4 and math.isclose(ratio, round(ratio), rel_tol=1e-5)
    if is_integer_ratio:
        factor_text = str(round(ratio)) if abs(factor) > 1 else f"1/{round(ratio)}"
    elif len(precise_entries) > 1:  # a single number is always off by some factor
        factor_text = format_number(abs(factor), 5 if ratio > 1.001 else 8)
    else:
        return ""
    prefix = "has its sign flipped, and " if factor < 0 else ""
    return f"{prefix}is off by a constant factor of {factor_text}"
