"""Formulas in MathML, which browsers typeset without a script.

A quantity is an <mrow> with `data-key="str(key)"`. Its classes are its role ("value" or
"gradient"), and "result" on the number that an equation produces.
"""

from html import escape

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
    split_at_breaks,
)
from .expressions import Expression, Line
from .style import DEFAULT_STYLE, Style
from .text import render_inline
from .typesetting import typeset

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
        escape(render_inline(run))
        if is_prose
        else "<wbr>".join(map(_render_math, split_at_breaks(run)))
        for is_prose, run in group_prose(typeset(content, style, is_stacked=True))
    )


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
            body = "".join(
                f"<mtr>{''.join(f'<mtd>{_render_row(cell)}</mtd>' for cell in row)}</mtr>"
                for row in rows
            )
            # Borders are the brackets: a stretchy <mo> needs a math font, which may be missing.
            border = "border-inline:.07em solid;border-radius:.3em;margin:0 .15em"
            table = f'<mtable style="{border}">{body}</mtable>'
            return f"<munder>{table}<mtext>{row_count}×{column_count}</mtext></munder>"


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
    return f"<mtext>{text.replace(' ', '&#160;')}</mtext>"
