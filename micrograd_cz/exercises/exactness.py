"""Which numbers can be written as simple fractions, and how the others are rounded."""

from collections.abc import Iterable

from ..symbolic.style import Style

MAX_DENOMINATOR = 10_000
IRRATIONAL = MAX_DENOMINATOR + 1  # stands for any larger denominator too
DECIMAL_PLACES = 4  # of a rounded answer
WORKING_DECIMAL_PLACES = DECIMAL_PLACES + 2
MAX_ROUNDING_DIFFERENCE = 0.5 * 10.0**-DECIMAL_PLACES
MIN_DIFFERENCE = 20 * 10**-DECIMAL_PLACES  # two answers closer than this could be confused
MIN_KINK_DISTANCE = 0.01
KINKED_OPS = ("relu", "leaky_relu", "abs", "maximum", "minimum")

_FRACTION_STYLE = Style(fractions=True)


def find_denominator(x: float) -> int:
    """Return the denominator of the fraction that `x` equals up to rounding, or `IRRATIONAL`."""
    fraction = _FRACTION_STYLE.find_fraction(x if abs(x) > 1e-15 else 0.0)
    return IRRATIONAL if fraction is None else min(fraction.denominator, IRRATIONAL)


def is_mostly_nonzero(numbers: Iterable[float]) -> bool:
    """Return whether more than half of `numbers` differ from 0 as they are written."""
    flags = [abs(x) >= MIN_DIFFERENCE or 1 < find_denominator(x) < IRRATIONAL for x in numbers]
    return 2 * sum(flags) > len(flags)


def format_answer(x: float, style: Style, is_rounded: bool) -> str:
    """Return `x` as a sheet asks for it: to `DECIMAL_PLACES`, or else as `style` writes it."""
    if not is_rounded:
        return style.format_number(x)
    text = f"{x:z.{DECIMAL_PLACES}f}".replace("-", "−")
    return text.replace(".", style.translate("steps.decimal mark"))
