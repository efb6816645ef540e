"""Formulas in MathML, which browsers typeset without a script.

A quantity is an <mrow> with `data-key="str(key)"`. Its classes are its role ("value" or
"gradient"), and "result" on the number that an equation produces.
"""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from .boxes import (
    Box,
    Boxes,
    Radical,
    Scripts,
    Stack,
    Table,
    Tagged,
    Token,
    group_prose,
    is_table,
    split_at_breaks,
)
from .expressions import Expression, Line
from .style import DEFAULT_STYLE, Style
from .text import render_inline
from .typesetting import typeset
from .widths import BLANK_CHARACTER_WIDTH, MAX_UNBROKEN_WIDTH, estimate_width, has_fraction

PHONE_WIDTH = 34  # in digits; a wider matrix may wrap between its columns

_WRAPPING_STYLE = (
    "display:inline-flex;flex-wrap:wrap;row-gap:.7em;align-items:baseline;vertical-align:baseline"
)
# Firefox gives the outer cells of a table no padding by default.
_CELL_TEMPLATE = '<mtd style="padding:.2em .4em">{}{}</mtd>'
_CORNER_RADII = {"inline": ".3em", "left": ".3em 0 0 .3em", "right": "0 .3em .3em 0"}
_ACCENTS = {"\u0304": "¯", "\u0307": "˙"}


def to_mathml(content: Line | Expression, style: Style = DEFAULT_STYLE) -> str:
    """Return `content` as one <math> element, which a browser does not break into lines.

    >>> from micrograd_cz.symbolic.expressions import Symbol
    >>> to_mathml(Symbol("y") ** 2)
    '<math displaystyle="true"><msup><mi>y</mi><mn>2</mn></msup></math>'
    """
    return _render_math(typeset(content, style, is_stacked=True))


def to_html(content: Line | Expression, style: Style = DEFAULT_STYLE) -> str:
    """Return `content` as inline HTML that wraps: prose, and a <math> for each unbreakable part."""
    return "".join(
        escape(render_inline(run)) if is_prose else _render_formula(run)
        for is_prose, run in group_prose(typeset(content, style, is_stacked=True))
    )


def _render_formula(boxes: Boxes) -> str:
    if estimate_width(boxes) <= MAX_UNBROKEN_WIDTH:
        return _render_math(boxes)
    return "<wbr>".join(map(_render_group, split_at_breaks(boxes)))


def _render_group(boxes: Boxes) -> str:
    """Return one <math>. If that is too wide for a phone, each matrix becomes a part of its own."""
    if estimate_width(boxes) <= PHONE_WIDTH:
        return _render_math(boxes)
    return "<wbr>".join(
        "".join(map(_render_wrapping_matrix, run)) if is_matrix else _render_math([*run])
        for is_matrix, run in groupby(boxes, key=is_table)
    )


def _render_wrapping_matrix(box: Box) -> str:
    """Return a wide matrix as a <math> for each column, between which the browser may wrap."""
    if estimate_width([box]) <= PHONE_WIDTH:
        return _render_math([box])
    table, superscript = (box.base, box.superscript) if isinstance(box, Scripts) else (box, ())
    assert isinstance(table, Table)
    is_tall = any(has_fraction(cell) for row in table.rows for cell in row)
    height, depth = (1.2, 0.7) if is_tall else (0.95, 0.25)  # equal rows in every column
    strut = f'<mspace height="{height}em" depth="{depth}em"></mspace>'
    columns = [*zip(*table.rows)]
    sides = ["left", *[""] * (len(columns) - 2), "right"] if len(columns) > 1 else ["inline"]
    parts = [
        _render_table([[cell] for cell in column], side, strut)
        for column, side in zip(columns, sides)
    ]
    shape = f"<mtext>{'×'.join(map(str, table.shape))}</mtext>"
    parts[-1] = f"<msubsup>{parts[-1]}{shape}{_render_row(superscript)}</msubsup>"
    items = "".join(f'<math displaystyle="true">{part}</math>' for part in parts)
    return f'<span style="{_WRAPPING_STYLE}">{items}</span>'


