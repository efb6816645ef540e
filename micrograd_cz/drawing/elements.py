"""The display list of a frame: shapes, curves and text with positions, which picture.typ paints.

A color is a role of the theme, or #RRGGBB with optional alpha. Elements are hashable.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .geometry import Point, Rect
from .text import Spans
from .theme import FONT_SIZE

type Alignment = Literal["left", "center", "right"]

STROKE_WIDTH = 1.3


class Shape(NamedTuple):
    """A rectangle. With an infinite `radius` it is a circle, or has two semicircular ends."""

    box: Rect
    fill: str | None = None
    stroke: str | None = None
    stroke_width: float = STROKE_WIDTH
    radius: float = 6
    is_dashed: bool = False


class Curve(NamedTuple):
    """Cubic Bézier curves. An arrowhead spans the gap between one end and its tip."""

    points: Sequence[Point]
    stroke: str = "edge"
    stroke_width: float = STROKE_WIDTH
    is_dashed: bool = False
    start_tip: Point | None = None
    end_tip: Point | None = None


class TextBox(NamedTuple):
    """Lines of text, centered vertically. With `wraps`, they are broken and scaled to fit `box`."""

    box: Rect
    lines: Sequence[Spans]
    align: Alignment = "center"
    font_size: float = FONT_SIZE
    wraps: bool = False


class Raster(NamedTuple):
    """An image in rows from the top. A pixel is four bytes: red, green, blue and alpha."""

    box: Rect
    column_count: int
    row_count: int
    pixels: bytes


class Markers(NamedTuple):
    """Equal circles or squares."""

    centers: Sequence[Point]
    size: float
    fill: str | None
    stroke: str | None = None
    is_round: bool = True


class Group(NamedTuple):
    """In an SVG, a <g> whose data-typst-label is `label`."""

    label: str
    elements: Sequence[Element]
    offset: Point = Point(0, 0)


type Element = Shape | Curve | TextBox | Raster | Markers | Group
