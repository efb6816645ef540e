"""detail="summary": similar nodes of one rank merged, with the range of their numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ....engine import Value
from ....utils.formatting import SUBSCRIPTS, truncate_text
from ...geometry import Layout, Size
from ...layout.layered import compute_layered_layout
from ...painting import measure_scenes
from ...scene import Callout, NodeField, NodeState, Scene, SceneEdge, SceneNode, Span
from ..model import ModelView
from .model import GraphModel

_MAX_GROUPS = 40  # more are never legible
_BAND_COUNTS = (7, 4, 2, 1)
_MAX_LEAF_KINDS = 3  # in one rank
_MAX_LISTED_OPERATIONS, _MAX_NAME_LENGTH = 3, 24
_INDEX_CHARACTERS = SUBSCRIPTS + "0123456789,_[]() "


class _GroupKey(NamedTuple):
    rank: int  # the distance from the result
    is_leaf: bool
    kind: str  # an operation's name, a leaf's label without its indices, or "" for several


def generate_summaries(model: GraphModel) -> Iterator[SummaryView]:
    """Yield the summary by rank, then coarser ones that merge bands of adjacent ranks."""
    keys = _classify_nodes(model)
    max_rank = max((key.rank for key in keys.values() if not key.is_leaf), default=0)
    distinct_keys = list(dict.fromkeys(keys.values()))
    for band_count in (None, *(count for count in _BAND_COUNTS if count < max_rank or count == 1)):
        merged = _merge_keys(distinct_keys, max_rank, band_count)
        if len(set(merged.values())) <= _MAX_GROUPS:
            view = SummaryView(model, {node: merged[key] for node, key in keys.items()})
            view.is_fallback = band_count is not None
            yield view


def _classify_nodes(model: GraphModel) -> dict[Value, _GroupKey]:
    """Return each node's key. A chain of additions has one rank, as if it were one sum."""
    ranks, keys = {model.root: 0}, {}
    is_root_chained = any(map(_is_sum, model.root.inputs))
    for node in reversed(model.nodes):
        rank = ranks[node]
        if node.op is None:
            keys[node] = _GroupKey(rank, True, str(node.label).rstrip(_INDEX_CHARACTERS))
            continue
        is_sum = _is_sum(node)
        keys[node] = _GroupKey(rank, False, "add" if is_sum else node.op.name)
        for input in () if node in model.truncated else node.inputs:
            distance = 0 if is_sum and _is_sum(input) else 1
            if node is model.root and is_sum:  # the result is not merged with the rest of its sum
                distance += is_root_chained
            ranks[input] = max(ranks.get(input, 0), rank + distance)
    return keys


def _is_sum(node: Value) -> bool:
    return node.op is not None and node.op.name in ("add", "total")


def _merge_keys(
    keys: Sequence[_GroupKey], max_rank: int, band_count: int | None
) -> dict[_GroupKey, _GroupKey]:
    """Map each key to its group's. With a `band_count`, the ranks past 0 form that many bands."""

    def get_band(rank: int) -> int:
        return rank if band_count is None or not rank else 1 + (rank - 1) * band_count // max_rank

    merged = {}
    for key in keys:
        if key.is_leaf:  # it stays one rank before its deepest consumer
            merged[key] = key._replace(rank=get_band(key.rank - 1) + 1 if key.rank else 0)
        else:
            merged[key] = _GroupKey(get_band(key.rank), False, "" if band_count else key.kind)
    kind_counts = Counter(key.rank for key in set(merged.values()) if key.is_leaf)
    return {
        key: new._replace(kind="")
        if new.is_leaf and kind_counts[new.rank] > _MAX_LEAF_KINDS
        else new
        for key, new in merged.items()
    }


