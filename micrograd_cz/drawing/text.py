"""The text of a picture, and its size as Typst measures it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ..symbolic.compiler import query_template
from ..symbolic.expressions import Expression, Line
from ..symbolic.style import Style
from ..symbolic.text import render_inline
from ..symbolic.typesetting import typeset
from ..symbolic.typst import Item, Markup, to_typst
from .geometry import Size
from .theme import FONT_SIZE

type Spans = Sequence[Span]  # one line
type Marker = Literal["square", "circle", "frame", "dashed frame", "line", "dashed line"]

TEMPLATE = "drawing/picture.typ"
_MAX_CACHED_SIZES = 50_000
_DIGITS_TO_ZEROS = str.maketrans("123456789", "0" * 9)


class Span(NamedTuple):
    """A run of text in one color. `markup`, if there is any, is typeset in place of `text`."""

    text: str
    color: str = "foreground"  # a role of the theme, or #RRGGBB
    source_step: int | None = None  # the step, from 1, whose equation gives this number
    markup: Markup = ()
    is_used: bool = False  # the number occurs in the equation of the current step


FILL = Span(" ", markup=(("fill",),))  # takes the free width of its line
EQUALS = Span(" = ")
WIDE_SPACE = Span("  ", markup=(("gap",),))  # a line breaks here, and not inside a legend's entry


def make_span(
    content: Line | Expression,
    style: Style,
    color: str = "foreground",
    source_step: int | None = None,
    *,
    is_stacked: bool = False,
) -> Span:
    """Return prose and formulas as a span. With `is_stacked`, fractions have a horizontal bar."""
    markup = to_typst(content, style, is_stacked=is_stacked)
    return Span(render_inline(typeset(content, style)), color, source_step, markup)


def make_legend_entry(marker: Marker, text: str | Span, color: str = "foreground") -> Spans:
    span = Span(text) if isinstance(text, str) else text
    return Span("", color, markup=(("marker", marker), " ")), span._replace(color=color)


def join_entries(entries: Sequence[Spans]) -> Spans:
    """Return `entries` as one line, which breaks only between them."""
    boxes = [Span(to_plain_text(each), markup=(("box", to_markup(each)),)) for each in entries]
    return tuple(*(WIDE_SPACE, box) for box in boxes)[1:]


def to_plain_text(spans: Spans) -> str:
    return "".join(span.text for span in spans)


def to_markup(spans: Spans, *, has_labels: bool = True) -> Markup:
    """Return `spans` with their colors, and with `has_labels` a label on each number of a step."""
    items: list[Item] = []
    for span in spans:
        markup = span.markup or (span.text,)
        if span.color != "foreground":
            markup = (("color", span.color, markup),)
        is_labeled = has_labels and span.source_step
        items += [("label", f"number-{span.source_step}", markup)] if is_labeled else markup
    return tuple(items)


_sizes: dict[tuple[tuple[Markup, ...], float, float], Size] = {}


def measure_blocks(
    blocks: Sequence[Sequence[Spans]], font_size: float = FONT_SIZE, max_width: float = math.inf
) -> list[Size]:
    """Return the size of each block of lines, wrapped at `max_width`.

    Sizes are cached. All new ones take one call of Typst, so measure many blocks at once.
    """
    if len(_sizes) > _MAX_CACHED_SIZES:
        _sizes.clear()
    keys = [(tuple(map(_to_measured_markup, lines)), font_size, max_width) for lines in blocks]
    if new_keys := [key for key in dict.fromkeys(keys) if key not in _sizes]:
        data = {
            "measured": [key[0] for key in new_keys],
            "size": font_size,
            "width": None if math.isinf(max_width) else max_width,
        }
        _sizes.update(zip(new_keys, (Size(*size) for size in query_template(TEMPLATE, data))))
    return [_sizes[key] for key in keys]


def measure_lines(lines: Sequence[Spans], font_size: float = FONT_SIZE) -> list[Size]:
    return measure_blocks([[line] for line in lines], font_size)


def _to_measured_markup(spans: Spans) -> Markup:
    return tuple(*_replace_digits(span.markup or (span.text,)) for span in spans)


@lru_cache(maxsize=16_384, typed=True)
def _replace_digits(item: Any) -> Any:
    """Return `item` with every digit a 0. All digits have one width, so that sizes are reused."""
    if isinstance(item, tuple):
        return tuple(map(_replace_digits, item))
    return item.translate(_DIGITS_TO_ZEROS) if isinstance(item, str) else item
