"""The base of the views that draw a box for each neuron."""

from abc import abstractmethod
from functools import cached_property

from ...geometry import Size
from ...layout.columns import MIN_COLUMN_GAP, MIN_NODE_GAP
from ...painting import SceneSizes, measure_node, measure_scenes
from ...scene import Scene, SceneNode
from ...text import Spans, make_legend_entry
from ..scene_view import SceneView
from .model import NetworkModel, remove_indices
from .state import MAX_LISTED_SAMPLES, StepState, has_unmeasured_states, iterate_final_states

_COLUMN_COUNTS = (1, 2, 3, 4, 6)  # of a neuron's fields
_HEIGHT_FACTORS = (1, 1.1, 1.2, 1.4, 2)  # by which a network that is too wide may exceed the bounds


class NeuronView(SceneView):
    """The fields of a tall layer's neurons are set side by side, so that the layer fits."""

    def __init__(self, model: NetworkModel) -> None:
        self.model = model
        self._column_counts = [1] * len(model.graph.layers)

    @abstractmethod
    def make_columns(self, state: StepState) -> list[list[SceneNode]]:
        """Return the nodes of each layer, from the top."""

    @abstractmethod
    def make_scene(self, state: StepState) -> Scene:
        """Return the scene of `state`, with the nodes of `make_nodes`."""

    def get_scene(self, position: int | None) -> Scene:
        return self.make_scene(StepState.from_position(self.model, position))

    def make_nodes(self, state: StepState) -> list[SceneNode]:
        return [
            node._replace(column_count=count)
            for column, count in zip(self.make_columns(state), self._column_counts)
            for node in column
        ]

    @cached_property
    def final_states(self) -> list[StepState]:
        return list(iterate_final_states(self.model))

    def get_legend(self) -> list[Spans]:
        model, entries = self.model, self.model.get_legend()
        blocked = (
            j for state in self.final_states for j in model.graph.order if state.is_blocked(j)
        )
        if (j := next(blocked, None)) is not None:
            phrase = model.fill_phrase("blocked", remove_indices(model.symbols.get_activation(j)))
            entries.append(make_legend_entry("dashed frame", *model.typeset(phrase), "negative"))
        return entries

    def measure_sizes(self, bounds: Size, *, is_widened: bool = False) -> tuple[Scene, SceneSizes]:
        """Select the arrangement of fields for `bounds`, and return a scene and all sizes."""
        if self.model.direction in ("LR", "RL"):
            columns = self.make_columns(self.final_states[0])
            self._column_counts = _select_column_counts(columns, bounds)
        scenes = [self.make_scene(state) for state in self.final_states]
        if is_widened or has_unmeasured_states(self.model):
            number_count = min(len(self.final_states[0].samples), MAX_LISTED_SAMPLES)
            scenes.append(self.model.widen_fields(scenes[0].nodes, number_count))
        return scenes[0], measure_scenes(scenes)

    def get_column_ids(self) -> list[list[str]]:
        return [[node.id for node in column] for column in self.make_columns(self.final_states[0])]


def _select_column_counts(layers: list[list[SceneNode]], bounds: Size) -> list[int]:
    """Return the number of columns of fields in each layer: the fewest that fit `bounds` best."""
    measure_scenes([Scene([*layer for layer in layers], [])])  # all text in one call of Typst
    sizes = [{count: _measure_layer(layer, count) for count in _COLUMN_COUNTS} for layer in layers]

    def select_counts(max_height: float) -> list[int]:
        return [min(each, key=lambda count: max(each[count].height, max_height)) for each in sizes]

    def compute_scale(counts: list[int]) -> float:
        widths, heights = zip(*(each[count] for each, count in zip(sizes, counts)))
        size = Size(sum(widths) + MIN_COLUMN_GAP * (len(widths) - 1), max(heights))
        return min(size.compute_scale(bounds), 1)

    candidates = [select_counts(factor * bounds.height) for factor in _HEIGHT_FACTORS]
    return max(candidates, key=compute_scale)


def _measure_layer(nodes: list[SceneNode], column_count: int) -> Size:
    widths, heights = zip(*(measure_node(n._replace(column_count=column_count)) for n in nodes))
    return Size(max(widths), sum(heights) + MIN_NODE_GAP * (len(nodes) - 1))
