"""The font size and the columns with which a table fits an A4 page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..symbolic.line_breaking import find_line_ranges
from ..symbolic.style import Style
from ..symbolic.typesetting import typeset
from ..symbolic.widths import estimate_width
from .model import Cell, Table

PAGE_SIZE, TITLE_HEIGHT = (481, 728), 60  # between the margins, in points
ROW_HEIGHT = 1.35  # in em
MIN_FONT_SIZE, MAX_FONT_SIZE = 7, 10
MAX_COLUMN_WIDTH = 24  # in digits; a longer cell may wrap
CELL_PADDING = 2


class TablePart(NamedTuple):
    rows: Sequence[Sequence[Cell]]  # the header first
    width_fractions: Sequence[float]  # of the page
    font_size: float  # in points


def split_table(table: Table, style: Style, is_landscape: bool) -> Iterator[TablePart]:
    rows = [table.header, *table.rows]
    first, *widths = (_estimate_column_width(column, style) for column in zip(*rows, strict=True))
    min_first, *min_widths = (min(width, MAX_COLUMN_WIDTH) for width in (first, *widths))
    page_width, page_height = PAGE_SIZE[::-1] if is_landscape else PAGE_SIZE
    fitting_size = 2 * page_width / (min_first + sum(min_widths))  # a digit is 0.5 em wide
    one_page_size = (page_height - TITLE_HEIGHT) / (ROW_HEIGHT * (len(rows) + 2))  # a tall header
    if one_page_size >= MIN_FONT_SIZE:
        fitting_size = min(fitting_size, one_page_size)
    font_size = min(max(int(10 * fitting_size) / 10, MIN_FONT_SIZE), MAX_FONT_SIZE)
    capacity = 2 * page_width / font_size
    for part in find_line_ranges(min_widths, [0] * len(widths), capacity - min_first):
        fractions = [width / capacity for width in _shrink_widths([first, *widths[part]], capacity)]
        yield TablePart([[row[0], *row[1:][part]] for row in rows], fractions, font_size)


def _estimate_column_width(column: Sequence[Cell], style: Style) -> float:
    return CELL_PADDING + max(
        len(cell) if isinstance(cell, str) else estimate_width(typeset(cell, style, True))
        for cell in column
    )


def _shrink_widths(widths: Sequence[float], capacity: float) -> list[float]:
    """Return `widths`, with the long ones sharing what the others leave of `capacity`."""
    long_count = sum(width > MAX_COLUMN_WIDTH for width in widths)
    remainder = capacity - sum(width for width in widths if width <= MAX_COLUMN_WIDTH)
    return [x if x <= MAX_COLUMN_WIDTH else min(x, remainder / long_count) for x in widths]
