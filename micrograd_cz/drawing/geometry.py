"""Positions and sizes, in points. The origin is at the top left, and y grows downward."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

type Direction = Literal["LR", "RL", "TB", "BT"]

DIRECTIONS = ("LR", "RL", "TB", "BT")


class Point(NamedTuple):
    x: float
    y: float

    def move_toward(self, other: Point, distance: float) -> Point:
        fraction = distance / (math.dist(self, other) or 1)
        return Point(self.x + fraction * (other.x - self.x), self.y + fraction * (other.y - self.y))


class Size(NamedTuple):
    width: float
    height: float

    def transpose(self) -> Size:
        return Size(self.height, self.width)

    def compute_scale(self, bounds: Sequence[float]) -> float:
        """Return the largest factor by which this size still fits in `bounds`."""
        return min(bounds[0] / max(self.width, 1), bounds[1] / max(self.height, 1))


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def from_center(cls, center: Point, size: Size) -> Rect:
        return cls(center.x - size.width / 2, center.y - size.height / 2, *size)

    @classmethod
    def enclose(cls, boxes: Iterable[Rect]) -> Rect:
        lefts, tops, rights, bottoms = zip(*[(x, y, x + dx, y + dy) for x, y, dx, dy in boxes])
        return cls(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def center(self) -> Point:
        return Point(self.left + self.width / 2, self.top + self.height / 2)

    def expand(self, dx: float, dy: float) -> Rect:
        return Rect(self.left - dx, self.top - dy, self.width + 2 * dx, self.height + 2 * dy)

    def translate(self, dx: float, dy: float) -> Rect:
        return Rect(self.left + dx, self.top + dy, self.width, self.height)

    def contains(self, point: Point) -> bool:
        return 0 <= point.x - self.left <= self.width and 0 <= point.y - self.top <= self.height

    def transform(self, function: Callable[[Point], Point]) -> Rect:
        a, b = function(Point(self.left, self.top)), function(Point(self.right, self.bottom))
        return Rect(min(a.x, b.x), min(a.y, b.y), abs(a.x - b.x), abs(a.y - b.y))


class Route(NamedTuple):
    """The path of an edge, from the border of its source to the border of its target."""

    points: Sequence[Point]  # the 3n + 1 control points of n cubic Bézier curves
    label_box: Rect | None = None  # the space for its largest label

    def transform(self, function: Callable[[Point], Point]) -> Route:
        label_box = self.label_box and self.label_box.transform(function)
        return Route([function(point) for point in self.points], label_box)


class Layout(NamedTuple):
    """Where each node's outline, each group's frame and each edge lies, by id, in every step."""

    size: Size
    boxes: Mapping[str, Rect]
    routes: Mapping[str, Route]

    def transform(self, function: Callable[[Point], Point], size: Size) -> Layout:
        boxes = {id: box.transform(function) for id, box in self.boxes.items()}
        routes = {id: route.transform(function) for id, route in self.routes.items()}
        return Layout(size, boxes, routes)

    def translate(self, dx: float, dy: float) -> Layout:
        if not (dx or dy):
            return self
        return self.transform(lambda point: Point(point.x + dx, point.y + dy), self.size)

    def orient(self, direction: Direction) -> Layout:
        """Turn a left-to-right layout. For TB and BT it must be computed from transposed sizes."""
        if direction == "LR":
            return self
        is_reversed, is_turned = direction in ("RL", "BT"), is_vertical(direction)

        def turn_point(point: Point) -> Point:
            x = self.size.width - point.x if is_reversed else point.x
            return Point(point.y, x) if is_turned else Point(x, point.y)

        return self.transform(turn_point, self.size.transpose() if is_turned else self.size)


def is_vertical(direction: Direction) -> bool:
    return direction in ("TB", "BT")


def to_left_to_right(extent: Rect, direction: Direction) -> Rect:
    """Return the box, relative to a point, that `Layout.orient` turns into `extent`."""
    sign = -1 if direction in ("RL", "BT") else 1
    if is_vertical(direction):
        return extent.transform(lambda point: Point(sign * point.y, point.x))
    return extent.transform(lambda point: Point(sign * point.x, point.y))


def make_polyline(points: Sequence[Point]) -> list[Point]:
    """Return the control points of straight segments through `points`."""
    controls = [points[0]]
    for start, end in pairwise(points):
        controls += [start, end, end]
    return controls


def make_smooth_path(points: Sequence[Point]) -> list[Point]:
    """Return the control points of a path that is horizontal at each of `points`."""
    controls = [points[0]]
    for start, end, after in zip(points, points[1:], [*points[2:], None]):
        if after is not None and start.y == end.y == after.y:
            continue  # one curve spans a whole level run
        middle_x = (controls[-1].x + end.x) / 2
        controls += [Point(middle_x, start.y), Point(middle_x, end.y), end]
    return controls
