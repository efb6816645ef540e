"""A display list as the JSON data that picture.typ paints."""

from collections.abc import Iterable, Iterator

from ..elements import Curve, Element, Group, Markers, Raster, Shape, TextBox
from ..geometry import Point, Rect, Size
from ..text import FILL, to_markup

_ARROWHEAD_ASPECT_RATIO = 0.36  # half of its width, over its length
_TEXT_TOLERANCE = 0.5  # so that rounding never breaks a line that fits its box
_ALIGNMENTS = {"left": 0, "center": 0.5, "right": 1}


def encode_element(
    element: Element, has_groups: bool, x: float = 0, y: float = 0
) -> Iterator[object]:
    """Yield the tuples (kind, x, y, …) that paint `element`, moved by `x` and `y`."""
    match element:
        case Group(label, elements, (dx, dy)) if has_groups:
            yield "group", x + dx, y + dy, label, [*encode_element(each, True) for each in elements]
        case Group(_, elements, (dx, dy)):
            yield from (*encode_element(each, False, x + dx, y + dy) for each in elements)
        case TextBox(box, lines, align, font_size, wraps):
            # Italics are wider than the measured text, and must not break the line.
            is_fixed = wraps or any(FILL in line for line in lines)
            slack = _TEXT_TOLERANCE if is_fixed else box.width
            box = Rect(
                box.left - _ALIGNMENTS[align] * slack, box.top, box.width + slack, box.height
            )
            markups = [to_markup(line, has_labels=has_groups) for line in lines]
            yield "text", *box.translate(x, y), markups, align, font_size, wraps
        case Shape(box, fill, stroke, stroke_width, radius, is_dashed):
            radius = min(radius, box.width / 2, box.height / 2)
            yield "shape", *box.translate(x, y), radius, fill, stroke, stroke_width, is_dashed
        case Curve(points, stroke, stroke_width, is_dashed, start_tip, end_tip):
            yield "curve", x, y, _round_points(points), stroke, stroke_width, is_dashed
            for base, tip in (points[0], start_tip), (points[-1], end_tip):
                if tip is not None:
                    yield "polygon", x, y, _round_points(_make_arrowhead(base, tip)), stroke
        case Raster(box, column_count, row_count, pixels):
            yield "raster", *box.translate(x, y), column_count, row_count, list(pixels)
        case Markers(centers, size, fill, stroke, is_round):
            for center in centers:
                box = Rect.from_center(center, Size(size, size)).translate(x, y)
                yield "shape", *box, size / 2 * is_round, fill, stroke, 1, False


def _make_arrowhead(base: Point, tip: Point) -> list[Point]:
    dx, dy = (_ARROWHEAD_ASPECT_RATIO * (end - start) for start, end in zip(base, tip))
    base = base.move_toward(tip, -0.5)  # it overlaps its curve, or a seam would show
    return [Point(base.x - dy, base.y + dx), tip, Point(base.x + dy, base.y - dx)]


def _round_points(points: Iterable[Point]) -> list[tuple[float, float]]:
    return [(round(x, 2), round(y, 2)) for x, y in points]
