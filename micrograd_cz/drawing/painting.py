"""How large a node or a label is, and the elements that draw it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from .elements import Curve, Element, Shape, Text
from .geometry import Point, Rect, Route, Size
from .scene import Callout, EdgeState, Line, NodeField, NodeState, Scene, SceneEdge, SceneNode, Span
from .text import LINE_HEIGHT, measure_line, measure_text
from .theme import Color

ARROWHEAD_LENGTH, HIGHLIGHTED_ARROWHEAD_LENGTH = 11, 13
_HIGHLIGHTED_WIDTH = 4.5
_PADDING_X, _PADDING_Y, _FIELD_GAP, _COLUMN_GAP, _STACK_OFFSET = 9, 3, 12, 24, 5
_MIN_NODE_WIDTH, _MIN_CIRCLE_DIAMETER = 44, 58


class _NodeStyle(NamedTuple):
    stroke: Color
    stroke_width: float
    header_fill: Color
    fill: Color
    is_dashed: bool = False


_NODE_STYLES: dict[NodeState, _NodeStyle] = {
    "plain": _NodeStyle("edge", 1.8, "header", "node"),
    "active": _NodeStyle("accent", 4, "active_header", "active_fill"),
    "involved": _NodeStyle("accent", 2.6, "active_fill", "node"),
    "muted": _NodeStyle("muted_edge", 1.8, "node", "node"),
    "truncated": _NodeStyle("edge", 1.8, "node", "node", is_dashed=True),
    "blocked": _NodeStyle("negative", 2.6, "header", "header", is_dashed=True),
}
_EDGE_COLORS: dict[EdgeState, Color] = {
    "plain": "edge",
    "muted": "muted_edge",
    "forward": "accent",
    "backward": "accent",
    "positive": "positive",
    "negative": "negative",
    "blocked": "muted_edge",
}


class SceneSizes(NamedTuple):
    """The size of each node and of each edge's label, by id."""

    nodes: dict[str, Size]
    labels: dict[str, Size]

    def transpose(self) -> SceneSizes:
        return SceneSizes(*({id: size.transpose() for id, size in each.items()} for each in self))


def measure_scenes(scenes: Iterable[Scene]) -> SceneSizes:
    """Return the largest size that each node and label has in any of `scenes`."""
    sizes = SceneSizes({}, {})
    for scene in scenes:
        for node in scene.nodes:
            size = measure_node(node)
            sizes.nodes[node.id] = Size(*map(max, size, sizes.nodes.get(node.id, size)))
        for edge in scene.edges:
            size = measure_label(edge.label)
            sizes.labels[edge.id] = Size(*map(max, size, sizes.labels.get(edge.id, size)))
    return sizes


def measure_node(node: SceneNode) -> Size:
    header = _measure_header(node)
    widths = _measure_columns(node)
    row_count = math.ceil(len(node.fields) / node.column_count)
    width, height = Size(
        sum(widths) + _COLUMN_GAP * max(len(widths) - 1, 0), LINE_HEIGHT * row_count
    )
    if node.is_inline and widths and node.header:
        width, height = header.width + _FIELD_GAP + width, max(header.height, height)
    else:
        width, height = max(header.width, width), header.height + height
    if node.shape == "text":
        return Size(width, height)
    if node.shape == "circle":
        diameter = max(math.hypot(width, 0.8 * height) + _PADDING_X, _MIN_CIRCLE_DIAMETER)
        return Size(diameter, diameter)
    offset = _STACK_OFFSET if node.shape == "stack" else 0
    width = max(width + 2 * _PADDING_X, _MIN_NODE_WIDTH)
    return Size(width + offset, height + 2 * _PADDING_Y + offset)


def measure_label(lines: Sequence[Line]) -> Size:
    return Size(max(map(measure_line, lines), default=0), LINE_HEIGHT * len(lines))


def measure_callout(callout: Callout) -> Size:
    width, height = measure_label(callout.lines)
    return Size(width + 14, height + 4) if callout.is_highlighted else Size(width + 6, height)


