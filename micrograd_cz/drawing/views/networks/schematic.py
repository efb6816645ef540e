"""detail="schematic": the textbook figure, with circles, bias units, symbols and no numbers."""

from ....network import BIAS
from ....symbolic.expressions import Expression, Symbol
from ...layout.columns import ColumnGaps
from ...scene import Callout, EdgeState, Scene, SceneEdge, SceneNode
from ...text import Span
from .model import NetworkModel
from .neurons import NeuronView, NodeIds, make_text_node
from .state import StepState, make_edge

_MAX_LAYER_SIZE = 8
_MAX_LABELED_EDGES = 13  # a larger network has one edge of each layer labeled


class NetworkSchematicView(NeuronView):
    detail, shows_results = "schematic", False
    gaps = ColumnGaps(90, 200, 330)
    label_fraction = 0.72  # of an edge, from its source

    def __init__(self, model: NetworkModel) -> None:
        super().__init__(model, _MAX_LAYER_SIZE)
        if len(model.graph.order) > 1:
            self.headings = model.describe_roles(_MAX_LAYER_SIZE)
        if self.is_elided:
            self.notice = model.get_phrase("hidden schematic")

    def make_neuron(self, state: StepState, id: str, j: int) -> SceneNode:
        return super().make_neuron(state, id, j)._replace(state=state.get_usage(j))

    def get_weight_symbol(self, j: int, i: int) -> Expression:
        return self.model.symbols.get_weight(j, i)

    def make_label(self, edge: SceneEdge, symbol: Expression, fraction: float) -> Callout:
        return Callout(edge.id, [self.model.typeset(symbol)], fraction, is_highlighted=False)

    def make_scene(self, state: StepState, columns: list[list[SceneNode]], ids: NodeIds) -> Scene:
        get_depth = self.model.graph.get_depth
        biased = [j for j in ids if BIAS in self.model.graph.get_sources(j)]
        for depth in {get_depth(j) - 1 for j in biased}:
            columns[depth].insert(
                0, SceneNode(f"bias{depth}", [[Span("1")]], (), "circle", "muted")
            )
        edges = {}
        for j, i in sorted([*self.list_edges(ids), *((j, BIAS) for j in biased)]):
            default: EdgeState = "muted" if i == BIAS else "plain"
            edge_state = state.used_edge_state if state.is_edge_used(j, i) else default
            edges[j, i] = make_edge(ids.get(i, f"bias{get_depth(j) - 1}"), ids[j], edge_state)
        labeled = [*edges]
        if len(edges) > _MAX_LABELED_EDGES:
            labeled = [key for key, edge in edges.items() if edge.is_highlighted]
        if not 0 < len(labeled) <= _MAX_LABELED_EDGES:
            labeled = [*{get_depth(j): (j, i) for j, i in edges}.values()]
        labels = [
            self.make_label(edges[key], self.get_weight_symbol(*key), self.label_fraction)
            for key in labeled
        ]
        return Scene([], [*edges.values()], labels)


class NeuronSchematicView(NetworkSchematicView):
    """Inputs, Σ, σ and the output. Without a trace, the symbols omit the neuron's own index."""

    gaps = ColumnGaps(90, 130, 170)
    label_fraction = 0.4

    def _simplify(self, symbol: Symbol, subscript: object = "") -> Symbol:
        return symbol if self.model.trace is not None else Symbol(symbol.name, str(subscript))

    def get_weight_symbol(self, j: int, i: int) -> Expression:
        symbol = self.model.symbols.get_weight(j, i)
        return self._simplify(symbol, i if symbol.name == "w" else "")

    def make_neuron(self, state: StepState, id: str, j: int) -> SceneNode:
        if j not in self.model.graph.inputs:
            is_active = any(key.kind in ("xi", "dE_dxi") for key in state.results)
            return SceneNode(id, [[Span("Σ")]], (), "circle", "active" if is_active else "plain")
        node = super().make_neuron(state, id, j)
        if self.model.trace is not None:
            return node
        return node._replace(header=[self.model.typeset(Symbol("x", str(j)))])

    def make_scene(self, state: StepState, columns: list[list[SceneNode]], ids: NodeIds) -> Scene:
        scene, model = super().make_scene(state, columns, ids), self.model
        symbols, [j] = model.symbols, model.graph.order
        is_active = any(key.kind in ("y", "slope") for key in state.results)
        name = [model.typeset(symbols.get_activation(j))]
        columns.append([SceneNode("sigma", name, (), "circle", "active" if is_active else "plain")])
        output = make_text_node("output", model.typeset(self._simplify(symbols.get_output(j))))
        columns.append([output])
        edges = [make_edge(ids[j], "sigma"), make_edge("sigma", output.id)]
        label = self.make_label(edges[0], self._simplify(symbols.get_potential(j)), 0.45)
        return Scene([], [*scene.edges, *edges], [*scene.callouts, label])
