"""How large a node or a label is, and the elements that draw it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from .elements import STROKE_WIDTH, Alignment, Curve, Element, Shape, TextBox
from .geometry import Direction, Point, Rect, Size, to_left_to_right
from .scene import (
    Callout,
    EdgeState,
    FieldSide,
    NodeField,
    NodeGroup,
    NodeShape,
    NodeState,
    Scene,
    SceneEdge,
    SceneNode,
)
from .text import EQUALS, FILL, Spans, measure_blocks, measure_lines
from .theme import Color

LINE_HEIGHT = 25  # of a box's field
GROUP_TITLE_HEIGHT = 26
GROUP_MARGIN = Rect(0, -GROUP_TITLE_HEIGHT, 0, GROUP_TITLE_HEIGHT).expand(8, 8)  # around a point
_TABLE_SHAPES = ("box", "stack")
_ARROWHEAD_LENGTH, _HIGHLIGHTED_ARROWHEAD_LENGTH, _HIGHLIGHTED_WIDTH = 10, 14, 3.4
_PADDING_X, _PADDING_Y, _FIELD_GAP, _COLUMN_GAP, _STACK_OFFSET = 9, 4, 14, 22, 5
_GATE_DIAMETER, _CIRCLE_DIAMETER = 36, 54
_SIDE_GAP, _LINE_CLEARANCE = 6, 1.5  # around the fields of a gate
_ARROWHEAD_PITCH, _MAX_GATE_SIDE = 9, 110  # a gate grows with the number of its inputs


class _NodeStyle(NamedTuple):
    stroke: Color
    stroke_width: float
    shade: Color | None = None  # replaces the fill of a header, a gate or a leaf
    fill: Color = "node"
    is_dashed: bool = False


_NODE_STYLES: dict[NodeState, _NodeStyle] = {
    "plain": _NodeStyle("edge", STROKE_WIDTH),
    "active": _NodeStyle("accent", 3, "active_header", "active_fill"),
    "involved": _NodeStyle("accent", 2.2, "active_fill"),
    "muted": _NodeStyle("muted_edge", STROKE_WIDTH, "node"),
    "truncated": _NodeStyle("edge", STROKE_WIDTH, "node", is_dashed=True),
    "blocked": _NodeStyle("negative", 2.2, "header", "header", is_dashed=True),
    "marked": _NodeStyle("alert", 3),
}
_SHADES: dict[str, Color] = {"leaf": "node", "circle": "node", "shared": "shared"}
_RADII = {"gate": _GATE_DIAMETER / 2, "circle": math.inf}
_ALIGNMENTS: dict[FieldSide, Alignment] = {"left": "right", "right": "left"}
EDGE_COLORS: dict[EdgeState, Color] = {
    "plain": "edge",
    "muted": "muted_edge",
    "forward": "accent",
    "backward": "accent",
    "positive": "positive",
    "negative": "negative",
    "blocked": "muted_edge",
}


class SceneSizes(NamedTuple):
    """By id: each node's outline, each edge's label, and each node with all its text."""

    nodes: dict[str, Size]
    labels: dict[str, Size]
    extents: dict[str, Rect]  # relative to the center of the outline

    def to_left_to_right(self, direction: Direction) -> SceneSizes:
        """Return the sizes for a layout that `Layout.orient` then turns into `direction`."""
        if direction == "LR":
            return self
        extents = {id: to_left_to_right(box, direction) for id, box in self.extents.items()}
        if direction == "RL":
            return self._replace(extents=extents)
        nodes, labels = ({id: size.transpose() for id, size in each.items()} for each in self[:2])
        return SceneSizes(nodes, labels, extents)


def measure_scenes(scenes: Sequence[Scene]) -> SceneSizes:
    """Return the largest size that each node and label has in any of `scenes`."""
    nodes = [*scene.nodes for scene in scenes]
    edges = [*scene.edges for scene in scenes]
    blocks = [edge.label for edge in edges] + [*_list_text_blocks(node) for node in nodes]
    sizes = SceneSizes({}, {}, {})
    for edge, size in zip(edges, measure_blocks(blocks)):  # one call also fills the cache for nodes
        sizes.labels[edge.id] = Size(*map(max, size, sizes.labels.get(edge.id, size)))
    input_counts = Counter(edge.target for edge in scenes[0].edges)
    for node in nodes:
        size = measure_node(node)
        if node.shape == "gate":
            min_side = min(_ARROWHEAD_PITCH * (input_counts[node.id] + 1), _MAX_GATE_SIDE)
            size = Size(*(max(side, min_side) for side in size))
        sizes.nodes[node.id] = Size(*map(max, size, sizes.nodes.get(node.id, size)))
        outline = Rect.from_center(Point(0, 0), size)
        texts = (text.box for text in arrange_outer_fields(node, outline))
        sizes.extents[node.id] = Rect.enclose(
            [sizes.extents.get(node.id, outline), outline, *texts]
        )
    for group in scenes[0].groups:  # the frame is as wide as its title, since a member is
        id, [title] = group.node_ids[0], measure_lines([group.title])
        padding = max(title.width - sizes.extents[id].width, 0) / 2
        sizes.extents[id] = sizes.extents[id].expand(padding, 0)
    return sizes


def _list_text_blocks(node: SceneNode) -> list[Sequence[Spans]]:
    if node.shape not in _TABLE_SHAPES:
        return [node.header, *([line] for lines in _list_outer_lines(node) for line in lines)]
    return [node.header, *([spans] for field in node.fields for spans in field)]


def to_equation(field: NodeField) -> Spans:
    """Return `field` as the line "name = numbers", or only its numbers if it has no name."""
    if not field.name:
        return tuple(field.numbers)
    return *field.name, EQUALS._replace(color=field.name[-1].color), *field.numbers


def measure_node(node: SceneNode) -> Size:
    """Return the size of the outline."""
    [(width, height)] = measure_blocks([node.header])
    if node.shape in ("gate", "leaf", "shared"):
        padding = _PADDING_X * (2.4 if node.shape == "gate" else 1.6)
        height = max(height + 2 * _PADDING_Y, _GATE_DIAMETER)
        return Size(max(width + padding, _GATE_DIAMETER), height)
    if node.shape == "circle":
        diameter = max(math.hypot(width, height) + _PADDING_X, _CIRCLE_DIAMETER)
        return Size(diameter, diameter)
    if node.shape == "text":
        return Size(width, height)
    widths = _measure_columns(node)
    width = max(width, sum(widths) + _COLUMN_GAP * (len(widths) - 1))
    height += 2 * _PADDING_Y if node.header else 0
    if node.fields:
        names = measure_lines([field.name for field in node.fields])
        pitch = max(LINE_HEIGHT, *(name.height + 1 for name in names))
        height += pitch * math.ceil(len(node.fields) / node.column_count) + _PADDING_Y
    offset = _STACK_OFFSET if node.shape == "stack" else 0
    return Size(width + 2 * _PADDING_X + offset, height + offset)


def _measure_columns(node: SceneNode) -> list[float]:
    """Return the width of each column of a box's fields. All numbers get the same width."""
    names = measure_lines([field.name for field in node.fields])
    name_widths = [name.width and name.width + _FIELD_GAP for name in names]
    numbers = [size.width for size in measure_lines([field.numbers for field in node.fields])]
    if node.column_count == 1:
        return [max(map(sum, zip(name_widths, numbers)), default=0)]
    columns = range(min(node.column_count, len(node.fields)))
    return [max(name_widths[j :: node.column_count]) + max(numbers) for j in columns]


