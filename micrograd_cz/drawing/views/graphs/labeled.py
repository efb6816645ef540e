"""detail="labeled": the result, the leaves and the labeled nodes, in terms of each other."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ....engine import Value, toposort_interior_nodes
from ....symbolic.expressions import Call, Symbol
from ...scene import (
    Callout,
    Line,
    NodeShape,
    NodeState,
    Scene,
    SceneEdge,
    SceneNode,
    Span,
    join_spans,
)
from ...text import wrap_header
from ..model import to_label
from .model import GraphModel, NodeView, validate_scene_size

_MAX_HEADER_WIDTH = 270


def find_labeled_nodes(model: GraphModel) -> list[Value]:
    return [
        node
        for node in model.nodes
        if node.label or not node.op or node is model.root or node in model.truncated
    ]


class _Region(NamedTuple):
    """A labeled node with the hidden nodes between it and its labeled sources."""

    nodes: list[Value]  # in topological order
    derivatives: dict[Value, float]  # by source, summed over the hidden paths; nan if unknown
    weights: dict[Value, Value]  # by source: the leaf that multiplies it, and nothing else


class LabeledView(NodeView):
    detail = "labeled"

    def __init__(self, model: GraphModel) -> None:
        super().__init__(model)
        labeled = find_labeled_nodes(model)
        validate_scene_size(len(labeled), 0, self.detail)
        self._labeled = set(labeled)
        self._use_counts = Counter(*node.inputs for node in model.nodes)
        self._regions = {
            node: self._find_region(node) for node in labeled if model.get_inputs(node)
        }
        weights = {*region.weights.values() for region in self._regions.values()}
        self._nodes = [node for node in labeled if node not in weights]
        edge_count = sum(len(region.derivatives) for region in self._regions.values())
        validate_scene_size(len(self._nodes), edge_count, self.detail)
        self._headers = {node: self._format_header(node) for node in self._nodes}

        self.callout_space = model.callout_space
        hides_nodes = len(labeled) < len(model.nodes)
        self.notice = model.get_notice("hidden unlabeled" if hides_nodes else "", "circuit")
        phrase = "path derivative" if hides_nodes else "local derivative"
        self.legend = [*model.get_legend(), Span(f"→ {model.translate(phrase)}")]

    def _find_region(self, root: Value) -> _Region:
        nodes = toposort_interior_nodes(root, visited=self._labeled - {root})
        sums = {root: 1.0}
        for node in reversed(nodes):
            for slot, input in self.model.get_inputs(node):
                is_known = self.model.has_partials(node)
                local = self.model.numbers.get_local(node, slot) if is_known else math.nan
                sums[input] = sums.get(input, 0.0) + (
                    sums[node] * local if sums[node] and local else 0
                )
        sources = dict.fromkeys(*node.inputs for node in nodes)
        derivatives = {each: sums[each] for each in sources if each in self._labeled}

        weights: dict[Value, Value] = {}
        for a, b in (*_iterate_products(node) for node in nodes):
            for weight, source in (a, b), (b, a):
                is_free = weight not in weights and source not in (*weights, *weights.values())
                if is_free and source in derivatives and self._is_single_use_leaf(weight):
                    weights[source] = weight
                    del derivatives[weight]
                    break
        return _Region(nodes, derivatives, weights)

    def _is_single_use_leaf(self, node: Value) -> bool:
        return node.op is None and node in self._labeled and self._use_counts[node] == 1

    def _format_header(self, node: Value) -> str:
        model, names = self.model, self.model.names
        if node in model.truncated:
            return f"{names.get_text(node)} = …"
        if node not in self._regions:
            return model.to_text(names.get_definition(node))
        region = self._regions[node]
        formula = model.expand_formula(region.nodes)
        if formula is None:
            sources = [*region.derivatives, *region.weights.values()]
            formula = Call(tuple(names[source] for source in sources), Symbol("f"))
        return wrap_header(model.to_line([names[node], " = ", formula]), _MAX_HEADER_WIDTH)

    def make_node(self, node: Value, position: int | None) -> SceneNode:
        id, fields = self.model.ids[node], self.model.get_fields(node, position)
        shape: NodeShape = "box" if node.op else "card"
        return SceneNode(id, self._headers[node], fields, shape, "plain", 2, is_inline=not node.op)

    def _make_edges(self, node: Value, position: int | None) -> Iterator[SceneEdge]:
        model, region = self.model, self._regions[node]
        for source, derivative in region.derivatives.items():
            label: list[Line] = []
            weight, step = region.weights.get(source), self._find_last_step(region, source)
            is_known = not math.isnan(derivative) and (position is None or position >= (step or 0))
            if is_known and (weight is None or weight.data != derivative):
                name = model.format_partial(node, source)
                label.append(to_label(model.make_field(name, derivative, "foreground", step)))
            if weight is not None:
                value, *gradients = model.get_fields(weight, position)
                line = to_label(value._replace(name=model.names.get_text(weight)))
                for gradient in gradients:
                    name = model.get_derivative_name(weight)
                    line += [Span("\u2003"), *to_label(gradient._replace(name=name))]
                label.append(line)
            source_id, target_id = model.ids[source], model.ids[node]
            yield SceneEdge(f"{target_id}_{source_id}", source_id, target_id, label)

    def _find_last_step(self, region: _Region, source: Value) -> int | None:
        """Return the step that completes the hidden paths from `source`, if there are steps."""
        stepper = self.model.stepper
        if stepper is None:
            return None
        keys = [stepper.get_value_key(region.nodes[-1])] + [
            stepper.get_local_key(node, slot)
            for node in region.nodes
            for slot, input in self.model.get_inputs(node)
            if input is source or stepper.mode == "forward"
        ]
        return max(stepper.get_step_number(key) or 0 for key in keys) or None

    def iterate_intermediate_scenes(self) -> Iterator[Scene]:
        for node, position in self.model.iterate_changes():
            if node in self._headers:
                yield Scene([self.make_node(node, position)], [])

    def get_scene(self, position: int | None) -> Scene:
        model = self.model
        highlight = model.get_highlight(position)
        states: dict[Value, NodeState] = {}
        edges: list[SceneEdge] = []
        for node, region in self._regions.items():
            used = {each.inputs[slot] for each, slot in highlight.edges if each in region.nodes}
            if used:  # the step is inside this node's formula
                states[node] = "involved"
            for source, edge in zip(region.derivatives, self._make_edges(node, position)):
                is_used = source in used or region.weights.get(source) in used
                edges.append(edge._replace(state=highlight.edge_state) if is_used else edge)
        highlight = highlight._replace(states={**states, **highlight.states})
        nodes = [
            self.make_node(node, position)._replace(state=model.get_state(node, highlight))
            for node in self._nodes
        ]
        labels = {join_spans(line) for edge in edges for line in edge.label}
        lines = model.list_hidden_numbers(position, self._labeled)
        lines = [line for line in lines if join_spans(line) not in labels]
        return Scene(
            nodes, edges, [Callout(model.ids[node], lines) for node in states if lines][:1]
        )


def _iterate_products(node: Value) -> Iterator[tuple[Value, Value]]:
    """Yield the pairs of inputs that `node` multiplies."""
    if node.op is not None and node.op.name in ("mul", "dot"):
        count = len(node.inputs) // 2
        yield from zip(node.inputs[:count], node.inputs[count:])
