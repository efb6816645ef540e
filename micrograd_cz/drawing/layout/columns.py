"""The textbook layout of a network: centered columns that fill the bounds, in a given order.

An edge without a label is straight. One with a label has a level run before its target. A node that
is in no column is attached to the other end of its only edge, as the 1 of a bias is. An edge within
the last column runs along its right side.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..geometry import Direction, Layout, Point, Rect, Route, Size, make_polyline, make_smooth_path
from ..painting import SceneSizes
from ..scene import Scene, SceneEdge

MIN_NODE_GAP, _PREFERRED_NODE_GAP, _MAX_NODE_GAP = 8, 30, 64
_LANE_HEIGHT, _LABEL_GAP, _LABEL_PADDING, _CLEARANCE, _CORNER_CLEARANCE = 16, 11, 6, 4, 12
_ARROW_LENGTH, _FAN_SLOPE, _PORT_PITCH, _SIDE_WIDTH = 26, 0.5, 9, 18


class ColumnGaps(NamedTuple):
    minimum: float
    preferred: float
    maximum: float
    last_fraction: float = 1  # of the others, for the gap before the last column


class _Column(NamedTuple):
    """The parts of a column, from left to right."""

    source_width: float  # of the attached nodes before it
    label: Size  # the largest on its incoming edges
    pitch: float  # between two level runs
    fan_width: float  # in which the level runs converge
    node_width: float
    target_width: float  # of the attached nodes after it, with their edges
    heading_width: float

    @property
    def axis(self) -> float:
        """The distance from the left side to the centers of the nodes."""
        before = self.source_width + self.label.width + self.fan_width
        return max(before + self.node_width / 2, self.heading_width / 2)

    @property
    def width(self) -> float:
        return self.axis + max(self.node_width / 2 + self.target_width, self.heading_width / 2)


class ColumnLayout:
    """Lays out `scene` with the ids of `columns` in that order, each column below its heading."""

    def __init__(
        self,
        scene: Scene,
        sizes: SceneSizes,
        direction: Direction,
        columns: Sequence[Sequence[str]],
        headings: Sequence[str],
        gaps: ColumnGaps,
    ) -> None:
        self._gaps, self._gap_count = gaps, len(columns) - 2 + gaps.last_fraction
        self._direction, self._ids, self._headings = direction, columns, headings
        self._sizes, self._label_sizes, _ = sizes.to_left_to_right(direction)
        self._depths = {id: depth for depth, column in enumerate(columns) for id in column}
        self._shapes = {node.id: node.shape for node in scene.nodes}
        self._incoming: dict[str, list[SceneEdge]] = defaultdict(list)
        self._attached_targets: dict[str, SceneEdge] = {}
        self._side_edges: list[SceneEdge] = []
        for edge in scene.edges:
            if edge.target not in self._depths:
                self._attached_targets[edge.source] = edge
            elif self._depths.get(edge.source) == self._depths[edge.target]:
                self._side_edges.append(edge)
            else:
                self._incoming[edge.target].append(edge)
        self._stacks, self._paths = _add_lanes(scene.edges, columns, self._depths)
        self._columns = [self._measure_column(depth) for depth in range(len(columns))]
        self._heights = {
            id: max(self._sizes[id].height, self._columns[depth].pitch * len(self._incoming[id]))
            for id, depth in self._depths.items()
        }
        self._top = max((self._sizes[id].height + MIN_NODE_GAP for id in headings), default=0)
        # A label of several lines is half above its run and half below. Any other is above it.
        self._is_split = direction in ("LR", "RL") and any(len(e.label) > 1 for e in scene.edges)
        self._top += 0 if self._is_split else max(each.label.height for each in self._columns) / 2

    def _measure_column(self, depth: int) -> _Column:
        ids, sizes = self._ids[depth], self._sizes
        edges = [*self._incoming[id] for id in ids]
        label = Size(*map(max, zip((0, 0), *(self._label_sizes[edge.id] for edge in edges))))
        sources = [
            sizes[e.source].width + _CLEARANCE for e in edges if e.source not in self._depths
        ]
        targets = [sizes[e.target].width for id in ids if (e := self._attached_targets.get(id))]
        side_width = _SIDE_WIDTH if any(edge.target in ids for edge in self._side_edges) else 0
        pitch = label.height and label.height + _LABEL_GAP
        overhang = max(pitch * (len(self._incoming[id]) - 1) - sizes[id].height for id in ids) / 2
        return _Column(
            max(sources, default=0),
            label._replace(width=label.width and label.width + 2 * _LABEL_PADDING),
            pitch,
            _ARROW_LENGTH + _FAN_SLOPE * max(overhang, 0) if sources or pitch else 0,
            max(sizes[id].width for id in ids),
            max((_ARROW_LENGTH + _CLEARANCE + width for width in targets), default=side_width),
            sizes[self._headings[depth]].width if depth < len(self._headings) else 0,
        )

    def _get_heights(self, stack: Sequence[str]) -> list[float]:
        return [self._heights.get(id, _LANE_HEIGHT) for id in stack]

    def measure(self, column_gap: float, node_gap: float = MIN_NODE_GAP) -> Size:
        """Return the size of the layout from left to right, with these gaps."""
        width = sum(column.width for column in self._columns) + column_gap * self._gap_count
        height = max(sum(self._get_heights(each)) + node_gap * len(each) for each in self._stacks)
        return Size(width, self._top + height - node_gap)

    def arrange(self, bounds: Size) -> Layout:
        """Grow toward the shape of `bounds`, as far as the preferred gaps need and text allows."""
        bounds = bounds.transpose() if self._direction in ("TB", "BT") else bounds
        scale = max(
            self.measure(self._gaps.preferred, _PREFERRED_NODE_GAP).compute_scale(bounds),
            min(self.measure(self._gaps.minimum).compute_scale(bounds), 1),
        )
        largest = self.measure(self._gaps.maximum, _MAX_NODE_GAP)
        size = Size(*(min(side / scale, limit) for side, limit in zip(bounds, largest)))
        slots = self._place_slots(size)
        boxes = {id: self._place_node(id, slots[id]) for id in self._depths}
        for id, column in zip(self._headings, self._ids):
            center = Point(boxes[column[0]].center.x, self._sizes[id].height / 2)
            boxes[id] = Rect.from_center(center, self._sizes[id])
        routes: dict[str, Route] = {}
        for id in self._depths:
            routes |= self._route_edges(id, slots, boxes)
        for edge in self._side_edges:
            ends = [Point(boxes[id].right, boxes[id].center.y) for id in (edge.source, edge.target)]
            corners = (Point(size.width, end.y) for end in ends)
            routes[edge.id] = Route(make_polyline([ends[0], *corners, ends[1]]))
        return Layout(size, boxes, routes).orient(self._direction)

    def _place_slots(self, size: Size) -> dict[str, Rect]:
        """Return a box of its column's width for each node and lane."""
        column_gap = (size.width - self.measure(0).width) / self._gap_count
        lefts = [*accumulate((each.width + column_gap for each in self._columns[:-2]), initial=0.0)]
        lefts.append(size.width - self._columns[-1].width)
        slots = {}
        for stack, column, left in zip(self._stacks, self._columns, lefts):
            heights = self._get_heights(stack)
            free_height = size.height - self._top - sum(heights)
            gap = min(free_height / max(len(stack) - 1, 1), _MAX_NODE_GAP)
            y = self._top + (free_height - gap * (len(stack) - 1)) / 2
            for id, height in zip(stack, heights):
                slots[id] = Rect(left, y, column.width, height)
                y += height + gap
        _straighten_lanes(self._paths, self._stacks, slots)
        return slots

    def _place_node(self, id: str, slot: Rect) -> Rect:
        column, size = self._columns[self._depths[id]], self._sizes[id]
        if self._shapes[id] == "box" and (self._incoming[id] or self._depths[id] == 0):
            size = size._replace(width=column.node_width)
        return Rect.from_center(Point(slot.left + column.axis, slot.center.y), size)

    def _get_port(self, id: str, box: Rect, toward: Point, offset: float = 0) -> Point:
        if self._shapes.get(id) == "circle":
            return box.center.move_toward(toward, box.width / 2)
        box = box.expand(_CLEARANCE, 0) if self._shapes.get(id) == "text" else box
        return Point(box.right if toward.x > box.center.x else box.left, box.center.y + offset)

    def _route_edges(
        self, id: str, slots: Mapping[str, Rect], boxes: dict[str, Rect]
    ) -> dict[str, Route]:
        """Return the routes that end at `id` or are attached to it. Add the attached boxes."""
        box, column, routes = boxes[id], self._columns[self._depths[id]], {}
        if tail := self._attached_targets.get(id):
            end, size = Point(box.right + _ARROW_LENGTH, box.center.y), self._sizes[tail.target]
            boxes[tail.target] = Rect(end.x + _CLEARANCE, end.y - size.height / 2, *size)
            routes[tail.id] = Route(make_polyline([Point(box.right, end.y), end]))

        def get_source_top(edge: SceneEdge) -> float:
            return slots[self._paths[edge.id][-1]].top if edge.id in self._paths else -1

        edges = sorted(self._incoming[id], key=get_source_top)
        max_pitch = max(box.height - 2 * _CORNER_CLEARANCE, 0) / max(len(edges) - 1, 1)
        port_pitch = min(column.pitch or _PORT_PITCH, max_pitch)
        run_end_x = box.center.x - column.node_width / 2 - column.fan_width
        for index, edge in enumerate(edges):
            rank = index - (len(edges) - 1) / 2
            y = box.center.y + rank * column.pitch
            run_start, run_end = Point(run_end_x - column.label.width, y), Point(run_end_x, y)
            if edge.id in self._paths:
                points = self._trace_path(edge, slots, boxes, column.pitch > 0)
                points += [Point(slots[id].left, y)] if column.pitch else []
            else:
                size = self._sizes[edge.source]
                left = run_start.x - _CLEARANCE - size.width
                boxes[edge.source], points = Rect(left, y - size.height / 2, *size), [run_start]
            if column.pitch:
                bend = Point(run_end_x + column.fan_width / 2, y)
                fan = [bend, bend, self._get_port(id, box, bend, rank * port_pitch)]
                label_box = self._place_label(edge, run_start, column.label.width)
                routes[edge.id] = Route([*make_smooth_path([*points, run_end]), *fan], label_box)
            else:
                points.append(self._get_port(id, box, points[-1], rank * port_pitch))
                make_path = make_polyline if len(points) == 2 else make_smooth_path
                routes[edge.id] = Route(make_path(points))
        return routes

    def _trace_path(
        self, edge: SceneEdge, slots: Mapping[str, Rect], boxes: Mapping[str, Rect], is_level: bool
    ) -> list[Point]:
        """Return where `edge` leaves its source, and both ends of each of its lanes."""
        box, lanes = boxes[edge.source], [slots[id] for id in self._paths[edge.id][1:]]
        toward = Point(box.right, box.center.y) if is_level or lanes else boxes[edge.target].center
        ends = (Point(x, lane.center.y) for lane in lanes for x in (lane.left, lane.right))
        return [self._get_port(edge.source, box, toward), *ends]

    def _place_label(self, edge: SceneEdge, run_start: Point, width: float) -> Rect:
        height = self._label_sizes[edge.id].height
        rise = height / 2 if self._is_split else height + _LABEL_GAP / 4
        return Rect(run_start.x, run_start.y - rise, width, height)


