"""A student's number, with a tolerance that follows the digits given."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from numbers import Real

from ..utils.numbers import MINUS_SIGNS, ParsedNumber, parse_number
from .exactness import MAX_ROUNDING_DIFFERENCE

type Answer = str | float | Fraction | Decimal | None

DASHES = f"-—{MINUS_SIGNS}"
RELATIVE_NOISE = 1e-7  # of the arithmetic itself
MAX_DECIMAL_COMMA_VALUE = 100  # near it, 1,250 cannot mean 1250


def parse_answer(name: str, answer: Answer, expected: float, lang: str) -> ParsedNumber | None:
    """Return None for a blank answer, a dash or nan. A float has the digits that Python prints."""
    if answer is None or str(answer).strip().strip(DASHES).casefold() in ("", "nan", "<na>"):
        return None
    if isinstance(answer, bool) or not isinstance(answer, str | Real | Decimal):
        raise TypeError(f"the answer for {name!r} must be a number or a string; got {answer!r:.60}")
    try:
        text = (
            _extract_number(answer) if isinstance(answer, str) else str(answer).removesuffix(".0")
        )
        return parse_number(
            text, decimal_comma=lang == "cs" or abs(expected) < MAX_DECIMAL_COMMA_VALUE
        )
    except ValueError as error:
        raise ValueError(f"the answer for {name!r} is unreadable: {error}") from None


def _extract_number(text: str) -> str:
    """Return "-1/16" for "-1/4 · 1/4 = -(1/16)", and "0,5" for "0, 5"."""
    result = re.split("[=≈≐~]", text)[-1].strip()
    if re.fullmatch(r"\([0-9., ]+\)", result):
        raise ValueError(f"{result:.40} may be a negative number in a spreadsheet's notation")
    result = re.sub(r"^([-−]?) ?\((.*)\)$", r"\1\2", result)
    return re.sub(r" ?([.,]) ?", r"\1", result)


def is_match(answer: ParsedNumber, references: Iterable[float]) -> bool:
    """Return whether `answer` is a rounded value from the range that `references` span.

    >>> [is_match(parse_number(text), [0.0625]) for text in (".062", "0.06", "0.1", "0.0626")]
    [True, True, False, False]
    """
    if not (finite_references := [*filter(math.isfinite, references)]):
        return False
    nearest = min(max(answer.value, min(finite_references)), max(finite_references))
    error = abs(answer.value - nearest)
    if error <= RELATIVE_NOISE * abs(nearest):
        return True
    if (answer.significant_digits or 0) < 2:
        return error <= min(answer.resolution * 0.500001, _get_max_error(answer, nearest))
    is_truncated = abs(answer.value) < abs(nearest)  # as 0.666 is for 2/3
    return error <= answer.resolution * (0.999999 if is_truncated else 0.500001)


def _get_max_error(answer: ParsedNumber, reference: float) -> float:
    """Limit the tolerance of a single digit: 0.1 is no answer for 1/8, nor is 0 for 0.4."""
    if answer.value == 0:
        return MAX_ROUNDING_DIFFERENCE  # a spreadsheet saves 0.0000 as 0
    if answer.resolution <= 0.01:
        return math.inf
    return abs(reference) * (1e-3 if answer.resolution >= 1 else 0.05)
