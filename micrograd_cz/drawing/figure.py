"""A view with its title, caption and legend: one canvas for every step."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..symbolic.expressions import Line
from ..symbolic.style import DEFAULT_STYLE, Style
from ..utils.formatting import truncate_text
from .elements import Element, Group, Shape, TextBox
from .geometry import Direction, Point, Rect, Size
from .options import DrawOptions
from .scene import Scene
from .text import Spans, join_entries, make_span, measure_blocks
from .theme import FONT_SIZE, TITLE_FONT_SIZE, get_theme

SLIDE_SIZE = Size(1920, 1080)  # in pixels
# The size of text on a slide: comfortable, the usual target, and the least that is legible.
LARGE_TEXT_PIXELS, TARGET_TEXT_PIXELS, MIN_TEXT_PIXELS = 28, 24, 20
_MARGIN, _SECTION_GAP, _PANEL_PADDING = 16, 14, Size(16, 7)
_MAX_TITLE_LENGTH = 300
_TEXT_WIDTHS = (720, 1100)  # at which text may wrap under a narrow body


class Slide(NamedTuple):
    """The text of one step, for a writer that typesets it outside the picture."""

    position: int  # the number of steps taken
    heading: str
    lines: Sequence[Line]
    phase: str | None = None
    result_keys: Sequence[str] = ()  # the quantities that the step computes


class Subject:
    """What all views of one object share. Its positions are 0 to `step_count`."""

    style: Style = DEFAULT_STYLE
    title: Line = ()
    subtitle: Line = ()
    alternative_title = ""  # for a screen reader, if there is no title
    direction: Direction = "LR"
    step_count: int = 0
    frame_seconds: float = 1.5  # the default duration of a frame in playback

    def get_slide(self, position: int) -> Slide:
        heading = self.style.translate("steps.progress", position, self.step_count)
        return Slide(position, heading, [])

    def get_caption(self, position: int | None) -> Sequence[Line]:
        """Return the lines below the body: the equation of the step that led to `position`."""
        return []

    def get_largest_captions(self) -> Sequence[Sequence[Line]]:
        """Return the captions that space is reserved for. A larger one is scaled down."""
        return [self.get_caption(None)]


class View(ABC):
    """One object at one level of detail. A position of None highlights no step."""

    detail: str = "full"
    legend: Sequence[Spans] = ()
    notice: str = ""  # what is hidden, and which option shows it; it is not part of the picture
    required_pixels: float = TARGET_TEXT_PIXELS  # with smaller text, the next view is tried
    is_fallback: bool = False  # any earlier view with text of the minimum size is better

    @abstractmethod
    def arrange(self, bounds: Size) -> Size:
        """Lay out all frames, and return their size. Within `bounds`, text has its target size."""

    @abstractmethod
    def paint(self, position: int | None) -> list[Element]:
        """Return the display list after `position` steps, from back to front."""

    def get_footnote(self, position: int | None) -> Spans:
        """Return the text of a panel directly below the body. It is longest at None."""
        return ()

    def get_graph(self, position: int | None) -> Scene:
        """Return the nodes and edges to export as DOT."""
        raise ValueError("this picture is not a graph, so it has no DOT; use .png, .svg or .pdf")


class _TextSizes(NamedTuple):
    """Everything but the body, wrapped at one width."""

    title: Size
    subtitle: Size
    footnote: Size
    caption: Size
    legend: Size

    @property
    def height_above(self) -> float:
        height = self.title.height + self.subtitle.height
        return _MARGIN + (height + _SECTION_GAP if height else 0)

    @property
    def height_below(self) -> float:
        heights = (self.footnote.height, self.caption.height, self.legend.height)
        return _MARGIN + sum(height + _SECTION_GAP for height in heights if height)

    def measure_canvas(self, body: Size) -> Size:
        width = max(size.width for size in (body, *self)) + 2 * _MARGIN
        height = self.height_above + body.height + self.height_below
        return Size(math.ceil(width), math.ceil(height))


class Figure:
    """Nothing moves between the frames of a figure, and they all have its `size`, in points.

    With a `picture_area`, in pixels, a writer typesets the title and the caption outside that area.
    """

    def __init__(
        self, subject: Subject, view: View, options: DrawOptions, picture_area: Size | None
    ) -> None:
        self.subject, self.view = subject, view
        self._slide_size = slide_size = picture_area or SLIDE_SIZE
        self.theme = get_theme(options.get("theme", "light"), options.get("transparent", False))
        self.pixel_bounds = Size(*size) if (size := options.get("size")) else None
        self.title, self.subtitle = subject.title, subject.subtitle
        if (title := options.get("title")) is not None:
            self.title, self.subtitle = [truncate_text(str(title), _MAX_TITLE_LENGTH)], ()
        self._title = () if picture_area else self._typeset([self.title])
        self._subtitle = () if picture_area else self._typeset([self.subtitle])
        captions = () if picture_area else subject.get_largest_captions()
        self._captions = [*map(self._typeset, captions)]
        has_legend = options.get("legend", True) and view.legend
        self._legend = (join_entries(view.legend),) if has_legend else ()
        self._footnote = (footnote,) if (footnote := view.get_footnote(None)) else ()

        # The largest canvas whose text still reaches the target on a slide.
        page = Size(*(side * FONT_SIZE / TARGET_TEXT_PIXELS - 2 for side in slide_size))
        page_width = page.width - 2 * _MARGIN
        text = self._measure_text(page_width)
        free_height = page.height - text.height_above - text.height_below
        body = view.arrange(Size(page_width, max(free_height, page.height / 5)))

        # Narrow text takes more lines, and wide text a wider canvas: select the largest scale.
        text_width = max(size.width for size in text)
        widths = {max(width, body.width) for width in _TEXT_WIDTHS}
        self._text = max(
            [text, *(self._measure_text(width) for width in sorted(widths) if width < text_width)],
            key=lambda text: text.measure_canvas(body).compute_scale(slide_size),
        )
        self.size = self._text.measure_canvas(body)
        self._body = Rect((self.size.width - body.width) / 2, self._text.height_above, *body)

    @property
    def text_pixels(self) -> float:
        """The size of the body text when the figure is fitted to a slide."""
        return FONT_SIZE * self.size.compute_scale(self._slide_size)

    def _typeset(self, lines: Sequence[Line]) -> tuple[Spans, ...]:
        spans = (make_span(line, self.subject.style, is_stacked=True) for line in lines)
        return tuple((span,) for span in spans if span.text)

    def _measure_text(self, width: float) -> _TextSizes:
        [title] = measure_blocks([self._title], TITLE_FONT_SIZE, width)
        blocks = [self._subtitle, self._legend, self._footnote, *self._captions]
        subtitle, legend, footnote, *captions = measure_blocks(
            blocks, FONT_SIZE, width - 2 * _PANEL_PADDING.width
        )
        if subtitle.height and title.height:
            title = title._replace(height=title.height + _SECTION_GAP / 2)
        return _TextSizes(
            title, subtitle, _measure_panel([footnote]), _measure_panel(captions), legend
        )

    def get_elements(self, position: int | None) -> list[Group]:
        """Return the display list of the frame after `position` steps, from back to front."""
        left, top, *_ = self._body
        groups = (
            each if isinstance(each, Group) else Group("body", (each,))
            for each in self.view.paint(position)
        )
        body = [g._replace(offset=Point(g.offset.x + left, g.offset.y + top)) for g in groups]
        return [*body, *self._paint_text(position)]

    def _paint_text(self, position: int | None) -> Iterator[Group]:
        title, subtitle, footnote, caption, legend = self._text
        row = Rect(_MARGIN, _MARGIN, self.size.width - 2 * _MARGIN, title.height)
        if self._title:
            text = TextBox(row, self._title, "center", TITLE_FONT_SIZE, wraps=True)
            yield Group("title", (text,))
        if self._subtitle:
            box = row._replace(top=row.bottom, height=subtitle.height)
            yield Group("subtitle", (TextBox(box, self._subtitle, wraps=True),))
        top = self._body.bottom + _SECTION_GAP
        if self._footnote:
            box = Rect(row.center.x - footnote.width / 2, top, *footnote)
            yield _paint_panel("footnote", (self.view.get_footnote(position),), box, "shared")
            top += footnote.height + _SECTION_GAP
        if caption.height and (lines := self._typeset(self.subject.get_caption(position))):
            box = row._replace(top=top, height=caption.height)
            yield _paint_panel("caption", lines, box, "active_fill")
        if self._legend:
            top = self.size.height - _MARGIN - legend.height
            box = row._replace(top=top, height=legend.height)
            yield Group("legend", (TextBox(box, self._legend, wraps=True),))


def _measure_panel(contents: Sequence[Size]) -> Size:
    """Return the size of a panel that holds any one of `contents`."""
    if not any(size.height for size in contents):
        return Size(0, 0)
    sides = map(max, zip(*contents))
    return Size(*(side + 2 * padding + 1 for side, padding in zip(sides, _PANEL_PADDING)))


def _paint_panel(label: str, lines: Sequence[Spans], box: Rect, fill: str) -> Group:
    text_box = box.expand(-_PANEL_PADDING.width, -_PANEL_PADDING.height)
    return Group(label, (Shape(box, fill), TextBox(text_box, lines, wraps=True)))
