"""The pictures of an explanation and of a perturbation: a graph, with an overlay."""

from collections.abc import Iterable, Iterator

from ...engine import Value
from ...stepping.explanations.gradient import GradientExplanation, explain_gradient
from ...stepping.explanations.perturbation import Perturbation
from ...stepping.explanations.report import Explanation
from ...symbolic.expressions import Line, Number, Role
from ...symbolic.style import Style
from ..figure import Subject, View
from ..options import DrawOptions, reject_options
from ..scene import EdgeState, NodeState
from ..text import make_legend_entry, make_span
from .graphs import Overlay, create_graph_views
from .model import get_style

_MAX_CAPTION_PATHS = 3
_MAX_NODES = 20  # of a larger graph, only the paths of the caption are drawn
_DEFAULT_DEPTH = 20  # a longer path would need text too small to project


def create_explanation_views(
    report: GradientExplanation | Perturbation, options: DrawOptions
) -> tuple[Subject, Iterator[View]]:
    reject_options(report, options, ["blank"])
    options = {"lang": report.style.lang, "fractions": report.style.fractions, **options}
    style = get_style(report, options)
    if isinstance(report, Perturbation):
        overlay = _overlay_changes(report, style)
    else:
        overlay = _overlay_paths(report, style)
    if sum(not node.is_constant for node in report.graph.nodes) > _MAX_NODES:
        overlay = _hide_small_paths(overlay, report, style)
        options = {"depth": _DEFAULT_DEPTH, **options}
    return create_graph_views(report.root, options, False, overlay)


def _hide_small_paths(overlay: Overlay, report: Explanation, style: Style) -> Overlay:
    if not isinstance(report, GradientExplanation):
        report = explain_gradient(report.root, report.variable, _MAX_CAPTION_PATHS)
    nodes = {report.root}.union(*(path.nodes for path in report.paths[:_MAX_CAPTION_PATHS]))
    notice = (make_span(report.format_phrase("excerpt", style), style, "muted"),)
    return overlay._replace(visible_nodes=nodes, legend=[*overlay.legend, notice])


def _highlight_edges(
    report: Explanation, edges: Iterable[tuple[Value, int]], state: EdgeState
) -> Overlay:
    """Return an overlay in which all else is muted."""
    nodes, edge_states = report.graph.nodes, dict.fromkeys(edges, state)
    states: dict[Value, NodeState] = dict.fromkeys(nodes, "muted")
    states |= {node: "involved" for node, _ in edge_states}
    states[report.variable] = "active"
    all_edges = [(node, slot) for node in nodes for slot in range(len(node.inputs))]
    return Overlay(
        states,
        edge_states={edge: edge_states.get(edge, "muted") for edge in all_edges},
    )


def _overlay_paths(report: GradientExplanation, style: Style) -> Overlay:
    """Each edge of a listed path has its local derivative."""
    labels: dict[tuple[Value, int], Line] = {
        (node, slot): [Number(local)]
        for path in report.paths
        for node, slot, local in zip(path.nodes[1:], path.slots, path.locals)
    }
    overlay = _highlight_edges(report, labels, "backward")
    paths = report.format_paths(style)
    caption = [*paths[:_MAX_CAPTION_PATHS], report.format_path_sum(style)]
    caption += [report.format_cause(cause, style) for cause in report.causes[:1]]
    marker, label = make_legend_entry("line", style.translate("explanations.path legend"), "accent")
    marked_nodes = [cause.node for cause in report.causes if cause.node is not None]
    return overlay._replace(
        states={**overlay.states, **dict.fromkeys(marked_nodes, "marked")},
        edge_labels=labels,
        gradients=report.gradients,
        caption=caption,
        legend=[(marker, label._replace(color="foreground"))],
    )


def _overlay_changes(report: Perturbation, style: Style) -> Overlay:
    """Each node that changes has its predicted and its actual change."""
    edges = [
        (node, slot)
        for node in report.graph_changes
        for slot, input in enumerate(node.inputs)
        if input in report.graph_changes
    ]
    notes = {
        node: [_format_change(change.predicted, "gradient"), _format_change(change.actual, "")]
        for node, change in report.graph_changes.items()
    }
    legend = [
        make_legend_entry("square", style.translate("explanations.predicted column"), "gradient"),
        make_legend_entry("square", style.translate("explanations.actual column")),
    ]
    overlay = _highlight_edges(report, edges, "forward")
    caption = report.format_summary(style)
    return overlay._replace(notes=notes, gradients={}, caption=caption, legend=legend)


def _format_change(change: float, role: Role) -> Line:
    return ["+" if change > 0 else "", Number(change, role=role)]
