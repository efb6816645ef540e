"""Relations between a wrong gradient and the numerical one: rounding, a factor, a transposition.

A note states the relation and no cause, since different mistakes give the same factor.
"""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal

from ...symbolic.style import Style
from .verdict import Entry

MAX_NOTES, MAX_DIGITS = 8, 6


def describe_patterns(
    groups: Mapping[str, Sequence[Entry]], transposed: Mapping[str, float], style: Style
) -> list[str]:
    """Describe the whole gradient, or else that of each array. `transposed` is by entry name."""
    all_entries = [entry for entries in groups.values() for entry in entries]
    if pattern := _describe_rounding(all_entries, style) or _describe_factor(all_entries, style):
        return [style.translate("checking.gradient", pattern)]
    notes = []
    for name, entries in groups.items():
        if not _select_mismatches(entries):
            continue
        pattern = _describe_rounding(entries, style)
        if not pattern and all(e.is_consistent_with(transposed[e.name]) for e in entries):
            pattern = style.translate("checking.transposed")
        if pattern := pattern or _describe_factor(entries, style):
            notes.append(style.translate("checking.gradient of", name, pattern))
    return notes[:MAX_NOTES]


def _select_mismatches(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries that are wrong by themselves, and not only jointly at a kink."""
    return [e for e in entries if e.verdict == "wrong" and not e.is_consistent_with(e.claimed)]


def _describe_rounding(entries: Sequence[Entry], style: Style) -> str:
    """Recognize wrong entries that all equal the numerical values to their last decimal place."""
    digit_counts = []
    for entry in _select_mismatches(entries):
        _, digits, exponent = Decimal(repr(entry.claimed)).normalize().as_tuple()
        if not isinstance(exponent, int):  # inf or nan
            return ""
        if abs(entry.claimed - entry.measured) > 10.0**exponent / 2 + entry.bar:
            return ""
        digit_counts.append(len(digits))
    if (digit_count := min(max(digit_counts, default=0), MAX_DIGITS)) < 2:
        return ""
    words = style.translate("checking.digit counts").split("|")[digit_count - 2]
    key = "rounded up to" if min(digit_counts) < digit_count else "rounded"
    return style.translate(f"checking.{key}", words)


def _describe_factor(entries: Sequence[Entry], style: Style) -> str:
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
        return style.translate("checking.zero")
    if math.isclose(factor, -1, rel_tol=1e-4):
        return style.translate("checking.flipped")
    ratio = max(abs(factor), 1 / abs(factor))
    is_integer_ratio = 1.5 < ratio < 1e4 and math.isclose(ratio, round(ratio), rel_tol=1e-5)
    if is_integer_ratio:
        factor_text = str(round(ratio)) if abs(factor) > 1 else f"1/{round(ratio)}"
    elif len(precise_entries) > 1:  # a single number is always off by some factor
        factor_text = style.format_number(abs(factor), 5 if ratio > 1.001 else 8)
    else:
        return ""
    return style.translate(f"checking.{'flipped factor' if factor < 0 else 'factor'}", factor_text)
