"""The table that a `Stepper` prints: each node's value, derivative and state."""

from typing import TYPE_CHECKING

from ...engine import Value
from ...symbolic.text import TERMINAL_WIDTH, measure_text, to_text
from ...utils.formatting import format_table, truncate_text

if TYPE_CHECKING:
    from .stepper import Stepper

MAX_ROWS = 24
MAX_HEADER_NAME_LENGTH = 10
MIN_DEFINITION_WIDTH = 12
UNKNOWN = "–"


def format_node_table(stepper: Stepper) -> str:
    """Return the nodes around the latest step, in the order of the pass."""
    translate, names = stepper.style.translate, stepper.names
    nodes, skipped_before, skipped_after = _select_nodes(stepper)
    phrase, node = (
        ("tangent by", stepper.wrt) if stepper.wrt is not None else ("gradient of", stepper.root)
    )
    derivative = translate(
        f"steps.{phrase}", truncate_text(names.get_text(node), MAX_HEADER_NAME_LENGTH)
    )
    rows = [
        [translate("steps.node"), translate("steps.value"), derivative, translate("steps.state")]
    ]
    rows += [_format_row(stepper, node) for node in nodes]
    used_width = sum(2 + max(map(measure_text, column)) for column in [*zip(*rows)][1:])
    for row in rows:
        row[0] = truncate_text(row[0], max(TERMINAL_WIDTH - used_width, MIN_DEFINITION_WIDTH))
    header, *lines = format_table(rows, "<>><").split("\n")
    if skipped_before:
        lines.insert(0, translate("steps.omitted", skipped_before))
    if skipped_after:
        lines.append(translate("steps.omitted", skipped_after))
    return "\n".join([translate("steps.progress", stepper.position, len(stepper)), header, *lines])


def _select_nodes(stepper: Stepper) -> tuple[list[Value], int, int]:
    """Return at most MAX_ROWS nodes, and the numbers of nodes before and after them."""
    nodes = [node for node in stepper.nodes if not node.is_constant or node is stepper.root]
    if stepper.mode == "reverse":
        nodes.reverse()
    current_index = 0
    if len(nodes) > MAX_ROWS and len(stepper) > 0:
        current_index = nodes.index(stepper[max(stepper.position - 1, 0)].node)
    start = max(min(current_index - MAX_ROWS // 2, len(nodes) - MAX_ROWS), 0)
    return nodes[start : start + MAX_ROWS], start, max(len(nodes) - start - MAX_ROWS, 0)


def _format_row(stepper: Stepper, node: Value) -> list[str]:
    style, derivative = stepper.style, stepper.grad(node)
    received_count, edge_count = stepper.count_contributions(node)
    if received_count == edge_count:
        state = style.translate("steps.finished")
    elif received_count:
        state = f"{style.translate('steps.partly summed')} ({received_count}/{edge_count})"
    else:
        state = style.translate("steps.not reached")
    value = stepper.numbers.get_value(node)
    return [
        to_text(stepper.names.get_definition(node), style),
        style.format_number(value) if stepper.has_value(node) else UNKNOWN,
        UNKNOWN if derivative is None else style.format_number(derivative),
        state,
    ]
