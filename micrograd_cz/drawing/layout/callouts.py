"""The positions of callouts, for which the layout reserves no space."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

lazy import numpy as np
lazy from numpy.typing import NDArray

from ..geometry import Layout, Point, Rect, Size, make_polyline
from ..painting import measure_callout
from ..scene import Callout

type Points = NDArray[np.complex128]  # x + iy
type Costs = NDArray[np.float64]

_SAMPLE_SPACING, _CLEARANCE, _ARROWHEAD_REACH = 8, 2, 16
_MAX_ANCHOR_POINTS, _MAX_CANDIDATES, _LEADER_SAMPLE_COUNT = 40, 120, 20
_MAX_GAP_WITHOUT_LEADER = 6
_EDGE_MARGIN = 7  # around a highlighted edge: for its arrowhead, and the spacing of its samples
_SIDES = (-1j, 1j, -1, 1, -1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j)  # of a point, at which a box may lie
_GAPS = (3, 14, 24, 36, 50, 66, 86, 110, 140, 180, 230, 300, 400)  # between the point and the box
# Costs, in points of distance from the preferred position.
_SIDE_COST, _GAP_COST, _EDGE_SAMPLE_COST, _END_COST = 10, 3, 3, 100
_ARROWHEAD_COST, _HIDDEN_LEADER_COST, _HIGHLIGHTED_EDGE_COST = 150, 600, 10_000


class Placement(NamedTuple):
    callout: Callout
    box: Rect
    leader: Sequence[Point]  # from the anchor to the box, unless it would cross text or they touch


class CalloutPlacer:
    """Places callouts inside `area`, clear of all text and of the other highlighted edges."""

    def __init__(self, layout: Layout, area: Rect) -> None:
        self._boxes, self._area = layout.boxes, area
        self._paths = {id: _sample_path(route.points) for id, route in layout.routes.items()}

    def place_callouts(
        self, callouts: Iterable[Callout], occupied_boxes: list[Rect], highlighted: Collection[str]
    ) -> Iterator[Placement]:
        """Yield the cheapest placement of each callout. Skip one that would have to cover text."""
        for callout in callouts:
            size = measure_callout(callout)
            paths, costs = self._list_candidates(callout, size)
            centers = paths[:, -1]
            is_free = _is_inside(centers, self._area.expand(-size.width / 2, -size.height / 2))
            for box in occupied_boxes:
                reach = (side / 2 + _CLEARANCE for side in size)
                is_free &= ~_is_inside(centers, box.expand(*reach))
            if not is_free.any():
                continue
            paths, costs = paths[is_free], costs[is_free]
            others = self._join_paths(id for id in highlighted if id != callout.anchor)
            counts = _count_covered(others, paths[:, -1], size, _EDGE_MARGIN)
            costs += _HIGHLIGHTED_EDGE_COST * (counts > 0)

            # The other costs are slower to compute, so only the best candidates get them.
            best = np.argsort(costs, kind="stable")[:_MAX_CANDIDATES]
            (starts, ends, centers), costs = paths[best].T, costs[best]
            costs += self._compute_edge_costs(callout.anchor, centers, size)
            leaders = np.linspace(starts, ends, _LEADER_SAMPLE_COUNT, dtype=np.complex128)
            leaders[abs(leaders - starts) <= _MAX_GAP_WITHOUT_LEADER] = math.nan
            crossings = np.zeros(len(best))
            for box in occupied_boxes:
                crossings += _is_inside(leaders, box.expand(_CLEARANCE, _CLEARANCE)).any(axis=0)
            index = (costs + _HIDDEN_LEADER_COST * crossings).argmin()
            start, end, center = (Point(x.real, x.imag) for x in paths[best[index]].tolist())
            occupied_boxes.append(Rect.from_center(center, size))
            has_leader = math.dist(start, end) > _MAX_GAP_WITHOUT_LEADER and not crossings[index]
            leader = make_polyline([start, end, center]) if has_leader else []
            yield Placement(callout, occupied_boxes[-1], leader)

    def _list_candidates(self, callout: Callout, size: Size) -> tuple[Points, Costs]:
        """Return rows (point of the anchor, point of the box, its center), and their costs."""
        if callout.anchor in self._paths:
            path = self._paths[callout.anchor]
            preferred = path[round(callout.fraction * (len(path) - 1))]
            costs = np.where(_is_near_end(path), _END_COST, 0.0)  # a leader would run along a node
        else:
            box = self._boxes[callout.anchor]
            xs, ys = (box.left, box.right, box.right, box.left), [box.top] * 2 + [box.bottom] * 2
            path = _sample_path(make_polyline([*map(Point, xs, ys), Point(box.left, box.top)]))
            preferred, costs = complex(box.center.x, box.top), np.zeros(len(path))
        stride = len(path) // _MAX_ANCHOR_POINTS + 1
        points, costs = np.append(preferred, path[::stride]), np.append(0, costs[::stride])
        sides, gaps = (np.append(0, each) for each in np.meshgrid(_SIDES, _GAPS))  # 0: on the point
        half_sizes = (sides.real * size.width + 1j * sides.imag * size.height) / 2
        offsets = np.stack([0 * sides, sides * gaps, sides * gaps + half_sizes], axis=1)
        costs += abs(points - preferred) / 2
        costs = costs[:, None] + abs(sides) * (_SIDE_COST + _GAP_COST * gaps)
        return (points[:, None, None] + offsets).reshape(-1, 3), costs.ravel()

    def _compute_edge_costs(self, anchor: str, centers: Points, size: Size) -> Costs:
        """Return the cost of covering other edges, and either end of the edge `anchor`."""
        path, others = self._join_paths([anchor]), self._join_paths(self._paths.keys() - {anchor})
        costs = _EDGE_SAMPLE_COST * _count_covered(others, centers, size)
        return costs + _ARROWHEAD_COST * (
            _count_covered(path[_is_near_end(path)], centers, size) > 0
        )

    def _join_paths(self, ids: Iterable[str]) -> Points:
        paths = (self._paths[id] for id in ids if id in self._paths)
        return np.concatenate([np.zeros(0, complex), *paths])


def _count_covered(points: Points, centers: Points, size: Size, margin: float = 0) -> Costs:
    """Return how many of `points` a box of `size` and `margin` covers, at each of `centers`."""
    window = Rect.from_center(Point(0, 0), size).expand(margin, margin)
    counts: Costs = _is_inside(points - centers[:, None], window).sum(axis=1, dtype=float)
    return counts


def _is_near_end(path: Points) -> NDArray[np.bool]:
    return (abs(path - path[:1]) < _ARROWHEAD_REACH) | (abs(path - path[-1:]) < _ARROWHEAD_REACH)


def _is_inside(points: Points, box: Rect) -> NDArray[np.bool]:
    x, y = points.real, points.imag
    return (box.left <= x) & (x <= box.right) & (box.top <= y) & (y <= box.bottom)


def _sample_path(points: Sequence[Point]) -> Points:
    controls, samples = [complex(*point) for point in points], []
    for a, b, c, d in (controls[index : index + 4] for index in range(0, len(points) - 1, 3)):
        t = np.linspace(0, 1, math.ceil(abs(d - a) / _SAMPLE_SPACING), endpoint=False)
        samples.append((1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d)
    return np.concatenate([*samples, controls[-1:]])
