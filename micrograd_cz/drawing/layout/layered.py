"""The layout of any acyclic graph: ranks, crossing reduction, coordinates and edge routes.

Graphviz's own layered layout neither wraps a long graph nor keeps edges off labels.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

from ..geometry import (
    Direction,
    Layout,
    Point,
    Rect,
    Route,
    Size,
    make_rounded_path,
    make_smooth_path,
)
from ..painting import SceneSizes
from ..scene import Scene
from .coordinates import Segment, assign_coordinates
from .metrics import (
    ARROW_ZONE,
    CORNER_CLEARANCE,
    LABEL_CLEARANCE,
    LANE_PITCH,
    Edge,
    NodeMetrics,
    compute_node_metrics,
)
from .ordering import LayeredGraph
from .wrapping import ROW_GAP, Plan, measure_row, measure_turn, select_plan

# Where the bounds have the space: the gap between columns, and the space added around a node.
_GRAPH_SPACING, _NETWORK_SPACING = Size(60, 36), Size(480, 90)
_MIN_SPACIOUS_SCALE = 1.15  # a picture with larger text than this trades some for space
_SNAP_TOLERANCE = 3  # an edge that would rise by less stays horizontal
_MIN_STRETCHED_FRACTION = 0.72  # a node of at least this share of its column's width fills it
_LANE_WEIGHT, _CHAIN_WEIGHT, _LEAF_WEIGHT = 8.0, 4.0, 0.3


def compute_layered_layout(
    scene: Scene,
    sizes: SceneSizes,
    bounds: Size,
    direction: Direction,
    columns: Sequence[Sequence[str]] | None = None,
    max_wrapped_lines: float = math.inf,
) -> Layout:
    """Lay out `scene`, whose nodes are in topological order, so that it best fits `bounds`.

    `columns` fixes the ids of the nodes in each column, and their order. A row ends only where at
    most `max_wrapped_lines` lines continue into the next.
    """
    if direction in ("TB", "BT"):
        sizes, bounds = sizes.transpose(), bounds.transpose()
    indices = {node.id: index for index, node in enumerate(scene.nodes)}
    edges = [Edge(indices[e.source], indices[e.target], sizes.labels[e.id]) for e in scene.edges]
    fixed_columns = None if columns is None else [[indices[id] for id in ids] for ids in columns]
    metrics = compute_node_metrics([sizes.nodes[id] for id in indices], edges)
    plan = select_plan(metrics, edges, bounds, fixed_columns, max_wrapped_lines)
    builder = _LayoutBuilder(plan, metrics, edges, bounds, has_fixed_columns=columns is not None)
    boxes = {id: builder.boxes[index] for id, index in indices.items()}
    routes = {edge.id: builder.route_edge(index) for index, edge in enumerate(scene.edges)}
    return Layout(builder.size, boxes, routes).orient(direction)


class _LayoutBuilder:
    def __init__(
        self,
        plan: Plan,
        metrics: Sequence[NodeMetrics],
        edges: Sequence[Edge],
        bounds: Size,
        has_fixed_columns: bool,
    ) -> None:
        self._plan, self._metrics, self._edges = plan, metrics, edges
        self._has_fixed_columns = has_fixed_columns
        self._spacing = _NETWORK_SPACING if has_fixed_columns else _GRAPH_SPACING
        columns = [column.nodes for column in plan.columns]
        self._graph = LayeredGraph(columns, edges, has_fixed_order=self._has_fixed_columns)
        self._indices = {v: i for column in self._graph.columns for i, v in enumerate(column)}
        self._ports = self._assign_ports()
        self._segments = self._make_segments()

        self.boxes: dict[int, Rect] = {}
        self._y: dict[int, float] = {}
        self._entry_y: dict[int, float] = {}  # where a row's last vertices enter the next row
        self._channel_tops: dict[int, float] = {}  # by the rank of a row's last column
        self._bends: dict[int, tuple[float, float]] = {}  # the x range of the zone before a rank
        self._rights: dict[int, float] = {}  # the right side of each column

        # Space that is free: the picture has the same scale on a slide with it as without it.
        scale = plan.size.compute_scale(bounds)
        free = Size(bounds.width / scale, bounds.height / scale)
        if scale > _MIN_SPACIOUS_SCALE:
            free = Size(*(side * min(1.12, scale / _MIN_SPACIOUS_SCALE) for side in free))
        spare_height = (free.height - plan.size.height) / len(plan.rows)
        width = top = 0.0
        for row in plan.rows:
            top = self._place_vertically(row, top, spare_height)
            width = max(width, self._place_horizontally(row, free.width))
        self.size = Size(width, top)

    def _assign_ports(self) -> list[float]:
        """Return each edge's position among the edges into its target, centered on 0."""
        incoming: list[list[int]] = [[] for _ in self._metrics]
        for index, edge in enumerate(self._edges):
            incoming[edge.target].append(index)
        ports = [0.0] * len(self._edges)
        for indices in incoming:
            indices.sort(key=lambda i: self._indices[self._graph.get_edge_path(self._edges[i])[-1]])
            for position, index in enumerate(indices):
                ports[index] = position - (len(indices) - 1) / 2
        return ports

    def _make_segments(self) -> list[list[Segment]]:
        """Return the segments that end in each column."""
        graph = self._graph
        segments: list[list[Segment]] = [[] for _ in graph.columns]
        for vertex in range(graph.node_count, len(graph.sources)):
            source = graph.sources[vertex][0]
            weight = _LANE_WEIGHT if graph.is_dummy(source) else 1.0
            segments[graph.ranks[vertex]].append(Segment(source, vertex, 0, weight))
        for edge, port in zip(self._edges, self._ports):
            source = graph.get_edge_path(edge)[-1]
            offset, weight = port * self._metrics[edge.target].label_pitch, 1.0
            computed = [each for each in graph.sources[edge.target] if self._is_computed(each)]
            if computed == [source] and abs(offset) <= self._get_exit_range(source):
                offset, weight = 0, _CHAIN_WEIGHT
            elif computed and not graph.sources[source]:
                weight = _LEAF_WEIGHT
            segments[graph.ranks[edge.target]].append(Segment(source, edge.target, offset, weight))
        return segments

    def _is_computed(self, vertex: int) -> bool:
        return not self._graph.is_dummy(vertex) and bool(self._graph.sources[vertex])

    def _get_exit_range(self, vertex: int) -> float:
        """Return how far from the center of `vertex` an edge may leave it."""
        if self._graph.is_dummy(vertex):
            return 0
        return max(self._metrics[vertex].size.height / 2 - CORNER_CLEARANCE, 0)

    def _place_vertically(self, row: range, top: float, spare_height: float) -> float:
        """Set the y of the vertices of `row`, and return the top of the next row."""
        graph, plan = self._graph, self._plan
        columns = graph.columns[max(row.start - 1, 0) : row.stop]
        entries = columns[0] if row.start else []
        extents = dict.fromkeys((*column for column in columns), (LANE_PITCH / 2, LANE_PITCH / 2))
        max_height = max(plan.columns[rank].height for rank in row) + max(spare_height, 0)
        for column in (plan.columns[rank] for rank in row):
            padding = (
                min((max_height - column.height) / len(column.nodes), self._spacing.height) / 2
            )
            for node in column.nodes:
                above, below = self._metrics[node].above, self._metrics[node].below
                is_connected = graph.sources[node] or graph.targets[node]
                extents[node] = (
                    (above + padding, below + padding) if is_connected else (above, below)
                )
        segments = [*self._segments[rank] for rank in row]
        if row.start:  # a line from the previous row can enter at its port's height
            segments = [s._replace(weight=0.5) if s.source in entries else s for s in segments]
        tallest = max(sum(sum(extents[vertex]) for vertex in column) for column in columns)
        y = assign_coordinates(columns, extents, segments, max(tallest, max_height))
        if len(plan.rows) == 1:  # the margin of the figure replaces the outer padding
            extents |= {node: (each.above, each.below) for node, each in enumerate(self._metrics)}
        top -= min(y[vertex] - extents[vertex][0] for vertex in y)
        bottom = top + max(y[vertex] + extents[vertex][1] for vertex in y)
        self._entry_y |= {vertex: top + y.pop(vertex) for vertex in entries}
        self._y |= {vertex: top + position for vertex, position in y.items()}
        if row.stop == len(plan.columns):
            return bottom
        self._channel_tops[row[-1]] = bottom + (ROW_GAP + LANE_PITCH) / 2
        return bottom + measure_turn(plan.columns[row[-1]])

    def _place_horizontally(self, row: range, max_width: float) -> float:
        """Set the boxes of `row`, with spare width given to steep edges. Return its width."""
        columns = self._plan.columns
        extras = {rank: self._get_missing_bend_width(rank) for rank in row if rank}
        spare_width = max(max_width - measure_row(columns, row).width, 0)
        share = min(spare_width / (sum(extras.values()) or 1), 1)
        x = measure_turn(columns[row.start - 1]) if row.start else 0.0
        for rank in row:
            column = columns[rank]
            if rank:
                self._bends[rank] = x, x + column.bend_width + share * extras[rank]
                x += column.gap_width + share * extras[rank]
            for node in column.nodes:
                width, height = self._metrics[node].size
                is_neuron = self._has_fixed_columns and self._graph.sources[node]
                if is_neuron or width >= _MIN_STRETCHED_FRACTION * column.node_width:
                    width = column.node_width
                # A leaf stands next to its consumer, and any other node in the column's middle.
                indent = (column.node_width - width) * (0.5 if self._is_computed(node) else 1)
                self.boxes[node] = Rect(x + indent, self._y[node] - height / 2, width, height)
            x = self._rights[rank] = x + column.node_width
        return x + (measure_turn(columns[row[-1]]) if row.stop < len(columns) else 0)

    def _get_missing_bend_width(self, rank: int) -> float:
        column = self._plan.columns[rank]
        rises = [
            abs(self._entry_y.get(source, self._y[source]) - self._y[target] - offset)
            for source, target, offset, _ in self._segments[rank]
        ]
        for_slope = min(20 + max(rises, default=0) / 2, 260) - column.bend_width
        return max(for_slope, self._spacing.width - column.gap_width, 0)

    def route_edge(self, index: int) -> Route:
        edge, graph = self._edges[index], self._graph
        path, metrics = graph.get_edge_path(edge), self._metrics[edge.target]
        label_y = self._y[edge.target] + self._ports[index] * metrics.label_pitch
        levels = [*(self._y[vertex] for vertex in path[1:]), label_y]

        # An edge leaves its source as near to its next level as it can, so that most are straight.
        y = self._y[edge.source]
        if edge.source not in self._entry_y:
            exit_range = self._get_exit_range(edge.source)
            if (
                abs(levels[0] - y) <= exit_range + _SNAP_TOLERANCE
                or len(graph.targets[edge.source]) == 1
            ):
                y = min(max(levels[0], y - exit_range), y + exit_range)
        points = [Point(self.boxes[edge.source].right, y)]

        def extend_to(*waypoints: Point) -> None:
            for start, end in pairwise([points[-1], *waypoints]):
                if start != end:
                    points.extend(make_smooth_path([start, end])[1:])

        for vertex, level in zip(path, levels):
            if vertex in self._entry_y:
                points.extend(self._route_to_next_row(vertex, points[-1])[1:])
            left, right = self._bends[graph.ranks[vertex] + 1]
            if abs(level - points[-1].y) >= _SNAP_TOLERANCE:
                extend_to(Point(left, points[-1].y), Point(right, level))

        column, y = self._plan.columns[graph.ranks[edge.target]], points[-1].y
        label_right, box = right + column.label_width, self.boxes[edge.target]
        label_center = Point(
            (right + label_right) / 2, y - edge.label_size.height / 2 - LABEL_CLEARANCE
        )
        if metrics.fan_width:
            port_y = box.center.y + self._ports[index] * metrics.port_pitch
            extend_to(Point(label_right, y), Point(box.left - ARROW_ZONE, port_y))
        extend_to(Point(box.left, points[-1].y))
        label_box = Rect.from_center(label_center, edge.label_size)
        return Route(points, label_box if edge.label_size.width else None)

    def _route_to_next_row(self, vertex: int, start: Point) -> list[Point]:
        """Return the path that turns right of a row, returns below it and enters the next row."""
        rank = self._graph.ranks[vertex]
        # The top line turns outermost on the right and innermost on the left, so none cross.
        offset = LANE_PITCH * (len(self._graph.columns[rank]) - 1 - self._indices[vertex])
        right = self._rights[rank] + ROW_GAP + LANE_PITCH / 2 + offset
        channel_y, left = self._channel_tops[rank] + offset, LANE_PITCH / 2 + offset
        end = Point(self._bends[rank + 1][0], self._entry_y[vertex])
        corners = [(right, start.y), (right, channel_y), (left, channel_y), (left, end.y)]
        return make_rounded_path([start, *(Point(*corner) for corner in corners), end])
