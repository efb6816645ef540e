"""What the views of a graph and of a network share: numbers as text, and the steps' captions."""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from ...stepping.cursor import Cursor
from ...symbolic.expressions import Blank, Expression, Line, Number
from ...symbolic.style import Style
from ...symbolic.text import to_text
from ..figure import Slide, Subject
from ..options import DrawOptions
from ..painting import LINE_HEIGHT
from ..scene import Scene, SceneNode
from ..text import Span, Spans, make_legend_entry, make_span

DEFAULT_DIGITS = 3
NOT_REACHED = Span("–", "muted")  # the pass has not computed the number, which differs from 0
_BLANK = Blank(3)
# An equation outside the picture is wider than a caption, so it can have more terms.
_MAX_CAPTION_TERMS, _MAX_SLIDE_TERMS, _MAX_CALLOUT_LINES = 6, 10, 4
_MEASURED_CAPTION_COUNT, _RESERVED_CAPTION_COUNT = 40, 3


def get_style(drawable: object, options: DrawOptions) -> Style:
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


class Model(Subject):
    """`cursor` is the stepper or the trace, if the object is one."""

    def __init__(self, drawable: object, options: DrawOptions, is_stepped: bool) -> None:
        self.cursor: Cursor[Any, Any] | None = drawable if isinstance(drawable, Cursor) else None
        self.step_count = len(self.cursor or ())
        self.style = get_style(drawable, options)
        self.direction = options.get("direction", "LR")
        self.is_blank = options.get("blank", False)
        self.is_stepped = is_stepped and self.cursor is not None
        self._hides_numbers = any(
            (self.is_blank, options.get("givens_only"), options.get("detail") == "schematic")
        )

    @property
    def callout_space(self) -> float:
        """The height for the longest callout both above and below a node."""
        return 2 * LINE_HEIGHT * _MAX_CALLOUT_LINES if self.is_stepped else 0

    def translate(self, key: str, *arguments: object) -> str:
        return self.style.translate(f"pictures.{key}", *arguments)

    def format_notice(self, key: str, option: str) -> str:
        """Return the sentence that says what is hidden, and that `option` shows it."""
        return self.translate("notice", self.translate(key), option)

    def typeset(
        self, content: Line | Expression, color: str = "foreground", *, is_stacked: bool = False
    ) -> Spans:
        content = content if isinstance(content, Expression) else tuple(content)
        return (_make_cached_span(content, self.style, color, is_stacked=is_stacked),)

    def make_legend(self, gradient: Line | None) -> list[Spans]:
        """Return the entries for values, for any `gradient`, and for numbers not yet reached."""
        entries = [make_legend_entry("square", self.translate("value"), "value")]
        if gradient is not None:
            entries.append(make_legend_entry("square", make_span(gradient, self.style), "gradient"))
        if self.is_stepped:
            entries.append((NOT_REACHED, Span(f" {self.translate('not reached')}", "muted")))
        return entries

    def get_step_number(self, key: Hashable) -> int | None:
        return None if self.cursor is None else self.cursor.get_step_number(key)

    def make_number(
        self,
        number: float | None,
        color: str,
        source_step: int | None = None,
        *,
        is_given: bool = False,
        style: Style | None = None,
    ) -> Span:
        """Return the span of `number`, which is None if the pass has not reached it."""
        if number is None:
            return NOT_REACHED
        if self.is_blank and not is_given:
            return _make_cached_span(_BLANK, self.style, color)
        style = style or self.style
        text = style.format_number(number)
        if "e" in text:  # a power of ten
            return _make_cached_span(Number(number), style, color, source_step, is_stacked=True)
        return Span(text, color, source_step)

    def make_range(
        self,
        numbers: Collection[float],
        color: str,
        source_step: int | None = None,
        *,
        is_given: bool = False,
    ) -> Spans:
        """Return "minimum … maximum" of `numbers`, followed by nan if there is one."""
        if not numbers or (self.is_blank and not is_given):
            return (self.make_number(next(iter(numbers), None), color),)
        style = replace(self.style, fractions=False)
        ordered = [x for x in numbers if not math.isnan(x)]
        bounds = [min(ordered), max(ordered)] if ordered else []
        ends = (self.make_number(x, color, source_step, is_given=True, style=style) for x in bounds)
        spans = [*(Span(" … ", color), end) for end in dict.fromkeys(ends)]
        if len(ordered) < len(numbers):
            spans += [Span(", ", color), Span("nan", color)]
        return tuple(spans[1:])

    def widen_fields(self, nodes: Sequence[SceneNode], number_count: int = 1) -> Scene:
        """Return a scene of `nodes` with the widest numbers that their fields can have."""
        widest = self.make_number(-8.888_888_888_888_888e-8, "foreground", is_given=True)
        numbers = [*(Span(" … "), widest) for _ in range(number_count)][1:]
        nodes = [
            node._replace(fields=[field._replace(numbers=numbers) for field in node.fields])
            for node in nodes
        ]
        return Scene(nodes, [])

    def get_slide(self, position: int) -> Slide:
        assert self.cursor is not None
        style = self.style.override(max_terms=_MAX_SLIDE_TERMS)
        if position == 0:
            lines = [] if self._hides_numbers else [self.cursor.get_introduction(style)]
            return super().get_slide(0)._replace(lines=lines)
        step = self.cursor[position - 1]
        lines = step.get_formulas(style, "symbols" if self._hides_numbers else "full")
        if step.shows_general:
            lines = [*step.get_general_formulas(style), *lines]
        keys = [*map(str, step.produces)]
        return Slide(position, step.get_heading(style), lines, step.phase, keys)

    def get_caption(self, position: int | None) -> Sequence[Line]:
        if self.cursor is None or position is None or self.is_blank:
            return []
        if position == 0:
            return [self.cursor.get_introduction(self.style)]
        return [*self.cursor[position - 1].get_lines(self.style)]

    def get_representative_positions(self) -> Iterable[int | None]:
        """Return the positions whose captions are compared."""
        if not self.is_stepped:
            return [None]
        count = self.step_count
        return [*range(0, count, count // _MEASURED_CAPTION_COUNT + 1), count]

    @cached_property
    def _largest_captions(self) -> list[Sequence[Line]]:
        """The captions with the longest text, with the most rows and with the most fractions."""
        captions = [self.get_caption(position) for position in self.get_representative_positions()]
        texts = ["\n".join(to_text(line, self.style) for line in each) for each in captions]
        indices = sorted(range(len(texts)), key=lambda index: -len(texts[index]))
        tallest = [max(indices, key=lambda index: texts[index].count(mark)) for mark in "\n/"]
        return [captions[index] for index in {*indices[:_RESERVED_CAPTION_COUNT], *tallest}]

    def get_largest_captions(self) -> Sequence[Sequence[Line]]:
        return self._largest_captions


_make_cached_span = lru_cache(maxsize=16_384)(make_span)  # every frame prints the same symbols


def select_callout_items[T](items: Sequence[T]) -> list[T]:
    """Return the first few and the last, which are the terms that the caption prints."""
    return [*items[:-1][: _MAX_CALLOUT_LINES - 1], *items[-1:]]
