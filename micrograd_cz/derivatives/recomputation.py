"""The recorded operations of a graph, repeated at other numbers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat

from ..engine import Constant, Value, apply, toposort
from ..ops import raise_missing_implementation
from .subgraph import find_node, validate_root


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
    numbers = {find_node(nodes, x, "changes"): number for x, number in (changes or {}).items()}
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


def is_stale(node: Value, xs: Sequence[float], y: float) -> bool:
    """Return whether the inputs `xs` no longer give the result `y` and the partials of `node`.

    That cannot be known for an operation whose code was not recorded, such as a closure's.
    """
    if node.op is None or node.op.forward is raise_missing_implementation:
        return False
    try:
        result = node.op.forward(*xs)
        current, recorded = (result, *node.op.compute_partials(result, xs)), (y, *node.locals)
    except ArithmeticError, ValueError:
        return True
    return any(a != b and (a == a or b == b) for a, b in zip(current, recorded))  # nan ≠ nan


def validate_unchanged(node: Value) -> None:
    """Raise if the `.data` of `node` or of an input has changed since the forward pass."""
    if node.op and is_stale(node, xs := [input.data for input in node.inputs], node.data):
        raise ValueError(
            f"a .data has changed since the forward pass: {node.op.format_call(xs)} does not give "
            f"the recorded result {node.data} and its derivatives. Compute the graph again"
        )
