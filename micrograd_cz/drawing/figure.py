"""A view with its layout, title, caption and legend: one canvas for every step."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..symbolic.boxes import Penalty
from .elements import Element, Shape
from .geometry import Layout, Point, Rect, Size
from .layout.callouts import CalloutPlacer
from .painting import (
    is_highlighted,
    paint_callout,
    paint_edge,
    paint_label,
    paint_node,
)
from .paragraphs import Paragraph
from .scene import Line, Scene, Span
from .text import split_words
from .theme import CAPTION_FONT_SIZE, FONT_SIZE, TITLE_FONT_SIZE, Theme

SLIDE_SIZE = Size(1920, 1080)  # in pixels
TARGET_TEXT_PIXELS, MIN_TEXT_PIXELS = 24, 20
_MARGIN, _SECTION_GAP, _CAPTION_PADDING = 16, 14, 7
_MIN_TEXT_WIDTH, _TEXT_WIDTH_INCREMENT = 820, 150
_LEGEND_SEPARATOR = Span("\u2003\u2003", break_penalty=Penalty.CLAUSE)
_NOTICE_SEPARATOR = _LEGEND_SEPARATOR._replace(break_penalty=Penalty.CLAUSE - 1)


class View(ABC):
    """One object at one level of detail. Its scenes differ in text and state, not in ids."""

    detail: str = "full"
    title: str = ""
    subtitle: str = ""
    legend: Sequence[Span] = ()  # one span for each entry
    notice: str = ""  # what is hidden, and which option shows it
    callout_space: float = 0  # above and below the graph together, where the slide has it
    is_fallback: bool = False  # any earlier view with text of the minimum size is better

    @abstractmethod
    def get_scene(self, position: int | None) -> Scene:
        """Return the scene after `position` steps; for None, with no step highlighted."""

    @abstractmethod
    def compute_layout(self, bounds: Size) -> Layout:
        """Return the layout of every scene. Text reaches its target size if it fits `bounds`."""

    @abstractmethod
    def get_caption(self, position: int | None) -> Sequence[Line]:
        """Return the lines below the graph: the equation of the step that led to `position`."""

    @abstractmethod
    def get_largest_captions(self) -> Sequence[Sequence[Line]]:
        """Return the captions that space is reserved for. A larger one gets a smaller font."""


class _TextBlocks(NamedTuple):
    """Everything but the graph, wrapped at one width."""

    title: Paragraph
    subtitle: Paragraph
    footer: Paragraph
    caption_size: Size

    @property
    def height_above(self) -> float:
        height = self.title.measure().height + self.subtitle.measure().height
        return _MARGIN + (height + _SECTION_GAP if height else 0)

    @property
    def height_below(self) -> float:
        heights = (self.caption_size.height, self.footer.measure().height)
        return _MARGIN + sum(height + _SECTION_GAP for height in heights if height)

    def measure_canvas(self, body: Size) -> Size:
        widths = [each.measure().width for each in (self.title, self.subtitle, self.footer)]
        width = max(body.width, self.caption_size.width, *widths) + 2 * _MARGIN
        return Size(
            math.ceil(width), math.ceil(self.height_above + body.height + self.height_below)
        )


class Figure:
    """Nothing moves between the frames of a figure, and they all have its `size`, in points."""

    def __init__(
        self,
        view: View,
        theme: Theme,
        *,
        title: str | None = None,
        has_legend: bool = True,
        has_caption: bool = True,
        slide_size: Size = SLIDE_SIZE,
    ) -> None:
        self.view, self.theme, self._slide_size = view, theme, slide_size
        self.title = view.title if title is None else title
        self._subtitle = view.subtitle if title is None else ""
        entries = view.legend if has_legend else ()
        self._footer = [*(_LEGEND_SEPARATOR, entry) for entry in entries]
        if view.notice:
            self._footer += [_NOTICE_SEPARATOR, *split_words(view.notice, "muted")]
        self._captions = view.get_largest_captions() if has_caption else ()

        # The largest canvas whose text still reaches the target on a slide.
        page = Size(*(side * FONT_SIZE / TARGET_TEXT_PIXELS - 2 for side in slide_size))
        page_width = page.width - 2 * _MARGIN
        text = self._wrap_text(page_width)
        free_height = page.height - text.height_above - text.height_below
        body = view.compute_layout(Size(page_width, max(free_height, page.height / 5)))
        padding = max(min(view.callout_space, free_height - body.size.height), 0)
        padded_size = Size(body.size.width, body.size.height + padding)
        body = body.transform(lambda point: Point(point.x, point.y + padding / 2), padded_size)

        # Narrow text takes more lines, and wide text a wider canvas: select the largest scale.
        widths = [*range(_MIN_TEXT_WIDTH, int(page_width), _TEXT_WIDTH_INCREMENT), page_width]
        if body.size.height > free_height:
            widths.append(page_width * TARGET_TEXT_PIXELS / MIN_TEXT_PIXELS)
        widths = sorted({max(width, body.size.width) for width in widths}, reverse=True)
        self._text = max(
            map(self._wrap_text, widths),
            key=lambda text: text.measure_canvas(body.size).compute_scale(slide_size),
        )
        self.size = self._text.measure_canvas(body.size)
        left, top = (self.size.width - body.size.width) / 2, self._text.height_above
        self._body_area = Rect(_MARGIN, top, self.size.width - 2 * _MARGIN, body.size.height)
        self.layout = body.transform(lambda point: Point(point.x + left, point.y + top), self.size)

    @property
    def text_pixels(self) -> float:
        """The size of the body text when the figure is fitted to a slide."""
        return FONT_SIZE * self.size.compute_scale(self._slide_size)

    def _wrap_text(self, width: float) -> _TextBlocks:
        sizes = [
            Paragraph(lines, CAPTION_FONT_SIZE).wrap(width - 2 * _CAPTION_PADDING).measure()
            for lines in self._captions
        ]
        caption_size = Size(0, 0)
        if any(size.height for size in sizes):
            caption_size = Size(*(max(sides) + 2 * _CAPTION_PADDING for sides in zip(*sizes)))
        return _TextBlocks(
            Paragraph([split_words(self.title)], TITLE_FONT_SIZE, is_bold=True).wrap(width),
            Paragraph([split_words(self._subtitle)]).wrap(width),
            Paragraph([self._footer[1:]]).wrap(width),
            caption_size,
        )

    def get_elements(self, position: int | None) -> list[Element]:
        """Return the display list of the frame after `position` steps, from back to front."""
        scene, layout = self.view.get_scene(position), self.layout
        edges = sorted(scene.edges, key=is_highlighted)
        elements: list[Element] = [paint_edge(edge, layout.routes[edge.id]) for edge in edges]
        for node in scene.nodes:
            elements += paint_node(node, layout.boxes[node.id])
        label_boxes = []
        for edge in scene.edges:
            if edge.label and (area := layout.routes[edge.id].label_box):
                texts = list(paint_label(edge.id, edge.label, area))
                elements += texts
                label_boxes += [text.box for text in texts]
        if scene.callouts:
            ids = {edge.id for edge in edges if is_highlighted(edge)}
            for callout, box in self._placer.place_callouts(scene.callouts, label_boxes, ids):
                elements += paint_callout(callout, box)
        return [*elements, *self._paint_text(position)]

    @cached_property
    def _placer(self) -> CalloutPlacer:
        return CalloutPlacer(self.layout, self._body_area.expand(_MARGIN - 4, _SECTION_GAP - 2))

    def _paint_text(self, position: int | None) -> Iterator[Element]:
        title, subtitle, footer, caption_size = self._text
        center_x = self.size.width / 2
        yield from title.paint("title", center_x, _MARGIN)
        yield from subtitle.paint("subtitle", center_x, _MARGIN + title.measure().height)
        if caption_size.height and (lines := self.view.get_caption(position)):
            top = self._body_area.bottom + _SECTION_GAP
            panel = self._body_area._replace(top=top, height=caption_size.height)
            caption = _fit_caption(lines, panel.expand(-_CAPTION_PADDING, -_CAPTION_PADDING))
            height = caption.measure().height + 2 * _CAPTION_PADDING
            if 2 * height < panel.height:  # the space is reserved for another step's matrices
                panel = panel._replace(height=height)
            yield Shape("caption", panel, fill="active_fill")
            yield from caption.paint(
                "caption", center_x, panel.center.y - caption.measure().height / 2
            )
        yield from footer.paint(
            "footer", center_x, self.size.height - _MARGIN - footer.measure().height
        )


def _fit_caption(lines: Sequence[Line], area: Rect) -> Paragraph:
    """Return `lines` wrapped, in the largest font at which they fit `area`."""
    for font_size in range(CAPTION_FONT_SIZE, 0, -1):
        caption = Paragraph(lines, font_size).wrap(area.width)
        if caption.measure().compute_scale(area[2:]) >= 0.999:
            break
    return caption
