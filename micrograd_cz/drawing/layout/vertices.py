"""What a column of a layered layout holds, and how that is kept apart."""

from collections.abc import Iterable, Sequence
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
