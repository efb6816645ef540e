"""The textbook layout of a network: centered columns that fill the bounds, in a given order.

An edge without a label is straight. One with a label ends in a level run below it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from ..geometry import Direction, Layout, Point, Rect, Route, Size, make_polyline, make_smooth_path
from ..painting import SceneSizes
from ..scene import Scene, SceneEdge

MIN_NODE_GAP, MIN_COLUMN_GAP = 8, 36
_LANE_HEIGHT, _LABEL_CLEARANCE, _CORNER_CLEARANCE = 2, 3, 10
_LABEL_PITCH_FACTOR = 1.4  # so that a label is nearer to its own edge than to the one above
_ARROW_RUN, _FAN_WIDTH = 16, 30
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
    sizes = sizes.to_left_to_right(direction)
    bounds = bounds.transpose() if direction in ("TB", "BT") else bounds
    paths, stacks = _add_lanes(scene.edges, columns)
    incoming: dict[str, list[SceneEdge]] = defaultdict(list)
    for edge in scene.edges:
        incoming[edge.target].append(edge)
    labels = {
        id: Size(*map(max, zip(*(sizes.labels[edge.id] for edge in edges))))
        for id, edges in incoming.items()
    }
    heights = {id: size.height for id, size in sizes.nodes.items()}
    runs = dict.fromkeys(sizes.nodes, 0.0)  # the width of the labels before each node
    for id, label in labels.items():
        if label.width:
            span = _LABEL_PITCH_FACTOR * label.height * (len(incoming[id]) - 1)
            runs[id] = (
                label.width + _ARROW_RUN + _FAN_WIDTH * (span > heights[id] - _CORNER_CLEARANCE)
            )
            heights[id] = max(heights[id], span + label.height + 2 * _LABEL_CLEARANCE)
    column_runs = [max(runs[id] for id in column) for column in columns]
    widths = [max(sizes.nodes[id].width for id in column) for column in columns]
    widths = [max(width, sizes.nodes[id].width) for width, id in zip(widths, headings)] or widths
    top = max((sizes.nodes[id].height + MIN_NODE_GAP for id in headings), default=0)
    top += max((label.height for label in labels.values()), default=0) / 2
    slot_widths = [width + run for width, run in zip(widths, column_runs)]
    size, slots = _place_slots(stacks, slot_widths, heights, bounds, top, min_column_gap)

    circles = {node.id for node in scene.nodes if node.shape == "circle"}
    connected = {*(edge.source, edge.target) for edge in scene.edges}
    boxes = {}
    for column, width, run in zip(columns, widths, column_runs):
        for id in column:
            center = Point(slots[id].center.x + run / 2, slots[id].center.y)
            is_stretched = id in connected and id not in circles
            node_size = Size(width, sizes.nodes[id].height) if is_stretched else sizes.nodes[id]
            boxes[id] = Rect.from_center(center, node_size)
    for id, column in zip(headings, columns):
        boxes[id] = slots[column[0]]._replace(top=0, height=sizes.nodes[id].height)

    def get_port(id: str, neighbor: str, offset: float = 0) -> Point:
        """Return where the segment to `neighbor` meets `id`."""
        box, other = boxes.get(id, slots[id]), slots[neighbor]
        is_exit = other.left > box.left
        if id in circles:
            side = Point(other.left if is_exit else other.right, other.center.y)
            toward = boxes[neighbor].center if neighbor in circles else side
            return box.center.move_toward(toward, box.width / 2)
        return Point(box.right if is_exit else box.left, box.center.y + offset)

    routes = {}
    for id, edges in incoming.items():
        edges.sort(key=lambda edge: slots[paths[edge.id][-2]].top)
        box, label = boxes[id], labels[id]
        label_pitch = _LABEL_PITCH_FACTOR * label.height
        max_pitch = max(box.height - _CORNER_CLEARANCE, 0) / max(len(edges) - 1, 1)
        pitch = min(label_pitch or _MAX_PORT_PITCH, max_pitch)
        for index, edge in enumerate(edges):
            path, rank = paths[edge.id], index - (len(edges) - 1) / 2
            points = [*(get_port(a, b), get_port(b, a)) for a, b in pairwise(path)]
            points[-1], label_box = get_port(id, path[-2], rank * pitch), None
            if label.width:
                left, y = slots[id].left, box.center.y + rank * label_pitch
                label_box = Rect(left, y - _LABEL_CLEARANCE - label.height, *label)
                arrow_start = Point(box.left - _ARROW_RUN, points[-1].y)
                points[-1:-1] = Point(left, y), Point(label_box.right, y), arrow_start
            make_path = (
                make_polyline if len(points) == 2 and not any(runs.values()) else make_smooth_path
            )
            routes[edge.id] = Route(make_path(points), label_box)
    return Layout(size, boxes, routes).orient(direction)


def _add_lanes(
    edges: Sequence[SceneEdge], columns: Sequence[Sequence[str]]
) -> tuple[dict[str, list[str]], list[list[str]]]:
    """Return each edge's path, and `columns` with a lane for each source whose edges skip them."""
    depths = {id: depth for depth, column in enumerate(columns) for id in column}
    ranks = {id: index - (len(each) - 1) / 2 for each in columns for index, id in enumerate(each)}
    stacks, paths = [list(column) for column in columns], {}
    for edge in edges:
        skipped = range(depths[edge.source] + 1, depths[edge.target])
        lanes = [f"{edge.source} in {depth}" for depth in skipped]
        for depth, lane in zip(skipped, lanes):
            if lane not in ranks:
                ranks[lane] = ranks[edge.source] - 0.1
                stacks[depth].append(lane)
        paths[edge.id] = [edge.source, *lanes, edge.target]
    return paths, [sorted(stack, key=ranks.__getitem__) for stack in stacks]


def _place_slots(
    columns: Sequence[Sequence[str]],
    widths: Sequence[float],
    node_heights: Mapping[str, float],
    bounds: Size,
    top: float,
    min_column_gap: float,
) -> tuple[Size, dict[str, Rect]]:
    """Return the size of the layout, and a box of its column's width for each node and lane."""
    heights = [[node_heights.get(id, _LANE_HEIGHT) for id in column] for column in columns]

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
    for column, column_heights, column_width, left in zip(columns, heights, widths, lefts):
        free_height = height - top - sum(column_heights)
        gap = min(free_height / max(len(column) - 1, 1), _MAX_NODE_GAP)
        y = top + (free_height - gap * (len(column) - 1)) / 2
        for id, slot_height in zip(column, column_heights):
            slots[id] = Rect(left, y, column_width, slot_height)
            y += slot_height + gap
    return Size(width, height), slots
