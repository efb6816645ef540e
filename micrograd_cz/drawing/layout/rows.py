"""A long graph in several rows. A row ends at a node that separates it from the rest.

The next row repeats that node, so no edge runs back across the picture.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ..geometry import Direction, Layout, Size, is_vertical
from ..painting import measure_scenes
from ..scene import FieldSide, Scene, SceneNode
from .layered import compute_layered_layout
from .ranking import assign_columns, estimate_size

type Rows = Mapping[str, int]  # by the id of a node

_ROW_GAP = 26
_ROW_COUNTS = (2, 3, 4, 6, 9, 14, 22)
_MIN_ROW_NODES = 4
_PREFERENCE = 2.5  # in columns: how far a row's end may move, to be at a preferred node
_ROW_COST = 0.12  # where nothing fits, n rows must enlarge the text by n to this power
_MIN_SCALE = 0.87  # text would be illegible below it, so that a row may end at several nodes
# In the order of preference. The later ones suit a wide graph, and a tall one.
_SIDES: dict[Direction, Sequence[FieldSide]] = {
    "LR": ("around", "narrow", "right"),
    "RL": ("around", "narrow", "left"),
    "TB": ("right",),
    "BT": ("right",),
}


class Arrangement(NamedTuple):
    """The row of each node, and the side of its fields."""

    rows: Rows
    side: FieldSide

    def apply(self, scene: Scene) -> Scene:
        """Return `scene` with a copy of each node in every later row that uses it."""
        nodes = {node.id: node._replace(field_side=self.side) for node in scene.nodes}
        copies, edges = {}, list(scene.edges)
        for index, edge in enumerate(edges):
            if (row := self.rows[edge.target]) != self.rows[edge.source]:
                id = f"{edge.source}_in_row{row}"
                nodes[edge.source], copies[id] = _repeat_node(nodes[edge.source], id)
                edges[index] = edge._replace(source=id)
        groups = [
            group._replace(id=f"{group.id}_{row}", node_ids=ids)
            for group in scene.groups
            for row in sorted({self.rows[id] for id in group.node_ids})
            for ids in [[id for id in group.node_ids if self.rows[id] == row]]
        ]
        return Scene([*copies.values(), *nodes.values()], edges, scene.callouts, groups)


def _repeat_node(node: SceneNode, id: str) -> tuple[SceneNode, SceneNode]:
    """Return `node` with its name shown, and its copy `id`, which has only that name inside."""
    value, *others = node.fields
    state = "truncated" if node.state == "plain" else node.state
    fields = [value._replace(name=()), *others]
    copy = node._replace(id=id, header=[node.name], fields=fields, state=state)
    if node.shape == "gate":
        node = node._replace(fields=[value._replace(name=node.name), *others])
    return node, copy


def select_arrangement(
    scene: Scene, bounds: Size, direction: Direction, preferred_ids: Collection[str], can_wrap: bool
) -> Arrangement:
    """Return the simplest arrangement that fits `bounds`, or else the one that fits them best."""
    one_row = dict.fromkeys((node.id for node in scene.nodes), 0)
    measure = cache(lambda side: measure_scenes([Arrangement(one_row, side).apply(scene)]))
    bounds = bounds.transpose() if is_vertical(direction) else bounds
    best, best_scale, best_score = Arrangement(one_row, _SIDES[direction][0]), 0.0, 0.0
    for rows, is_last_resort in [(one_row, False), *_generate_splits(scene, preferred_ids)]:
        if (is_last_resort and best_scale >= _MIN_SCALE) or (rows is not one_row and not can_wrap):
            break
        parts = _split_scene(scene, rows)
        for side in _SIDES[direction]:
            sizes = measure(side).to_left_to_right(direction)
            widths, heights = zip(*(estimate_size(part, sizes) for part in parts))
            size = Size(max(widths), sum(heights) + _ROW_GAP * (len(parts) - 1))
            if (scale := size.compute_scale(bounds)) >= 1:
                return Arrangement(rows, side)
            if (score := scale / len(parts) ** _ROW_COST) > best_score:
                best, best_scale, best_score = Arrangement(rows, side), scale, score
    return best


def _generate_splits(scene: Scene, preferred_ids: Collection[str]) -> Iterator[tuple[Rows, bool]]:
    """Yield splits into more and more rows, each with whether a row ends at several nodes."""
    columns = assign_columns([node.id for node in scene.nodes], scene.edges)
    length, separators = max(columns.values()), _find_separators(scene, columns)
    ideal_ends = [[length * i / n for i in range(1, n)] for n in _ROW_COUNTS if 2 * n <= length]

    def find_separator(ideal_end: float) -> str:
        return min(
            separators,
            key=lambda id: abs(columns[id] - ideal_end) - _PREFERENCE * (id in preferred_ids),
        )

    for ends in ideal_ends if separators else ():
        parts = [separators[id] for id in map(find_separator, ends)]
        rows = {
            id: next((i for i, part in enumerate(parts) if id in part), len(parts))
            for id in columns
        }
        if min(Counter(rows.values()).values()) >= _MIN_ROW_NODES:
            yield rows, False

    targets = {edge.target for edge in scene.edges}
    columns = {id: column + (id not in targets) for id, column in columns.items()}  # with its use

    def count_sources(start: int) -> int:
        return len(
            {e.source for e in scene.edges if columns[e.source] < start <= columns[e.target]}
        )

    for ends in (each for each in ideal_ends[:2] if each[0] >= _MIN_ROW_NODES):
        starts = [min((round(end) + i for i in (1, 0, 2)), key=count_sources) for end in ends]
        yield {id: bisect_right(starts, column) for id, column in columns.items()}, True


def _find_separators(scene: Scene, columns: Mapping[str, int]) -> dict[str, set[str]]:
    """Return the nodes of the longest paths whose ancestors feed nothing else, with those."""
    targets, ancestors = defaultdict(set), {id: {id} for id in columns}
    lengths = dict.fromkeys(columns, 0)  # of the longest path to each node
    for edge in scene.edges:
        targets[edge.source].add(edge.target)
        ancestors[edge.target] |= ancestors[edge.source]
        lengths[edge.target] = max(lengths[edge.target], lengths[edge.source] + 1)
    return {
        id: part
        for id, part in ancestors.items()
        if 0 < columns[id] == lengths[id] and targets[id]
        if all(targets[ancestor] <= part for ancestor in part if ancestor != id)
    }


def _split_scene(scene: Scene, rows: Rows) -> list[Scene]:
    """Return the part of `scene` in each row, with the sources of its edges."""
    parts = []
    for row in sorted(set(rows.values())):
        edges = [edge for edge in scene.edges if rows[edge.target] == row]
        ids = {id for id in rows if rows[id] == row} | {edge.source for edge in edges}
        groups = [group for group in scene.groups if ids.issuperset(group.node_ids)]
        parts.append(Scene([node for node in scene.nodes if node.id in ids], edges, (), groups))
    return parts


def compute_row_layout(
    scene: Scene,
    arrangement: Arrangement,
    bounds: Size,
    direction: Direction,
    sequences: Sequence[Sequence[str]],
) -> Layout:
    """Lay out each row, and set them below each other, or side by side for TB and BT."""
    scene = arrangement.apply(scene)
    sizes, rows = measure_scenes([scene]), _split_scene(scene, arrangement.rows)
    heights = [estimate_size(row, sizes.to_left_to_right(direction)).height for row in rows]
    axis = 0 if is_vertical(direction) else 1
    available = max(bounds[axis] - _ROW_GAP * (len(rows) - 1), bounds[axis] / 2)
    layouts, offset = [], 0.0
    for row, height in zip(rows, heights):
        row_bounds = bounds._replace(**{Size._fields[axis]: available * height / sum(heights)})
        layout = compute_layered_layout(row, sizes, row_bounds, direction, sequences)
        layouts.append(layout.translate(*[(offset, 0), (0, offset)][axis]))
        offset += layout.size[axis] + _ROW_GAP
    size = Size(max(layout.size[1 - axis] for layout in layouts), offset - _ROW_GAP)
    return Layout(
        size if axis else size.transpose(),
        {**layout.boxes for layout in layouts},
        {**layout.routes for layout in layouts},
    )
