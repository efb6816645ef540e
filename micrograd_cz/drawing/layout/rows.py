"""A long graph in several rows. A row ends at a node that separates it from the rest."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

from ..geometry import Direction, Layout, Rect, Size
from ..painting import GROUP_PADDING, GROUP_TITLE_HEIGHT, SceneSizes
from ..scene import Scene
from .layered import ARROW_RUN, MIN_COLUMN_GAP, VERTEX_GAP, assign_columns, compute_layered_layout

_ROW_GAP = 26
_TYPICAL_COLUMN_GAP = MIN_COLUMN_GAP + 8
_MIN_ROW_NODES = 4
_PREFERENCE = 2.5  # in columns: how much shorter a row may be, to end at a preferred node
_ROW_COUNTS = (2, 3, 4, 6, 9, 14, 22)


def generate_splits(scene: Scene, preferred_ids: Collection[str]) -> Iterator[dict[str, int]]:
    """Yield the row of each node, for more and more rows. The nodes are in topological order."""
    ids = [node.id for node in scene.nodes]
    yield dict.fromkeys(ids, 0)
    sources, targets = defaultdict(list), defaultdict(list)
    for edge in scene.edges:
        sources[edge.target].append(edge.source)
        targets[edge.source].append(edge.target)
    separators = _find_separators(ids, sources, targets)
    length = max(assign_columns(ids, scene.edges).values())
    for row_count in (count for count in _ROW_COUNTS if 2 * count <= length):
        rows = _split_rows(scene, separators, preferred_ids, length / row_count)
        if any(rows.values()):
            yield rows


def generate_cuts(scene: Scene) -> Iterator[dict[str, int]]:
    """Yield rows for a graph without separators, which end where the fewest nodes continue."""
    columns = assign_columns([node.id for node in scene.nodes], scene.edges)
    targets = {edge.target for edge in scene.edges}
    columns = {id: column + (id not in targets) for id, column in columns.items()}  # with its use
    length = max(columns.values())

    def compute_cost(start: int, ideal_start: float) -> float:
        sources = {e.source for e in scene.edges if columns[e.source] < start <= columns[e.target]}
        return len(sources) + abs(start - ideal_start) / 2

    for count in (count for count in _ROW_COUNTS[:2] if _MIN_ROW_NODES * count <= length):
        ideal_starts = [1 + length * index / count for index in range(1, count)]
        starts = [
            min(range(round(x) - 1, round(x) + 2), key=partial(compute_cost, ideal_start=x))
            for x in ideal_starts
        ]
        yield {id: bisect_right(starts, column) for id, column in columns.items()}


def _find_separators(
    ids: Sequence[str], sources: Mapping[str, list[str]], targets: Mapping[str, list[str]]
) -> dict[str, int]:
    """Return the nodes whose ancestors feed nothing else, each with the set of them and itself.

    Bit i of a set stands for `ids[i]`.
    """
    bits = {id: 1 << index for index, id in enumerate(ids)}
    members, consumers = dict(bits), dict.fromkeys(ids, 0)
    for id in ids:
        for source in sources[id]:
            members[id] |= members[source]
            consumers[id] |= consumers[source] | sum({bits[each] for each in targets[source]})
    return {id: members[id] for id in ids if targets[id] and not consumers[id] & ~members[id]}


def _split_rows(
    scene: Scene, separators: Mapping[str, int], preferred_ids: Collection[str], row_length: float
) -> dict[str, int]:
    """Cut off rows that span about `row_length` edges, for as long as more than one remains."""
    ids = [node.id for node in scene.nodes]
    rows: dict[str, int] = {}
    remaining, row = (1 << len(ids)) - 1, 0
    while True:
        edges = [edge for edge in scene.edges if edge.target not in rows]
        columns = assign_columns(ids, edges)
        lengths = dict.fromkeys(ids, 0)  # of the longest path to each node
        for edge in edges:
            lengths[edge.target] = max(lengths[edge.target], lengths[edge.source] + 1)
        candidates = [
            id
            for id, members in separators.items()
            if (members & remaining).bit_count() >= _MIN_ROW_NODES
            and (remaining & ~members).bit_count() >= _MIN_ROW_NODES - 1
            and columns[id] == lengths[id]  # it is on a longest path
        ]
        if not candidates or max(lengths.values()) < 1.4 * row_length:
            return dict.fromkeys(ids, row) | rows
        end = min(
            candidates,
            key=lambda id: abs(lengths[id] - row_length) - _PREFERENCE * (id in preferred_ids),
        )
        members = separators[end] & remaining
        rows |= {id: row for index, id in enumerate(ids) if members >> index & 1}
        remaining, row = remaining & ~members, row + 1


def split_scene(scene: Scene, rows: Mapping[str, int]) -> list[Scene]:
    """Return the part of `scene` in each row. A node that `rows` lacks joins its edge's target."""
    rows = {**{edge.source: rows[edge.target] for edge in scene.edges}, **rows}
    return [
        Scene(
            [node for node in scene.nodes if rows[node.id] == row],
            [edge for edge in scene.edges if rows[edge.target] == row],
            groups=[group for group in scene.groups if rows[group.node_ids[0]] == row],
        )
        for row in sorted(set(rows.values()))
    ]


