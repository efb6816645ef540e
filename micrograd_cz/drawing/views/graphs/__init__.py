"""The views of a graph of Values, by itself or at a step of a `Stepper`."""

from collections.abc import Iterator

from ...figure import View
from ...options import DrawOptions, reject_options
from .circuit import CircuitView
from .formulas import make_title
from .full import FullView
from .labeled import LabeledView, find_labeled_nodes
from .model import GraphModel, Overlay
from .summary import generate_summaries

__all__ = ["Overlay", "create_graph_views"]

# The automatic choice skips a level that has more than this, since none would be legible.
_MAX_FULL_NODES, _MAX_FULL_DEPTH, _MAX_CIRCUIT_NODES, _MAX_LABELED_NODES = 12, 5, 120, 60
_MAX_LABELED_GRAPH_SIZE = 2_000


def create_graph_views(
    drawable: object, options: DrawOptions, is_stepped: bool, overlay: Overlay | None = None
) -> tuple[GraphModel, Iterator[View]]:
    """`drawable` is a Value, a list of them, or a Stepper."""
    model = GraphModel(drawable, options, is_stepped, overlay or Overlay())
    model.title = make_title(model)
    reject_options(drawable, options, ("compact", "notation", "bias", "givens_only"))
    detail = options.get("detail")
    if detail == "schematic":
        raise ValueError(
            'detail="schematic" draws a network or a neuron; for a graph of Values, detail must '
            "be one of full, circuit, labeled, summary"
        )
    if detail == "summary" and model.groups:
        raise ValueError('groups does not apply to detail="summary", which merges nodes')
    if detail == "summary":
        return model, generate_summaries(model)
    if detail is not None:
        view_class = {"full": FullView, "circuit": CircuitView, "labeled": LabeledView}[detail]
        return model, iter([view_class(model)])
    return model, _generate_views(model, can_merge=overlay is None and not model.groups)


def _generate_views(model: GraphModel, can_merge: bool) -> Iterator[View]:
    """Yield the levels that may be legible, from the most detailed."""
    node_count = len(model.nodes)
    if node_count <= _MAX_FULL_NODES and model.depth <= _MAX_FULL_DEPTH:
        yield FullView(model, can_wrap=False)
    if node_count <= _MAX_CIRCUIT_NODES or not can_merge:
        yield CircuitView(model)
    if not can_merge:
        return
    if (
        node_count <= _MAX_LABELED_GRAPH_SIZE
        and len(find_labeled_nodes(model)) <= _MAX_LABELED_NODES
    ):
        yield LabeledView(model)
    yield from generate_summaries(model)
