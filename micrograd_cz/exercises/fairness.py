"""The answers that follow from earlier ones without any calculation. They earn no follow-through.

Zeros reproduce themselves in every product, and the key of another variant is consistent from its
first difference on. So the rule "right, given the earlier answers" alone would reward both.
"""

from collections.abc import Collection, Mapping

from ..stepping.keys import QuantityKey
from ..utils.numbers import ParsedNumber
from .answers import is_match
from .calculation import Calculation
from .exactness import DECIMAL_PLACES
from .grading_report import GradedAnswer

type Numbers = Mapping[QuantityKey, ParsedNumber]
type AnswerKeys = Mapping[int, Mapping[QuantityKey, float]]  # by variant


def require_full_precision(
    calculation: Calculation, key: QuantityKey, number: ParsedNumber, is_exam: bool
) -> ParsedNumber:
    """Read 0.5 as 0.5000 if it may be a copied given, or it would pass for a rounded 0.48."""
    is_given = _is_old_weight(calculation, key, number.value)
    if number.resolution >= 0.01 and (is_given or (is_exam and (4 * number.value).is_integer())):
        return ParsedNumber(number.value, 1, 10**-DECIMAL_PLACES)
    return number


def _is_old_weight(calculation: Calculation, key: QuantityKey, x: float) -> bool:
    return key.kind == "w" and x == calculation.get_related_given(key)


def withhold_follow_through(
    calculation: Calculation,
    entries: Mapping[str, GradedAnswer],
    numbers: Numbers,
    answer_keys: AnswerKeys,
) -> tuple[int | None, bool]:
    """Mark such entries incorrect. Return any variant that they fit, and whether there was one."""
    wrong_entries = [e for e in entries.values() if e.status in ("incorrect", "follow_through")]
    wrong_keys = [entry.key for entry in wrong_entries]
    if len(wrong_keys) < 2:
        return None, False
    errors = [entry for entry in wrong_entries if entry.status == "incorrect"]
    is_uncalculated = _is_uncalculated(calculation, numbers, wrong_keys, len(errors))
    is_guessed = (
        is_uncalculated
        and 2 * len(wrong_keys) > len(numbers)
        and not all(entry.mistakes for entry in errors)
    )
    variant = _find_fitting_variant(answer_keys, numbers, wrong_keys, len(errors))
    carried_entries = [entry for entry in wrong_entries if entry.is_accepted]
    withheld_entries = carried_entries
    if not (variant or is_uncalculated):
        withheld_entries = _find_trivial_entries(calculation, numbers, carried_entries)
    for entry in withheld_entries:
        entry.status = "incorrect"
    for entry in errors if variant or is_guessed else ():  # a mistake matches these only by chance
        entry.mistakes = []
    return variant, bool(withheld_entries)


def _find_trivial_entries(
    calculation: Calculation, numbers: Numbers, carried_entries: list[GradedAnswer]
) -> list[GradedAnswer]:
    """Return the zeros and the unchanged weights, except a few that are so only by rounding."""
    entries = [
        entry
        for entry in carried_entries
        if (x := numbers[entry.key].value) == 0 or _is_old_weight(calculation, entry.key, x)
    ]
    if 2 * len(entries) > len(carried_entries):
        return entries
    return [entry for entry in entries if entry.replayed_value == numbers[entry.key].value]


def _is_uncalculated(
    calculation: Calculation,
    numbers: Numbers,
    wrong_keys: Collection[QuantityKey],
    error_count: int,
) -> bool:
    """Return whether the wrong answers are only zeros, targets, old weights and one constant.

    A single error may be a slip. Then all answers must be such givens, or all the same constant.
    """

    def collect_new_numbers(keys: Collection[QuantityKey]) -> set[float]:
        givens = {
            key: (0, calculation.get_related_given(key), *calculation.targets) for key in keys
        }
        return {numbers[key].value for key in keys if numbers[key].value not in givens[key]}

    if error_count > 1:
        return len(collect_new_numbers(wrong_keys)) <= 1
    return not collect_new_numbers(numbers) or len({x.value for x in numbers.values()}) == 1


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
