"""What a column of a layered layout holds, and how that is kept apart."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from ..geometry import Rect

VERTEX_GAP = 6


@dataclass(eq=False)
class Vertex:
    """A node, an edge's label, or the lane on which the edges of one source pass a column."""

    column: int
    extent: Rect  # relative to the point at which edges attach
    group_id: str | None = None
    y: float = 0


def measure_range(vertices: Iterable[Vertex]) -> tuple[float, float]:
    box = Rect.enclose(vertex.extent.translate(0, vertex.y) for vertex in vertices)
    return box.top, box.bottom


def separate_vertices(column: Sequence[Vertex], top: float, bottom: float) -> None:
    """Move the vertices as little as possible, so that they lie in order between the limits.

    Vertices that collide move together, to the mean of their positions.
    """
    offsets = list(accumulate((each.extent.height + VERTEX_GAP for each in column), initial=0.0))
    pools: list[list[float]] = []  # where each vertex would have the column start
    for vertex, offset in zip(column, offsets):
        pools.append([vertex.y + vertex.extent.top - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    starts = (*[fmean(pool)] * len(pool) for pool in pools)
    for vertex, offset, start in zip(column, offsets, starts):
        start = max(min(start, bottom - offsets[-1] + VERTEX_GAP), top)
        vertex.y = start + offset - vertex.extent.top


def separate_frames(vertices: Iterable[Vertex], frames: Mapping[str, range], margin: Rect) -> None:
    """Move vertices down, until the frame of each group contains its own vertices and no others.

    `frames` has the columns of each group, and `margin` is a frame around a point.
    """
    blocks: dict[str | Vertex, list[Vertex]] = defaultdict(list)  # each moves as a whole
    for vertex in vertices:
        blocks[vertex.group_id or vertex].append(vertex)
    free_tops: dict[int, float] = defaultdict(lambda: -math.inf)  # by column
    for key in sorted(blocks, key=lambda key: sum(measure_range(blocks[key]))):
        top, bottom = measure_range(blocks[key])
        if isinstance(key, Vertex):
            columns = range(key.column, key.column + 1)
        else:
            columns, top, bottom = frames[key], top + margin.top, bottom + margin.bottom
        shift = max(0, *(free_tops[column] - top for column in columns))
        free_tops |= dict.fromkeys(columns, bottom + shift + VERTEX_GAP)
        for vertex in blocks[key]:
            vertex.y += shift