def _measure_header(node: SceneNode) -> Size:
    lines = node.header.splitlines()
    widths = [measure_text(line, is_bold=_has_bold_header(node)) for line in lines]
    return Size(max(widths, default=0), LINE_HEIGHT * len(lines))


def _measure_columns(node: SceneNode) -> list[float]:
    """Return the width of each column of fields. All numbers get the same share of it."""
    if node.column_count == 1 and node.fields:
        return [max(_measure_name(field) + measure_text(field.text) for field in node.fields)]
    number_width = max((measure_text(field.text) for field in node.fields), default=0)
    return [
        max(map(_measure_name, node.fields[column :: node.column_count])) + number_width
        for column in range(min(node.column_count, len(node.fields)))
    ]


def _measure_name(field: NodeField) -> float:
    return measure_text(field.name) + _FIELD_GAP if field.name else 0


def _has_bold_header(node: SceneNode) -> bool:
    return node.shape in ("box", "card", "stack")


def paint_node(node: SceneNode, box: Rect) -> Iterator[Element]:
    """Yield the elements of `node`. Its outline has the node's id, and the others extend that."""
    style = _NODE_STYLES[node.state]
    outline = Shape(node.id, box, "rounded", style.fill, *style[:2], style.is_dashed)
    if node.shape == "stack":
        box = Rect(box.left, box.top, box.width - _STACK_OFFSET, box.height - _STACK_OFFSET)
        back = box._replace(left=box.left + _STACK_OFFSET, top=box.top + _STACK_OFFSET)
        yield outline._replace(id=f"{node.id}_back", box=back, fill=style.header_fill)
        outline = outline._replace(box=box)
    header_rows, cells = _arrange_content(node, box)
    if node.shape == "text":
        yield Shape(node.id, box, "rectangle")
    elif node.shape == "circle":
        is_shaded = node.state in ("active", "involved")
        yield outline._replace(kind="ellipse", fill=style.header_fill if is_shaded else style.fill)
    elif node.shape in ("box", "stack") and header_rows and cells and not node.is_inline:
        yield Shape(f"{node.id}_fill", box, fill=style.fill)
        yield from _paint_header_band(node.id, box, header_rows[-1].bottom, style)
        yield outline._replace(fill=None)
    else:
        is_shaded = node.shape in ("box", "stack") and not cells
        yield outline._replace(fill=style.header_fill if is_shaded else style.fill)

    color: Color = "muted" if node.state == "muted" else "foreground"
    for index, (line, row) in enumerate(zip(node.header.splitlines(), header_rows)):
        yield Text(f"{node.id}_h{index}", row, [Span(line, color)], is_bold=_has_bold_header(node))
    for index, (field, cell) in enumerate(zip(node.fields, cells)):
        if field.is_highlighted:
            yield Shape(f"{node.id}_m{index}", cell.expand(5, -1.5), fill="active_header")
        if field.name and index % node.column_count:
            separator = cell._replace(left=cell.left - _COLUMN_GAP / 2, width=1).expand(0, -2)
            yield Shape(f"{node.id}_s{index}", separator, "rectangle", "muted_edge")
        if field.name:
            yield Text(f"{node.id}_k{index}", cell, [Span(field.name, field.color)], "left")
        number = [Span(field.text, field.color, field.source_step)]
        yield Text(f"{node.id}_f{index}", cell, number, "right" if field.name else "center")


