"""detail="summary": similar nodes of one rank merged, with the range of their numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ....engine import Value
from ....symbolic.expressions import Line
from ....symbolic.labels import parse_label
from ....utils.formatting import SUBSCRIPTS, truncate_text
from ...geometry import Layout, Size
from ...layout.layered import compute_layered_layout
from ...painting import measure_scenes
from ...scene import Callout, NodeField, NodeState, Scene, SceneEdge, SceneNode
from ...text import Span, Spans
from ..scene_view import SceneView
from .formulas import get_symbol
from .model import GraphModel, Highlight
from .nodes import export_graph

_MAX_GROUPS = 40  # more are never legible
_BAND_COUNTS = (7, 4, 2, 1)
_MAX_LEAF_KINDS = 3  # in one rank
_MAX_LISTED_OPERATIONS, _MAX_NAME_LENGTH = 3, 24
_STATES: tuple[NodeState, ...] = ("active", "involved", "marked", "truncated")  # by priority
_INDEX_CHARACTERS = SUBSCRIPTS + "0123456789,_[](){} "


class _GroupKey(NamedTuple):
    rank: int  # the distance from the result
    is_leaf: bool
    kind: str  # an operation's name, a leaf's label without its indices, or "" for several


def generate_summaries(model: GraphModel) -> Iterator[GraphSummaryView]:
    """Yield the summary by rank, then coarser ones that merge bands of adjacent ranks."""
    keys = _classify_nodes(model)
    max_rank = max((key.rank for key in keys.values() if not key.is_leaf), default=0)
    distinct_keys = list(dict.fromkeys(keys.values()))
    for band_count in (None, *(count for count in _BAND_COUNTS if count < max_rank or count == 1)):
        merged = _merge_keys(distinct_keys, max_rank, band_count)
        if len(set(merged.values())) <= _MAX_GROUPS:
            yield GraphSummaryView(model, {node: merged[key] for node, key in keys.items()})


def _classify_nodes(model: GraphModel) -> dict[Value, _GroupKey]:
    """Return each node's key. A chain of additions has one rank, as if it were one sum."""
    ranks, keys = dict.fromkeys(model.roots, 0), {}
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


class GraphSummaryView(SceneView):
    detail = "summary"
    is_fallback = True

    def __init__(self, model: GraphModel, keys: Mapping[Value, _GroupKey]) -> None:
        self.model = model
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

        self.callout_space, self.legend = model.callout_space, model.get_legend()
        self.notice = model.get_notice("hidden locals")
        if len(self._groups) < len(model.nodes):
            self.notice = model.get_notice("hidden nodes", "circuit")
            self.legend.append([Span(model.translate("merged"), "muted")])

    def _format_header(self, key: _GroupKey, group: Sequence[Value]) -> list[Spans]:
        """Return the symbols of the operations, with the name of one node or the count of more."""
        model = self.model
        ops = {node.op.name: node.op for node in group if node.op}
        counts = Counter(node.op.name for node in group if node.op)
        symbols = [
            get_symbol(ops[name], model.translate("cross-entropy"))
            for name, _ in counts.most_common(_MAX_LISTED_OPERATIONS)
        ]
        symbols += [["…"]] * (len(counts) > len(symbols))
        line: Line = [*(", ", *symbol) for symbol in symbols][1:]
        if len(group) == 1:
            return [model.typeset(line or model.names.get_operand(group[0]))]
        if key.is_leaf:
            kind = truncate_text(key.kind, _MAX_NAME_LENGTH)
            line = [parse_label(kind) if kind else model.translate("leaves")]
        count = f"{len(group):,}".replace(",", "\u00a0")
        return [(*model.typeset(line), Span(f" ({count})", "muted"))]

    def _make_node(self, index: int, position: int | None, highlight: Highlight) -> SceneNode:
        model, group = self.model, self._groups[index]
        active = [node for node in group if highlight.states.get(node) == "active"]
        example = (active or group)[0]
        spans = [model.make_value_span(example, position)]
        spans += model.make_derivative_spans(example, position)
        fields = [NodeField((), [span]) for span in spans]
        if len(group) > 1:  # a range takes the step of the number that has just entered it
            kinds = ("value", model.get_value), ("gradient", model.get_derivative)
            for row, (span, (color, get_number)) in enumerate(zip(spans, kinds)):
                numbers = [x for node in group if (x := get_number(node, position)) is not None]
                step, is_given = span.source_step if active else None, not (row or example.op)
                fields[row] = NodeField(
                    (), model.make_range(numbers, color, step, is_given=is_given)
                )
        elif example.op and (example.label or example in model.roots or model.is_stepped):
            fields[0] = fields[0]._replace(name=model.typeset(model.names[example]))
        states = {model.get_state(node, highlight) for node in group}
        return SceneNode(
            f"g{index}",
            self._headers[index],
            fields,
            "gate" if example.op else "leaf",
            next((state for state in _STATES if state in states), "plain"),
            field_side="narrow" if model.direction in ("LR", "RL") else "right",
        )

    def get_scene(self, position: int | None) -> Scene:
        highlight, indices = self.model.get_highlight(position), self._indices
        nodes = [self._make_node(index, position, highlight) for index in range(len(self._groups))]
        used = {(indices.get(n.inputs[slot]), indices.get(n)) for n, slot in highlight.edges}
        edges = [SceneEdge(f"g{j}_g{i}", f"g{i}", f"g{j}") for i, j in self._edges]
        edges = [
            edge._replace(state=highlight.edge_state) if pair in used else edge
            for pair, edge in zip(self._edges, edges)
        ]
        unmerged = {group[0] for group in self._groups if len(group) == 1}
        lines = self.model.list_hidden_numbers(position, unmerged)
        anchors = [f"g{indices[node]}" for node, _ in highlight.edges[:1] if node in indices]
        return Scene(nodes, edges, [Callout(anchor, lines) for anchor in anchors if lines])

    def get_graph(self, position: int | None) -> Scene:
        return export_graph(self.model, position)

    def compute_layout(self, bounds: Size) -> Layout:
        scene = self.get_scene(None)
        scenes = [scene]
        if self.model.is_stepped:
            for node, group in zip(scene.nodes, self._groups):
                scenes.append(self.model.widen_fields([node], min(len(group), 2)))
        return compute_layered_layout(scene, measure_scenes(scenes), bounds, self.model.direction)
