"""Detection of a node whose inputs have changed since the forward pass."""

from collections.abc import Sequence

from ..engine import Value
from ..ops import raise_missing_implementation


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
