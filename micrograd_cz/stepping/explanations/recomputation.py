"""The recorded operations of a graph, repeated at other numbers."""

from collections.abc import Iterable, Mapping
from typing import Any, SupportsFloat

from ...derivatives.subgraph import validate_root
from ...engine import Constant, Value, apply, toposort
from ...ops import raise_missing_implementation
from ..graph.names import NodeNames


def recompute(y: Value, changes: Mapping[Any, SupportsFloat] | None = None) -> Value:
    """Return the root of a new graph with the operations and the labels of `y`.

    `changes` has new numbers, by node or by label; a computed node that gets one becomes a leaf.
    Only the recorded operations are repeated, so a Python `if` is not decided again.

    >>> x = Value(2, label="x")
    >>> y = x**2 + 1
    >>> recompute(y, {x: 3}).data, y.data
    (10.0, 5.0)
    """
    if not isinstance(changes, Mapping | None):
        raise TypeError(f"changes must be a dict such as {{x: 3.0}}; got {changes!r:.60}")
    nodes = toposort(validate_root(y))
    names = NodeNames(nodes)
    numbers = {names.find_node(x, "changes"): number for x, number in (changes or {}).items()}
    if len(numbers) < len(changes or {}):
        raise ValueError("changes has a node twice: as itself, and by its label")
    required_nodes = {y}
    for node in reversed(nodes):
        if node in required_nodes and node not in numbers:
            required_nodes.update(node.inputs)
    return repeat_operations(filter(required_nodes.__contains__, nodes), numbers)[y]


def repeat_operations(
    order: Iterable[Value], numbers: Mapping[Value, SupportsFloat]
) -> dict[Value, Value]:
    """Return a new node for each of `order`. An input that is not among them is used as it is."""
    copies: dict[Value, Value] = {}
    for node in order:
        if node.op is None or node in numbers:
            copy = (Constant if node.is_constant else Value)(numbers.get(node, node.data))
        elif node.op.forward is raise_missing_implementation:
            raise ValueError(
                f"the operation {node.op.name!r} cannot be repeated, since the graph has only its "
                "result; define it with define_op, or run your code again"
            )
        else:
            copy = apply(node.op, tuple([copies.get(input, input) for input in node.inputs]))
        copy.label, copies[node] = node.label, copy
    return copies
