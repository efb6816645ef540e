"""detail="circuit": weights as color and width. Only the active edges are labeled."""

from collections.abc import Iterator

from ...layout.columns import ColumnGaps
from ...scene import MAX_EDGES, Scene, SceneNode
from ...text import Span, Spans, make_legend_entry
from .model import NetworkModel
from .neurons import ELIDED_LAYER_SIZE, NeuronView, NodeIds
from .state import StepState, make_edge

_MAX_LAYER_SIZE, _MAX_COMPLETE_NEURONS = 11, 12
_MIN_GAP, _CALLOUT_GAP, _SUM_CALLOUT_GAP = 36, 170, 245  # between columns
# The widths of the edges of the smallest and the largest weight; thinner where some are active.
_STATIC_EDGE_WIDTHS, _STEPPED_EDGE_WIDTHS = (0.6, 2.8), (0.5, 1.8)


def generate_circuits(model: NetworkModel) -> Iterator[NetworkCircuitView]:
    """Yield circuits that need less and less space. A small network keeps all of its neurons."""
    callout_gap = _SUM_CALLOUT_GAP if model.has_sums else _CALLOUT_GAP
    gap = callout_gap if model.callout_space else _MIN_GAP
    yield NetworkCircuitView(model, _MAX_LAYER_SIZE, gap)
    if model.has_results:
        is_small = model.graph.neuron_count <= _MAX_COMPLETE_NEURONS
        limit = _MAX_LAYER_SIZE if is_small else ELIDED_LAYER_SIZE
        yield NetworkCircuitView(model, limit, _MIN_GAP if is_small else gap)
        yield NetworkCircuitView(model, limit, _MIN_GAP, has_field_names=False)


class NetworkCircuitView(NeuronView):
    detail = "circuit"

    def __init__(
        self, model: NetworkModel, max_layer_size: int, min_gap: float, has_field_names: bool = True
    ) -> None:
        super().__init__(model, max_layer_size)
        self._has_field_names, self.callout_space = has_field_names, model.callout_space / 2
        preferred_gap = 440 / len(model.graph.layers)
        if model.callout_space:
            preferred_gap = 280 if max(map(len, model.graph.layers)) > 2 else 220
        self.gaps = ColumnGaps(min_gap, max(min_gap, preferred_gap), 420)
        if self.is_elided or model.trace is None:
            self.headings = [model.describe_neurons(layer) for layer in model.graph.layers]
        self.legend = [
            *model.get_legend(marks_blocked=True),
            make_legend_entry("line", model.get_phrase("positive"), "positive"),
            make_legend_entry("dashed line", model.get_phrase("negative"), "negative"),
        ]
        if not has_field_names:
            self.legend.append([Span(model.get_phrase("field order")), *self._list_field_names()])
        hidden = "hidden elided" if self.is_elided else "hidden weights"
        option = 'detail="labeled"' if model.graph.weight_count <= MAX_EDGES else "net.weights()"
        self.notice = model.describe_hidden(hidden, option)

    def _list_field_names(self) -> Spans:
        state, graph = self.final_states[0], self.model.graph
        spans: list[Span] = []
        for j in dict.fromkeys([graph.order[0], graph.order[-1]]):
            for index, key in enumerate(state.get_neuron_keys(j)):
                spans += [Span(", " if index else ";  "), *state.get_field(key).name]
        return spans[1:]

    def make_neuron(self, state: StepState, id: str, j: int) -> SceneNode:
        node = super().make_neuron(state, id, j)
        if self._has_field_names:
            return node
        name = self.model.typeset(self.model.symbols.get_output(j))
        return node._replace(header=[name], fields=[each._replace(name=()) for each in node.fields])

    def make_scene(self, state: StepState, columns: list[list[SceneNode]], ids: NodeIds) -> Scene:
        weights = {edge: state.weights[edge] for edge in self.list_edges(ids)}
        largest = max(map(abs, weights.values()), default=0) or 1
        low, high = _STEPPED_EDGE_WIDTHS if self.model.is_stepped else _STATIC_EDGE_WIDTHS
        edges = []
        for (j, i), weight in weights.items():
            if (edge_state := state.get_edge_state(j, i)) == "plain":
                edge_state = "negative" if weight < 0 else "positive"
            width = low + (high - low) * min(1, abs(weight) / largest)
            edge = make_edge(ids[i], ids[j], edge_state)
            edges.append(edge._replace(width=width, has_arrowhead=False))
        return Scene([], edges, state.make_callouts(ids, edges))
