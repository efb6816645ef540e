"""Formatting of numbers, indices and tables, and transliteration for a console without Unicode."""

import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import Self
lazy from fractions import Fraction

SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ᵢⱼₖₗₘₙₚᵣₛₜ"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ˡᴸᵀⁿ"
TO_SUBSCRIPT = str.maketrans("0123456789+−()ijklmnprst,", SUBSCRIPTS + ",")
TO_SUPERSCRIPT = str.maketrans("0123456789+−()lLTn", SUPERSCRIPTS)
FROM_SCRIPT = {script: plain for plain, script in [*TO_SUBSCRIPT.items(), *TO_SUPERSCRIPT.items()]}


def format_indices(*indices: int | str) -> str:
    """Return "31" for (3, 1), but "12,3" for (12, 3), which could also be read as (1, 23)."""
    texts = [str(index) for index in indices]
    return ("," if max(map(len, texts)) > 1 else "").join(texts)


def format_subscript(*indices: int) -> str:
    return format_indices(*indices).translate(TO_SUBSCRIPT)


class DerivativeLabel(str):
    """A label such as ∂²y/∂x², which keeps its parts for the label of the next derivative."""

    function: str
    variables: tuple[str, ...]

    @classmethod
    def differentiate(cls, function: str, variable: str) -> Self:
        variables: tuple[str, ...] = (variable,)
        if isinstance(function, DerivativeLabel):
            variables += function.variables
            function = function.function
        denominator = "".join(
            f"∂{name}{_format_order(len([*repeats]))}" for name, repeats in groupby(variables)
        )
        label = cls(f"∂{_format_order(len(variables))}{function}/{denominator}")
        label.function, label.variables = function, variables
        return label


def _format_order(order: int) -> str:
    return "" if order == 1 else str(order).translate(TO_SUPERSCRIPT)


def format_number(x: float, digits: int = 6) -> str:
    """Format `x` with `digits` significant digits and a Unicode minus: 0.393, −16, 1e-7."""
    if math.isinf(x):
        return "∞" if x > 0 else "−∞"
    if 1 <= abs(x) < 1e6:  # 1234 is both shorter and more precise than 1.23e3
        digits = max(digits, len(str(round(abs(x)))))
    text = re.sub(r"e\+?(-?)0*", r"e\1", f"{abs(x):.{digits}g}")
    return "−" + text if x < 0 else text


def find_simple_fraction(x: float) -> Fraction | None:
    """Return the fraction with a small denominator that equals `x`, if there is one."""
    if not abs(x) < 1e6:
        return None
    if Fraction(x).denominator <= 1 << 20:
        return Fraction(x)
    candidate = Fraction(x).limit_denominator(10_000)
    return candidate if math.isclose(candidate, x, rel_tol=1e-14) else None


def truncate_text(text: str, limit: int) -> str:
    """Return `text` as one line of at most `limit` characters, without control codes."""
    text = text if len(text) <= limit else text[: limit - 1] + "…"
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def format_table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Align `rows` in columns; `align` has a < or a > for each column."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths)).rstrip()
        for row in rows
    )


# fmt: off
_TRANSLITERATIONS = {
    "∂": "d", "−": "-", "–": "-", "·": "*", "≈": "~", "½": "1/2", "′": "'", "√": "sqrt",
    "∞": "inf", "≤": "<=", "≠": "!=", "±": "+-", "→": "->", "←": "<-", "⋯": "...", "Σ": "sum",
    "λ": "lambda", "⊙": "(*)", "×": "x", "≥": ">=", "…": "...", "∈": " in ", "◀": "<",
    "⋮": ":", "⋱": "...", "\N{COMBINING MACRON}": "bar", "\N{COMBINING DOT ABOVE}": "_dot",
    "├": "+", "└": "`", "│": "|", "─": "-", "↑": "^", "↓": "v", "Δ": "delta_",
    "\N{COMBINING TILDE}": "tilde", "˙": "_dot",
    **dict.fromkeys("⎡⎢⎣", "["), **dict.fromkeys("⎤⎥⎦", "]"),
}
# fmt: on


def encode_for_console(text: str) -> str:
    """Transliterate to ASCII each character of `text` that standard output cannot encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"

    def is_encodable(part: str) -> bool:
        return part.encode(encoding, "replace").decode(encoding) == part

    if is_encodable(text):
        return text
    text = re.sub(f"[{SUPERSCRIPTS}]+", r"^\g<0>", text)
    return "".join(char if is_encodable(char) else _transliterate_character(char) for char in text)


def _transliterate_character(char: str) -> str:
    if char in _TRANSLITERATIONS:
        return _TRANSLITERATIONS[char]
    if (name := unicodedata.name(char, "")).startswith("GREEK"):
        return name.split()[-1].lower()
    decomposed = unicodedata.normalize("NFKD", char).replace("−", "-")
    return re.sub("[^ -~]", lambda match: _TRANSLITERATIONS.get(match[0], ""), decomposed) or "?"


class Printable:
    """Shows its `to_text()` in a REPL and under `print`, on any console."""

    __slots__ = ()

    def to_text(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return encode_for_console(self.to_text())

    __str__ = __repr__


class Text(Printable, str):
    """A string that a REPL shows as it is, without quotes."""

    __slots__ = ()

    def to_text(self) -> str:
        return str.__str__(self)