def _list_outer_lines(node: SceneNode) -> tuple[tuple[Spans, ...], tuple[Spans, ...]]:
    """Return the lines above a gate or a leaf, and those below it."""
    if node.shape in _TABLE_SHAPES or not node.fields:
        return (), ()
    first, *others = node.fields
    is_split = node.field_side == "narrow" and first.name
    above = tuple(map(tuple, first)) if is_split else (to_equation(first),)
    return above, tuple(map(to_equation, others))


def arrange_outer_fields(node: SceneNode, outline: Rect) -> Sequence[TextBox]:
    """Return the fields of a gate or a leaf, each in a box of its own size."""
    return _arrange_lines(*_list_outer_lines(node), node.field_side, outline)


@lru_cache(maxsize=4096)  # a step changes few nodes
def _arrange_lines(
    above: tuple[Spans, ...], below: tuple[Spans, ...], side: FieldSide, outline: Rect
) -> Sequence[TextBox]:
    sizes, align, texts = measure_lines(above + below), _ALIGNMENTS.get(side, "center"), []
    between = outline if align == "center" else outline.expand(_SIDE_GAP, -outline.height / 2)
    top = between.top - _LINE_CLEARANCE - sum(size.height for size in sizes[: len(above)])
    for index, (line, (width, height)) in enumerate(zip(above + below, sizes)):
        if index == len(above):
            top = between.bottom + _LINE_CLEARANCE * (3 if height > LINE_HEIGHT else 1.5)
        lefts = {"left": between.right, "right": between.left - width}
        left = lefts.get(align, between.center.x - width / 2)
        texts.append(TextBox(Rect(left, top, width, height), (line,), align))
        top += height
    return texts


def paint_node(node: SceneNode, box: Rect) -> Iterator[Element]:
    style = _NODE_STYLES[node.state]
    shade = style.shade or _SHADES.get(node.shape, "header")
    outline = Shape(box, shade, style.stroke, style.stroke_width, is_dashed=style.is_dashed)
    header = tuple(map(tuple, node.header))
    if node.state == "muted":
        header = tuple(tuple(span._replace(color="muted") for span in line) for line in header)
    if node.shape == "stack":
        box = Rect(box.left, box.top, box.width - _STACK_OFFSET, box.height - _STACK_OFFSET)
        yield outline._replace(box=box.translate(_STACK_OFFSET, _STACK_OFFSET))
    if node.shape in _TABLE_SHAPES and node.fields:
        yield from _paint_box(node, outline._replace(box=box, fill=style.fill), shade)
        return
    if node.shape != "text":
        yield outline._replace(box=box, radius=_RADII.get(node.shape, outline.radius))
    yield TextBox(box, header)
    yield from arrange_outer_fields(node, box)


