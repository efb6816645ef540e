"""detail="summary": one node for each layer, with the range of its numbers."""

from functools import cache

from ...geometry import Layout, Size
from ...layout.layered import compute_layered_layout
from ...painting import measure_scenes
from ...scene import EdgeState, NodeField, NodeState, Scene, SceneEdge, SceneNode
from ...text import Span
from ..scene_view import SceneView
from .model import NetworkModel, remove_indices
from .state import ERROR, StepState, get_edge_id, iterate_final_states

_MAX_GROUPS = 6  # a deeper network has its middle layers merged


class NetworkSummaryView(SceneView):
    detail = "summary"

    def __init__(self, model: NetworkModel) -> None:
        self.model = model
        graph = model.graph
        self._groups = [list(layer) for layer in graph.layers]
        self._headers = [model.describe_neurons(layer) for layer in graph.layers]
        if len(self._groups) > _MAX_GROUPS:
            middle = slice(_MAX_GROUPS // 2, -(_MAX_GROUPS // 2 - 1))
            neurons = [*group for group in self._groups[middle]]
            layer_count = model.translate("layers", len(self._groups[middle]))
            self._headers[middle] = [f"{layer_count}\n{model.describe_neurons(neurons)}"]
            self._groups[middle] = [neurons]
        self._indices = {j: index for index, group in enumerate(self._groups) for j in group}
        pairs = {
            (self._indices[i], self._indices[j])
            for j in graph.order
            for i in graph.get_predecessors(j)
        }
        self._edges = sorted((source, target) for source, target in pairs if source != target)
        self._get_weight_field = cache(self._make_weight_field)

        self.callout_space = model.callout_space
        self.legend = [*model.get_legend(), [Span(model.translate("range"), "muted")]]
        self.notice = model.format_notice("hidden neurons", 'detail="circuit"')

    def _make_weight_field(self, index: int, iteration: int) -> NodeField:
        model, group = self.model, self._groups[index]
        weights = (
            model.weights if model.trace is None else model.trace.get_iteration(iteration).weights
        )
        edges = [(j, i) for j in group for i in model.graph.get_sources(j) if (j, i) in weights]
        name = model.typeset(remove_indices(model.symbols.get_weight(*edges[-1])))
        numbers = [weights[edge] for edge in edges]
        return NodeField(name, model.make_range(numbers, "foreground", is_given=iteration == 0))

    def _make_fields(self, state: StepState, index: int) -> list[NodeField]:
        model, group = self.model, self._groups[index]
        fields = [self._get_weight_field(index, state.iteration)] if index else []
        if model.trace is None:
            return fields
        for example in state.get_neuron_keys(group[0]):
            is_given = state.is_given(example)
            keys = (example._replace(j=j, sample=sample) for j in group for sample in state.samples)
            known_keys = [key for key in keys if is_given or state.is_computed(key)]
            numbers = [model.trace.get_quantity(key).value for key in known_keys]
            template = model.trace.get_quantity(example._replace(sample=0, iteration=0))
            color = template.role or "foreground"
            name = model.typeset(remove_indices(template.symbol), color)
            last_step = max((model.get_step_number(key) or 0 for key in known_keys), default=0)
            spans = model.make_range(numbers, color, last_step or None, is_given=is_given)
            fields.append(NodeField(name, spans))
        return fields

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
            SceneNode(
                f"g{index}",
                [[Span(line)] for line in header.splitlines()],
                self._make_fields(state, index),
                "stack",
                states.get(index, "plain"),
            )
            for index, header in enumerate(self._headers)
        ]
        edges = [
            SceneEdge(
                get_edge_id(f"g{i}", f"g{j}"),
                f"g{i}",
                f"g{j}",
                (),
                edge_states.get((i, j), "plain"),
            )
            for i, j in self._edges
        ]
        for error in state.make_error_nodes():
            edges.append(SceneEdge(get_edge_id(nodes[-1].id, error.id), nodes[-1].id, error.id))
            nodes.append(error)
        ids = {j: f"g{index}" for j, index in self._indices.items()}
        return Scene(nodes, edges, state.make_callouts(ids))

    def get_scene(self, position: int | None) -> Scene:
        return self._make_scene(StepState.from_position(self.model, position))

    def compute_layout(self, bounds: Size) -> Layout:
        scenes = [self._make_scene(state) for state in iterate_final_states(self.model)]
        if self.model.is_stepped:
            scenes.append(self.model.widen_fields(scenes[0].nodes[: len(self._groups)], 2))
        return compute_layered_layout(
            scenes[0], measure_scenes(scenes), bounds, self.model.direction
        )
