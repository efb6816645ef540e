"""Tables of nodes, with each one's value and derivative."""

from collections.abc import Sequence

from ...engine import Value
from ...symbolic.style import Style
from ...symbolic.text import TERMINAL_WIDTH, measure_text, to_text
from ...utils.formatting import format_table, truncate_text
from .propagation import Propagation

MAX_ROWS = 24
MAX_HEADER_NAME_LENGTH = 10
MIN_DEFINITION_WIDTH = 12
UNKNOWN = "–"


def fit_table(rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """Return the lines of a table, with its first column truncated to fit a terminal."""
    used_width = sum(2 + max(map(measure_text, column)) for column in [*zip(*rows)][1:])
    width = max(TERMINAL_WIDTH - used_width, MIN_DEFINITION_WIDTH)
    return format_table([[truncate_text(row[0], width), *row[1:]] for row in rows], align).split(
        "\n"
    )


def format_header(graph: Propagation, style: Style) -> list[str]:
    name = truncate_text(graph.names.get_text(graph.seed), MAX_HEADER_NAME_LENGTH)
    phrases = "node", "value", "gradient of" if graph.wrt is None else "tangent by"
    return [style.translate(f"steps.{phrase}", name) for phrase in phrases]


def format_numbers(graph: Propagation, node: Value, style: Style) -> list[str]:
    """Return the value and the derivative of `node`, as far as the pass has computed them."""
    value = graph.numbers.get_value(node) if graph.has_value(node) else None
    return [UNKNOWN if x is None else style.format_number(x) for x in (value, graph.grad(node))]


def format_node_table(graph: Propagation, current_node: Value, style: Style) -> list[str]:
    """Return the lines of the nodes around `current_node`, in the order of the pass."""
    nodes = [node for node in graph.nodes if not node.is_constant or node is graph.root]
    if graph.wrt is None:
        nodes.reverse()
    start = max(min(nodes.index(current_node) - MAX_ROWS // 2, len(nodes) - MAX_ROWS), 0)
    rows = [[*format_header(graph, style), style.translate("steps.state")]]
    for node in nodes[start : start + MAX_ROWS]:
        definition = to_text(graph.names.get_definition(node), style)
        rows.append(
            [definition, *format_numbers(graph, node, style), _format_state(graph, node, style)]
        )
    lines = fit_table(rows, "<>><")
    if start:
        lines.insert(1, style.translate("steps.omitted", start))
    if (remaining_count := len(nodes) - start - MAX_ROWS) > 0:
        lines.append(style.translate("steps.omitted", remaining_count))
    return lines


def _format_state(graph: Propagation, node: Value, style: Style) -> str:
    received_count, edge_count = graph.count_contributions(node)
    if received_count == edge_count:
        state = style.translate("steps.finished")
    elif received_count:
        state = f"{style.translate('steps.partly summed')} ({received_count}/{edge_count})"
    else:
        state = style.translate("steps.not reached")
    is_stale = graph.numbers.is_stale(node)
    return f"{state}, {style.translate('steps.stale state')}" if is_stale else state
