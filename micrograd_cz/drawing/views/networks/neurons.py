"""The base of the views that draw each neuron: a circle, or a box with its numbers."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property

from ...geometry import Layout, Size
from ...layout.columns import MIN_NODE_GAP, ColumnGaps, ColumnLayout
from ...painting import SceneSizes, measure_node, measure_scenes
from ...scene import MAX_EDGES, MAX_NODES, Scene, SceneEdge, SceneNode
from ...text import Span
from ..scene_view import SceneView
from .model import NetworkModel
from .state import ERROR, ERROR_ID, MAX_LISTED_SAMPLES, StepState, list_final_states, make_edge

ELIDED_LAYER_SIZE = 7
_FIELD_COLUMN_COUNTS = (1, 2, 3, 4, 6)
_HEIGHT_FACTORS = (1, 1.1, 1.2, 1.4, 2)  # by which a network that is too wide may exceed the bounds
_MAX_LAYERS_BEFORE_ERROR = 3  # in a deeper network, the error is below the outputs

type NodeIds = dict[int, str]  # of the neurons that are drawn


class NeuronView(SceneView):
    """A layer of more than `max_layer_size` neurons is elided."""

    gaps: ColumnGaps
    shows_results = True
    headings: Sequence[str] = ()

    def __init__(self, model: NetworkModel, max_layer_size: float = math.inf) -> None:
        self.model, self._max_layer_size = model, max_layer_size
        self.shows_results &= model.has_results
        self.is_elided = any(len(layer) > max_layer_size for layer in model.graph.layers)
        self._column_counts: dict[str, int] = {}  # of the fields of a node, by its id
        sizes = [min(len(layer), max_layer_size) for layer in model.graph.layers]
        edge_count = min(model.graph.weight_count, sum(sizes) * max_layer_size)
        if sum(sizes) > MAX_NODES or edge_count > MAX_EDGES:
            raise ValueError(
                f"a picture holds at most {MAX_NODES:,} neurons and {MAX_EDGES:,} weights, and "
                f'detail="{self.detail}" needs {sum(sizes):,} and {edge_count:,}; pass '
                f'{"" if math.isfinite(max_layer_size) else 'detail="circuit" or '}detail="summary"'
            )

    @abstractmethod
    def make_scene(self, state: StepState, columns: list[list[SceneNode]], ids: NodeIds) -> Scene:
        """Return the edges, the callouts, and the nodes that are attached to those of `columns`."""

    def make_neuron(self, state: StepState, id: str, j: int) -> SceneNode:
        if not self.shows_results:
            name = self.model.typeset(self.model.symbols.get_output(j))
            return SceneNode(id, [name], shape="circle")
        fields = [*map(state.get_field, state.get_neuron_keys(j))]
        return SceneNode(id, (), fields, "box", state.get_node_state(j))

    def list_edges(self, ids: NodeIds) -> list[tuple[int, int]]:
        """Return (j, i) for each edge from neuron i to neuron j of which both are drawn."""
        return [(j, i) for j in ids for i in self.model.graph.get_predecessors(j) if i in ids]

    def _select_neurons(self, layer: Sequence[int], state: StepState) -> Sequence[int | None]:
        """Return the neurons to draw, with None for a ⋮. A step's own neuron is in the middle."""
        if len(layer) <= self._max_layer_size:
            return layer
        # In a network without layers, another neuron would have other edges.
        if not (self.model.is_stepped and self.model.graph.is_layered):
            return [*layer[: ELIDED_LAYER_SIZE - 2], None, layer[-1]]
        start = layer[: ELIDED_LAYER_SIZE - 4]
        focus = (j for key in state.results[:1] for j in (key.j, key.i))
        middle = next((j for j in focus if j in layer[len(start) : -1]), layer[len(layer) // 2])
        return [*start, None, middle, None, layer[-1]]

    def _build_scene(self, state: StepState) -> tuple[Scene, list[list[SceneNode]]]:
        graph, columns, ids = self.model.graph, [], {}
        for layer in graph.layers:
            column = []
            for slot, j in zip(layer, self._select_neurons(layer, state)):
                if j is None:
                    column.append(make_text_node(f"n{slot}", [Span("⋮")]))
                else:
                    ids[j] = f"n{slot}"
                    column.append(self.make_neuron(state, ids[j], j))
            columns.append(column)
        error_edges: list[SceneEdge] = []
        if self.shows_results:
            error = state.make_error_node()
            error_edges = [
                make_edge(ids[j], error.id, state.get_edge_state(ERROR, j))
                for j in graph.outputs
                if j in ids
            ]
            columns += [[]] if len(columns) <= _MAX_LAYERS_BEFORE_ERROR else []
            columns[-1].append(error)
        scene = self.make_scene(state, columns, ids)
        headings = [[Span(text, "muted")] for text in self.headings]
        nodes = [make_text_node(f"heading{depth}", text) for depth, text in enumerate(headings)]
        nodes += [*column for column in columns]
        return Scene([*nodes, *scene.nodes], [*scene.edges, *error_edges], scene.callouts), columns

    def get_scene(self, position: int | None) -> Scene:
        scene, _ = self._build_scene(StepState.from_position(self.model, position))
        return _set_column_counts(scene, self._column_counts)

    @cached_property
    def final_states(self) -> list[StepState]:
        return list_final_states(self.model)

    def _measure(self, scenes: Sequence[Scene]) -> SceneSizes:
        """Return the sizes over `scenes`, with one diameter for all circles."""
        sizes = measure_scenes(scenes)
        circle_ids = [node.id for node in scenes[0].nodes if node.shape == "circle"]
        diameter = max((sizes.nodes[id] for id in circle_ids), default=Size(0, 0))
        sizes.nodes.update(dict.fromkeys(circle_ids, diameter))
        return sizes

    def compute_layout(self, bounds: Size) -> Layout:
        model = self.model
        scenes, [columns, *_] = zip(*map(self._build_scene, self.final_states))
        if model.has_unmeasured_states or (self.is_elided and model.is_stepped):
            number_count = min(len(self.final_states[0].samples), MAX_LISTED_SAMPLES)
            scenes += (model.widen_fields(scenes[0].nodes, number_count),)
        column_ids = [[node.id for node in column] for column in columns]
        headings = [f"heading{depth}" for depth in range(len(self.headings))]
        gaps = self.gaps._replace(last_fraction=0.4 if column_ids[-1] == [ERROR_ID] else 1)

        def create_layout(counts: dict[str, int]) -> ColumnLayout:
            sizes = self._measure([_set_column_counts(each, counts) for each in scenes])
            return ColumnLayout(scenes[0], sizes, model.direction, column_ids, headings, gaps)

        def compute_scale(layout: ColumnLayout) -> float:
            return min(layout.measure(gaps.minimum).compute_scale(bounds), 1)

        # The fields of a tall layer's neurons are set side by side, so that the layer fits.
        best = create_layout({})
        if model.direction in ("LR", "RL") and compute_scale(best) < 1:
            for counts in _list_column_counts(columns, bounds.height - 40 * bool(headings)):
                if compute_scale(candidate := create_layout(counts)) > compute_scale(best):
                    best, self._column_counts = candidate, counts
        layout = best.arrange(bounds)
        # Callouts may also have the height that a wide network leaves empty on a slide.
        free_height = layout.size.width * bounds.height / bounds.width - layout.size.height
        self.callout_space = max(self.callout_space, min(free_height, 2 * self.callout_space))
        return layout


def make_text_node(id: str, text: Sequence[Span]) -> SceneNode:
    return SceneNode(id, [text], shape="text")


def _set_column_counts(scene: Scene, counts: dict[str, int]) -> Scene:
    nodes = [node._replace(column_count=counts.get(node.id, 1)) for node in scene.nodes]
    return scene._replace(nodes=nodes)


def _list_column_counts(
    layers: Sequence[Sequence[SceneNode]], max_height: float
) -> Iterable[dict[str, int]]:
    """Yield, for several heights, the fewest columns of fields with which each layer has it."""
    heights = [
        {
            count: sum(
                measure_node(node._replace(column_count=count)).height + MIN_NODE_GAP
                for node in layer
            )
            for count in _FIELD_COLUMN_COUNTS
        }
        for layer in layers
    ]
    candidates = (
        tuple(min(each, key=lambda n: max(each[n], factor * max_height)) for each in heights)
        for factor in _HEIGHT_FACTORS
    )
    for counts in dict.fromkeys(candidates):
        yield {node.id: count for layer, count in zip(layers, counts) for node in layer}