class SummaryView(ModelView[GraphModel]):
    detail = "summary"

    def __init__(self, model: GraphModel, keys: Mapping[Value, _GroupKey]) -> None:
        super().__init__(model)
        members: dict[_GroupKey, list[Value]] = defaultdict(list)
        for node in model.nodes:
            members[keys[node]].append(node)
        ordered_keys = sorted(members, key=lambda key: (-key.rank, not key.is_leaf))
        self._groups = [members[key] for key in ordered_keys]
        self._headers = [self._format_header(key, members[key]) for key in ordered_keys]
        self._indices = {node: index for index, group in enumerate(self._groups) for node in group}
        self._edges: list[tuple[int, int]] = []
        for target, group in enumerate(self._groups):
            inputs = (*node.inputs for node in group if node not in model.truncated)
            sources = {self._indices.get(input, target) for input in inputs} - {target}
            self._edges += [(source, target) for source in sorted(sources)]

        self.title, self.callout_space = model.title, model.callout_space
        is_merged = len(self._groups) < len(model.nodes)
        if is_merged:
            self.notice = model.get_notice("hidden nodes", "circuit")
        else:
            self.notice = model.get_notice("hidden locals")
        self.legend = model.get_legend()
        if is_merged:
            self.legend.append(Span(model.translate("range"), "muted"))

    def _format_header(self, key: _GroupKey, group: Sequence[Value]) -> str:
        model = self.model
        counts = Counter(node.op.name for node in group if node.op)
        names = [truncate_text(name, _MAX_NAME_LENGTH) for name, _ in counts.most_common()]
        if len(group) == 1:
            return ": ".join([model.names.get_text(group[0]), *names])
        count = f"{len(group):,}".replace(",", "\u00a0")
        if key.is_leaf:
            kind = truncate_text(key.kind, _MAX_NAME_LENGTH) or model.translate("leaves")
            return f"{count} × {kind}"
        if len(names) == 1:
            return f"{count} × {names[0]}"
        listed = [*names[:_MAX_LISTED_OPERATIONS], "…"][: len(names)]
        return f"{count} × {model.translate('operations')}\n{', '.join(listed)}"

    def _make_fields(self, group: Sequence[Value], position: int | None) -> list[NodeField]:
        model = self.model
        if len(group) == 1:
            return model.get_fields(group[0], position)
        values = [x for node in group if (x := model.get_value(node, position)) is not None]
        fields = [model.make_range_field("", values, "value", is_given=group[0].op is None)]
        if model.has_derivatives:
            numbers = (model.get_derivative(node, position) for node in group)
            fields.append(
                model.make_range_field("", [x for x in numbers if x is not None], "gradient")
            )
        for node, state in model.get_highlight(position).states.items():
            if state == "active" and node in group:  # the ranges contain the step's result
                sources = (field.source_step for field in model.get_fields(node, position))
                fields = [field._replace(source_step=step) for field, step in zip(fields, sources)]
        return fields

    def get_scene(self, position: int | None) -> Scene:
        highlight, indices = self.model.get_highlight(position), self._indices
        states: dict[int | None, NodeState] = {
            indices.get(node): state for node, state in highlight.states.items()
        }
        used = {
            (indices.get(node.inputs[slot]), indices.get(node)) for node, slot in highlight.edges
        }
        nodes = [
            SceneNode(
                f"g{index}",
                header,
                self._make_fields(group, position),
                "stack" if len(group) > 1 else "box" if group[0].op else "card",
                states.get(index, self.model.get_state(group[0], highlight)),
            )
            for index, (header, group) in enumerate(zip(self._headers, self._groups))
        ]
        edges = [
            SceneEdge(
                f"g{j}_g{i}",
                f"g{i}",
                f"g{j}",
                (),
                highlight.edge_state if (i, j) in used else "plain",
            )
            for i, j in self._edges
        ]
        unmerged = {group[0] for group in self._groups if len(group) == 1}
        lines = self.model.list_hidden_numbers(position, unmerged)
        anchors = [f"g{indices[node]}" for node, _ in highlight.edges[:1] if node in indices]
        return Scene(nodes, edges, [Callout(anchor, lines) for anchor in anchors if lines])

    def compute_layout(self, bounds: Size) -> Layout:
        scene = self.get_scene(None)
        scenes = [scene]
        if self.model.is_stepped:
            for shapes, number_count in (("box", "card"), 1), (("stack",), 2):
                nodes = [node for node in scene.nodes if node.shape in shapes]
                scenes.append(self.model.widen_fields(nodes, number_count))
        return compute_layered_layout(scene, measure_scenes(scenes), bounds, self.model.direction)
