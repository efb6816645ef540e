"""Formulas as Unicode text for a terminal."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from ..utils.formatting import TO_SUBSCRIPT, TO_SUPERSCRIPT, format_subscript
from .boxes import (
    Box,
    Boxes,
    Scripts,
    Table,
    Tagged,
    Token,
    get_break_penalty,
    is_table,
    split_at_breaks,
)
from .expressions import Expression, Line
from .line_breaking import find_line_ranges
from .style import DEFAULT_STYLE, Style
from .typesetting import typeset

TERMINAL_WIDTH = 80
INDENT = "    "  # of a continuation line

_COMBINING_MARK = re.compile("[\u0300-\u036f]")


def to_text(
    content: Line | Expression, style: Style = DEFAULT_STYLE, width: int | None = None
) -> str:
    """Return `content` as text, broken into lines of at most `width` columns if that is given.

    >>> from micrograd_cz.symbolic.expressions import Symbol
    >>> to_text(["so ", -Symbol("y") / (Symbol("b") + 0.5)], Style("cs"))
    'so −y / (b + 0,5)'
    """
    boxes = typeset(content, style)
    if not any(map(is_table, boxes)):
        text = render_inline(boxes)
        if width is None or len(text) <= width:
            return text
    groups = split_at_breaks(boxes)
    blocks = [_render_block(group) for group in groups]
    lines = [slice(None)]
    if width is not None:
        penalties = [get_break_penalty(group[0]) for group in groups]
        widths = [measure_text(block[0]) for block in blocks]
        lines = find_line_ranges(widths, penalties, width, len(INDENT) - 1)
    rows: list[str] = []
    previous_height = 0
    for line in lines:
        block = _join_blocks(blocks[line])
        if rows:  # each group but the first starts with a space
            block = [INDENT + row[1:] for row in block]
            rows += [""] if len(block) > 1 and previous_height > 1 else []
        rows += block if width is None else _wrap_columns(block, width)
        previous_height = len(block)
    return rows[0] if len(rows) == 1 else "\n".join(row.rstrip() for row in rows)


def _wrap_columns(block: list[str], width: int) -> list[str]:
    """Continue a matrix that is wider than `width` below itself, with ⋯ at both ends of the cut."""
    if max(measure_text(row.rstrip()) for row in block) <= width:
        return block
    indices = range(2 * len(INDENT), width - 2)
    gaps = [i for i in indices if all(row[i : i + 2] == "  " for row in block)]
    cuts = [i for i in gaps if any(row[i - 1] != " " for row in block)]
    if not cuts:
        return block
    remainder = [f"{INDENT}  ⋯{row[cuts[-1] :]}" for row in block]
    return [*(f"{row[: cuts[-1]]}  ⋯" for row in block), "", *_wrap_columns(remainder, width)]


def measure_text(text: str) -> int:
    """Return the number of terminal columns: the accent of W̄ takes none."""
    return len(_COMBINING_MARK.sub("", text))


def render_inline(boxes: Boxes) -> str:
    """Return `boxes` as one line of text."""
    parts = []
    for box in boxes:
        match box:
            case Token():
                parts.append(f" {box.text} " if box.kind == "operator" else box.text)
            case Tagged():
                parts.append(render_inline(box.boxes))
            case Scripts():
                parts.append(render_inline([box.base]))
                if box.subscript:
                    parts.append(_format_script(render_inline(box.subscript), "sub"))
                if box.superscript:
                    parts.append(_format_script(render_inline(box.superscript), "super"))
            case Table(rows):
                parts.append(f"[{'; '.join(' '.join(map(render_inline, row)) for row in rows)}]")
    return "".join(parts)


@lru_cache(maxsize=4096)
def _format_script(text: str, script: Literal["sub", "super"]) -> str:
    """Return Unicode's small characters if it has them all, and otherwise _(text) or ^(text)."""
    table, mark = (TO_SUBSCRIPT, "_") if script == "sub" else (TO_SUPERSCRIPT, "^")
    if all(ord(character) in table for character in text):
        return text.translate(table)
    return mark + (text if text.isalnum() else f"({text})")


def _render_block(boxes: Boxes) -> list[str]:
    """Return rows of equal length: one, or as many as the tallest matrix has."""
    if not any(map(is_table, boxes)):
        return [render_inline(boxes)]
    return _join_blocks([*map(_render_box, boxes)])


def _render_box(box: Box) -> list[str]:
    match box:
        case Table():
            return _render_table(box)
        case Scripts(Table() as table, _, superscript):
            return _render_table(table, _format_script(render_inline(superscript), "super"))
    return [render_inline([box])]


def _render_table(table: Table, superscript: str = "") -> list[str]:
    cells = [[render_inline(cell) for cell in row] for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    brackets = ["[]"] if len(cells) == 1 else ["⎡⎤", *["⎢⎥"] * (len(cells) - 2), "⎣⎦"]
    rows = [
        pair[0] + "  ".join(map(str.rjust, row, widths)) + pair[1]
        for row, pair in zip(cells, brackets)
    ]
    rows[0] += superscript
    rows[-1] += "ₓ".join(map(format_subscript, table.shape))
    return [row.ljust(len(rows[-1])) for row in rows]


def _join_blocks(blocks: Sequence[list[str]]) -> list[str]:
    """Return the blocks side by side, centered vertically."""
    height = max(map(len, blocks), default=1)
    if height == 1:
        return ["".join(block[0] for block in blocks)]
    columns = []
    for block in blocks:
        padding, top = [" " * measure_text(block[0])], (height - 1) // 2 - (len(block) - 1) // 2
        columns.append(padding * top + block + padding * (height - top - len(block)))
    return ["".join(row) for row in zip(*columns)]
