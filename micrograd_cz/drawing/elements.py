"""The display list of a frame: shapes, curves and text with positions, ready for a writer.

An element keeps its id in every frame. Colors are roles, which a theme resolves.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .geometry import Point, Rect
from .scene import Line
from .theme import FONT_SIZE, Color

ROUNDED_CORNER_RADIUS = 12  # Graphviz's own, or a third of the shorter side if that is less


class Shape(NamedTuple):
    id: str
    box: Rect
    kind: Literal["rectangle", "rounded", "ellipse"] = "rounded"
    fill: Color | None = None
    stroke: Color | None = None
    stroke_width: float = 1.8
    is_dashed: bool = False


class Curve(NamedTuple):
    """The Bézier curves of an edge. An arrowhead spans the gap between one end and its tip."""

    id: str
    source: str  # the id of a node
    target: str
    points: Sequence[Point]
    stroke: Color = "edge"
    stroke_width: float = 1.8
    is_dashed: bool = False
    start_tip: Point | None = None
    end_tip: Point | None = None


class Text(NamedTuple):
    """One line of text, centered vertically in `box`."""

    id: str
    box: Rect
    spans: Line
    align: Literal["left", "center", "right"] = "center"
    font_size: float = FONT_SIZE
    is_bold: bool = False


type Element = Shape | Curve | Text
