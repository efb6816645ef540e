"""Formulas as markup for `math.typ`. Markup is data, so a user's text never becomes Typst code."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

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
    group_prose,
    is_table,
)
from .expressions import Expression, Line
from .style import DEFAULT_STYLE, Style
from .text import render_inline
from .typesetting import typeset
from .widths import (
    BLANK_CHARACTER_WIDTH,
    MAX_UNBROKEN_WIDTH,
    break_rows,
    estimate_width,
    wrap_matrices,
)

# An item is upright text, or a tuple whose first element selects a case of `render` in math.typ.
type Item = str | tuple[object, ...]
type Markup = tuple[Item, ...]

_LETTER = r"[A-Za-zΑ-Ωα-ωϕϵℓ]"
_ACCENTS = r"[\u0302-\u0304\u0307]"
_VARIABLE = re.compile(
    rf"(?P<letters>[Δ∇]?{_LETTER})(?P<accent>{_ACCENTS})?(?P<primes>[′']*)"
    r"(?:_?(?P<digits>\d+)|_(?P<index>[^\W_])|_\{(?P<indices>[^{}]+)\})?"
)
_INDEX_PART = re.compile(r"\d+|[^\W\d]{3,}|.")  # a word, as in w_{out}, stays upright
_WORDS = {"leaky_relu": "leaky relu"}
_SYMBOLS = {"·": "⋅", "Σ": "∑"}


def to_typst(
    content: Line | Expression,
    style: Style = DEFAULT_STYLE,
    *,
    is_stacked: bool = True,
    max_width: float | None = None,
) -> Markup:
    """Return `content` as prose and equations. Without `is_stacked`, fractions have a slash.

    >>> from micrograd_cz.symbolic.expressions import Symbol
    >>> to_typst(["so ", Symbol("w1")])
    ('so ', ('equation', (('scripts', (('symbol', 'w'),), ('1',), ()),)))
    """
    items: list[Item] = []
    boxes = typeset(content, style, is_stacked)
    for is_prose, run in group_prose(wrap_matrices(boxes, max_width) if max_width else boxes):
        if is_prose:
            items.append(render_inline(run))
            continue
        for index, side in enumerate(_split_equation(run, max_width)):
            items += [" "] if index else []
            items.append(("equation", _convert_boxes(side)))
    return tuple(items)


def _split_equation(boxes: Boxes, max_width: float | None) -> list[Boxes]:
    """Return the parts between which a line or a page may break."""
    if estimate_width(boxes) <= MAX_UNBROKEN_WIDTH:
        return [boxes]
    return [*break_rows(side, max_width or math.inf) for side in _split_at_relations(boxes)]


def _split_at_relations(boxes: Boxes) -> list[list[Box]]:
    """Return the sides of a chain. Typst breaks inside a side only if it is wider than a line."""
    sides: list[list[Box]] = []
    for box in boxes:
        if not sides or get_break_penalty(box) in (Penalty.RELATION, Penalty.CLAUSE):
            sides.append([])
        sides[-1].append(box)
    return sides


def _convert_boxes(boxes: Boxes) -> Markup:
    """Return `boxes` with each pair of fences around a fraction or a matrix as one item."""
    groups: list[list[Box]] = [[]]  # one more for each open fence
    items: list[list[Item]] = [[]]
    for box in boxes:
        base = box.base if isinstance(box, Scripts) else box
        fence = base.text if isinstance(base, Token) and base.kind.endswith("fence") else ""
        if fence in ("(", "["):
            groups.append([])
            items.append([])
        groups[-1].append(box)
        if fence not in (")", "]") or len(groups) == 1:
            items[-1] += _convert_box(box)
            continue
        group, inner = groups.pop(), items.pop()
        groups[-1] += group
        if any(map(_is_tall, group)):
            fenced: Markup = (("fenced", (*inner, ("symbol", fence))),)
            items[-1] += _attach_scripts(fenced, box) if isinstance(box, Scripts) else fenced
        else:
            items[-1] += [*inner, *_convert_box(box)]
    return tuple(*group for group in items)


def _is_tall(box: Box) -> bool:
    if isinstance(box, Tagged):
        return any(map(_is_tall, box.boxes))
    return isinstance(box, Stack) or is_table(box)


def _attach_scripts(base: Markup, scripts: Scripts) -> Markup:
    is_transpose = [*scripts.superscript] == [Token("name", "T")]
    superscript = (("symbol", "⊤"),) if is_transpose else _convert_boxes(scripts.superscript)
    subscript = _convert_boxes(scripts.subscript)
    match base:  # the exponent of a colored u₃ stands above its index
        case [("color", role, [("scripts", letter, index, [])])] if not subscript:
            base, subscript = (("color", role, letter),), (("color", role, index),)
    return (("scripts", base, subscript, superscript),)


def _convert_box(box: Box) -> Iterator[Item]:
    match box:
        case Token("name", text):
            yield from _convert_name(text)
        case Token("number", text):
            yield text
        case Token("separator"):
            yield ("separator",)
        case Token("blank", text):
            yield "blank", BLANK_CHARACTER_WIDTH * len(text)
        case Token("operator", text):
            yield "relation" if text in ("+=", "←") else "operator", _SYMBOLS.get(text, text)
        case Token(kind, text):
            yield "sign" if kind == "sign" and text in "−," else "symbol", _SYMBOLS.get(text, text)
        case Tagged(boxes, _, role):
            items = _convert_boxes(boxes)
            yield from [("color", role, items)] if role else items
        case Scripts(base):
            yield from _attach_scripts(_convert_boxes([base]), box)
        case Stack(numerator, denominator):
            yield "fraction", _convert_boxes(numerator), _convert_boxes(denominator)
        case Radical(radicand):
            yield "radical", _convert_boxes(radicand)
        case Table(rows, (row_count, column_count)):
            cells = tuple(tuple(map(_convert_cell, row)) for row in rows)
            yield "matrix", cells, f"{row_count}×{column_count}"


def _convert_cell(boxes: Boxes) -> Markup:
    """Return an entry of a matrix, where a stacked fraction of integers would be too small."""
    return _convert_boxes([*map(_unstack, boxes)])


def _unstack(box: Box) -> Box:
    match box:
        case Stack([Token(_, numerator)], [Token(_, denominator)], True):
            return Token("number", f"{numerator}/{denominator}")
        case Tagged(boxes):
            return box._replace(boxes=[*map(_unstack, boxes)])
    return box


@lru_cache(maxsize=4096)
def _convert_name(name: str) -> Markup:
    """Return a letter in italics, with any index of w1, h_1 or w_{31}. Other names are as typed."""
    match = _VARIABLE.fullmatch(unicodedata.normalize("NFD", name))
    if match is None:
        return (_WORDS.get(name, name),) if name else ()
    items: Markup = tuple(("symbol", letter) for letter in match["letters"])
    if match["accent"]:
        items = (("accent", items, match["accent"]),)
    if match["primes"]:
        items = (("primes", items, len(match["primes"])),)
    if index := match["digits"] or match["index"] or match["indices"]:
        parts = _INDEX_PART.findall(unicodedata.normalize("NFC", index).replace("-", "−"))
        items = (("scripts", items, tuple(*_convert_name(part) for part in parts), ()),)
    return items
