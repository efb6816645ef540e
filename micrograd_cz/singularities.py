"""Detection of 0 · ∞ and ∞ − ∞ in the chain rule.

At x = 0, √x has the derivative ∞, and u² has the derivative 0 at u = √x. Their product does not
determine the derivative of (√x)², so a pass raises. It is different on an inactive edge, such as
that of relu(−1) or of 0 · u: the result does not depend on that input, and the product is 0.
"""

import math
from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .engine import Value

type Edge = tuple[Value, Value, float]  # a node, one of its inputs, and ∂node/∂input
type Step = tuple[Value, Value, float, Value]  # an edge in a pass: source, target, partial, node


def validate_backward_pass(
    order: Sequence[Value], variables: Container[Value] | None = None
) -> None:
    """Raise if a pass from the last node of the topological `order` would compute 0 · ∞.

    Only the paths to `variables` count. By default these are all leaves but constants.
    """
    if has_singular_partials(order):
        if variables is None:
            variables = {x for node in order for x in node.inputs if not (x.op or x.is_constant)}
        edges = find_active_edges(order, variables)
        accumulate_derivatives({order[-1]: 1.0}, orient_backward(edges))


def validate_forward_pass(order: Sequence[Value], seeds: dict[Value, float]) -> None:
    """Raise if forward mode would compute 0 · ∞, starting from the tangents in `seeds`."""
    if has_singular_partials(order):
        tangents = {x: tangent for x, tangent in seeds.items() if tangent}
        accumulate_derivatives(tangents, orient_forward(find_active_edges(order, tangents)))


def orient_forward(edges: Sequence[Edge]) -> list[Step]:
    return [(input, node, local, node) for node, input, local in edges]


def orient_backward(edges: Sequence[Edge]) -> list[Step]:
    return [(node, input, local, node) for node, input, local in reversed(edges)]


def has_singular_partials(nodes: Iterable[Value]) -> bool:
    """A plain tuple is finite or has overflowed, so only a marked one needs to be read."""
    marked = (node.locals for node in nodes if type(node.locals) is not tuple)
    return not all(math.isfinite(local) for partials in marked for local in partials)


def find_active_edges(order: Sequence[Value], variables: Container[Value]) -> list[Edge]:
    """Return the edges along which a change of one of `variables` can change a node, in `order`."""
    edges = []
    varying_nodes: set[Value] = set()
    is_singular = has_singular_partials(order)  # otherwise no zero can meet an infinity
    for node in order:
        for i, (input, local) in enumerate(zip(node.inputs, node.locals)):
            is_varying = input in varying_nodes or input in variables
            if is_varying and (local or (is_singular and not _is_inactive(node, i, varying_nodes))):
                edges.append((node, input, local))
                varying_nodes.add(node)
    return edges


def _is_inactive(node: Value, index: int, varying_nodes: set[Value]) -> bool:
    """Return whether ∂node/∂inputs[index] is 0 regardless of the computed values that vary."""
    if node.op is None or not node.op.is_builtin:
        return False
    unknown = node.inputs[index]
    xs = [
        math.nan if input is unknown or input in varying_nodes else input.data
        for input in node.inputs
    ]
    return node.op.compute_partials(math.nan, xs)[index] == 0


def accumulate_derivatives(
    derivatives: dict[Value, float], steps: Iterable[Step]
) -> dict[Value, float]:
    """Extend the seeds in `derivatives` by the chain rule. Raise on 0 · ∞ and on ∞ − ∞."""
    origins: dict[Value, Value] = {}  # of each infinite derivative
    for source, target, local, owner in steps:
        if (factor := derivatives.get(source)) is None:
            continue
        previous = derivatives.get(target, 0.0)
        if not math.isfinite(product := factor * local):
            origin = origins[target] = origins.get(source, owner)
            if 0 in (factor, local) and math.isinf(factor + local):
                raise _make_undetermined_error(origin, "multiplies it by 0")
            if product == -previous:
                raise _make_undetermined_error(origin, "gives ∞ − ∞")
        derivatives[target] = previous + product
    return derivatives


def _make_undetermined_error(node: Value, cause: str) -> ValueError:
    assert node.op is not None
    call = node.op.format_call([input.data for input in node.inputs])
    return ValueError(
        f"the derivative is undetermined: {call} has an infinite derivative, and the chain rule "
        f"{cause}. Simplify the formula, or add a small constant to that input"
    )
