"""The answers that follow from earlier ones without any calculation. They earn no follow-through.

Zeros reproduce themselves in every product, and the key of another variant is consistent from its
first difference on. So the rule "right, given the earlier answers" alone would reward both.
"""

from collections import Counter
from collections.abc import Collection, Mapping

from ..stepping.keys import QuantityKey
from ..utils.numbers import ParsedNumber
from .answers import is_match
from .calculation import Calculation
from .exactness import DECIMAL_PLACES, MAX_ROUNDING_DIFFERENCE
from .grading_report import GradedAnswer

type Numbers = Mapping[QuantityKey, ParsedNumber]
type AnswerKeys = Mapping[int, Mapping[QuantityKey, float]]  # by variant


def require_full_precision(
    calculation: Calculation, key: QuantityKey, number: ParsedNumber, is_exam: bool
) -> ParsedNumber:
    """Read 0.5 as 0.5000 if it may be a copied given, or it would pass for a rounded 0.48."""
    is_old_weight = key.kind == "w" and number.value == calculation.get_related_given(key)
    is_quarter = is_exam and (4 * number.value).is_integer()
    if number.resolution >= 0.01 and (is_old_weight or is_quarter):
        return ParsedNumber(number.value, 1, 10**-DECIMAL_PLACES)
    return number


def withhold_follow_through(
    calculation: Calculation,
    entries: Collection[GradedAnswer],
    numbers: Numbers,
    answer_keys: AnswerKeys,
) -> tuple[int | None, bool]:
    """Mark such entries incorrect. Return any variant that they fit, and whether any was marked."""
    errors = [entry for entry in entries if entry.status == "incorrect"]
    follow_throughs = [entry for entry in entries if entry.status == "follow_through"]
    wrong_keys = [entry.key for entry in errors + follow_throughs]
    if len(wrong_keys) < 2:
        return None, False
    values = {key: number.value for key, number in numbers.items()}
    variant = _find_fitting_variant(answer_keys, numbers, wrong_keys, len(errors))
    # A guess is the number of several errors, unless known mistakes explain them all.
    error_counts = Counter(values[entry.key] for entry in errors)
    guesses = {values[e.key] for e in errors if error_counts[values[e.key]] > 1 and not e.mistakes}
    new_values = {
        x for key, x in values.items() if x not in (0, calculation.get_related_given(key))
    }
    withheld_entries = follow_throughs
    if not variant and len(new_values) > 1:
        withheld_entries = _find_neutral_entries(calculation, values, follow_throughs)
        withheld_entries += [entry for entry in follow_throughs if values[entry.key] in guesses]
    for entry in withheld_entries:
        entry.status = "incorrect"
    for entry in errors:
        if variant or values[entry.key] in guesses:  # a mistake matches these only by chance
            entry.mistakes = []
    return variant, bool(withheld_entries)


def _find_neutral_entries(
    calculation: Calculation, values: Mapping[QuantityKey, float], entries: list[GradedAnswer]
) -> list[GradedAnswer]:
    """Return the zeros and the unchanged weights, except a few that are so only by rounding."""
    rounded_entries, exact_entries = [], []
    for entry in entries:
        neutral = (entry.key.kind == "w" and calculation.get_related_given(entry.key)) or 0
        radius = min(MAX_ROUNDING_DIFFERENCE, abs(entry.expected - neutral) / 100)
        if abs(values[entry.key] - neutral) <= radius:
            rounded_entries.append(entry)
            if entry.replayed_value == neutral:
                exact_entries.append(entry)
    return rounded_entries if 2 * len(rounded_entries) > len(entries) else exact_entries


def _find_fitting_variant(
    answer_keys: AnswerKeys, numbers: Numbers, wrong_keys: Collection[QuantityKey], error_count: int
) -> int | None:
    """Return a variant whose key has ¾ of the wrong answers, and leaves fewer errors."""
    best_variant, min_error_count = None, error_count
    max_mismatch_count = len(wrong_keys) // 4
    ranges = [(key, numbers[key].value, numbers[key].resolution + 1e-6) for key in wrong_keys]
    for variant, answers in answer_keys.items():
        if sum([abs(x - answers[key]) > radius for key, x, radius in ranges]) <= max_mismatch_count:
            count = sum(not is_match(x, [answers[key]]) for key, x in numbers.items())
            if count < min_error_count:
                best_variant, min_error_count = variant, count
    return best_variant
