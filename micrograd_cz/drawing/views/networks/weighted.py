"""detail="full" and "labeled": each weight on its edge. "full" adds its gradient, and headers."""

from ....network import BIAS
from ....utils.formatting import truncate_text
from ...geometry import Layout, Size
from ...layout.columns import compute_column_layout
from ...painting import to_equation
from ...scene import MAX_EDGES, MAX_NODES, NodeField, Scene, SceneEdge, SceneNode
from ...text import Span, Spans
from ..model import NOT_REACHED
from .model import NetworkModel
from .neurons import NeuronView
from .state import StepState, get_edge_id

_MAX_NAME_LENGTH = 24


class WeightedView(NeuronView):
    def __init__(self, model: NetworkModel, detail: str) -> None:
        super().__init__(model)
        self.detail, graph = detail, model.graph
        if not model.can_show_every_weight:
            raise ValueError(
                f"a picture of every weight holds at most {MAX_NODES:,} neurons and {MAX_EDGES:,} "
                f"weights; got {graph.neuron_count:,} and {graph.weight_count:,}. Pass "
                'detail="circuit" or detail="summary"'
            )
        self._ids = {j: f"n{j}" for j in (*graph.inputs, *graph.order)}
        self.legend = self.get_legend()
        if detail == "labeled" and model.has_results:
            self.callout_space = model.callout_space / 2
            self.notice = model.format_notice("hidden weight gradients", 'detail="full"')

    def _get_weight_fields(self, state: StepState, j: int, i: int) -> list[NodeField]:
        if self.detail == "labeled" or not self.model.has_results:
            return [state.get_weight_field(j, i)]
        gradient = state.get_field(state.get_latest_key("dE_dw", j, i))
        return [state.get_weight_field(j, i), gradient]

    def _get_boxed_sources(self, j: int) -> list[int]:
        """Return each i whose w_ji is written in the box of `j`."""
        return [BIAS] if self.model.has_bias(j) else []

    def _make_label(self, state: StepState, j: int, i: int) -> list[Spans]:
        fields = self._get_weight_fields(state, j, i)[::-1]  # the weight is next to its edge
        return [
            to_equation(f) for f in fields if f.numbers and f.numbers[0].text != NOT_REACHED.text
        ]

    def _make_neuron(self, state: StepState, j: int) -> SceneNode:
        model = self.model
        fields = [*self._get_weight_fields(state, j, i) for i in self._get_boxed_sources(j)]
        keys = state.get_neuron_keys(j)
        fields += map(state.get_field, keys)
        if j in model.column_names:
            fields.append(
                NodeField((), [Span(truncate_text(model.column_names[j], _MAX_NAME_LENGTH))])
            )
        header: list[Spans] = []
        if self.detail == "full":
            header = [[Span(model.translate(model.graph.get_role(j), model.symbols.get_index(j)))]]
        elif not any(key.kind == "y" for key in keys):
            header = [model.typeset(model.symbols.get_output(j))]
        return SceneNode(self._ids[j], header, fields, "box", state.get_node_state(j))

    def make_columns(self, state: StepState) -> list[list[SceneNode]]:
        columns = [
            [self._make_neuron(state, j) for j in layer] for layer in self.model.graph.layers
        ]
        columns[-1] += state.make_error_nodes()
        return columns

    def make_scene(self, state: StepState) -> Scene:
        graph, ids = self.model.graph, self._ids
        nodes, edges = self.make_nodes(state), []
        for j in graph.order:
            for i in graph.get_predecessors(j):
                id, label = get_edge_id(ids[i], ids[j]), self._make_label(state, j, i)
                edges.append(SceneEdge(id, ids[i], ids[j], label, state.get_edge_state(j, i)))
        return Scene(nodes, edges, state.make_callouts(ids))

    def compute_layout(self, bounds: Size) -> Layout:
        scene, sizes = self.measure_sizes(bounds)
        columns = self.get_column_ids()
        return compute_column_layout(scene, sizes, bounds, self.model.direction, columns)


class WeightTableView(WeightedView):
    """For an exercise with too many edges to label: a neuron's box lists its weights."""

    def __init__(self, model: NetworkModel) -> None:
        super().__init__(model, "labeled")

    def _get_boxed_sources(self, j: int) -> list[int]:
        return [*super()._get_boxed_sources(j), *self.model.graph.get_predecessors(j)]

    def _make_label(self, state: StepState, j: int, i: int) -> list[Spans]:
        return []
