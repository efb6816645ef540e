"""The column of each node of an acyclic graph, and the size that follows from those columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter

from ..geometry import Size
from ..painting import GROUP_MARGIN, SceneSizes
from ..scene import NodeGroup, Scene, SceneEdge
from .vertices import VERTEX_GAP

ARROW_RUN = 12  # the level part of an edge before its target
_TYPICAL_COLUMN_GAP = 23


def assign_columns(
    node_ids: Sequence[str], edges: Iterable[SceneEdge], groups: Sequence[NodeGroup] = ()
) -> dict[str, int]:
    """Return the latest possible column of each of `node_ids`, which are in topological order.

    An input of a group comes before all of it, unless that input also depends on the group.
    """
    targets: dict[str, list[str]] = {id: [] for id in node_ids}
    for edge in edges:
        targets[edge.source].append(edge.target)
    for group in groups:
        members, dependents = set(group.node_ids), set(group.node_ids)
        while new_ids := {*targets[id] for id in dependents} - dependents:
            dependents |= new_ids
        for id in node_ids:
            if id not in dependents and not members.isdisjoint(targets[id]):
                targets[id] += group.node_ids
    depths: dict[str, int] = {}
    order = TopologicalSorter(targets).static_order() if groups else reversed(node_ids)
    for id in order:
        depths[id] = max((depths[target] + 1 for target in targets[id]), default=0)
    max_depth = max(depths.values())
    return {id: max_depth - depths[id] for id in node_ids}


def estimate_size(scene: Scene, sizes: SceneSizes) -> Size:
    """Return about the least size of `scene` from left to right, without running Graphviz."""
    columns = assign_columns([node.id for node in scene.nodes], scene.edges, scene.groups)
    stacks: dict[float, list[Size]] = defaultdict(list)
    for id, column in columns.items():
        width = max(sizes.extents[id].width, sizes.nodes[id].width + 1.5 * ARROW_RUN)
        stacks[column].append(Size(width, sizes.extents[id].height))
    for edge in scene.edges:
        if sizes.labels[edge.id].width:
            stacks[columns[edge.target] - 0.5].append(sizes.labels[edge.id])
    width = sum(max(size.width for size in each) + _TYPICAL_COLUMN_GAP for each in stacks.values())
    height = max(sum(size.height + VERTEX_GAP for size in each) for each in stacks.values())
    return Size(width + GROUP_MARGIN.width * len(scene.groups), height)
