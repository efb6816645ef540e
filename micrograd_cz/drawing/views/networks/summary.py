"""detail="summary": one node for each layer, with the range of its numbers."""

from ...geometry import Layout, Size
from ...layout.layered import compute_layered_layout
from ...painting import measure_scenes
from ...scene import EdgeState, NodeField, NodeState, Scene, SceneNode
from ...text import Span
from ..scene_view import SceneView
from .model import NetworkModel, remove_indices
from .state import ERROR, StepState, list_final_states, make_edge


class NetworkSummaryView(SceneView):
    """A network of more than `max_group_count` layers has its middle layers merged."""

    detail = "summary"

    def __init__(self, model: NetworkModel, max_group_count: int) -> None:
        self.model = model
        graph = model.graph
        self._groups = [list(layer) for layer in graph.layers]
        self._headers = [model.describe_neurons(layer) for layer in graph.layers]
        if len(self._groups) > max_group_count:
            middle = slice(max_group_count // 2, -(max_group_count // 2 - 1))
            neurons = [*group for group in self._groups[middle]]
            layer_count = model.get_phrase("layers", len(self._groups[middle]))
            self._headers[middle] = [f"{layer_count}\n{model.describe_neurons(neurons)}"]
            self._groups[middle] = [neurons]
        self._indices = {j: index for index, group in enumerate(self._groups) for j in group}
        pairs = {
            (self._indices[i], self._indices[j])
            for j in graph.order
            for i in graph.get_predecessors(j)
        }
        self._edges = sorted((source, target) for source, target in pairs if source != target)
        self._weight_fields: dict[tuple[int, int], NodeField] = {}  # by group and update

        self.callout_space = model.callout_space
        self.legend = [
            *model.get_legend(marks_blocked=False),
            [Span(model.translate("range"), "muted")],
        ]
        self.notice = model.describe_hidden("hidden neurons", 'detail="circuit"')

    def _get_weight_field(self, state: StepState, index: int) -> NodeField:
        model, graph, key = self.model, self.model.graph, (index, state.iteration)
        if key not in self._weight_fields:
            edges = [(j, i) for j in self._groups[index] for i in graph.get_sources(j)]
            name = model.typeset(remove_indices(model.symbols.get_weight(*edges[-1])))
            weights = [state.weights[edge] for edge in edges]
            numbers = model.make_range(weights, "foreground", is_given=state.iteration == 0)
            self._weight_fields[key] = NodeField(name, numbers)
        return self._weight_fields[key]

    def _make_node(self, state: StepState, index: int, node_state: NodeState) -> SceneNode:
        model, group = self.model, self._groups[index]
        fields = [self._get_weight_field(state, index)] if index else []
        for key in state.get_neuron_keys(group[0]):
            quantity = model.get_quantity(key._replace(sample=0, iteration=0))
            color = quantity.role or "foreground"
            keys = [key._replace(j=j, sample=sample) for j in group for sample in state.samples]
            name = model.typeset(remove_indices(quantity.symbol), color)
            fields.append(NodeField(name, state.format_range(keys, color)))
        header = [[Span(line)] for line in self._headers[index].splitlines()]
        return SceneNode(f"g{index}", header, fields, "stack", node_state)

    def _make_scene(self, state: StepState) -> Scene:
        states: dict[int, NodeState] = {}
        edge_states: dict[tuple[int, int], EdgeState] = {}
        for key in state.used_keys:
            if key.j != ERROR and key.i:
                edge_states[self._indices[key.i], self._indices[key.j]] = state.used_edge_state
            if key.j != ERROR:
                states[self._indices[key.j]] = "involved"
        states |= {self._indices[key.j]: "active" for key in state.results if key.j != ERROR}
        nodes = [
            self._make_node(state, i, states.get(i, "plain")) for i in range(len(self._groups))
        ]
        edges = [
            make_edge(nodes[i].id, nodes[j].id, edge_states.get((i, j), "plain"))
            for i, j in self._edges
        ]
        if self.model.has_results:
            nodes.append(state.make_error_node())
            edges.append(make_edge(nodes[-2].id, nodes[-1].id))
        ids = {j: f"g{index}" for j, index in self._indices.items()}
        return Scene(nodes, edges, state.make_callouts(ids, edges))

    def get_scene(self, position: int | None) -> Scene:
        return self._make_scene(StepState.from_position(self.model, position))

    def compute_layout(self, bounds: Size) -> Layout:
        scenes = [self._make_scene(state) for state in list_final_states(self.model)]
        if self.model.is_stepped:
            scenes.append(self.model.widen_fields(scenes[0].nodes[: len(self._groups)], 2))
        return compute_layered_layout(
            scenes[0], measure_scenes(scenes), bounds, self.model.direction
        )
