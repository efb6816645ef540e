"""Text measurement and line breaking, with no font file and no renderer."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from ..symbolic.boxes import Penalty
from ..symbolic.line_breaking import find_line_ranges
from ..symbolic.style import DEFAULT_STYLE
from ..symbolic.text import to_spans
from .scene import Line, Span, join_spans
from .theme import FONT_SIZE, Color

LINE_HEIGHT = 26
# Of a matrix, in multiples of the font size.
MATRIX_ROW_HEIGHT, MATRIX_COLUMN_GAP, MATRIX_MARGIN = 1.3, 0.8, 0.65

# Advance widths of DejaVu Sans, in hundredths of the font size, rounded up.
_REGULAR_GROUPS = {
    20: "ᵢⱼ",
    24: "′",
    28: "'ijl₍₎⁽⁾",
    32: " ,.IJ·",
    36: "/:;\\f|ι",
    40: "()-[]tᵀťľ",
    44: "!r₀₁₂₃₄₅₆₇₈₉⁰¹²³⁴⁵⁶⁷⁸⁹ₖ",
    48: '"',
    52: "*_`–∂",
    56: "?LcszεζνξΓ₊₋⁺⁻",
    60: "Fkvxyγκλυχ",
    64: "$0123456789EPSTYabdeghnopqu{}βδηθμοπρστΞΣ√ď",
    68: "Kαφψ",
    72: "ABCRVXZΔΛ",
    76: "HNUΠ",
    80: "&DGOQΘΦΨΩ",
    84: "#+<=>^w~ω×−≈≤≥≠→←∞⊙",
    88: "M",
    96: "%■",
    100: "@Wm½⋯⋮…",
}
_BOLD_GROUPS = {
    24: "ᵢⱼ",
    28: "′",
    32: "'₍₎⁽⁾",
    36: " ijl",
    40: ",./:;IJ\\|ι·",
    44: "-f₀₁₂₃₄₅₆₇₈₉⁰¹²³⁴⁵⁶⁷⁸⁹ᵀ",
    48: "!()[]tťľ",
    52: "_`rₖ–",
    56: '"*ε₊₋⁺⁻∂',
    60: "?cszζξ",
    64: "LλτΓΞ",
    68: "aekvxyυχ√",
    72: "$0123456789EFTbdghnopqu{}αβγδηθκνορΣď",
    76: "CPSYZμ",
    80: "ABKRVXπσφψΔΛ",
    84: "#+<=>DGHNU^~Π×−≈≤≥≠→←∞⊙",
    88: "&OQωΘΦΨΩ",
    96: "w■",
    100: "@M⋯⋮…",
    104: "%½",
    108: "m",
    112: "W",
}
_WIDTHS = {
    is_bold: {character: width for width, group in groups.items() for character in group}
    for is_bold, groups in ((False, _REGULAR_GROUPS), (True, _BOLD_GROUPS))
}
_DEFAULT_WIDTH, _WIDE_CHARACTER_WIDTH = 104, 128


@lru_cache(maxsize=16384)
def measure_text(text: str, font_size: float = FONT_SIZE, is_bold: bool = False) -> float:
    """Return the width of `text` in points."""
    widths = _WIDTHS[is_bold]
    total = sum(widths.get(character) or _estimate_width(character, widths) for character in text)
    return total / 100 * font_size


def _estimate_width(character: str, widths: dict[str, int]) -> int:
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return _WIDE_CHARACTER_WIDTH
    base_letter = unicodedata.normalize("NFD", character)[0]  # č is as wide as c
    return widths.get(base_letter, _DEFAULT_WIDTH)


def measure_line(line: Line, font_size: float = FONT_SIZE, is_bold: bool = False) -> float:
    return sum(measure_span(span, font_size, is_bold) for span in line)


def measure_span(span: Span, font_size: float = FONT_SIZE, is_bold: bool = False) -> float:
    if not span.cells:
        return measure_text(span.text, font_size, is_bold)
    widths = measure_matrix_columns(span, font_size)
    width = sum(widths) + (MATRIX_COLUMN_GAP * (len(widths) - 1) + 2 * MATRIX_MARGIN) * font_size
    return max(width, measure_text(span.text, font_size)) + measure_text(
        span.superscript, font_size
    )


def measure_matrix_columns(matrix: Span, font_size: float) -> list[float]:
    return [max(measure_line(cell, font_size) for cell in column) for column in zip(*matrix.cells)]


def split_words(text: str, color: Color = "foreground") -> list[Span]:
    """Return `text` as spans between which a line may break."""
    words = to_spans([text], DEFAULT_STYLE)
    return [Span(word.text, color, break_penalty=word.break_penalty) for word in words]


def wrap_line(
    line: Line, max_width: float, font_size: float = FONT_SIZE, is_bold: bool = False
) -> list[Line]:
    """Break `line` only where a span has a break penalty, so never inside a number."""
    widths = [measure_span(span, font_size, is_bold) for span in line]
    lines: list[Line] = []
    for indices in find_line_ranges(widths, [span.break_penalty for span in line], max_width):
        first, *others = line[indices]
        lines.append(merge_spans([first._replace(text=first.text.lstrip()), *others]))
    return lines


def wrap_header(line: Line, max_width: float) -> str:
    """Return the text of `line`, with newlines where it breaks in a node's header."""
    # A quotient reads best with its denominator on a line of its own.
    spans = [s._replace(break_penalty=Penalty.WORD) if s.text == " / " else s for s in line]
    return "\n".join(map(join_spans, wrap_line(spans, max_width, is_bold=True)))


def merge_spans(spans: Sequence[Span]) -> list[Span]:
    """Join adjacent spans that have the same color and source."""
    merged: list[Span] = []
    for (color, step, is_matrix), group in groupby(
        spans, key=lambda span: (span.color, span.source_step, bool(span.cells))
    ):
        run = list(group)
        merged += run if is_matrix else [Span(join_spans(run), color, step)]
    return merged
