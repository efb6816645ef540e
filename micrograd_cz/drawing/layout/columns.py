"""The textbook layout of a network: centered columns that fill the bounds, and straight edges."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from ..geometry import (
    Direction,
    Layout,
    Point,
    Rect,
    Route,
    Size,
    make_polyline,
    make_smooth_path,
)
from ..painting import SceneSizes
from ..scene import Scene
from .metrics import CORNER_CLEARANCE, Edge
from .ordering import LayeredGraph

MIN_NODE_GAP, MIN_COLUMN_GAP = 8, 36
_LANE_HEIGHT = 2
_PREFERRED_NODE_GAP, _PREFERRED_COLUMN_GAP = 34, 280
_PREFERRED_TOTAL_GAP = 560  # of all columns
_MAX_NODE_GAP, _MAX_COLUMN_GAP, _MAX_PORT_PITCH = 70, 620, 9


def compute_column_layout(
    scene: Scene,
    sizes: SceneSizes,
    bounds: Size,
    direction: Direction,
    columns: Sequence[Sequence[str]],
    headings: Sequence[str] = (),
    min_column_gap: float = MIN_COLUMN_GAP,
) -> Layout:
    """Lay out `scene` with the ids of `columns` in that order, each column below its heading.

    An edge that skips a column passes between its nodes.
    """
    if direction in ("TB", "BT"):
        sizes, bounds = sizes.transpose(), bounds.transpose()
    ids = [*column for column in columns]
    indices = {id: index for index, id in enumerate(ids)}
    edges = [Edge(indices[e.source], indices[e.target], Size(0, 0)) for e in scene.edges]
    graph = LayeredGraph([[indices[id] for id in each] for each in columns], edges, True)
    circles = {indices[node.id] for node in scene.nodes if node.shape == "circle"}
    widths = [max(sizes.nodes[id].width for id in column) for column in columns]
    widths = [max(width, sizes.nodes[id].width) for width, id in zip(widths, headings)] or widths
    top = max((sizes.nodes[id].height + MIN_NODE_GAP for id in headings), default=0)
    heights = [sizes.nodes[id].height for id in ids]
    size, slots = _place_vertices(graph, widths, heights, bounds, top, min_column_gap)
    boxes = {id: slots[index] for id, index in indices.items()}
    for id, index in indices.items():
        if index in circles or not (graph.sources[index] or graph.targets[index]):
            boxes[id] = Rect.from_center(slots[index].center, sizes.nodes[id])
    for id, column in zip(headings, graph.columns):
        boxes[id] = slots[column[0]]._replace(top=0, height=sizes.nodes[id].height)

    def get_port(vertex: int, neighbor: int) -> Point:
        """Return where the segment to `neighbor` meets `vertex`."""
        slot, other = slots[vertex], slots[neighbor]
        is_exit = other.left > slot.left
        if vertex in circles:
            side = Point(other.left if is_exit else other.right, other.center.y)
            toward = other.center if neighbor in circles else side
            return slot.center.move_toward(toward, boxes[ids[vertex]].width / 2)
        neighbors = graph.targets[vertex] if is_exit else graph.sources[vertex]
        offset = sum(slots[each].top < other.top for each in neighbors) - (len(neighbors) - 1) / 2
        usable_height = max(slot.height - 2 * CORNER_CLEARANCE, 0)
        pitch = min(usable_height / max(len(neighbors) - 1, 1), _MAX_PORT_PITCH)
        return Point(slot.right if is_exit else slot.left, slot.center.y + offset * pitch)

    routes = {}
    for scene_edge, edge in zip(scene.edges, edges):
        path = [*graph.get_edge_path(edge), edge.target]
        points = [*(get_port(a, b), get_port(b, a)) for a, b in pairwise(path)]
        make_path = make_polyline if len(path) == 2 else make_smooth_path
        routes[scene_edge.id] = Route(make_path(points))
    return Layout(size, boxes, routes).orient(direction)


def _place_vertices(
    graph: LayeredGraph,
    widths: Sequence[float],
    node_heights: Sequence[float],
    bounds: Size,
    top: float,
    min_column_gap: float,
) -> tuple[Size, dict[int, Rect]]:
    """Return the size of the layout, and a box of its column's width for each vertex."""
    heights = [
        [_LANE_HEIGHT if graph.is_dummy(vertex) else node_heights[vertex] for vertex in column]
        for column in graph.columns
    ]

    def measure_size(column_gap: float, node_gap: float) -> Size:
        height = max(sum(column) + node_gap * (len(column) - 1) for column in heights)
        return Size(sum(widths) + column_gap * (len(widths) - 1), top + height)

    # Grow toward the shape of the bounds, as far as the preferred gaps need and the scale allows.
    minimum = measure_size(min_column_gap, MIN_NODE_GAP)
    preferred = measure_size(
        min(_PREFERRED_COLUMN_GAP, _PREFERRED_TOTAL_GAP / (len(widths) - 1)), _PREFERRED_NODE_GAP
    )
    scale = max(preferred.compute_scale(bounds), min(minimum.compute_scale(bounds), 1))
    width = min(bounds.width / scale, measure_size(_MAX_COLUMN_GAP, 0).width)
    height = min(bounds.height / scale, measure_size(0, _MAX_NODE_GAP).height)
    column_gap = (width - sum(widths)) / (len(widths) - 1)

    slots = {}
    lefts = accumulate((each + column_gap for each in widths), initial=0.0)
    for column, column_heights, column_width, left in zip(graph.columns, heights, widths, lefts):
        spare_height = height - top - sum(column_heights)
        gap = min(spare_height / max(len(column) - 1, 1), _MAX_NODE_GAP)
        y = top + (spare_height - gap * (len(column) - 1)) / 2
        for vertex, vertex_height in zip(column, column_heights):
            slots[vertex] = Rect(left, y, column_width, vertex_height)
            y += vertex_height + gap
    return Size(width, height), slots
