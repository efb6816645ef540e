"""The base of the views that draw a gate for each Value, and its export as DOT."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence

from ....engine import Value
from ....symbolic.expressions import Symbol
from ....utils.formatting import truncate_text
from ...figure import LARGE_TEXT_PIXELS, SLIDE_SIZE, TARGET_TEXT_PIXELS
from ...geometry import Layout, Size
from ...layout.rows import compute_row_layout, select_arrangement
from ...scene import NodeField, NodeGroup, NodeShape, Scene, SceneEdge, SceneNode
from ...text import Spans, join_entries
from ..scene_view import SceneView
from .formulas import get_definition
from .links import Link, find_shared_leaves, format_sum, list_sequences, make_contribution
from .model import GraphModel, Highlight

_MAX_SMALL_GRAPH_NODES = 22  # a small graph takes more rows to reach large text
_MAX_GROUP_NAME_LENGTH = 40


class NodeView(SceneView):
    """A shared leaf is drawn at each use, with that use's contribution to its gradient."""

    can_wrap = True

    def __init__(self, model: GraphModel, nodes: Sequence[Value], links: Sequence[Link]) -> None:
        self.model, self.nodes, self.links = model, nodes, links
        self._shared_leaves = find_shared_leaves(model, links)

    @abstractmethod
    def get_header(self, node: Value) -> Spans:
        """Return the text inside the gate of `node`."""

    def get_field_names(self, node: Value) -> tuple[Spans, Spans]:
        """Return what precedes the value of `node`, and its derivative."""
        return (), ()

    def make_label(self, link: Link, position: int | None) -> list[Spans]:
        label = self.model.overlay.edge_labels.get((link.target, link.slot))
        return [self.model.typeset(label)] if label else []

    def is_used(self, link: Link, highlight: Highlight) -> bool:
        return (link.target, link.slot) in highlight.edges

    def get_highlight(self, position: int | None) -> Highlight:
        return self.model.get_highlight(position)

    def get_footnote(self, position: int | None) -> Spans:
        shared = self._shared_leaves.values() if self.model.has_gradients else ()
        return join_entries([format_sum(self.model, uses, position) for uses in shared])

    def _make_node(self, node: Value, position: int | None, highlight: Highlight) -> SceneNode:
        model = self.model
        return SceneNode(
            model.ids[node],
            [self.get_header(node)],
            model.make_fields(node, position, *self.get_field_names(node)),
            "gate" if node.op else "leaf",
            model.get_state(node, highlight),
            name=model.typeset(model.names.get_operand(node)),
        )

    def _make_copy(self, link: Link, position: int | None, highlight: Highlight) -> SceneNode:
        """Return the shared leaf of `link`, as it is drawn next to its target."""
        is_used = self.is_used(link, highlight) or not highlight.edges
        node = self._make_node(link.source, position, highlight if is_used else Highlight())
        if self.model.has_gradients:
            contribution = NodeField((), [make_contribution(self.model, link, position)])
            node = node._replace(fields=[node.fields[0], contribution])
        id = f"{node.id}_for_{self.model.ids[link.target]}_in{link.slot}"
        return node._replace(id=id, shape="shared")

    def _build_scene(self, position: int | None, overrides: Mapping[Value, int] = {}) -> Scene:
        """Return the scene in one row. The nodes of `overrides` are at other positions."""
        model, highlight = self.model, self.get_highlight(position)
        nodes = [
            self._make_node(node, overrides.get(node, position), highlight)
            for node in self.nodes
            if node not in self._shared_leaves
        ]
        members = {model.ids[node]: model.groups.get(node) for node in self.nodes}
        copies, edges = [], []
        for link in self.links:
            source_id, target_id = model.ids[link.source], model.ids[link.target]
            if link.source in self._shared_leaves:
                copies.append(self._make_copy(link, position, highlight))
                members[source_id := copies[-1].id] = members[target_id]
            state = model.overlay.edge_states.get((link.target, link.slot), "plain")
            state = highlight.edge_state if self.is_used(link, highlight) else state
            label = self.make_label(link, position)
            edges.append(
                SceneEdge(f"{target_id}_in{link.slot}", source_id, target_id, label, state)
            )
        return Scene([*copies, *nodes], edges, (), [*_make_groups(model, members)])

    def get_scene(self, position: int | None) -> Scene:
        return self._arrangement.apply(self._build_scene(position))

    def get_graph(self, position: int | None) -> Scene:
        return export_graph(self.model, position)

    def compute_layout(self, bounds: Size) -> Layout:
        model, ids = self.model, self.model.ids
        if len(model.nodes) <= _MAX_SMALL_GRAPH_NODES:  # the bounds of large text
            loss = bounds.width * (1 - TARGET_TEXT_PIXELS / LARGE_TEXT_PIXELS)
            height = bounds.height - loss * SLIDE_SIZE.height / SLIDE_SIZE.width
            bounds = Size(bounds.width - loss, max(height, bounds.height / 2))
        scene = self._build_scene(None, model.find_widest_positions())
        labeled_ids = {ids[node] for node in self.nodes if node.label}
        self._arrangement = select_arrangement(
            scene, bounds, model.direction, labeled_ids, self.can_wrap
        )
        sequences = [[ids[node] for node in each] for each in list_sequences(model, self.links)]
        return compute_row_layout(scene, self._arrangement, bounds, model.direction, sequences)


def _make_groups(model: GraphModel, names: Mapping[str, str | None]) -> Iterator[NodeGroup]:
    """Yield the groups, given the name of each node's by id. The t of "t = 1" is a variable."""
    for index, name in enumerate(dict.fromkeys(names.values())):
        if name is not None:
            variable, equals, rest = truncate_text(name, _MAX_GROUP_NAME_LENGTH).partition(" = ")
            title = model.typeset([Symbol(variable), equals, rest])
            yield NodeGroup(f"g{index}", title, [id for id in names if names[id] == name])


def export_graph(model: GraphModel, position: int | None) -> Scene:
    """Return the graph itself, whatever the level of detail: every node once, and its constants."""
    highlight, ids = model.get_highlight(position), dict(model.ids)
    nodes, edges = [], []
    for node in model.nodes:
        for slot, input in enumerate(() if node in model.truncated else node.inputs):
            if input not in ids:
                ids[input] = f"n{len(ids)}"
                nodes.append(SceneNode(ids[input], [model.typeset(model.names.get_operand(input))]))
            local = model.get_local(node, slot) if input in model.ids else math.nan
            label = model.make_edge_label(node, input, local, None, position)
            state = highlight.edge_state if (node, slot) in highlight.edges else "plain"
            edges.append(SceneEdge("", ids[input], ids[node], label, state))
        header = [model.typeset(get_definition(model, node))]
        fields = model.make_fields(node, position, (), model.get_derivative_name(node))
        shape: NodeShape = "gate" if node.op else "leaf"
        nodes.append(SceneNode(ids[node], header, fields, shape, model.get_state(node, highlight)))
    groups = _make_groups(model, {ids[node]: model.groups.get(node) for node in ids})
    return Scene(nodes, edges, (), [*groups])
