"""detail="full" and "labeled": each weight on its edge. "full" adds its gradient below."""

from ....network import BIAS
from ....utils.formatting import truncate_text
from ...elements import TextBox
from ...geometry import Rect
from ...layout.columns import ColumnGaps
from ...painting import paint_label, to_equation
from ...scene import Scene, SceneEdge, SceneNode
from ...text import Span, Spans
from .model import NetworkModel
from .neurons import NeuronView, NodeIds, make_text_node
from .state import StepState, get_bias_id, make_edge

_MAX_DASHED_WEIGHTS = 200  # Typst's time for a dashed edge grows with its length
_CALLOUT_GAPS, _SUM_CALLOUT_GAPS = ColumnGaps(110, 170, 230), ColumnGaps(240, 250, 270)
_MAX_NAME_LENGTH, _LINE_SHIFT = 24, 2.5


class WeightedView(NeuronView):
    """With `lists_weights` a neuron's box has its weights, for when there are too many to label."""

    gaps = ColumnGaps(36, 70, 150)

    def __init__(self, model: NetworkModel, detail: str, lists_weights: bool = False) -> None:
        self.detail, self._lists_weights = detail, lists_weights
        super().__init__(model)
        self._shows_gradients = detail == "full" and self.shows_results
        self.legend = model.get_legend(marks_blocked=True)
        if detail == "full" and model.trace is None:
            self.headings = model.describe_roles()
        if detail == "labeled" and model.has_results:
            self.notice = model.describe_hidden("hidden weight gradients", 'detail="full"')
        if model.callout_space and (model.has_sums or detail == "labeled"):
            self.callout_space = model.callout_space / 2
            self.gaps = _SUM_CALLOUT_GAPS if model.has_sums else _CALLOUT_GAPS

    def make_neuron(self, state: StepState, id: str, j: int) -> SceneNode:
        node = super().make_neuron(state, id, j)
        if not self._lists_weights or not (sources := self.model.graph.get_sources(j)):
            return node
        weights = [state.get_field(state.make_key("w", j, i)) for i in sources]
        return node._replace(fields=[*weights, *node.fields], shape="box")

    def _make_label(self, state: StepState, j: int, i: int) -> list[Spans]:
        lines = [to_equation(state.get_field(state.make_key("w", j, i)))]
        if self._shows_gradients and state.is_known(key := state.get_latest_key("dE_dw", j, i)):
            lines.append(to_equation(state.get_field(key)))
        return lines

    def paint_edge_label(self, edge: SceneEdge, area: Rect) -> list[TextBox]:
        """The edge runs between the weight and its gradient."""
        if not self._shows_gradients:
            return super().paint_edge_label(edge, area)
        half = area._replace(height=area.height / 2)
        areas = half.translate(0, -_LINE_SHIFT), half.translate(0, half.height + _LINE_SHIFT / 2)
        return [paint_label([line], each) for line, each in zip(edge.label, areas)]

    def _describe_sample(self, state: StepState, j: int) -> Spans:
        """Return the name of the feature or target of `j`, or its number if no box has that."""
        if j in self.model.column_names:
            return [Span(truncate_text(self.model.column_names[j], _MAX_NAME_LENGTH))]
        keys = [] if self.shows_results else state.get_neuron_keys(j)
        return [*to_equation(state.get_field(key)) for key in keys]

    def make_scene(self, state: StepState, columns: list[list[SceneNode]], ids: NodeIds) -> Scene:
        nodes, edges = [], []
        for j, id in ids.items():
            for i in self.model.graph.get_sources(j):
                if i == BIAS and self._lists_weights:
                    continue
                if i == BIAS:
                    nodes.append(make_text_node(get_bias_id(id), [Span("1", "muted")]))
                edge = make_edge(ids.get(i, get_bias_id(id)), id, state.get_edge_state(j, i))
                if edge.state == "blocked" and self.model.graph.weight_count > _MAX_DASHED_WEIGHTS:
                    edge = edge._replace(state="muted")
                label = [] if self._lists_weights else self._make_label(state, j, i)
                edges.append(edge._replace(label=label))
            if text := self._describe_sample(state, j):
                nodes.append(make_text_node(f"data_{id}", text))
                ends = nodes[-1].id, id
                edges.append(make_edge(*ends if j in self.model.graph.inputs else ends[::-1]))
        return Scene(nodes, edges, state.make_callouts(ids, edges))
