"""Tables of nodes, with each one's value and derivative."""

from collections.abc import Sequence
from typing import NamedTuple

from ...engine import Value
from ...symbolic.expressions import Line, Number
from ...symbolic.latex import Dialect, to_latex
from ...symbolic.style import Style
from ...symbolic.text import TERMINAL_WIDTH, measure_text, to_text
from ...utils.formatting import format_table, truncate_text
from .propagation import Propagation

MAX_ROWS = 24
MAX_HEADER_NAME_LENGTH = 10
MIN_DEFINITION_WIDTH = 12
UNKNOWN = "–"


class NodeTable(NamedTuple):
    """The first row is the header. `alignment` has a < or a > for each column."""

    rows: Sequence[Sequence[Line]]
    alignment: str

    def to_text_lines(self, style: Style, width: int = TERMINAL_WIDTH) -> list[str]:
        """Return the rows, with the first column truncated to fit `width`."""
        rows = [[to_text(cell, style) for cell in row] for row in self.rows]
        used_width = sum(2 + max(map(measure_text, column)) for column in [*zip(*rows)][1:])
        for row in rows:
            row[0] = truncate_text(row[0], max(width - used_width, MIN_DEFINITION_WIDTH))
        return format_table(rows, self.alignment).split("\n")

    def to_latex(self, style: Style, dialect: Dialect = "pdflatex") -> str:
        header, *rows = (
            " & ".join(to_latex(cell, style, dialect) for cell in row) for row in self.rows
        )
        columns, body = self.alignment.replace("<", "l").replace(">", "r"), r" \\ {}".join(rows)
        return rf"\begin{{array}}{{{columns}}} {header} \\ \hline {body} \end{{array}}"


def format_header(graph: Propagation, style: Style) -> list[Line]:
    name = truncate_text(graph.names.get_text(graph.seed), MAX_HEADER_NAME_LENGTH)
    phrases = "node", "value", "gradient of" if graph.wrt is None else "tangent by"
    return [[style.translate(f"steps.{phrase}", name)] for phrase in phrases]


def format_numbers(graph: Propagation, node: Value) -> list[Line]:
    """Return the value and the derivative of `node`, as far as the pass has computed them."""
    value = graph.numbers.get_value(node) if graph.has_value(node) else None
    return [[UNKNOWN if x is None else Number(x)] for x in (value, graph.grad(node))]


def format_node_table(graph: Propagation, current_node: Value, style: Style) -> list[str]:
    """Return the lines of the nodes around `current_node`, in the order of the pass."""
    nodes = [node for node in graph.nodes if not node.is_constant or node is graph.root]
    if graph.wrt is None:
        nodes.reverse()
    current_index = next((index for index, node in enumerate(nodes) if node is current_node), 0)
    start = max(min(current_index - MAX_ROWS // 2, len(nodes) - MAX_ROWS), 0)
    rows = [[*format_header(graph, style), [style.translate("steps.state")]]]
    for node in nodes[start : start + MAX_ROWS]:
        state = _format_state(graph, node, style)
        rows.append([[graph.names.get_definition(node)], *format_numbers(graph, node), [state]])
    lines = NodeTable(rows, "<>><").to_text_lines(style)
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
