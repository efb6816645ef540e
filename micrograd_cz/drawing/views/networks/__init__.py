"""The views of a network, by itself or at a step of `backprop`."""

from collections.abc import Iterator

from ....network import Network
from ....nn import Layer, Neuron
from ....stepping.network.trace import BackpropTrace
from ...figure import View
from ...options import DrawOptions, reject_options
from .circuit import generate_circuits
from .model import NetworkModel
from .schematic import NetworkSchematicView, NeuronSchematicView
from .summary import NetworkSummaryView
from .weighted import WeightedView

# The automatic choice skips a level that has more than this, since none would be legible.
_MAX_LABELED_WEIGHTS, _MAX_CIRCUIT_LAYERS = 48, 14
_SUMMARY_GROUP_COUNTS = (6, 4)


def create_network_views(
    drawable: Network | Neuron | Layer | BackpropTrace, options: DrawOptions, is_stepped: bool
) -> tuple[NetworkModel, Iterator[View]]:
    reject_options(drawable, options, ("depth", "groups"))
    if isinstance(drawable, BackpropTrace):
        reject_options(drawable, options, ("notation", "bias"), "; pass it to backprop")
    model = NetworkModel(drawable, options, is_stepped)
    return model, _generate_views(model, _select_details(model, options))


def _generate_views(model: NetworkModel, details: list[str]) -> Iterator[View]:
    for detail in details:
        match detail:
            case "full" | "labeled":
                yield WeightedView(model, detail)
                if detail == "labeled" and model.is_exercise:
                    yield WeightedView(model, detail, lists_weights=True)
            case "circuit":
                yield from generate_circuits(model)
            case "summary":
                yield from (NetworkSummaryView(model, count) for count in _SUMMARY_GROUP_COUNTS)
            case "schematic" if len(model.graph.order) == 1:
                yield NeuronSchematicView(model)
            case _:
                yield NetworkSchematicView(model)


def _select_details(model: NetworkModel, options: DrawOptions) -> list[str]:
    detail, compact = options.get("detail"), options.get("compact")
    if detail is not None and compact is not None:
        raise ValueError(f"pass detail or compact, not both; got {detail=} and {compact=}")
    if detail is not None:
        return [detail]
    if compact:
        return ["circuit"]
    details = ["full", "labeled"] if model.graph.weight_count <= _MAX_LABELED_WEIGHTS else []
    if compact is False or model.is_exercise:  # it needs every weight, at any size of text
        return details or ["labeled"]
    if len(model.graph.layers) <= _MAX_CIRCUIT_LAYERS:
        details.append("circuit")
    return [*details, "summary"]
