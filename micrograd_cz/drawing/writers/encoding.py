"""A display list as the JSON data that picture.typ paints."""

from collections.abc import Iterable, Iterator

from ..elements import Curve, Element, Group, Markers, Raster, Shape, TextBox
from ..geometry import Point, Rect, Size
from ..text import to_markup

_ARROWHEAD_ASPECT_RATIO = 0.36  # half of its width, over its length
_TEXT_TOLERANCE = 0.25  # on each side, so that rounding never breaks a line that fits its box


def encode_elements(elements: Iterable[Element], has_groups: bool) -> list[object]:
    """Return a tuple (kind, x, y, …) for each element. Only an SVG keeps its groups."""
    return [*_encode_element(element, has_groups) for element in elements]


def _encode_element(element: Element, has_groups: bool) -> Iterator[tuple[object, ...]]:
    match element:
        case Group(label, elements, offset):
            yield (
                "group",
                *offset,
                label if has_groups else "",
                encode_elements(elements, has_groups),
            )
        case TextBox(box, lines, align, font_size, wraps):
            markups = [to_markup(line) for line in lines]
            yield "text", *box.expand(_TEXT_TOLERANCE, 0), markups, align, font_size, wraps
        case Shape(box, fill, stroke, stroke_width, radius, is_dashed):
            radius = min(radius, box.width / 2, box.height / 2)
            yield "shape", *box, radius, fill, stroke, stroke_width, is_dashed
        case Curve(points, stroke, stroke_width, is_dashed, start_tip, end_tip):
            yield "curve", 0, 0, _round_points(points), stroke, stroke_width, is_dashed
            for base, tip in (points[0], start_tip), (points[-1], end_tip):
                if tip is not None:
                    yield "polygon", 0, 0, _round_points(_make_arrowhead(base, tip)), stroke
        case Raster(box, column_count, row_count, pixels):
            yield "raster", *box, column_count, row_count, list(pixels)
        case Markers(centers, size, fill, stroke, is_round):
            for center in centers:
                box = Rect.from_center(center, Size(size, size))
                yield "shape", *box, size / 2 * is_round, fill, stroke, 1, False


def _make_arrowhead(base: Point, tip: Point) -> list[Point]:
    dx, dy = (_ARROWHEAD_ASPECT_RATIO * (end - start) for start, end in zip(base, tip))
    base = base.move_toward(tip, -0.5)  # it overlaps its curve, or a seam would show
    return [Point(base.x - dy, base.y + dx), tip, Point(base.x + dy, base.y - dx)]


def _round_points(points: Iterable[Point]) -> list[tuple[float, float]]:
    return [(round(x, 2), round(y, 2)) for x, y in points]
