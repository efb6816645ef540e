"""The base of the views that draw a gate for each Value: shared leaves, rows and groups."""

import re
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from ....engine import Value
from ....symbolic.elision import elide
from ....symbolic.expressions import Symbol
from ....symbolic.noise import multiply_with_noise
from ....symbolic.style import DEFAULT_STYLE
from ....utils.formatting import FROM_SCRIPT, truncate_text
from ...figure import LARGE_TEXT_PIXELS, MIN_TEXT_PIXELS, SLIDE_SIZE, TARGET_TEXT_PIXELS
from ...geometry import Direction, Layout, Size
from ...layout.layered import assign_columns
from ...layout.rows import (
    compute_row_layout,
    estimate_size,
    generate_cuts,
    generate_splits,
    split_scene,
)
from ...painting import SceneSizes, measure_scenes
from ...scene import (
    MAX_EDGES,
    MAX_NODES,
    FieldSide,
    NodeField,
    NodeGroup,
    NodeShape,
    Scene,
    SceneEdge,
    SceneNode,
)
from ...text import EQUALS, Span, Spans, join_entries, make_span
from ..scene_view import SceneView
from .export import build_export_scene
from .model import GraphModel, Highlight, is_close

_MIN_SHARED_USES, _MIN_FAR_COLUMNS = 3, 3
_MAX_SMALL_GRAPH_NODES = 22  # a small graph takes more rows to reach large text
_ROW_COST = 0.12  # where nothing fits, n rows must enlarge the text by n to this power
_MIN_SCALE = 1.04 * MIN_TEXT_PIXELS / TARGET_TEXT_PIXELS  # below it, a row may end at several nodes
_MAX_GROUP_NAME_LENGTH = 40
_APPROXIMATELY = make_span([" ", Symbol("≈"), " "], DEFAULT_STYLE)
_MAX_SPARSE_EDGES, _DENSE_EDGE_WIDTH = 60, 0.9
# In the order of preference. The later ones suit a wide graph, and a tall one.
_SIDES: dict[Direction, Sequence[FieldSide]] = {
    "LR": ("around", "narrow", "right"),
    "RL": ("around", "narrow", "left"),
    "TB": ("right",),
    "BT": ("right",),
}


class Link(NamedTuple):
    """A drawn edge. `derivative` is ∂target/∂source along it, or nan if that is unknown."""

    source: Value
    target: Value
    slot: int
    derivative: float
    step: int | None  # that passes a derivative along the edge


class _Arrangement(NamedTuple):
    rows: dict[str, int]  # by the id of a node
    side: FieldSide
    scale: float  # by which its estimated size still fits the bounds


def list_links(model: GraphModel) -> list[Link]:
    """Return every edge of the graph."""
    edge_count = sum(len(model.get_inputs(node)) for node in model.nodes)
    validate_size(len(model.nodes), edge_count)
    return [
        Link(input, node, slot, model.get_local(node, slot), model.get_edge_step(node, slot))
        for node in model.nodes
        for slot, input in model.get_inputs(node)
    ]


def validate_size(node_count: int, edge_count: int) -> None:
    if node_count > MAX_NODES or edge_count > MAX_EDGES:
        raise ValueError(
            f"a picture holds at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges, and this one "
            f'needs {node_count:,} and {edge_count:,}; pass detail="summary", or depth=3 for '
            "only the last levels"
        )


