"""The positions of callouts, for which the layout reserves no space."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, product

from ..geometry import Layout, Point, Rect, make_polyline
from ..painting import measure_callout
from ..scene import Callout

_SAMPLE_SPACING, _CELL_SIDE = 12, 48
_CLEARANCE = 3
# Costs, in points of distance from the preferred position.
_OFF_PATH_COST, _COVERED_ARROWHEAD_COST = 6, 150
_COVERED_EDGE_COST, _COVERED_HIGHLIGHTED_EDGE_COST = 25, 80
_OFFSETS = sorted(
    (Point(dx, dy) for dx in range(-160, 161, 10) for dy in range(-140, 141, 7)),
    key=lambda offset: math.hypot(*offset),
)
_MAX_OFFSET_CANDIDATES = 40


class CalloutPlacer:
    """Places callouts inside `area`, clear of all nodes and labels."""

    def __init__(self, layout: Layout, area: Rect) -> None:
        self._layout, self._area = layout, area
        self._paths = {id: list(_sample_path(route.points)) for id, route in layout.routes.items()}
        self._grid: dict[tuple[int, int], list[tuple[Point, str]]] = defaultdict(list)
        for id, path in self._paths.items():
            for point in path:
                self._grid[_get_cell(point)].append((point, id))

    def place_callouts(
        self,
        callouts: Iterable[Callout],
        occupied_boxes: Iterable[Rect],
        highlighted_ids: Collection[str],
    ) -> Iterator[tuple[Callout, Rect]]:
        """Yield each callout with its box. Skip one that fits nowhere near its anchor."""
        occupied_boxes = list(occupied_boxes)
        for callout in callouts:
            costs = dict(self._generate_candidates(callout, occupied_boxes))
            best_box, best_cost = None, math.inf
            for box in sorted(costs, key=costs.__getitem__):
                if costs[box] >= best_cost:
                    break
                cost = costs[box] + self._compute_covering_cost(box, callout, highlighted_ids)
                if cost < best_cost:
                    best_box, best_cost = box, cost
            if best_box is not None:
                occupied_boxes.append(best_box)
                yield callout, best_box

    def _generate_candidates(
        self, callout: Callout, occupied_boxes: Sequence[Rect]
    ) -> Iterator[tuple[Rect, float]]:
        """Yield free boxes on the anchor's path and around it, each with the cost of distance."""
        size = measure_callout(callout)
        half_size = size.width / 2 + _CLEARANCE, size.height / 2 + _CLEARANCE
        expanded = (box.expand(*half_size) for box in occupied_boxes)
        forbidden = [(box.left, box.right, box.top, box.bottom) for box in expanded]
        allowed = self._area.expand(-size.width / 2, -size.height / 2)

        def is_free(point: Point) -> bool:
            x, y = point
            for left, right, top, bottom in forbidden:
                if left <= x <= right and top <= y <= bottom:
                    return False
            return allowed.contains(point)

        if path := self._paths.get(callout.anchor):
            preferred = path[round(callout.fraction * (len(path) - 1))]
        else:  # the callout touches its node, preferably from above
            ring = self._layout.boxes[callout.anchor].expand(half_size[0] + 1, half_size[1] + 1)
            corners = product((ring.left, ring.right), (ring.top, ring.bottom))
            a, b, c, d = (Point(*corner) for corner in corners)
            path = list(_sample_path(make_polyline([a, b, d, c, a])))
            preferred = Point(ring.center.x, ring.top)
        for point in filter(is_free, path):
            yield Rect.from_center(point, size), math.dist(point, preferred) / 2
        around = (Point(preferred.x + dx, preferred.y + dy) for dx, dy in _OFFSETS)
        for point in islice(filter(is_free, around), _MAX_OFFSET_CANDIDATES):
            yield Rect.from_center(point, size), _OFF_PATH_COST * math.dist(point, preferred) + 10

    def _compute_covering_cost(
        self, box: Rect, callout: Callout, highlighted_ids: Collection[str]
    ) -> float:
        (left, top), (right, bottom) = map(_get_cell, (box[:2], (box.right, box.bottom)))
        cells = ((x, y) for x in range(left, right + 1) for y in range(top, bottom + 1))
        covered_ids = {
            id for cell in cells for point, id in self._grid.get(cell, ()) if box.contains(point)
        }
        cost = sum(
            _COVERED_HIGHLIGHTED_EDGE_COST if id in highlighted_ids else _COVERED_EDGE_COST
            for id in covered_ids - {callout.anchor}
        )
        arrow_ids = {*highlighted_ids, callout.anchor} & self._paths.keys()
        ends = (*(self._paths[id][0], self._paths[id][-1]) for id in arrow_ids)
        return cost + _COVERED_ARROWHEAD_COST * any(map(box.expand(20, 4).contains, ends))


def _get_cell(point: Sequence[float]) -> tuple[int, int]:
    return int(point[0] // _CELL_SIDE), int(point[1] // _CELL_SIDE)


def _sample_path(points: Sequence[Point]) -> Iterator[Point]:
    for index in range(0, len(points) - 1, 3):
        a, b, c, d = (complex(*point) for point in points[index : index + 4])
        count = math.ceil(abs(d - a) / _SAMPLE_SPACING)
        for t in (i / count for i in range(count)):
            z = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
            yield Point(z.real, z.imag)
    yield points[-1]
