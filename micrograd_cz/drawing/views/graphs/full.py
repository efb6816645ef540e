"""detail="full": each node's formula, value and gradient, and each edge's local derivative."""

from ....engine import Value
from ...figure import LARGE_TEXT_PIXELS
from ...text import Spans, make_legend_entry
from .formulas import get_definition
from .links import Link, list_links
from .model import GraphModel
from .nodes import NodeView


class FullView(NodeView):
    detail = "full"
    required_pixels = LARGE_TEXT_PIXELS  # a circuit reads better than small formulas

    def __init__(self, model: GraphModel, *, can_wrap: bool = True) -> None:
        super().__init__(model, model.nodes, list_links(model))
        self.can_wrap, self.notice = can_wrap, model.get_notice()
        self.legend = model.get_legend()
        if self.links:
            self.legend.append(make_legend_entry("line", model.translate("local derivative")))

    def get_header(self, node: Value) -> Spans:
        return self.model.typeset(get_definition(self.model, node), is_stacked=True)

    def get_field_names(self, node: Value) -> tuple[Spans, Spans]:
        return (), self.model.get_derivative_name(node, is_stacked=True)

    def make_label(self, link: Link, position: int | None) -> list[Spans]:
        source, target, _, local, step = link
        return self.model.make_edge_label(target, source, local, step, position, is_stacked=True)
