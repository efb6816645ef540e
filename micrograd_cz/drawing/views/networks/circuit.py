"""detail="circuit": weights as color and width. Only the active edges are labeled."""

from collections.abc import Iterator, Sequence

from ...geometry import Layout, Size
from ...layout.columns import MIN_COLUMN_GAP, compute_column_layout
from ...scene import MAX_EDGES, MAX_NODES, Scene, SceneEdge, SceneNode
from ...text import Span, Spans, make_legend_entry
from .model import NetworkModel
from .neurons import NeuronView
from .state import StepState, get_edge_id

_MAX_LAYER_SIZE, _ELIDED_LAYER_SIZE = 11, 7
_MAX_COMPLETE_NEURONS = 12
_CALLOUT_GAP = 170  # between columns, so that a weight's label fits on its edge
# The widths of the edges of the smallest and the largest weight; thinner where some are active.
_STATIC_EDGE_WIDTHS, _STEPPED_EDGE_WIDTHS = (0.7, 3.2), (0.5, 1.8)


def _select_neurons(layer: Sequence[int], limit: int, focus: Sequence[int]) -> list[int | None]:
    """Return the neurons to draw, with None for a ⋮. The middle one is from `focus`, if it can."""
    if len(layer) <= limit:
        return list(layer)
    start = layer[: _ELIDED_LAYER_SIZE - 4]
    hidden = layer[len(start) + 1 : -2]
    candidates = (j for j in focus if j in layer[len(start) : -1])
    return [*start, None, next(candidates, hidden[len(hidden) // 2]), None, layer[-1]]


def validate_layer_count(model: NetworkModel, detail: str) -> None:
    sizes = [min(len(layer), _MAX_LAYER_SIZE) for layer in model.graph.layers]
    edge_count = min(model.graph.weight_count, sum(sizes) * _MAX_LAYER_SIZE)
    if sum(sizes) > MAX_NODES or edge_count > MAX_EDGES:
        raise ValueError(
            f"a picture holds at most {MAX_NODES:,} neurons and {MAX_EDGES:,} edges, and detail="
            f'"{detail}" needs more for {len(sizes):,} layers; pass detail="summary"'
        )


def generate_circuits(model: NetworkModel) -> Iterator[NetworkCircuitView]:
    """Yield circuits that need less and less space. A small network keeps all of its neurons."""
    if not model.has_results:
        yield NetworkCircuitView(model)
    elif model.graph.neuron_count <= _MAX_COMPLETE_NEURONS:
        yield NetworkCircuitView(model)
        yield NetworkCircuitView(model, has_field_names=False)
    else:
        if max(map(len, model.graph.layers)) <= _MAX_LAYER_SIZE:
            yield NetworkCircuitView(model, min_gap=_CALLOUT_GAP)
        yield NetworkCircuitView(model, max_layer_size=_ELIDED_LAYER_SIZE, min_gap=_CALLOUT_GAP)
        yield NetworkCircuitView(model, max_layer_size=_ELIDED_LAYER_SIZE, has_field_names=False)


class NetworkCircuitView(NeuronView):
    detail = "circuit"

    def __init__(
        self,
        model: NetworkModel,
        *,
        max_layer_size: int = _MAX_LAYER_SIZE,
        min_gap: float = MIN_COLUMN_GAP,
        has_field_names: bool = True,
    ) -> None:
        super().__init__(model)
        validate_layer_count(model, self.detail)
        self._max_layer_size, self._min_gap = max_layer_size, min_gap
        self._has_field_names, self.callout_space = has_field_names, model.callout_space / 2
        self._is_elided = any(len(layer) > max_layer_size for layer in model.graph.layers)
        self._has_headings = self._is_elided or model.trace is None
        self.legend = [
            *self.get_legend(),
            make_legend_entry("line", model.translate("positive"), "positive"),
            make_legend_entry("dashed line", model.translate("negative"), "negative"),
        ]
        if not has_field_names:
            self.legend.append(
                [Span(model.translate("field order", "")), *self._list_field_names()]
            )
        hidden = "hidden elided" if self._is_elided else "hidden weights"
        option = 'detail="full"' if model.can_show_every_weight else "net.weights()"
        self.notice = model.format_notice(hidden, option)

    def _list_field_names(self) -> Spans:
        state, graph = self.final_states[0], self.model.graph
        examples = dict.fromkeys([graph.order[0], graph.order[-1]])
        spans: list[Span] = []
        for j in examples:
            for index, key in enumerate(state.get_neuron_keys(j)):
                spans += [Span(", " if index else ";  "), *state.get_field(key).name]
        return spans[1:]

    def _select_layers(self, state: StepState) -> list[list[int | None]]:
        graph = self.model.graph
        # In other networks, a different neuron would have different edges.
        focus = [*(key.j, key.i) for key in state.results[:1]] if graph.is_layered else []
        return [_select_neurons(layer, self._max_layer_size, focus) for layer in graph.layers]

    def _make_neuron(self, state: StepState, id: str, j: int | None) -> SceneNode:
        if j is None:
            return SceneNode(id, [[Span("⋮")]], shape="text")
        name = [self.model.typeset(self.model.symbols.get_output(j))]
        if not self.model.has_results:
            return SceneNode(id, name, shape="circle")
        fields = [state.get_field(key) for key in state.get_neuron_keys(j)]
        if self._has_field_names:
            return SceneNode(id, (), fields, "box", state.get_node_state(j))
        fields = [field._replace(name=()) for field in fields]
        return SceneNode(id, name, fields, "box", state.get_node_state(j))

    def make_columns(self, state: StepState) -> list[list[SceneNode]]:
        columns = [
            [self._make_neuron(state, f"n{depth}_{index}", j) for index, j in enumerate(layer)]
            for depth, layer in enumerate(self._select_layers(state))
        ]
        columns[-1] += state.make_error_nodes()
        return columns

    def _make_headings(self) -> list[SceneNode]:
        layers = self.model.graph.layers if self._has_headings else ()
        return [
            SceneNode(f"heading{depth}", [[Span(self.model.describe_neurons(layer))]], shape="text")
            for depth, layer in enumerate(layers)
        ]

    def make_scene(self, state: StepState) -> Scene:
        ids = {
            j: f"n{depth}_{index}"
            for depth, layer in enumerate(self._select_layers(state))
            for index, j in enumerate(layer)
            if j is not None
        }
        predecessors = self.model.graph.get_predecessors
        weights = {(j, i): state.get_weight(j, i) for j in ids for i in ids if i in predecessors(j)}
        largest = max(map(abs, weights.values()), default=0) or 1
        min_width, max_width = (
            _STEPPED_EDGE_WIDTHS if self.model.is_stepped else _STATIC_EDGE_WIDTHS
        )
        edges = []
        for (j, i), weight in weights.items():
            edge_state = state.get_edge_state(j, i)
            width = min_width + (max_width - min_width) * min(1, abs(weight) / largest)
            if edge_state == "plain":
                edge_state = "negative" if weight < 0 else "positive"
            id = get_edge_id(ids[i], ids[j])
            edges.append(SceneEdge(id, ids[i], ids[j], (), edge_state, width, has_arrowhead=False))
        nodes = [*self._make_headings(), *self.make_nodes(state)]
        return Scene(nodes, edges, state.make_callouts(ids))

    def compute_layout(self, bounds: Size) -> Layout:
        heading_height = 40 if self._has_headings else 0
        scene, sizes = self.measure_sizes(
            bounds._replace(height=bounds.height - heading_height),
            is_widened=self._is_elided and self.model.is_stepped,
        )
        headings = [node.id for node in self._make_headings()]
        columns = self.get_column_ids()
        return compute_column_layout(
            scene, sizes, bounds, self.model.direction, columns, headings, self._min_gap
        )