def _render_table(rows: Sequence[Sequence[Boxes]], side: str = "inline", strut: str = "") -> str:
    """The borders on `side` are the brackets, since a stretchy <mo> needs a math font."""
    body = "".join(
        f"<mtr>{''.join(_CELL_TEMPLATE.format(strut, _render_row(cell)) for cell in row)}</mtr>"
        for row in rows
    )
    border = ""
    if side:
        border = (
            f"border-{side}:.07em solid;border-radius:{_CORNER_RADII[side]};margin-{side}:.15em"
        )
    return f'<mtable style="white-space:nowrap;overflow-wrap:normal;{border}">{body}</mtable>'


def _render_math(boxes: Boxes) -> str:
    return f'<math displaystyle="true">{"".join(map(_render_box, boxes))}</math>'


def _render_row(boxes: Boxes) -> str:
    if len(boxes) == 1:
        return _render_box(boxes[0])
    return f"<mrow>{''.join(map(_render_box, boxes))}</mrow>"


def _render_box(box: Box) -> str:
    match box:
        case Token():
            return _render_token(box)
        case Tagged(boxes, key, role, is_result):
            classes = f"{role} result".strip() if is_result else role
            attributes = f' class="{classes}"' if classes else ""
            attributes += "" if key is None else f' data-key="{escape(str(key))}"'
            return f"<mrow{attributes}>{''.join(map(_render_box, boxes))}</mrow>"
        case Scripts(base, subscript, superscript):
            tag = "msubsup" if subscript and superscript else "msub" if subscript else "msup"
            if base == Token("sign", "Σ"):
                tag = "munder"
            scripts = "".join(_render_row(script) for script in (subscript, superscript) if script)
            return f"<{tag}>{_render_box(base)}{scripts}</{tag}>"
        case Stack(numerator, denominator, is_small):
            attributes = ' displaystyle="false"' if is_small else ""
            return f"<mfrac{attributes}>{_render_row(numerator)}{_render_row(denominator)}</mfrac>"
        case Radical(radicand):
            return f"<msqrt>{_render_row(radicand)}</msqrt>"
        case Table(rows, (row_count, column_count)):
            shape = f"<mtext>{row_count}×{column_count}</mtext>"
            return f"<munder>{_render_table(rows)}{shape}</munder>"


def _render_name(name: str) -> str:
    """A browser sets only a single letter in italics, so an accent or a prime is separate."""
    if len(name) == 2 and name[1] in _ACCENTS:
        gap = "margin-bottom:.14em"  # without it, Chromium lets the accent touch the letter
        accent = f'<mo stretchy="false" style="{gap}">{_ACCENTS[name[1]]}</mo>'
        return f'<mover accent="true">{_render_name(name[0])}{accent}</mover>'
    if len(name) == 2 and name[1] == "′":
        return f"<mrow>{_render_name(name[0])}<mi>′</mi></mrow>"
    return f"<mi>{escape(name)}</mi>"


def _render_token(token: Token) -> str:
    text = escape(token.text)
    match token.kind:
        case "name":
            return _render_name(token.text)
        case "number":
            return f"<mn>{text}</mn>"
        case "operator":
            return f'<mo form="infix">{"⋅" if text == "·" else text}</mo>'
        case "sign" if text == "Σ":
            return "<mo>∑</mo>"
        case "sign":
            return f'<mo lspace="0" rspace="0" stretchy="false">{text}</mo>'
        case "fence":
            return f'<mo stretchy="false">{text}</mo>'
        case "tall_fence":
            return f'<mo minsize="2em" maxsize="2em">{text}</mo>'
        case "separator":
            return '<mspace width=".2em"></mspace>'
        case "blank":
            width = BLANK_CHARACTER_WIDTH * len(text)
            size = f"width:{width:g}em;max-width:60vw;padding-top:1.2em;overflow:clip"
            return f'<mtext style="{size};border-bottom:.5pt solid gray;color:#0000">{text}</mtext>'
    return f"<mtext>{text.replace(' ', '&#160;')}</mtext>"