def estimate_size(rows: Sequence[Scene], sizes: SceneSizes, direction: Direction) -> Size:
    """Return about the least size of `rows`, without running Graphviz."""
    sizes = sizes.to_left_to_right(direction)
    widths, heights = zip(*(_estimate_row_size(row, sizes) for row in rows))
    size = Size(max(widths), sum(heights) + _ROW_GAP * (len(rows) - 1))
    return size.transpose() if direction in ("TB", "BT") else size


def _estimate_row_size(scene: Scene, sizes: SceneSizes) -> Size:
    columns = assign_columns([node.id for node in scene.nodes], scene.edges, scene.groups)
    stacks: dict[float, list[Size]] = defaultdict(list)
    for id, column in columns.items():
        width = max(sizes.extents[id].width, sizes.nodes[id].width + 1.5 * ARROW_RUN)
        stacks[column].append(Size(width, sizes.extents[id].height))
    for edge in scene.edges:
        if sizes.labels[edge.id].width:
            stacks[columns[edge.target] - 0.5].append(sizes.labels[edge.id])
    return Size(
        sum(max(size.width for size in stack) + _TYPICAL_COLUMN_GAP for stack in stacks.values()),
        max(sum(size.height + VERTEX_GAP for size in stack) for stack in stacks.values()),
    )


def compute_row_layout(
    rows: Sequence[Scene],
    sizes: SceneSizes,
    bounds: Size,
    direction: Direction,
    sequences: Sequence[Sequence[str]] = (),
) -> Layout:
    """Lay out each of `rows`, and set them below each other, or side by side for TB and BT."""
    axis = 0 if direction in ("TB", "BT") else 1
    extents = [estimate_size([row], sizes, direction)[axis] for row in rows]
    available = max(bounds[axis] - _ROW_GAP * (len(rows) - 1), bounds[axis] / 2)
    layouts, offset = [], 0.0
    for row, extent in zip(rows, extents):
        ids = {node.id for node in row.nodes}
        row_bounds = bounds._replace(**{Size._fields[axis]: available * extent / sum(extents)})
        row_sequences = [[id for id in sequence if id in ids] for sequence in sequences]
        layout = compute_layered_layout(row, sizes, row_bounds, direction, row_sequences)
        layout = _add_frames(layout, [group.id for group in row.groups])
        layouts.append(layout.translate(*[(offset, 0), (0, offset)][axis]))
        offset += layout.size[axis] + _ROW_GAP
    length = max(layout.size[1 - axis] for layout in layouts)
    return Layout(
        Size(length, offset - _ROW_GAP) if axis else Size(offset - _ROW_GAP, length),
        {**layout.boxes for layout in layouts},
        {**layout.routes for layout in layouts},
    )


def _add_frames(layout: Layout, group_ids: Sequence[str]) -> Layout:
    """Enlarge the box of each group by its padding and its title, and `layout` to contain them."""
    frames = {}
    for id in group_ids:
        left, top, width, height = layout.boxes[id].expand(GROUP_PADDING, GROUP_PADDING)
        frames[id] = Rect(left, top - GROUP_TITLE_HEIGHT, width, height + GROUP_TITLE_HEIGHT)
    left, top, *size = Rect.enclose([Rect(0, 0, *layout.size), *frames.values()])
    return Layout(Size(*size), {**layout.boxes, **frames}, layout.routes).translate(-left, -top)