def _arrange_content(node: SceneNode, box: Rect) -> tuple[list[Rect], list[Rect]]:
    """Return the box of each line of the header, and of each field."""
    area = box if node.shape == "text" else box.expand(-_PADDING_X, -_PADDING_Y)
    header = _measure_header(node)
    if not node.fields:
        header_box = Rect.from_center(area.center, header)
    elif node.is_inline and node.header:
        header_box = Rect(area.left, area.center.y - header.height / 2, *header)
        indent = header.width + _FIELD_GAP
        area = area._replace(left=area.left + indent, width=area.width - indent)
    else:
        header_box = area._replace(top=area.top - 1)
        area = area._replace(top=area.top + header.height, height=area.height - header.height)
    header_rows = [
        header_box._replace(top=header_box.top + LINE_HEIGHT * index, height=LINE_HEIGHT)
        for index in range(len(node.header.splitlines()))
    ]
    if not node.fields:
        return header_rows, []

    widths = _measure_columns(node)
    spare_width = area.width - sum(widths) - _COLUMN_GAP * (len(widths) - 1)
    widths = [width + spare_width / len(widths) for width in widths]
    lefts = list(accumulate((width + _COLUMN_GAP for width in widths), initial=area.left))
    pitch = area.height / math.ceil(len(node.fields) / node.column_count)
    positions = (divmod(index, node.column_count) for index in range(len(node.fields)))
    top = area.top + (pitch - LINE_HEIGHT) / 2
    cells = [Rect(lefts[j], top + pitch * i, widths[j], LINE_HEIGHT) for i, j in positions]
    return header_rows, cells


def _paint_header_band(id: str, box: Rect, bottom: float, style: _NodeStyle) -> Iterator[Shape]:
    """Yield a band with round top corners and square bottom ones."""
    height = bottom - box.top
    # Graphviz reduces the corner radius of a low shape, so the round part starts taller.
    yield Shape(f"{id}_cap", box._replace(height=height + 10), fill=style.header_fill)
    lower_half = Rect(box.left, box.top + height / 2, box.width, height / 2)
    yield Shape(f"{id}_band", lower_half, "rectangle", style.header_fill)
    yield Shape(f"{id}_mask", Rect(box.left, bottom, box.width, 11), "rectangle", style.fill)


def is_highlighted(edge: SceneEdge) -> bool:
    return edge.state in ("forward", "backward")


def paint_edge(edge: SceneEdge, route: Route) -> Curve:
    points, start_tip, end_tip = list(route.points), None, None
    length = HIGHLIGHTED_ARROWHEAD_LENGTH if is_highlighted(edge) else ARROWHEAD_LENGTH
    if edge.state == "backward":
        start_tip, points = points[0], _trim_end(points[::-1], length)[::-1]
    elif edge.has_arrowhead or edge.state == "forward":
        end_tip, points = points[-1], _trim_end(points, length)
    return Curve(
        edge.id,
        edge.source,
        edge.target,
        points,
        _EDGE_COLORS[edge.state],
        _HIGHLIGHTED_WIDTH if is_highlighted(edge) else edge.width,
        is_dashed=edge.state in ("negative", "blocked"),
        start_tip=start_tip,
        end_tip=end_tip,
    )


def _trim_end(points: Sequence[Point], length: float) -> list[Point]:
    """Shorten a path by `length` along its final direction, to leave space for an arrowhead."""
    tip = points[-1]
    kept = list(points)
    while len(kept) > 1 and math.dist(kept[-1], tip) <= length:
        kept.pop()
    return kept + [tip.move_toward(kept[-1], length)] * (len(points) - len(kept))


def paint_label(id: str, lines: Sequence[Line], area: Rect) -> Iterator[Text]:
    """Yield `lines` at the bottom of `area`, which is the side next to their edge."""
    size = measure_label(lines)
    box = Rect(area.center.x - size.width / 2, area.bottom - size.height, *size)
    for index, line in enumerate(lines):
        row = box._replace(top=box.top + LINE_HEIGHT * index, height=LINE_HEIGHT)
        yield Text(f"{id}_l{index}", row, line)


def paint_callout(callout: Callout, box: Rect) -> Iterator[Element]:
    id = f"{callout.anchor}_callout"
    if callout.is_highlighted:
        yield Shape(id, box, fill="active_fill", stroke="accent")
    else:
        yield Shape(id, box, fill="background")
    text_box = Rect.from_center(box.center, measure_label(callout.lines))
    yield from paint_label(id, callout.lines, text_box)