def _add_lanes(
    edges: Sequence[SceneEdge], columns: Sequence[Sequence[str]], depths: Mapping[str, int]
) -> tuple[list[list[str]], dict[str, list[str]]]:
    """Return `columns` with a lane for each source whose edges skip them, and each edge's path.

    A path is the edge's source and its lanes.
    """
    ranks = {id: index - (len(each) - 1) / 2 for each in columns for index, id in enumerate(each)}
    stacks, paths = [list(column) for column in columns], {}
    for edge in (each for each in edges if each.source in depths and each.target in depths):
        skipped = range(depths[edge.source] + 1, depths[edge.target])
        lanes = [f"{edge.source} in {depth}" for depth in skipped]
        for depth, lane in zip(skipped, lanes):
            if lane not in ranks:
                ranks[lane] = ranks[edge.source] - 0.1
                stacks[depth].append(lane)
        paths[edge.id] = [edge.source, *lanes]
    return [sorted(stack, key=ranks.__getitem__) for stack in stacks], paths


def _straighten_lanes(
    paths: Mapping[str, Sequence[str]], stacks: Sequence[Sequence[str]], slots: dict[str, Rect]
) -> None:
    """Give one level to the lanes of a path that are all first, or all last, in their columns."""
    for index, select in ((0, min), (-1, max)):
        outer_ids = {stack[index] for stack in stacks}
        for _, *lanes in paths.values():
            if lanes and outer_ids.issuperset(lanes):
                top = select(slots[id].top for id in lanes)
                slots |= {id: slots[id]._replace(top=top) for id in lanes}
