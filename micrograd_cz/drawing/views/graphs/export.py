"""The graph itself, for DOT: every node once, with its constants, whatever the level of detail."""

import math

from ...scene import NodeField, NodeGroup, Scene, SceneEdge, SceneNode
from ...text import Span
from .model import GraphModel


def build_export_scene(model: GraphModel, position: int | None) -> Scene:
    highlight, ids = model.get_highlight(position), dict(model.ids)
    nodes, edges = [], []
    for node in model.nodes:
        for slot, input in enumerate(() if node in model.truncated else node.inputs):
            label = []
            if input not in ids:
                ids[input] = f"n{len(ids)}"
                header = model.typeset(model.names.get_operand(input))
                nodes.append(SceneNode(ids[input], [header], shape="leaf"))
            elif input in model.ids and model.get_value(node, position) is not None:
                local = model.get_local(node, slot)
                label = (
                    [] if math.isnan(local) else [model.format_partial(node, input, local, None)]
                )
            state = highlight.edge_state if (node, slot) in highlight.edges else "plain"
            edges.append(SceneEdge("", ids[input], ids[node], label, state))
        fields = [NodeField((), [model.make_value_span(node, position)])]
        if derivative := model.make_derivative_spans(node, position):
            fields.append(NodeField(model.get_derivative_name(node), derivative))
        header = model.typeset(model.get_definition(node))
        shape, state = "gate" if node.op else "leaf", model.get_state(node, highlight)
        nodes.append(SceneNode(ids[node], [header], fields + model.make_notes(node), shape, state))
    groups = [
        NodeGroup(f"g{index}", [Span(name)], [ids[n] for n in ids if model.groups.get(n) == name])
        for index, name in enumerate(dict.fromkeys(model.groups.values()))
    ]
    return Scene(nodes, edges, (), groups)