class NodeView(SceneView):
    """A leaf in `shared_links` is drawn at each use, with that use's part of its gradient."""

    has_one_row = False

    def __init__(
        self,
        model: GraphModel,
        nodes: Sequence[Value],
        links: Sequence[Link],
        repeats_leaves: bool = True,
    ) -> None:
        self.model, self.nodes, self.links = model, nodes, links
        self.shared_links = self._find_shared_links() if repeats_leaves else {}
        self.row_ends: set[Value] = set()  # each is repeated at the start of a later row
        self._rows: dict[str, int] = {}
        self._side = _SIDES[model.direction][0]

    @abstractmethod
    def get_header(self, node: Value) -> Spans:
        """Return the text inside the gate of `node`."""

    @abstractmethod
    def make_fields(self, node: Value, position: int | None) -> list[NodeField]:
        """Return the value of `node`, and any derivative."""

    def make_label(self, link: Link, position: int | None) -> list[Spans]:
        label = self.model.overlay.edge_labels.get((link.target, link.slot))
        return [self.model.typeset(label)] if label else []

    def is_used(self, link: Link, highlight: Highlight) -> bool:
        return (link.target, link.slot) in highlight.edges

    def get_highlight(self, position: int | None) -> Highlight:
        return self.model.get_highlight(position)

    def _find_shared_links(self) -> dict[Value, list[Link]]:
        model, uses = self.model, defaultdict(list)
        for link in self.links:
            if link.source.op is None and link.source not in (*model.groups, *model.roots):
                uses[link.source].append(link)
        edges = [
            SceneEdge("", model.ids[each.source], model.ids[each.target]) for each in self.links
        ]
        columns = assign_columns([model.ids[node] for node in self.nodes], edges)
        targets = {leaf: {link.target for link in links} for leaf, links in uses.items()}
        candidates = {leaf for leaf in uses if len(targets[leaf]) >= _MIN_SHARED_USES}
        # The inputs of a convolution stay in one series, although the inner ones have many uses.
        series = {*family for family in self._list_families() if not candidates.issuperset(family)}
        shared = {}
        for leaf in filter(candidates.__contains__, self.nodes):
            used_columns = [columns[model.ids[target]] for target in targets[leaf]]
            is_far = max(used_columns) - min(used_columns) >= _MIN_FAR_COLUMNS
            # The neurons of a layer and the outputs of a softmax read their inputs side by side.
            is_layer = all(len(model.get_inputs(target)) > 2 for target in targets[leaf])
            if (is_far or not (is_layer or leaf in series)) and self._can_split(uses[leaf]):
                shared[leaf] = uses[leaf]
        return shared if sum(map(len, shared.values())) <= MAX_NODES else {}

    def _can_split(self, links: Sequence[Link]) -> bool:
        """Return whether the copies of a leaf can show all that the picture has about it."""
        model, leaf = self.model, links[0].source
        if model.make_notes(leaf) or model.overlay.gradients is not None:
            return False
        if not self._has_contributions or model.is_blank:
            return True
        total = sum(map(self._compute_contribution, links))
        return is_close(total, model.get_derivative(leaf, None) or 0)

    @property
    def _has_contributions(self) -> bool:
        return self.model.has_derivatives and not self.model.is_forward_mode

    def _compute_contribution(self, link: Link) -> float:
        upstream = self.model.get_derivative(link.target, None) or 0.0
        return multiply_with_noise(upstream, link.derivative)

    def _make_contribution(self, link: Link, position: int | None) -> Span:
        is_known = self.model.is_taken(link.step, position)
        number = self._compute_contribution(link) if is_known else None
        return self.model.make_number(number, "gradient", link.step)

    def get_footnote(self, position: int | None) -> Spans:
        """Return the gradient of each shared leaf as the sum of its contributions so far."""
        shared = self.shared_links.values() if self._has_contributions else ()
        return join_entries([self._format_sum(links, position) for links in shared])

    def _format_sum(self, links: Sequence[Link], position: int | None) -> Spans:
        model, leaf = self.model, links[0].source
        known = [link for link in links if model.is_taken(link.step, position)]
        total = model.get_derivative(leaf, None) or 0.0
        numbers = [total, *map(self._compute_contribution, known)]
        is_exact = model.is_blank or all(map(model.style.is_exact, numbers))
        relation = EQUALS if is_exact else _APPROXIMATELY
        terms: list[Span] = []
        for link in [*elide(known, model.style.max_terms), *[None][: len(links) - len(known)]]:
            term = Span("⋯") if link is None else self._make_contribution(link, position)
            is_negative = bool(terms) and term.text.startswith("−")
            terms += [Span(" + ("), term, Span(")")] if is_negative else [Span(" + "), term]
        result = [relation, *model.make_derivative_spans(leaf, position)]
        name = model.get_derivative_name(leaf, is_stacked=True)
        return *name, relation, *terms[1:], *(result if len(known) == len(links) else ())

    def _make_node(self, node: Value, position: int | None, highlight: Highlight) -> SceneNode:
        model = self.model
        shape: NodeShape = "gate" if node.op else "leaf"
        fields = [*self.make_fields(node, position), *model.make_notes(node)]
        state = model.get_state(node, highlight)
        return SceneNode(
            model.ids[node], [self.get_header(node)], fields, shape, state, 1, self._side
        )

    def _make_copy(self, link: Link, position: int | None, highlight: Highlight) -> SceneNode:
        """Return the source of `link`, drawn again next to its target."""
        model, source = self.model, link.source
        if source in self.shared_links:
            is_used = self.is_used(link, highlight) or not highlight.edges
            node = self._make_node(source, position, highlight if is_used else Highlight())
            if self._has_contributions:
                contribution = NodeField((), [self._make_contribution(link, position)])
                node = node._replace(fields=[node.fields[0], contribution])
            return node._replace(id=f"{node.id}_for_{self.get_edge_id(link)}", shape="shared")
        node = self._make_node(source, position, highlight)
        return node._replace(
            id=f"{node.id}_in_row{self._rows[model.ids[link.target]]}",
            header=[model.typeset(model.names[source])],
            fields=[node.fields[0]._replace(name=()), *node.fields[1:]],
            state="truncated" if node.state == "plain" else node.state,
        )

    def get_edge_id(self, link: Link) -> str:
        return f"{self.model.ids[link.target]}_in{link.slot}"

    def get_scene(self, position: int | None) -> Scene:
        model, highlight = self.model, self.get_highlight(position)
        nodes = {
            model.ids[node]: self._make_node(node, position, highlight)
            for node in self.nodes
            if node not in self.shared_links
        }
        groups = {
            model.ids[node]: name for node, name in model.groups.items() if node in self.nodes
        }
        copies, edges = {}, []
        for link in self.links:
            source_id, target_id = model.ids[link.source], model.ids[link.target]
            if link.source in self.shared_links or self._joins_rows(link):
                copy = self._make_copy(link, position, highlight)
                copies[source_id := copy.id] = copy
                if link.source in self.shared_links and target_id in groups:
                    groups[source_id] = groups[target_id]
            state = model.overlay.edge_states.get((link.target, link.slot), "plain")
            state = highlight.edge_state if self.is_used(link, highlight) else state
            label = self.make_label(link, position)
            edges.append(SceneEdge(self.get_edge_id(link), source_id, target_id, label, state))
        if len(edges) > _MAX_SPARSE_EDGES:
            edges = [edge._replace(width=_DENSE_EDGE_WIDTH) for edge in edges]
        return Scene([*copies.values(), *nodes.values()], edges, (), self._make_groups(groups))

    def _make_groups(self, names: dict[str, str]) -> list[NodeGroup]:
        """Return a frame for each name in each row."""
        members = defaultdict(list)
        for id, name in names.items():
            members[name, self._rows.get(id)].append(id)
        return [
            NodeGroup(f"g{index}", (Span(truncate_text(name, _MAX_GROUP_NAME_LENGTH)),), ids)
            for index, ((name, _), ids) in enumerate(members.items())
        ]

    def get_graph(self, position: int | None) -> Scene:
        return build_export_scene(self.model, position)

    def compute_layout(self, bounds: Size) -> Layout:
        if len(self.model.nodes) <= _MAX_SMALL_GRAPH_NODES:  # the bounds of large text
            loss = bounds.width * (1 - TARGET_TEXT_PIXELS / LARGE_TEXT_PIXELS)
            height = bounds.height - loss * SLIDE_SIZE.height / SLIDE_SIZE.width
            bounds = Size(bounds.width - loss, max(height, bounds.height / 2))
        scene = self.get_scene(None)
        labeled_ids = {self.model.ids[node] for node in self.nodes if node.label}
        splits = islice(generate_splits(scene, labeled_ids), 1 if self.has_one_row else None)
        best = self._select_arrangement(scene, splits, bounds)
        if best.scale < _MIN_SCALE and not self.has_one_row:
            best = self._select_arrangement(scene, [best.rows, *generate_cuts(scene)], bounds)
        scenes, sizes = self._apply(scene, best.rows, best.side)
        direction = self.model.direction
        return compute_row_layout(scenes, sizes, bounds, direction, self._list_sequences())

    def _select_arrangement(
        self, scene: Scene, splits: Iterable[dict[str, int]], bounds: Size
    ) -> _Arrangement:
        """Return the first arrangement that fits `bounds`, or else the one that fits them best."""
        arrangements = []
        for rows in splits:
            for side in _SIDES[self.model.direction]:
                size = estimate_size(*self._apply(scene, rows, side), self.model.direction)
                arrangements.append(_Arrangement(rows, side, size.compute_scale(bounds)))
                if arrangements[-1].scale >= 1:
                    return arrangements[-1]
        return max(
            arrangements, key=lambda each: each.scale / len({*each.rows.values()}) ** _ROW_COST
        )

    def _apply(
        self, unsplit: Scene, rows: dict[str, int], side: FieldSide
    ) -> tuple[list[Scene], SceneSizes]:
        """Adopt `rows` and `side`. Return the scene of each row, and sizes that suit every step."""
        model = self.model
        end_ids = {edge.source for edge in unsplit.edges if rows[edge.source] != rows[edge.target]}
        self._rows, self._side = rows, side
        self.row_ends = {node for node in self.nodes if model.ids[node] in end_ids}
        scene = self.get_scene(None)
        changed = [
            self._make_node(node, position, Highlight())
            for node, position in model.changes
            if model.ids.get(node) in rows
        ]
        changed += [
            self._make_copy(link, position, Highlight())
            for link in self.links
            if self._joins_rows(link)
            for node, position in model.changes
            if node is link.source
        ]
        return split_scene(scene, rows), measure_scenes([scene, Scene(changed, [])])

    def _joins_rows(self, link: Link) -> bool:
        ids, rows = self.model.ids, self._rows
        return link.source in self.row_ends and rows[ids[link.source]] != rows[ids[link.target]]

    def _list_families(self) -> list[list[Value]]:
        """Return the leaves whose labels differ only in an index, such as x₁, x₂, x₃, in order."""
        families: dict[str, list[tuple[int, Value]]] = defaultdict(list)
        for node in self.nodes:
            match = re.fullmatch(r"(\D+)(\d{1,9})\D?", str(node.label).translate(FROM_SCRIPT))
            if match and node.op is None:
                families[match[1]].append((int(match[2]), node))
        return [
            [node for _, node in sorted(family, key=lambda member: member[0])]
            for family in families.values()
        ]

    def _list_sequences(self) -> list[list[str]]:
        """Return what `dot` might reorder: leaves with several uses, and the terms of a sum."""
        counts = Counter(link.source for link in self.links if link.source not in self.shared_links)
        sequences = [
            each for each in self._list_families() if max(map(counts.__getitem__, each)) > 1
        ]
        for _, links in groupby(self.links, key=lambda link: link.target):
            if len(inputs := dict.fromkeys(link.source for link in links)) > 2:
                sequences.append([each for each in inputs if each.op or counts[each] == 1])
        return [[self.model.ids[node] for node in sequence] for sequence in sequences]
