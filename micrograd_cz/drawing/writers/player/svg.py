"""The elements of a frame as SVG tags. Each color is a CSS variable, so one scene has any theme."""

from html import escape

from ...elements import ROUNDED_CORNER_RADIUS, Curve, Element, Shape, Text
from ...geometry import Point
from ...scene import Span
from ...theme import Color

_BASELINE_OFFSET = 0.35  # below the center of a line, as a fraction of the font size
_ARROWHEAD_ASPECT_RATIO = 0.35  # half of its width, over its length


def render_element(element: Element) -> str:
    """Return one SVG tag."""
    match element:
        case Shape():
            return _render_shape(element)
        case Curve():
            return _render_curve(element)
        case Text():
            return _render_text(element)


def _format_attributes(**values: float) -> str:
    return " ".join(f"{name}='{round(value, 1):g}'" for name, value in values.items())


def _format_points(*points: Point) -> str:
    return " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)


def _format_style(fill: Color | None, stroke: Color | None, width: float, is_dashed: bool) -> str:
    declarations = [f"fill:var(--{fill})" if fill else "fill:none"]
    if stroke:
        declarations += [f"stroke:var(--{stroke})", f"stroke-width:{width:.2g}"]
    if is_dashed:
        declarations.append("stroke-dasharray:5 2")
    return f"style='{';'.join(declarations)}'"


def _render_shape(shape: Shape) -> str:
    left, top, width, height = shape.box
    style = _format_style(shape.fill, shape.stroke, shape.stroke_width, shape.is_dashed)
    if shape.kind == "ellipse":
        x, y = shape.box.center
        return f"<ellipse {_format_attributes(cx=x, cy=y, rx=width / 2, ry=height / 2)} {style}/>"
    radius = min(ROUNDED_CORNER_RADIUS, width / 3, height / 3) if shape.kind == "rounded" else 0
    geometry = _format_attributes(x=left, y=top, width=width, height=height, rx=radius)
    return f"<rect {geometry} {style}/>"


def _render_curve(curve: Curve) -> str:
    start, *controls = curve.points
    style = _format_style(None, curve.stroke, curve.stroke_width, curve.is_dashed)
    path = f"<path d='M{_format_points(start)}C{_format_points(*controls)}' {style}/>"
    ends = [(start, curve.start_tip), (controls[-1], curve.end_tip)]
    arrowheads = [_render_arrowhead(curve, base, tip) for base, tip in ends if tip]
    return f"<g>{path}{''.join(arrowheads)}</g>" if arrowheads else path


def _render_arrowhead(curve: Curve, base: Point, tip: Point) -> str:
    dx, dy = (_ARROWHEAD_ASPECT_RATIO * (end - start) for start, end in zip(base, tip))
    left, right = Point(base.x - dy, base.y + dx), Point(base.x + dy, base.y - dx)
    corners = _format_points(left, tip.move_toward(base, curve.stroke_width / 2), right)
    style = _format_style(curve.stroke, curve.stroke, curve.stroke_width, is_dashed=False)
    return f"<polygon points='{corners}' {style}/>"


def _render_text(text: Text) -> str:
    x = {"left": text.box.left, "center": text.box.center.x, "right": text.box.right}[text.align]
    position = _format_attributes(x=x, y=text.box.center.y + _BASELINE_OFFSET * text.font_size)
    classes = f"{text.align} bold" if text.is_bold else text.align
    spans = "".join(map(_render_span, text.spans))
    return f"<text {position} class='{classes}' font-size='{text.font_size:g}'>{spans}</text>"


def _render_span(span: Span) -> str:
    source = "" if span.source_step is None else f" data-step='{span.source_step}'"
    text = "".join(each if each.isprintable() or each.isspace() else " " for each in span.text)
    return f"<tspan class='{span.color}'{source}>{escape(text)}</tspan>"
