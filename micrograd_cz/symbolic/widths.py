"""Estimated widths of typeset boxes, in digits, and the wrapping of wide matrices."""

from collections.abc import Iterator

from .boxes import (
    Box,
    Boxes,
    Penalty,
    Radical,
    Scripts,
    Stack,
    Table,
    Tagged,
    Token,
    get_break_penalty,
)
from .line_breaking import find_line_ranges

BLANK_CHARACTER_WIDTH = 0.9  # of a handwritten character, in em; a typeset digit has 0.5
MAX_UNBROKEN_WIDTH = 22  # of a formula such as w = 0.5, which stays on one line
PAGE_WIDTH = 74  # of a matrix after "=" on an A4 page

_ELLIPSIS_CELL = [Token("name", "⋯")]
_CONTINUATION_WIDTH = 12  # of the brackets and two columns of ⋯


def estimate_width(boxes: Boxes, is_cell: bool = False) -> float:
    """Return the typeset width of `boxes`, in digits. In a cell, a fraction may have a slash."""
    width = 0.0
    for box in boxes:
        match box:
            case Token("blank", text):
                width += 2 * BLANK_CHARACTER_WIDTH * len(text)
            case Token(kind, text):
                width += len(text) + (1.5 if kind == "operator" else 0.2)
            case Tagged():
                width += estimate_width(box.boxes, is_cell)
            case Scripts(base, subscript, superscript):
                scripts_width = max(estimate_width(subscript), estimate_width(superscript))
                width += estimate_width([base]) + 0.8 * scripts_width
            case Stack(numerator, denominator) if is_cell:
                width += 1 + estimate_width([*numerator, *denominator])
            case Stack(numerator, denominator):
                width += 0.5 + max(estimate_width(numerator), estimate_width(denominator))
            case Radical(radicand):
                width += 2 + estimate_width(radicand)
            case Table():
                width += 4 + sum(_estimate_column_widths(box))
    return width


def _estimate_column_widths(table: Table) -> list[float]:
    return [2 + max(estimate_width(cell, True) for cell in each) for each in zip(*table.rows)]


def has_fraction(boxes: Boxes) -> bool:
    return any(
        has_fraction(box.boxes) if isinstance(box, Tagged) else isinstance(box, Stack)
        for box in boxes
    )


def break_rows(boxes: Boxes, max_width: float, indent: float = 0) -> list[Boxes]:
    widths = [estimate_width([box]) for box in boxes]
    penalties = [get_break_penalty(box) for box in boxes]
    return [boxes[row] for row in find_line_ranges(widths, penalties, max_width, indent)]


def wrap_matrices(boxes: Boxes, max_width: float = PAGE_WIDTH) -> list[Box]:
    """Split each matrix wider than `max_width` by columns, with ⋯ on both sides of a split."""
    wrapped: list[Box] = []
    for box in boxes:
        table = box.base if isinstance(box, Scripts) else box
        if isinstance(table, Table) and estimate_width([table]) > max_width:
            *parts, last = _split_table(table, max_width - _CONTINUATION_WIDTH)
            for part in parts:
                wrapped += [part, Token("separator", " ", Penalty.CLAUSE)]
            wrapped.append(box._replace(base=last) if isinstance(box, Scripts) else last)
        else:
            wrapped.append(box)
    return wrapped


def _split_table(table: Table, max_width: float) -> Iterator[Table]:
    widths = _estimate_column_widths(table)
    for columns in find_line_ranges(widths, [0] * len(widths), max_width):
        before = [_ELLIPSIS_CELL] if columns.start > 0 else []
        after = [_ELLIPSIS_CELL] if columns.stop < len(widths) else []
        yield table._replace(rows=[[*before, *row[columns], *after] for row in table.rows])