def _paint_box(node: SceneNode, outline: Shape, shade: Color) -> Iterator[Element]:
    """Yield a shaded header, and under it the grid of fields."""
    box, top = outline.box, outline.box.top
    yield outline._replace(stroke=None)
    if node.header:
        band = box._replace(height=measure_blocks([node.header])[0].height + 2 * _PADDING_Y)
        yield Shape(band, shade)
        yield Shape(band._replace(top=band.center.y, height=band.height / 2), shade, radius=0)
        yield TextBox(band, tuple(map(tuple, node.header)))
        top = band.bottom

    widths = _measure_columns(node)
    free_width = box.width - 2 * _PADDING_X - sum(widths) - _COLUMN_GAP * (len(widths) - 1)
    widths = [width + free_width / len(widths) for width in widths]
    lefts = list(accumulate((each + _COLUMN_GAP for each in widths), initial=box.left + _PADDING_X))
    pitch = (box.bottom - top - _PADDING_Y) / math.ceil(len(node.fields) / node.column_count)
    for index, field in enumerate(node.fields):
        row, column = divmod(index, node.column_count)
        cell = Rect(lefts[column], top + _PADDING_Y / 2 + pitch * row, widths[column], pitch)
        if any(span.is_used for span in field.numbers):
            yield Shape(cell.expand(5, -0.5), "active_header", radius=4)
        if column and field.name:
            separator = cell._replace(left=cell.left - _COLUMN_GAP / 2, width=1)
            yield Shape(separator.expand(0, -3), "muted_edge", radius=0)
        line = (*field.name, FILL, *field.numbers) if field.name else tuple(field.numbers)
        yield TextBox(cell, (line,))
    yield outline._replace(fill=None)


def find_outline_x(shape: NodeShape, box: Rect, y: float) -> float:
    """Return where the level `y` meets the left side of a node's outline."""
    radius = min(_RADII.get(shape, 0), box.height / 2)
    rise = max(abs(y - box.center.y) - (box.height / 2 - radius), 0)
    return box.left + radius - math.sqrt(max(radius**2 - rise**2, 0))


def paint_group(group: NodeGroup, box: Rect) -> tuple[Element, ...]:
    """Return the frame of `group`, and its title on a panel that covers any edge."""
    [size] = measure_lines([group.title])
    title_box = Rect(box.left - GROUP_MARGIN.left, box.top + 4, *size)
    frame = Shape(box, None, "muted_edge", radius=10)
    return frame, Shape(title_box, "background", radius=0), TextBox(title_box, (group.title,))


def paint_edge(edge: SceneEdge, points: Sequence[Point]) -> Curve:
    start_tip = end_tip = None
    length = _HIGHLIGHTED_ARROWHEAD_LENGTH if edge.is_highlighted else _ARROWHEAD_LENGTH
    if edge.state == "backward":
        start_tip, points = points[0], _trim_end(points[::-1], length)[::-1]
    elif edge.has_arrowhead or edge.state == "forward":
        end_tip, points = points[-1], _trim_end(points, length)
    width = _HIGHLIGHTED_WIDTH if edge.is_highlighted else edge.width
    is_dashed = edge.state in ("negative", "blocked")
    return Curve(tuple(points), EDGE_COLORS[edge.state], width, is_dashed, start_tip, end_tip)


def _trim_end(points: Sequence[Point], length: float) -> list[Point]:
    """Shorten a path by `length` along its final direction, to leave space for an arrowhead."""
    tip = points[-1]
    kept = list(points)
    while len(kept) > 1 and math.dist(kept[-1], tip) <= length:
        kept.pop()
    return kept + [tip.move_toward(kept[-1], length)] * (len(points) - len(kept))


def paint_label(lines: Iterable[Spans], area: Rect) -> TextBox:
    """Return `lines` at the bottom of `area`, which is the side next to their edge."""
    lines = tuple(map(tuple, lines))
    [size] = measure_blocks([lines])
    return TextBox(Rect(area.center.x - size.width / 2, area.bottom - size.height, *size), lines)


def measure_callout(callout: Callout) -> Size:
    [(width, height)] = measure_blocks([callout.lines])
    return Size(width + 12, height + 6) if callout.is_highlighted else Size(width + 6, height + 2)


def paint_callout(callout: Callout, box: Rect) -> tuple[Element, ...]:
    is_highlighted = callout.is_highlighted
    panel = Shape(box, "active_fill", "accent") if is_highlighted else Shape(box, "background")
    return panel, TextBox(box, tuple(map(tuple, callout.lines)))
