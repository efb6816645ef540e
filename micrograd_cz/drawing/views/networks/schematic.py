"""detail="schematic": the textbook figure, with circles, bias units, symbols and no numbers."""

from collections.abc import Sequence

from ....network import BIAS, Edge
from ....symbolic.elision import elide
from ....symbolic.expressions import Expression, Symbol
from ...geometry import Layout, Size
from ...layout.columns import compute_column_layout
from ...painting import measure_scenes
from ...scene import Callout, EdgeState, NodeState, Scene, SceneEdge, SceneNode
from ...text import Span
from ..scene_view import SceneView
from .circuit import validate_layer_count
from .model import NetworkModel, remove_indices
from .state import StepState, get_edge_id

_MAX_LAYER_SIZE = 8
_MAX_LABELED_EDGES = 13  # a larger network has one edge of each layer labeled


class _SchematicView(SceneView):
    detail = "schematic"
    _columns: list[list[str]]
    _headings: Sequence[str] = ()

    def __init__(self, model: NetworkModel) -> None:
        self.model = model
        if any(len(layer) > _MAX_LAYER_SIZE for layer in model.graph.layers):
            self.notice = model.translate("hidden schematic")

    def compute_layout(self, bounds: Size) -> Layout:
        scene = self.get_scene(None)
        sizes = measure_scenes([scene])
        circle_ids = [node.id for node in scene.nodes if node.shape == "circle"]
        sizes.nodes.update(dict.fromkeys(circle_ids, max(sizes.nodes[id] for id in circle_ids)))
        direction = self.model.direction
        return compute_column_layout(scene, sizes, bounds, direction, self._columns, self._headings)

    def _make_label(self, edge_id: str, symbol: Expression, fraction: float) -> Callout:
        return Callout(edge_id, [self.model.typeset(symbol)], fraction, is_highlighted=False)


def _get_node_state(state: StepState, j: int) -> NodeState:
    node_state = state.get_node_state(j)
    return "plain" if node_state == "blocked" else node_state


def _get_edge_state(state: StepState, j: int, i: int) -> EdgeState:
    if state.is_edge_used(j, i):
        return state.used_edge_state
    return "muted" if i == BIAS else "plain"


class NetworkSchematicView(_SchematicView):
    def __init__(self, model: NetworkModel) -> None:
        super().__init__(model)
        validate_layer_count(model, self.detail)
        graph = model.graph
        self._layers = [elide(layer, _MAX_LAYER_SIZE) for layer in graph.layers]
        neurons = [j for layer in self._layers for j in layer if j is not None]
        self._edges = [
            (j, i)
            for j in neurons
            for i in (BIAS, *neurons)
            if (model.has_bias(j) if i == BIAS else i in graph.get_predecessors(j))
        ]
        self._bias_ids = {self._get_source_id(j, i) for j, i in self._edges if i == BIAS}
        self._columns = [
            [node.id for node in self._make_column(StepState(model, 0, 0, 0), depth)]
            for depth in range(len(self._layers))
        ]
        self._headings = [f"heading{depth}" for depth in range(len(self._layers))]

    def _get_source_id(self, j: int, i: int) -> str:
        return f"bias{self.model.graph.get_depth(j) - 1}" if i == BIAS else f"n{i}"

    def _make_column(self, state: StepState, depth: int) -> list[SceneNode]:
        model, nodes = self.model, []
        if (id := f"bias{depth}") in self._bias_ids:
            nodes.append(SceneNode(id, [[Span("1")]], shape="circle", state="muted"))
        for index, j in enumerate(self._layers[depth]):
            if j is None:
                nodes.append(SceneNode(f"gap{depth}_{index}", [[Span("⋮")]], shape="text"))
            else:
                name = [model.typeset(model.symbols.get_output(j))]
                nodes.append(SceneNode(f"n{j}", name, (), "circle", _get_node_state(state, j)))
        return nodes

    def _select_labeled_edges(self, state: StepState) -> list[Edge]:
        if len(self._edges) <= _MAX_LABELED_EDGES:
            return self._edges
        last_edges = {self.model.graph.get_depth(j): (j, i) for j, i in self._edges}
        used_edges = [edge for edge in self._edges if state.is_edge_used(*edge)]
        return (
            used_edges if 0 < len(used_edges) <= _MAX_LABELED_EDGES else list(last_edges.values())
        )

    def get_scene(self, position: int | None) -> Scene:
        model, state = self.model, StepState.from_position(self.model, position)
        nodes = []
        for depth, (id, layer) in enumerate(zip(self._headings, model.graph.layers)):
            heading = model.translate(f"{model.graph.get_role(layer[0])} layer")
            if len(layer) > _MAX_LAYER_SIZE:
                heading += f" ({len(layer)})"
            nodes += [
                SceneNode(id, [[Span(heading)]], (), "text", "muted"),
                *self._make_column(state, depth),
            ]
        edges = {}
        for j, i in self._edges:
            source, target = self._get_source_id(j, i), f"n{j}"
            edges[j, i] = SceneEdge(
                get_edge_id(source, target), source, target, (), _get_edge_state(state, j, i)
            )
        labels = [
            self._make_label(edges[edge].id, model.symbols.get_weight(*edge), 0.7)
            for edge in self._select_labeled_edges(state)
        ]
        return Scene(nodes, list(edges.values()), labels)


