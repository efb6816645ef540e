"""detail="full": each node's formula, value and gradient, and each edge's local derivative."""

from ....engine import Value
from ....ops import LOSS_TERMS
from ...scene import Scene, SceneEdge, SceneNode, Span
from ...text import wrap_header
from ..model import to_label
from .model import GraphModel, NodeView, validate_scene_size

_MAX_HEADER_WIDTH = 390


class FullView(NodeView):
    detail = "full"
    max_wrapped_lines = 2  # a bundle of more lines separates the labels from their sources

    def __init__(self, model: GraphModel) -> None:
        super().__init__(model)
        edge_count = sum(len(model.get_inputs(node)) for node in model.nodes)
        validate_scene_size(len(model.nodes), edge_count, self.detail)
        self._headers = {node: self._format_header(node) for node in model.nodes}
        self.notice = model.get_notice()
        self.legend = model.get_legend()
        if edge_count:
            self.legend.append(Span(f"→ {model.translate('local derivative')}"))

    def _format_header(self, node: Value) -> str:
        model = self.model
        if node in model.truncated:
            return f"{model.names.get_text(node)} = …"
        return wrap_header(model.to_line(model.names.get_definition(node)), _MAX_HEADER_WIDTH)

    def make_node(self, node: Value, position: int | None) -> SceneNode:
        model = self.model
        value, *derivatives = model.get_fields(node, position)
        fields = [value._replace(name=model.translate("value"))]
        fields += [field._replace(name=model.get_derivative_name(node)) for field in derivatives]
        return SceneNode(model.ids[node], self._headers[node], fields)

    def get_scene(self, position: int | None) -> Scene:
        model = self.model
        highlight = model.get_highlight(position)
        nodes, edges = [], []
        for node, scene_node in zip(model.nodes, self.make_nodes(model.nodes, position)):
            for slot, input in enumerate(() if node in model.truncated else node.inputs):
                id = f"{scene_node.id}_in{slot}"
                if input in model.ids:
                    local = model.get_local_field(node, slot, position)
                    label = [] if local is None else [to_label(local)]
                    state = highlight.edge_state if (node, slot) in highlight.edges else "plain"
                    edges.append(SceneEdge(id, model.ids[input], scene_node.id, label, state))
                elif _has_constant_nodes(node):
                    text = model.style.format_number(input.data)
                    nodes.append(SceneNode(f"{id}_constant", text, shape="chip", state="muted"))
                    edges.append(SceneEdge(id, nodes[-1].id, scene_node.id, state="muted"))
            nodes.append(scene_node)
        return Scene(nodes, edges)


def _has_constant_nodes(node: Value) -> bool:
    """Return False for a sum or a loss, whose constants appear only in its formula."""
    return node.op is not None and node.op.arity is not None and node.op.name not in LOSS_TERMS
