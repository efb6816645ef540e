"""Parsing of numbers as people type them: −0,0625, .062, -1/16, 1½, 1 000, 2·10⁻³."""

import math
import re
import unicodedata
from typing import NamedTuple

from .formatting import truncate_text

MAX_NUMBER_LENGTH = 400
MINUS_SIGNS = "−–‒‐‑"
VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"

_TO_ASCII = str.maketrans(dict.fromkeys(MINUS_SIGNS, "-") | dict.fromkeys("⁄∕÷", "/"))
_SUPERSCRIPT_EXPONENT = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_MIXED_NUMBER = re.compile(r"(?P<integer>[0-9]+) (?P<numerator>[0-9]+) ?/ ?(?P<denominator>[0-9]+)")
_EXPONENT_MARK = re.compile(r" ?[eE](?=[-+]?[0-9]+$)| ?[*·×⋅x] ?10 ?\^ ?(?=[-+]?[0-9]+$)")
_DECIMAL = re.compile(
    r"""(?=[.,]?[0-9])
    (?P<integer> [0-9]* | [1-9][0-9]{0,2} (?P<group>[ .,]) [0-9]{3} (?:(?P=group)[0-9]{3})* )
    (?: (?!(?P=group)) [.,] (?P<decimals> [0-9]* | (?:[0-9]{3}\ )+ [0-9]{1,3} ) )?""",
    re.VERBOSE,
)
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


class ParsedNumber(NamedTuple):
    """A number, and the precision with which it was written."""

    value: float
    significant_digits: int | None  # 2 for 0.062; None for a fraction, which is exact
    resolution: float  # the unit of the last digit: 0.001 for 0.062, 1 for 12, 0 for a fraction


def parse_number(text: str, *, decimal_comma: bool = False) -> ParsedNumber:
    """Parse an integer, a decimal, a fraction or a mixed number, or raise `ValueError`.

    A comma is a decimal separator. `1,250` could also be 1250, so it is an error unless
    `decimal_comma` states that the writer uses decimal commas.

    >>> parse_number("−0,062")
    ParsedNumber(value=-0.062, significant_digits=2, resolution=0.001)
    >>> parse_number("- 1/16").value, parse_number("1½").value
    (-0.0625, 1.5)
    """
    if len(text) > MAX_NUMBER_LENGTH:
        raise ValueError(f"a number has at most {MAX_NUMBER_LENGTH} characters; got {len(text)}")
    sign, unsigned_text = _split_sign(_normalize_characters(text))
    number: ParsedNumber | None
    if mixed_number := _MIXED_NUMBER.fullmatch(unsigned_text):
        number = _parse_mixed_number(mixed_number)
    elif "/" in unsigned_text:
        number = _parse_fraction(unsigned_text, decimal_comma)
    else:
        number = _parse_decimal(unsigned_text, decimal_comma)
    if number is None:
        raise ValueError(
            f"expected a number such as -0.25, 0,25, 1/4 or 1e-3; got {truncate_text(text, 40)!r}"
        )
    if not math.isfinite(number.value):
        raise ValueError(f"{truncate_text(text, 40)} is too large for a float")
    return number._replace(value=sign * number.value)


def _normalize_characters(text: str) -> str:
    """Return `text` in ASCII with single spaces: 1½ becomes 1 1/2, and 10⁻³ becomes 10^-3."""
    text = re.sub(f"[{VULGAR_FRACTIONS}]", r" \g<0>", text)
    text = _SUPERSCRIPT_EXPONENT.sub(r"^\g<0>", text)
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TO_ASCII).split())


def _split_sign(text: str) -> tuple[int, str]:
    if text.startswith(("-", "+")):
        return -1 if text[0] == "-" else 1, text[1:].strip()
    return 1, text


def _parse_mixed_number(match: re.Match[str]) -> ParsedNumber:
    integer, numerator, denominator = map(float, match.groups())
    if len(match["numerator"]) == 3 or numerator >= denominator:  # 1 250/500 may be 1250/500
        raise ValueError(f"{match[0]} is ambiguous; write one fraction, without spaces")
    return ParsedNumber(integer + numerator / denominator, None, 0.0)


def _parse_fraction(text: str, decimal_comma: bool) -> ParsedNumber | None:
    numerator_text, _, denominator_text = text.partition("/")
    sign, denominator_text = _split_sign(denominator_text.strip())
    numerator = _parse_decimal(numerator_text.strip(), decimal_comma)
    denominator = _parse_decimal(denominator_text, decimal_comma)
    if numerator is None or denominator is None:
        return None
    if denominator.value == 0:
        raise ValueError(f"the denominator of {text} is 0")
    return ParsedNumber(sign * numerator.value / denominator.value, None, 0.0)


def _parse_decimal(text: str, decimal_comma: bool) -> ParsedNumber | None:
    mantissa, *exponents = _EXPONENT_MARK.split(text)
    if not (match := _DECIMAL.fullmatch(mantissa)):
        return None
    if _THOUSANDS_OR_DECIMAL.fullmatch(mantissa) and not decimal_comma:
        readings = f"{mantissa.replace(',', '')} or {mantissa.replace(',', '.')}"
        raise ValueError(f"{mantissa} is ambiguous; write {readings}")
    decimals = (match["decimals"] or "").replace(" ", "")
    digits = re.sub("[ .,]", "", match["integer"]) + decimals
    exponent = sum(map(int, exponents)) - len(decimals)
    significant_digits = max(len(digits.lstrip("0")), 1)
    return ParsedNumber(float(f"{digits}e{exponent}"), significant_digits, float(f"1e{exponent}"))