class NeuronSchematicView(_SchematicView):
    """Inputs, Σ, σ and the output. Without a trace, the symbols omit the neuron's own index."""

    def __init__(self, model: NetworkModel) -> None:
        super().__init__(model)
        (self._j,) = model.graph.order
        bias = [BIAS] if model.has_bias(self._j) else []
        self._sources = [*bias, *elide(model.graph.inputs, _MAX_LAYER_SIZE)]
        self._columns = [
            [f"in{index}" for index in range(len(self._sources))],
            ["sum"],
            ["activation"],
            ["out"],
        ]

    def _simplify(self, symbol: Expression, subscript: object = "") -> Expression:
        letter = remove_indices(symbol)
        if self.model.trace is not None or not isinstance(letter, Symbol):
            return symbol
        return Symbol(letter.name, str(subscript))

    def _get_input_name(self, i: int) -> Expression:
        """Return x_i for y_i, since a lone neuron's y is its output."""
        symbol = self.model.symbols.get_output(i)
        is_renamed = self.model.trace is None and symbol.name == "y"
        return Symbol("x", str(i)) if is_renamed else symbol

    def get_scene(self, position: int | None) -> Scene:
        model, symbols, j = self.model, self.model.symbols, self._j
        state = StepState.from_position(model, position)
        nodes, edges, labels = [], [], []
        for id, i in zip(self._columns[0], self._sources):
            if i is None:
                nodes.append(SceneNode(id, [[Span("⋮")]], shape="text"))
                continue
            if i == BIAS:
                nodes.append(SceneNode(id, [[Span("1")]], (), "circle", "muted"))
            else:
                nodes.append(
                    SceneNode(
                        id,
                        [model.typeset(self._get_input_name(i))],
                        (),
                        "circle",
                        _get_node_state(state, i),
                    )
                )
            edges.append(
                SceneEdge(get_edge_id(id, "sum"), id, "sum", (), _get_edge_state(state, j, i))
            )
            labels.append(
                self._make_label(edges[-1].id, self._simplify(symbols.get_weight(j, i), i), 0.4)
            )
        kinds = {key.kind for key in state.results}
        activation = [model.typeset(symbols.get_activation(j))]
        nodes += [
            SceneNode(
                "sum",
                [[Span("Σ")]],
                (),
                "circle",
                "active" if kinds & {"xi", "dE_dxi"} else "plain",
            ),
            SceneNode(
                "activation",
                activation,
                (),
                "circle",
                "active" if kinds & {"y", "slope"} else "plain",
            ),
            SceneNode(
                "out",
                [model.typeset(["\u00a0", self._simplify(symbols.get_output(j))])],
                shape="text",
            ),
        ]
        edges += [
            SceneEdge("potential", "sum", "activation"),
            SceneEdge("output", "activation", "out"),
        ]
        labels.append(self._make_label("potential", self._simplify(symbols.get_potential(j)), 0.5))
        return Scene(nodes, edges, labels)
