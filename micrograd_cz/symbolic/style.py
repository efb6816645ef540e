"""How numbers and phrases are written: the language, the digits, and fractions."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self
lazy from fractions import Fraction

from ..locales import LANGUAGES, translate
from ..utils.formatting import find_simple_fraction, format_number
from ..utils.validation import validate_boolean, validate_choice, validate_integer
from .expressions import Expression, Line
from .noise import remove_noise

MAX_DIGITS = 17  # enough to identify any float
EXACT_TOLERANCE = 1e-14  # relative; 0.1 + 0.2 counts as exactly 0.3


@dataclass(frozen=True)
class Style:
    """Printing options. Past `max_terms` terms, arguments, rows or columns, ⋯ elides the middle.

    >>> Style("cs", digits=3).format_number(-1 / 16), Style(fractions=True).format_number(-1 / 16)
    ('−0,0625', '−1/16')
    """

    lang: str = "en"
    digits: int = 6
    fractions: bool = False
    max_terms: int | None = None

    def __post_init__(self) -> None:
        validate_choice("lang", self.lang, LANGUAGES)
        validate_integer("digits", self.digits, 1, MAX_DIGITS)
        validate_boolean("fractions", self.fractions)

    def override(self, **options: str | int | None) -> Self:
        """Return a copy with each option that is not None."""
        return replace(self, **{name: x for name, x in options.items() if x is not None})  # type: ignore[arg-type]

    def translate(self, key: str, *arguments: object) -> str:
        return translate(self.lang, key, *arguments)

    def translate_line(self, key: str, *arguments: str | Expression) -> Line:
        """Return a phrase whose placeholders may hold formulas."""
        phrase = self.translate(key, *(f"\0{index}\0" for index in range(len(arguments))))
        return [
            arguments[int(part)] if i % 2 else part for i, part in enumerate(phrase.split("\0"))
        ]

    def find_fraction(self, x: float) -> Fraction | None:
        """Return the fraction that `x` is printed as, if any."""
        return _find_fraction(x) if self.fractions else None

    def format_number(self, x: float, digits: int | None = None) -> str:
        x = remove_noise(x)
        if (fraction := self.find_fraction(x)) is not None:
            return str(fraction).replace("-", "−")
        text = _format_decimal(x, digits or self.digits)
        return text.replace(".", self.translate("steps.decimal mark"))

    def round_number(self, x: float, digits: int | None = None) -> float:
        """Return the value that `format_number` prints."""
        x = remove_noise(x)
        if self.find_fraction(x) is not None:
            return x
        digits = digits or self.digits
        if 10 ** (digits - 1) <= abs(x) < 1e6:  # the integer part is always printed in full
            return float(round(x))
        return float(f"{x:.{digits}g}")

    def to_exact(self, x: float, digits: int | None = None) -> Fraction | float:
        """Return what `round_number` does as a fraction, if it is finite."""
        x = self.round_number(x, digits)
        return (self.find_fraction(x) or Fraction(str(x))) if math.isfinite(x) else x

    def is_exact(self, x: float, digits: int | None = None) -> bool:
        """Return whether `x` is printed without rounding."""
        return math.isclose(self.round_number(x, digits), remove_noise(x), rel_tol=EXACT_TOLERANCE)


@lru_cache(maxsize=4096)  # a number is printed again in each equation that reads it
def _format_decimal(x: float, digits: int) -> str:
    """Use fewer digits if they identify `x`, so that 0.1 is not 0.10000000000000001."""
    return format_number(
        x, next((n for n in range(15, digits) if float(f"{x:.{n}g}") == x), digits)
    )


_find_fraction = lru_cache(maxsize=1024)(find_simple_fraction)

DEFAULT_STYLE = Style()
