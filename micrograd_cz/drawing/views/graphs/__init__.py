"""The views of a Value's graph, by itself or at a step of a `Stepper`."""

from collections.abc import Iterator

from ....engine import Value
from ....stepping.graph.stepper import Stepper
from ...figure import View
from ...options import Options
from ..dispatch import build_views, reject_options
from .circuit import generate_circuits
from .full import FullView
from .labeled import LabeledView, find_labeled_nodes
from .model import GraphModel
from .summary import generate_summaries

# The automatic choice skips a level that has more nodes than this, since none would be legible.
_MAX_FULL_NODES, _MAX_CIRCUIT_NODES, _MAX_LABELED_NODES = 24, 90, 60
_MAX_LABELED_GRAPH_SIZE = 2_000


@build_views.register
def build_graph_views(
    drawable: Value | Stepper, options: Options, is_stepped: bool
) -> Iterator[View]:
    reject_options(drawable, options, ("compact", "notation", "bias", "givens_only"))
    detail = options.get("detail")
    if detail == "schematic":
        raise ValueError(
            'detail="schematic" draws a network or a neuron; for a graph of Values, detail must '
            "be one of full, circuit, labeled, summary"
        )
    model = GraphModel(drawable, options, is_stepped)
    node_count = len(model.nodes)
    if detail == "full" or (detail is None and node_count <= _MAX_FULL_NODES):
        yield FullView(model)
    if detail == "circuit" or (detail is None and node_count <= _MAX_CIRCUIT_NODES):
        yield from generate_circuits(model)
    if detail == "labeled" or (
        detail is None
        and node_count <= _MAX_LABELED_GRAPH_SIZE
        and len(find_labeled_nodes(model)) <= _MAX_LABELED_NODES
    ):
        yield LabeledView(model)
    if detail in ("summary", None):
        yield from generate_summaries(model)
