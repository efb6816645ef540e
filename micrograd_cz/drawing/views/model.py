"""What all views of one object share: its numbers as text, and the captions of its steps."""

import math
from abc import ABC
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from ...stepping.cursor import Cursor
from ...symbolic import expressions
from ...symbolic.expressions import Expression
from ...symbolic.style import Style
from ...symbolic.text import TextSpan, to_plain_text, to_spans
from ..figure import View
from ..options import Options
from ..paragraphs import Paragraph
from ..scene import BLANK, NOT_REACHED, Line, NodeField, Scene, SceneNode, Span
from ..text import LINE_HEIGHT
from ..theme import Color
from .phrases import get_phrase

DEFAULT_DIGITS = 3
_MAX_CAPTION_TERMS, _MAX_CALLOUT_LINES = 6, 4
_MEASURED_CAPTION_COUNT, _RESERVED_CAPTION_COUNT = 60, 4
ROLE_COLORS: dict[str, Color] = {"value": "value", "gradient": "gradient"}


def get_style(drawable: object, options: Options) -> Style:
    """Return the style of a stepper or a trace, overridden by `options`."""
    style = Style(digits=DEFAULT_DIGITS)
    if isinstance(drawable, Cursor):
        digits = drawable.style.digits if drawable.has_explicit_digits else DEFAULT_DIGITS
        style = replace(drawable.style, digits=digits)
    return style.override(
        lang=options.get("lang"),
        digits=options.get("digits"),
        fractions=options.get("fractions"),
        max_terms=_MAX_CAPTION_TERMS,
    )


class Model:
    """`cursor` is the stepper or the trace, if the object is one."""

    def __init__(self, drawable: object, options: Options, is_stepped: bool) -> None:
        self.cursor: Cursor[Any, Any] | None = drawable if isinstance(drawable, Cursor) else None
        self.style = get_style(drawable, options)
        self.direction = options.get("direction", "LR")
        self.is_blank = options.get("blank", False)
        self.is_stepped = is_stepped and self.cursor is not None

    @property
    def callout_space(self) -> float:
        """The height for the longest callout both above and below a node."""
        return 2 * LINE_HEIGHT * _MAX_CALLOUT_LINES if self.is_stepped else 0

    def translate(self, key: str, *arguments: object) -> str:
        return get_phrase(self.style, key, *arguments)

    def to_text(self, content: expressions.Line | Expression) -> str:
        if isinstance(content, Expression):
            return _format_expression(content, self.style)
        return to_plain_text(to_spans(content, self.style))

    def to_line(self, content: expressions.Line | Expression) -> list[Span]:
        return _convert_spans(to_spans(content, self.style))

    def get_step_number(self, key: Hashable) -> int | None:
        return None if self.cursor is None else self.cursor.get_step_number(key)

    def make_field(
        self,
        name: str,
        number: float | None,
        color: Color,
        source_step: int | None = None,
        *,
        is_given: bool = False,
    ) -> NodeField:
        """Return the field of `number`, which is None if the pass has not reached it."""
        if number is None:
            return NodeField(name, NOT_REACHED, "muted")
        text = BLANK if self.is_blank and not is_given else self.style.format_number(number)
        return NodeField(name, text, color, source_step)

    def make_range_field(
        self, name: str, numbers: Collection[float], color: Color, *, is_given: bool = False
    ) -> NodeField:
        """Return the field "minimum … maximum" of `numbers`."""
        if not numbers or (self.is_blank and not is_given):
            return self.make_field(name, next(iter(numbers), None), color)
        style = replace(self.style, fractions=False)
        ordered = [x for x in numbers if not math.isnan(x)]
        bounds = [min(ordered), max(ordered)] if ordered else []
        texts = dict.fromkeys(map(style.format_number, bounds))
        text = " … ".join(texts)
        if len(ordered) < len(numbers):
            text = f"{text}, nan" if text else "nan"
        return NodeField(name, text, color)

    def widen_fields(self, nodes: Sequence[SceneNode], number_count: int = 1) -> Scene:
        """Return a scene of `nodes` with the widest text that their fields can have."""
        text = " … ".join(["−0.000" + "8" * self.style.digits] * number_count)
        nodes = [
            node._replace(fields=[field._replace(text=text) for field in node.fields])
            for node in nodes
        ]
        return Scene(nodes, [])

    def get_caption(self, position: int | None) -> Sequence[Line]:
        if self.cursor is None or position is None or self.is_blank:
            return []
        if position == 0:
            return [self.to_line(self.cursor.get_introduction(self.style))]
        return [self.to_line(line) for line in self.cursor[position - 1].get_lines(self.style)]

    def get_representative_positions(self) -> Iterable[int | None]:
        """Return the positions whose captions are measured."""
        if self.cursor is None or not self.is_stepped:
            return [None]
        step_count = len(self.cursor)
        return [*range(0, step_count, step_count // _MEASURED_CAPTION_COUNT + 1), step_count]

    @cached_property
    def largest_captions(self) -> list[Sequence[Line]]:
        captions = [self.get_caption(position) for position in self.get_representative_positions()]
        sizes = [Paragraph(caption).wrap(math.inf).measure() for caption in captions]
        indices = sorted(range(len(sizes)), key=lambda i: -sizes[i].width * sizes[i].height)
        tallest = max(indices, key=lambda i: sizes[i].height)
        return [captions[i] for i in {*indices[:_RESERVED_CAPTION_COUNT], tallest}]


class ModelView[M: Model](View, ABC):
    def __init__(self, model: M) -> None:
        self.model = model

    def get_caption(self, position: int | None) -> Sequence[Line]:
        return self.model.get_caption(position)

    def get_largest_captions(self) -> Sequence[Sequence[Line]]:
        return self.model.largest_captions


def _convert_spans(spans: Sequence[TextSpan]) -> list[Span]:
    """Return `spans` with colors. A matrix absorbs its scripts: its shape, and any T."""
    line: list[Span] = []
    for span in spans:
        if span.script and line and line[-1].cells:
            matrix = line.pop()
            is_shape = span.script == "sub"
            line.append(
                matrix._replace(text=span.text)
                if is_shape
                else matrix._replace(superscript=span.text)
            )
        else:
            cells = [[_convert_spans(cell) for cell in row] for row in span.cells]
            color = ROLE_COLORS.get(span.role, "foreground")
            line.append(Span(to_plain_text([span]), color, None, span.break_penalty, cells))
    return line


@lru_cache(maxsize=4096)  # every frame prints the same symbols
def _format_expression(expression: Expression, style: Style) -> str:
    return to_plain_text(to_spans(expression, style))


def select_callout_items[T](items: Sequence[T]) -> list[T]:
    """Return the first few and the last, which are the terms that the caption prints."""
    return [*items[:-1][: _MAX_CALLOUT_LINES - 1], *items[-1:]]


def to_label(field: NodeField) -> list[Span]:
    """Return `field` as the line "name = number"."""
    return [Span(f"{field.name} = ", field.color), Span(field.text, field.color, field.source_step)]
