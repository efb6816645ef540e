"""detail="labeled": the results, the leaves and the labeled nodes, in terms of each other."""

from ....engine import Value, toposort_interior_nodes
from ....symbolic.expressions import Call, Symbol
from ....symbolic.noise import add_with_noise, multiply_with_noise
from ...scene import Callout, NodeState, Scene
from ...text import Spans, make_legend_entry, to_plain_text
from .formulas import expand_formula, get_definition
from .links import Link, validate_size
from .model import GraphModel, Highlight
from .nodes import NodeView


def find_labeled_nodes(model: GraphModel) -> list[Value]:
    return [
        node
        for node in model.nodes
        if node.label or not node.op or node in model.roots or node in model.truncated
    ]


class LabeledView(NodeView):
    """A node's region is itself, and the hidden nodes between it and its labeled sources."""

    detail = "labeled"
    is_fallback = True

    def __init__(self, model: GraphModel) -> None:
        self.model, nodes = model, find_labeled_nodes(model)
        validate_size(len(nodes), 0)
        self._labeled = set(nodes)
        self._regions = {
            node: toposort_interior_nodes(node, visited=self._labeled - {node})
            for node in nodes
            if node.op and node not in model.truncated
        }
        links = [*self._find_links(node) for node in self._regions]
        validate_size(len(nodes), len(links))
        super().__init__(model, nodes, links)
        self._headers = {node: self._format_header(node) for node in nodes}

        self.callout_space = model.callout_space
        hides_nodes = len(nodes) < len(model.nodes)
        self.notice = model.get_notice("hidden unlabeled" if hides_nodes else "", "circuit")
        phrase = model.translate("path derivative" if hides_nodes else "local derivative")
        self.legend = [*model.get_legend(), make_legend_entry("line", phrase)]

    def _find_links(self, root: Value) -> list[Link]:
        """Return an edge from each source, with the derivative summed over the hidden paths."""
        model, region = self.model, self._regions[root]
        sums = {root: 1.0}
        steps: dict[Value, int] = {}
        for node in reversed(region):
            for slot, input in model.get_inputs(node):
                term = multiply_with_noise(sums[node], model.get_local(node, slot))
                sums[input] = add_with_noise(sums.get(input, 0.0), term)
                steps[input] = max(steps.get(input, 0), model.get_edge_step(node, slot) or 0)
        if model.is_forward_mode:  # a path is complete only at the region's last step
            steps = dict.fromkeys(steps, max(steps.values(), default=0))
        sources = [
            each for each in dict.fromkeys(*n.inputs for n in region) if each in self._labeled
        ]
        return [
            Link(source, root, slot, sums[source], steps[source] or None)
            for slot, source in enumerate(sources)
        ]

    def _format_header(self, node: Value) -> Spans:
        model = self.model
        if node not in self._regions:
            return model.typeset(get_definition(model, node))
        sources = (model.names[link.source] for link in self.links if link.target is node)
        formula = expand_formula(model, self._regions[node]) or Call(tuple(sources), Symbol("f"))
        return model.typeset(model.names.define_node(node, formula), is_stacked=True)

    def get_header(self, node: Value) -> Spans:
        return self._headers[node]

    def make_label(self, link: Link, position: int | None) -> list[Spans]:
        source, target, _, derivative, step = link
        label = self.model.make_edge_label(target, source, derivative, step, position)
        return label if self.model.is_taken(step, position) else []

    def is_used(self, link: Link, highlight: Highlight) -> bool:
        return any(
            node.inputs[slot] is link.source and node in self._regions[link.target]
            for node, slot in highlight.edges
        )

    def _find_active_nodes(self, highlight: Highlight) -> list[Value]:
        """Return the nodes inside whose formulas the step is."""
        nodes = {node for node, _ in highlight.edges}
        return [node for node, region in self._regions.items() if not nodes.isdisjoint(region)]

    def get_highlight(self, position: int | None) -> Highlight:
        highlight = self.model.get_highlight(position)
        states: dict[Value, NodeState] = dict.fromkeys(
            self._find_active_nodes(highlight), "involved"
        )
        return highlight._replace(states={**states, **highlight.states})

    def get_scene(self, position: int | None) -> Scene:
        model, scene = self.model, super().get_scene(position)
        labels = {to_plain_text(line) for edge in scene.edges for line in edge.label}
        lines = model.list_hidden_numbers(position, self._labeled)
        lines = [line for line in lines if to_plain_text(line) not in labels]
        anchors = self._find_active_nodes(model.get_highlight(position))[:1] if lines else []
        return scene._replace(callouts=[Callout(model.ids[node], lines) for node in anchors])
