"""detail="full" and "labeled": each weight on its edge. "full" adds its gradient below."""

from ....network import BIAS
from ....utils.formatting import truncate_text
from ...elements import Element, Group, TextBox
from ...layout.columns import ColumnGaps
from ...painting import to_equation
from ...scene import NodeField, Scene, SceneNode
from ...text import Span, Spans
from ..model import NOT_REACHED
from .model import NetworkModel
from .neurons import NeuronView, NodeIds, make_text_node
from .state import StepState, get_bias_id, make_edge

MAX_GRADIENTS = 1_000  # Typst takes several milliseconds for each
_CALLOUT_GAPS, _SUM_CALLOUT_GAPS = ColumnGaps(110, 170, 230), ColumnGaps(240, 250, 270)
_MAX_NAME_LENGTH, _LINE_SHIFT = 24, 2.5


class WeightedView(NeuronView):
    """With `lists_weights` a neuron's box has its weights, for when there are too many to label."""

    gaps = ColumnGaps(36, 70, 150)

    def __init__(self, model: NetworkModel, detail: str, lists_weights: bool = False) -> None:
        self.detail, self._lists_weights = detail, lists_weights
        super().__init__(model)
        if detail == "full" and model.has_results and model.graph.weight_count > MAX_GRADIENTS:
            raise ValueError(
                f'detail="full" shows the gradients of at most {MAX_GRADIENTS:,} weights; got '
                f'{model.graph.weight_count:,}. Pass detail="labeled" or detail="circuit"'
            )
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
        if not self._lists_weights or not (sources := self.model.get_sources(j)):
            return node
        weights = [state.get_field(state.make_key("w", j, i)) for i in sources]
        return node._replace(fields=[*weights, *node.fields], shape="box")

    def _make_label(self, state: StepState, j: int, i: int) -> list[Spans]:
        lines = [to_equation(state.get_field(state.make_key("w", j, i)))]
        if self.detail == "full" and self.shows_results:
            name, numbers = state.get_field(state.get_latest_key("dE_dw", j, i))
            if numbers[0].text == NOT_REACHED.text:
                name = [span._replace(color="muted") for span in name]
            lines.append(to_equation(NodeField(name, numbers)))
        return lines

    def paint(self, position: int | None) -> list[Element]:
        return [*map(_separate_lines, super().paint(position))]

    def _describe_sample(self, state: StepState, j: int) -> Spans:
        """Return the name of the feature or target of `j`, or its number if no box has that."""
        if j in self.model.column_names:
            return [Span(truncate_text(self.model.column_names[j], _MAX_NAME_LENGTH))]
        keys = [] if self.shows_results else state.get_neuron_keys(j)
        return [*to_equation(state.get_field(key)) for key in keys]

    def make_scene(self, state: StepState, columns: list[list[SceneNode]], ids: NodeIds) -> Scene:
        nodes, edges = [], []
        for j, id in ids.items():
            for i in self.model.get_sources(j):
                if i == BIAS and self._lists_weights:
                    continue
                if i == BIAS:
                    nodes.append(make_text_node(get_bias_id(id), [Span("1", "muted")]))
                edge = make_edge(ids.get(i, get_bias_id(id)), id, state.get_edge_state(j, i))
                label = [] if self._lists_weights else self._make_label(state, j, i)
                edges.append(edge._replace(label=label))
            if text := self._describe_sample(state, j):
                nodes.append(make_text_node(f"data_{id}", text))
                ends = nodes[-1].id, id
                edges.append(make_edge(*ends if j in self.model.graph.inputs else ends[::-1]))
        return Scene(nodes, edges, state.make_callouts(ids, edges))


def _separate_lines(element: Element) -> Element:
    """Move the two lines of a label apart, since its edge runs between them."""
    match element:
        case Group(label, [TextBox(box, [above, below])]) if label.startswith("label-"):
            half = box._replace(height=box.height / 2)
            lines = (
                TextBox(half.translate(0, -_LINE_SHIFT), (above,)),
                TextBox(half.translate(0, half.height + _LINE_SHIFT / 2), (below,)),
            )
            return element._replace(elements=lines)
    return element
