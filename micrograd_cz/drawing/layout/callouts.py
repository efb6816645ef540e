"""The positions of callouts, for which the layout reserves no space."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence

lazy import numpy as np
lazy from numpy.typing import NDArray

from ..geometry import Layout, Point, Rect, make_polyline
from ..painting import measure_callout
from ..scene import Callout

type Points = NDArray[np.complex128]  # x + iy

_SAMPLE_SPACING, _CLEARANCE, _ARROWHEAD_REACH = 10, 2, 16
_MAX_DISTANCE, _OFFSET_STEP, _MAX_CANDIDATES = 150, 6, 80
# Costs, in points of distance from the preferred position. An edge costs for each of its samples.
_OFF_PATH_COST, _ARROWHEAD_COST, _EDGE_COST, _HIGHLIGHTED_EDGE_COST = 6, 150, 4, 14


class CalloutPlacer:
    """Places callouts inside `area`, clear of all nodes and labels."""

    def __init__(self, layout: Layout, area: Rect) -> None:
        self._boxes, self._area = layout.boxes, area
        self._paths = {id: _sample_path(route.points) for id, route in layout.routes.items()}

    def place_callouts(
        self, callouts: Iterable[Callout], occupied_boxes: list[Rect], highlighted: Collection[str]
    ) -> Iterator[tuple[Callout, Rect]]:
        """Yield each callout with its box. Skip one that fits nowhere near its anchor."""
        for callout in callouts:
            size = measure_callout(callout)
            reach = size.width / 2 + _CLEARANCE, size.height / 2 + _CLEARANCE
            centers, costs = self._list_candidates(callout, reach)
            costs[~_is_inside(centers, self._area.expand(-size.width / 2, -size.height / 2))] = (
                math.inf
            )
            for box in occupied_boxes:
                costs[_is_inside(centers, box.expand(*reach))] = math.inf
            cheapest = np.argsort(costs, kind="stable")[:_MAX_CANDIDATES]
            centers, costs = centers[cheapest], costs[cheapest]
            points, weights = self._weigh_samples(callout.anchor, highlighted)
            window = Rect.from_center(Point(0, 0), size)
            costs += _is_inside(points - centers[:, None], window) @ weights
            if math.isfinite(costs.min()):
                center = complex(centers[costs.argmin()])
                occupied_boxes.append(Rect.from_center(Point(center.real, center.imag), size))
                yield callout, occupied_boxes[-1]

    def _list_candidates(
        self, callout: Callout, reach: tuple[float, float]
    ) -> tuple[Points, NDArray[np.float64]]:
        """Return centers on the anchor's path and around it, each with the cost of its distance."""
        if callout.anchor in self._paths:
            path = self._paths[callout.anchor]
            preferred = path[round(callout.fraction * (len(path) - 1))]
        else:  # the callout touches its node, preferably from above
            ring = self._boxes[callout.anchor].expand(reach[0] + 1, reach[1] + 1)
            xs, ys = (
                (ring.left, ring.right, ring.right, ring.left),
                (ring.top, ring.top, ring.bottom, ring.bottom),
            )
            path = _sample_path(make_polyline([*map(Point, xs, ys), Point(ring.left, ring.top)]))
            preferred = complex(ring.center.x, ring.top)
        dx, dy = (np.arange(-r - _MAX_DISTANCE, r + _MAX_DISTANCE, _OFFSET_STEP) for r in reach)
        offsets = (dx + 1j * dy[:, None]).ravel()
        costs = [abs(path - preferred) / 2, _OFF_PATH_COST * (abs(offsets) + 2)]
        return np.concatenate([path, preferred + offsets]), np.concatenate(costs)

    def _weigh_samples(
        self, anchor: str, highlighted: Collection[str]
    ) -> tuple[Points, NDArray[np.float64]]:
        """Return points on all edges, and the cost of covering each."""
        weights = [np.zeros(0)]
        for id, path in self._paths.items():
            cost = (
                0 if id == anchor else _HIGHLIGHTED_EDGE_COST if id in highlighted else _EDGE_COST
            )
            weights.append(np.full(len(path), float(cost)))
            if id == anchor or id in highlighted:
                distances = np.minimum(abs(path - path[0]), abs(path - path[-1]))
                weights[-1][distances < _ARROWHEAD_REACH] = _ARROWHEAD_COST / 2
        return np.concatenate([np.zeros(0, complex), *self._paths.values()]), np.concatenate(
            weights
        )


def _is_inside(points: Points, box: Rect) -> NDArray[np.bool]:
    x, y = points.real, points.imag
    return (box.left <= x) & (x <= box.right) & (box.top <= y) & (y <= box.bottom)


def _sample_path(points: Sequence[Point]) -> Points:
    controls, samples = [complex(*point) for point in points], []
    for a, b, c, d in (controls[index : index + 4] for index in range(0, len(points) - 1, 3)):
        t = np.linspace(0, 1, math.ceil(abs(d - a) / _SAMPLE_SPACING), endpoint=False)
        samples.append((1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d)
    return np.concatenate([*samples, controls[-1:]])
