"""Assignment of nodes to columns."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .metrics import ARROW_ZONE, LANE_PITCH, Edge, NodeMetrics

_MIN_BEND_WIDTH, _MAX_BEND_WIDTH = 14, 160


class Column(NamedTuple):
    """The nodes of one rank, and the gap that precedes them."""

    nodes: list[int]
    lane_count: int  # of edges that pass through; those from one node share a lane
    height: float
    node_width: float
    label_width: float
    fan_width: float
    bend_width: float

    @property
    def gap_width(self) -> float:
        return self.bend_width + self.label_width + self.fan_width + ARROW_ZONE

    @property
    def outgoing_line_count(self) -> int:
        """The number of lines that leave the column."""
        return len(self.nodes) + self.lane_count


def assign_ranks(
    metrics: Sequence[NodeMetrics], edges: Sequence[Edge], max_height: float
) -> list[Column]:
    """Place each node as late as possible, in columns of at most `max_height` where that can be.

    This is list scheduling from the result backward, with the longest path first.
    """
    sources: list[list[int]] = [[] for _ in metrics]
    pending_targets, depths = [0] * len(metrics), [0] * len(metrics)
    for edge in sorted(edges, key=lambda edge: edge.target):
        sources[edge.target].append(edge.source)
        pending_targets[edge.source] += 1
        depths[edge.target] = max(depths[edge.target], depths[edge.source] + 1)

    live = {node for node, count in enumerate(pending_targets) if not count}
    columns: list[list[int]] = []
    while live:
        ready = [node for node in live if not pending_targets[node]]
        height = float(LANE_PITCH * len(live))
        nodes: list[int] = []
        for node in _sort_by_priority(ready, depths):
            added_height = metrics[node].extent - LANE_PITCH
            if not nodes or height + added_height <= max_height:
                nodes.append(node)
                height += added_height
        live.difference_update(nodes)
        columns.append(sorted(nodes))
        for source in (*sources[node] for node in nodes):
            pending_targets[source] -= 1
            live.add(source)
    return measure_columns(columns[::-1], metrics, edges)


def measure_columns(
    columns: Sequence[Sequence[int]], metrics: Sequence[NodeMetrics], edges: Sequence[Edge]
) -> list[Column]:
    ranks = {node: rank for rank, nodes in enumerate(columns) for node in nodes}
    last_ranks: dict[int, int] = {}
    for source, target, _ in edges:
        last_ranks[source] = max(last_ranks.get(source, 0), ranks[target])
    lane_counts = Counter(*range(ranks[node] + 1, last) for node, last in last_ranks.items())
    result: list[Column] = []
    for rank, nodes in enumerate(columns):
        column = Column(
            list(nodes),
            lane_counts[rank],
            sum(metrics[node].extent for node in nodes) + LANE_PITCH * lane_counts[rank],
            max(metrics[node].size.width for node in nodes),
            max(metrics[node].label_width for node in nodes),
            max(metrics[node].fan_width for node in nodes),
            _estimate_bend_width(result[-1]) if result else 0,
        )
        result.append(column)
    return result


def _sort_by_priority(nodes: list[int], depths: list[int]) -> list[int]:
    """Sort the deepest first, and equals by alternate index, so that deferred nodes interleave."""
    priorities = {node: (-depths[node], i % 2, node) for i, node in enumerate(sorted(nodes))}
    return sorted(nodes, key=priorities.__getitem__)


def _estimate_bend_width(previous: Column) -> float:
    if previous.outgoing_line_count == 1:
        return _MIN_BEND_WIDTH
    return min(_MIN_BEND_WIDTH + 4 + previous.height / 20, _MAX_BEND_WIDTH)
