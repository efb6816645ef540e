"""detail="full": each node's formula, value and gradient, and each edge's local derivative."""

import math

from ....engine import Value
from ...figure import LARGE_TEXT_PIXELS
from ...scene import NodeField
from ...text import Spans, make_legend_entry
from .model import GraphModel
from .nodes import Link, NodeView, list_links


class FullView(NodeView):
    detail = "full"
    required_pixels = LARGE_TEXT_PIXELS  # a circuit reads better than small formulas

    def __init__(self, model: GraphModel, *, has_one_row: bool = False) -> None:
        super().__init__(model, model.nodes, list_links(model))
        self.has_one_row, self.notice = has_one_row, model.get_notice()
        self.legend = model.get_legend()
        if self.links:
            self.legend.append(make_legend_entry("line", model.translate("local derivative")))

    def get_header(self, node: Value) -> Spans:
        return self.model.typeset(self.model.get_definition(node), is_stacked=True)

    def make_fields(self, node: Value, position: int | None) -> list[NodeField]:
        model = self.model
        fields = [NodeField((), [model.make_value_span(node, position)])]
        if derivative := model.make_derivative_spans(node, position):
            fields.append(NodeField(model.get_derivative_name(node, is_stacked=True), derivative))
        return fields

    def make_label(self, link: Link, position: int | None) -> list[Spans]:
        source, target, _, derivative, step = link
        if math.isnan(derivative) or self.model.get_value(target, position) is None:
            return []
        return [self.model.format_partial(target, source, derivative, step, is_stacked=True)]
