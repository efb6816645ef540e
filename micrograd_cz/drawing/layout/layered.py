"""The layout of any acyclic graph, in columns whose order and heights Graphviz's `dot` chooses.

An edge is level wherever it passes a column, and bends only between columns, so it crosses no text.
The layout is computed from left to right, and then turned.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median

from ..geometry import (
    Direction,
    Layout,
    Point,
    Rect,
    Route,
    Size,
    is_vertical,
    make_smooth_path,
    to_left_to_right,
)
from ..painting import GROUP_MARGIN, SceneSizes, find_outline_x
from ..scene import Scene, SceneEdge
from .engines import run_graphviz
from .ranking import ARROW_RUN, assign_columns
from .vertices import VERTEX_GAP, Vertex, measure_range, separate_frames, separate_vertices

_MIN_COLUMN_GAP = 16
_MAX_BEND_GAP, _GAP_PER_RISE, _MAX_EXTRA_GAP = 80, 0.2, 56
_MIN_BEND_FRACTION = 0.25
_LANE = Rect(0, -1, 0, 2)
_LABEL_CLEARANCE, _PORT_PITCH, _PORT_MARGIN = 4, 11, 7
_MAX_LANE_COUNT = 2_500  # `dot` has no timeout. With more lanes, a long edge runs behind the nodes.
_MIN_FILL = 0.8  # of the bounds: a smaller graph has large text anyway
_POINTS_PER_INCH = 72


def compute_layered_layout(
    scene: Scene,
    sizes: SceneSizes,
    bounds: Size,
    direction: Direction,
    sequences: Sequence[Sequence[str]] = (),
) -> Layout:
    """Lay out `scene`, whose nodes are in topological order, for the shape of `bounds`.

    The nodes of each of `sequences` keep their order, where they share a column.
    """
    if is_vertical(direction):
        bounds = bounds.transpose()
    graph = _LayeredGraph(scene, sizes, direction)
    graph.place_vertices(sequences)
    return graph.build_layout(bounds).orient(direction)


class _LayeredGraph:
    def __init__(self, scene: Scene, sizes: SceneSizes, direction: Direction) -> None:
        sizes = sizes.to_left_to_right(direction)
        self._scene, self._sizes = scene, sizes
        self._margin = to_left_to_right(GROUP_MARGIN, direction)
        group_ids = {id: group.id for group in scene.groups for id in group.node_ids}
        # If any edge has a label, every other column holds labels.
        self._stride = stride = 2 if any(sizes.labels[each.id].width for each in scene.edges) else 1
        columns = assign_columns([node.id for node in scene.nodes], scene.edges, scene.groups)
        self._nodes = {
            id: Vertex(stride * column, sizes.extents[id], group_ids.get(id))
            for id, column in columns.items()
        }
        spans = {edge.source: columns[edge.target] - columns[edge.source] for edge in scene.edges}
        self._has_lanes = stride * (sum(spans.values()) - len(spans)) <= _MAX_LANE_COUNT
        self._frames: dict[str, range] = {}  # the columns of each group
        for group in scene.groups:
            used = [self._nodes[id].column for id in group.node_ids]
            self._frames[group.id] = range(min(used), max(used) + 1)
        self._lanes = {id: [vertex] for id, vertex in self._nodes.items()}
        self._paths = {edge.id: self._add_path(edge) for edge in scene.edges}
        self._vertices = list(
            dict.fromkeys([*self._nodes.values(), *(*path for path in self._paths.values())])
        )
        self._columns: list[list[Vertex]] = [[] for _ in range(stride * max(columns.values()) + 1)]
        for vertex in self._vertices:
            self._columns[vertex.column].append(vertex)

    def _add_path(self, edge: SceneEdge) -> list[Vertex]:
        stride = self._stride
        source, target = self._nodes[edge.source], self._nodes[edge.target]

        def make_vertex(column: int, extent: Rect) -> Vertex:
            """An edge that enters or leaves a group does so inside its frame."""
            ids = [id for id in (target.group_id, source.group_id) if id]
            group_id = next((id for id in ids if column in self._frames[id]), None)
            return Vertex(column, extent, group_id)

        lane, length = self._lanes[edge.source], target.column - stride - source.column + 1
        while self._has_lanes and len(lane) < length:
            lane.append(make_vertex(lane[-1].column + 1, _LANE))
        if stride == 1:
            return [*lane[:length], target]
        width, height = self._sizes.labels[edge.id]
        extent = Rect(-width / 2, -height - _LABEL_CLEARANCE, width, height + 2 * _LABEL_CLEARANCE)
        return [*lane[:length], make_vertex(target.column - 1, extent), target]

    def place_vertices(self, sequences: Sequence[Sequence[str]]) -> None:
        """Set each `y` outside the columns of labels, and sort each column by it."""
        for line in run_graphviz(self._write_dot(sequences), "plain").splitlines():
            if line.startswith(b"node v"):
                _, name, position, *_ = line.split()
                self._vertices[int(name[1:])].y = float(position) * _POINTS_PER_INCH
        for column in self._columns:
            column.sort(key=lambda vertex: vertex.y)

    def _write_dot(self, sequences: Sequence[Sequence[str]]) -> str:
        """Return the graph from its results down, so that `dot` starts with operands in order."""
        names = {vertex: f"v{index}" for index, vertex in enumerate(self._vertices)}
        lines = [
            f"digraph {{ splines=none newrank=true nodesep={2 * VERTEX_GAP / _POINTS_PER_INCH}",
            'nslimit=20 mclimit=0.5 node [shape=box fixedsize=true label="" height=0.1] top',
        ]
        for column in self._columns[:: -self._stride]:
            # `dot` centers a vertex. Shifting all those of a column alike changes no distance.
            shift = median(vertex.extent.center.y for vertex in column)
            for vertex in column:
                height = vertex.extent.height + 2 * abs(vertex.extent.center.y - shift)
                lines.append(f"{names[vertex]} [width={height / _POINTS_PER_INCH:.3f}]")
        lines += [f"top -> {names[vertex]}" for vertex in self._columns[-1]]
        paths = (
            [each for each in path if not each.column % self._stride]
            for path in self._paths.values()
        )
        segments = dict.fromkeys(*pairwise(path) for path in paths)
        continued = {target for _, target in segments}
        lanes = {*lane[1:] for lane in self._lanes.values()}
        for source, target in segments:
            if source.column + self._stride == target.column:
                # A larger weight keeps a segment level.
                weight = 8 if {source, target} <= lanes else 3 if source in continued else 1
                lines.append(f"{names[target]} -> {names[source]} [weight={weight}]")
        for sequence in sequences:
            vertices = [self._nodes[id] for id in sequence if id in self._nodes]
            vertices.sort(key=lambda vertex: vertex.column)
            lines += [
                f"{names[a]} -> {names[b]} [minlen=0 weight=1]"
                for a, b in pairwise(vertices)
                if (a.column, a.group_id) == (b.column, b.group_id)
            ]
        margin = self._margin.height / 2
        placed = [*column for column in self._columns[:: self._stride]]
        for group in self._scene.groups:
            members = " ".join(names[each] for each in placed if each.group_id == group.id)
            lines.append(f"subgraph cluster_{group.id} {{ margin={margin:.0f} {members} }}")
        return "\n".join([*lines, "}"])

    def build_layout(self, bounds: Size) -> Layout:
        outlines = {vertex: self._sizes.nodes[id] for id, vertex in self._nodes.items()}
        spans = [_measure_span(column, outlines) for column in self._columns]
        gaps = self._list_min_gaps()
        width = sum(span.width for span in spans) + sum(gaps)
        height = self._limit_height(bounds.height * max(width / bounds.width, _MIN_FILL))

        # A steep edge widens its gap, as far as the bounds allow. Any further width widens all.
        bends, fill = self._measure_bends(), max(height / bounds.height, _MIN_FILL)
        factor = (bounds.width * max(fill, 1) - width) / max(sum(bends), 1)
        factor = min(max(factor, _MIN_BEND_FRACTION), 1)
        extra_gap = (bounds.width * fill - width - sum(bends)) / len(spans)
        extra_gap = min(max(extra_gap, 0), _MAX_EXTRA_GAP)
        gaps = [gap + factor * bend + extra_gap for gap, bend in zip(gaps, bends)]
        right, centers = 0.0, []
        for span, gap in zip(spans, [0, *gaps]):
            centers.append(right + gap - span.left)
            right = centers[-1] + span.right
        spans = [span.translate(x, 0) for span, x in zip(spans, centers)]
        points = {vertex: Point(centers[vertex.column], vertex.y) for vertex in self._vertices}
        boxes = {id: Rect.from_center(points[v], outlines[v]) for id, v in self._nodes.items()}
        for group in self._scene.groups:
            members = (vertex for vertex in self._vertices if vertex.group_id == group.id)
            box = Rect.enclose(each.extent.translate(*points[each]) for each in members)
            boxes[group.id] = Rect(*map(sum, zip(box, self._margin)))
        left, top, *size = Rect.enclose([Rect(0, 0, right, height), *boxes.values()])
        return Layout(Size(*size), boxes, self._route_edges(boxes, spans)).translate(-left, -top)

    def _list_min_gaps(self) -> list[float]:
        """Return the least width after each column but the last: more where a frame passes."""
        borders = {*(frame.start, frame.stop) for frame in self._frames.values()}
        indices = range(1, len(self._columns))
        return [_MIN_COLUMN_GAP + self._margin.width * (index in borders) for index in indices]

    def _measure_bends(self) -> list[float]:
        """Return the width that the steepest edge adds to each gap."""
        rises = [0.0] * (len(self._columns) - 1)
        for a, b in (*pairwise(path) for path in self._paths.values()):
            rises[b.column - 1] = max(rises[b.column - 1], abs(a.y - b.y))
        return [min(_GAP_PER_RISE * rise, _MAX_BEND_GAP) for rise in rises]

    def _limit_height(self, max_height: float) -> float:
        """Push the outermost vertices inward, place the labels, and return the height from 0."""
        node_columns = self._columns[:: self._stride]
        top, bottom = measure_range(*column for column in node_columns)
        for column in self._columns:
            heights = [vertex.extent.height + VERTEX_GAP for vertex in column]
            max_height = max(max_height, sum(heights) - VERTEX_GAP)
        excess = (bottom - top - max_height) / 2
        if self._frames:  # `dot` left space for them
            excess = min(excess, -max_height)
        for column in node_columns:
            separate_vertices(column, top + excess, bottom - excess)
        if self._stride == 2:
            self._place_labels(top + excess, bottom - excess)
        if self._frames:
            separate_frames(self._vertices, self._frames, self._margin)
        top, bottom = measure_range(self._vertices)
        for vertex in self._vertices:
            vertex.y -= top
        return bottom - top

    def _place_labels(self, top: float, bottom: float) -> None:
        """Order the labels by their targets, and keep each edge level for as long as it can."""
        before, after = {}, {}
        for a, b in (*pairwise(path) for path in self._paths.values()):
            before[b], after[a] = a, b
        for labels, nodes in zip(self._columns[1::2], self._columns[2::2]):
            labels.sort(key=lambda vertex: (after[vertex].y, before[vertex].y))
            for vertex in labels:
                vertex.y = before[vertex].y
            separate_vertices(labels, top, bottom)
            for above, lane, below in zip([None, *nodes], nodes, [*nodes[1:], None]):
                if lane.extent is _LANE:
                    low = above.y + above.extent.bottom if above else -math.inf
                    high = below.y + below.extent.top if below else math.inf
                    lane.y = min(max(before[lane].y, low + VERTEX_GAP), high - VERTEX_GAP)

    def _route_edges(self, boxes: Mapping[str, Rect], spans: Sequence[Rect]) -> dict[str, Route]:
        shapes = {node.id: node.shape for node in self._scene.nodes}
        incoming = defaultdict(list)
        for edge in self._scene.edges:
            incoming[edge.target].append(edge)
        routes = {}
        for id, edges in incoming.items():
            edges.sort(key=lambda edge: self._paths[edge.id][-2].y)
            ports = _assign_ports([self._paths[edge.id][-2].y for edge in edges], boxes[id])
            for edge, port in zip(edges, ports):
                source, *passed, target = self._paths[edge.id]
                points = [
                    Point(x, source.y)
                    for x in (boxes[edge.source].right, spans[source.column].right)
                ]
                for vertex in passed:
                    span = spans[vertex.column]
                    points += [Point(span.left, vertex.y), Point(span.right, vertex.y)]
                end_x = find_outline_x(shapes[id], boxes[id], port)
                points += [Point(spans[target.column].left, port), Point(end_x, port)]
                label_box = None
                if (label := self._sizes.labels[edge.id]).width:
                    x, bottom = spans[passed[-1].column].center.x, passed[-1].y - _LABEL_CLEARANCE
                    label_box = Rect(x - label.width / 2, bottom - label.height, *label)
                routes[edge.id] = Route(make_smooth_path(points), label_box)
        return routes


def _measure_span(column: Sequence[Vertex], outlines: Mapping[Vertex, Size]) -> Rect:
    """Return the extent of `column`, with a level run for the arrowheads of its nodes."""
    boxes = [_LANE, *(vertex.extent for vertex in column)]
    half_width = max((outlines[each].width / 2 for each in column if each in outlines), default=0)
    if half_width and column[0].column:
        boxes.append(Rect(-half_width - ARROW_RUN, 0, 2 * half_width + 1.5 * ARROW_RUN, 0))
    return Rect.enclose(boxes)


def _assign_ports(heights: Sequence[float], box: Rect) -> list[float]:
    """Return where the edges from the ascending `heights` meet `box`. A level one stays level."""
    center, reach = box.center.y, box.height / 2 - _PORT_MARGIN
    is_level = [abs(height - center) < 2 for height in heights]
    middle = is_level.index(True) if sum(is_level) == 1 else (len(heights) - 1) / 2
    step_count = max(middle, len(heights) - 1 - middle, 1)
    pitch = min(_PORT_PITCH * (1 if any(is_level) else 1.3), reach / step_count)
    return [center + pitch * (index - middle) for index in range(len(heights))]
