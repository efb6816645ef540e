"""A frame as DOT. Every position is given, so Graphviz only paints.

The id of each element becomes the id of its group in an SVG.
"""

import html
import math
from itertools import groupby

from ..elements import Curve, Shape, Text
from ..figure import Figure
from ..geometry import Point, Rect
from ..theme import FONT_FAMILY, Color, Theme

_POINTS_PER_INCH, _GRAPHVIZ_ARROWHEAD_LENGTH = 72, 10
_SHAPE_NAMES = {"rectangle": "box", "rounded": "box", "ellipse": "ellipse"}


def write_dot(figure: Figure, position: int | None) -> str:
    """Return the DOT source of the frame of `figure` after `position` steps."""
    writer = _DotWriter(figure.theme, figure.size.height)
    background = "transparent" if figure.theme.transparent else writer.get_color("background")
    statements = [
        f'graph [layout=nop2 pad=0 outputorder=edgesfirst bgcolor="{background}"]',
        f'node [shape=plain fontname="{FONT_FAMILY}" label=""]',
        # nop2 ignores a bounding box, so an invisible node sets the size of the canvas.
        writer.write_shape(Shape("canvas", Rect(0, 0, *figure.size), "rectangle")),
    ]
    edges = []  # last, since Graphviz paints nodes in the order of their first mention
    for element in figure.get_elements(position):
        match element:
            case Shape():
                statements.append(writer.write_shape(element))
            case Text():
                statements.append(writer.write_text(element))
            case Curve():
                edges.append(writer.write_curve(element))
    return "digraph {\n" + "".join(f"\t{each}\n" for each in statements + edges if each) + "}\n"


class _DotWriter:
    def __init__(self, theme: Theme, canvas_height: float) -> None:
        self._theme, self._canvas_height = theme, canvas_height

    def get_color(self, color: Color | None) -> str:
        return "transparent" if color is None else self._theme.colors[color]

    def _format_point(self, point: Point) -> str:
        return f"{point.x:.1f},{self._canvas_height - point.y:.1f}"

    def write_shape(self, shape: Shape) -> str:
        flags = {
            "rounded": shape.kind == "rounded",
            "filled": shape.fill is not None,
            "dashed": shape.is_dashed,
            "invis": shape.fill is None and shape.stroke is None,
        }
        style = ",".join(name for name, is_set in flags.items() if is_set)
        return (
            f'{shape.id} [id={shape.id} pos="{self._format_point(shape.box.center)}" '
            f"shape={_SHAPE_NAMES[shape.kind]} fixedsize=true "
            f"width={shape.box.width / _POINTS_PER_INCH:.4f} "
            f'height={shape.box.height / _POINTS_PER_INCH:.4f} style="{style}" '
            f'color="{self.get_color(shape.stroke)}" fillcolor="{self.get_color(shape.fill)}" '
            f"penwidth={shape.stroke_width if shape.stroke else 0}]"
        )

    def write_text(self, text: Text) -> str:
        markup = self._write_markup(text)
        if not markup:
            return ""
        if text.align != "center":
            markup = (
                '<table border="0" cellspacing="0" cellpadding="0"><tr>'
                f'<td width="{text.box.width:.0f}" align="{text.align}">{markup}</td></tr></table>'
            )
        position = self._format_point(text.box.center)
        return (
            f'{text.id} [id={text.id} pos="{position}" fontsize={text.font_size} label=<{markup}>]'
        )

    def _write_markup(self, text: Text) -> str:
        runs = []
        for color, spans in groupby(text.spans, key=lambda span: span.color):
            if content := _escape_text("".join(span.text for span in spans)):
                if color in self._theme.italic_colors:
                    content = f"<i>{content}</i>"
                runs.append(f'<font color="{self.get_color(color)}">{content}</font>')
        return f"<b>{''.join(runs)}</b>" if text.is_bold and runs else "".join(runs)

    def write_curve(self, curve: Curve) -> str:
        positions = [self._format_point(point) for point in curve.points]
        direction, length = "none", 0.0
        if curve.end_tip is not None:
            direction, length = "forward", math.dist(curve.points[-1], curve.end_tip)
            positions.insert(0, f"e,{self._format_point(curve.end_tip)}")
        elif curve.start_tip is not None:
            direction, length = "back", math.dist(curve.points[0], curve.start_tip)
            positions.insert(0, f"s,{self._format_point(curve.start_tip)}")
        # Graphviz 2 draws the outline of an arrowhead past its tip.
        arrow_size = max(length - curve.stroke_width / 2, 0) / _GRAPHVIZ_ARROWHEAD_LENGTH
        return (
            f"{curve.source} -> {curve.target} "
            f'[id={curve.id} pos="{" ".join(positions)}" dir={direction} '
            f'color="{self.get_color(curve.stroke)}" penwidth={curve.stroke_width:.2f} '
            f"style={'dashed' if curve.is_dashed else 'solid'} arrowsize={arrow_size:.2f}]"
        )


def _escape_text(text: str) -> str:
    printable = "".join(each if each.isprintable() or each == "\u2003" else " " for each in text)
    if printable.startswith(" "):  # SVG drops a leading space
        printable = "\u00a0" + printable[1:]
    # Graphviz expands \N in HTML-like labels too, and version 2 rejects a lone ].
    return html.escape(printable).replace("\\", "\\\\").replace("]", "&#93;")
