"""Detection of 0 · ∞ and ∞ − ∞ in the chain rule.

At x = 0, √x has the derivative ∞, and u² has the derivative 0 at u = √x. Their product does not
determine the derivative of (√x)², so a pass raises. It is different on an inactive edge, such as
that of relu(−1) or of 0 · u: the result does not depend on that input, and the product is 0.
"""

import math
from collections.abc import Container, Iterable, Sequence

from .protocols import Node, resolve_partials

type GraphEdge[N] = tuple[N, N, float]  # a node, one of its inputs, and ∂node/∂input
type PassEdge[N] = tuple[N, N, float, N]  # its source, its target, its partial, and its node


def validate_partials(order: Sequence[Node]) -> None:
    """Raise if a backward pass over `order` would need a missing derivative, or compute 0 · ∞."""
    partial_sum = 0.0
    for node in order:
        if not node.closure:  # its partials are unknown, and it does not need them
            for local in node.locals:
                partial_sum += local
    if not math.isfinite(partial_sum):
        validate_backward_pass(resolve_partials(order))


def validate_backward_pass[N: Node](
    order: Sequence[N], variables: Container[N] | None = None
) -> None:
    """Raise if a pass from the last node of the topological `order` would compute 0 · ∞.

    Only the paths to `variables` count. By default these are all leaves but constants.
    """
    if not has_finite_partials(order):
        if variables is None:
            variables = {x for node in order for x in node.inputs if not (x.op or x.is_constant)}
        edges = find_active_edges(order, variables)
        accumulate_derivatives({order[-1]: 1.0}, orient_backward(edges))


def validate_forward_pass[N: Node](order: Sequence[N], seeds: dict[N, float]) -> None:
    """Raise if forward mode would compute 0 · ∞, starting from the tangents in `seeds`."""
    if not has_finite_partials(order):
        tangents = {x: tangent for x, tangent in seeds.items() if tangent}
        accumulate_derivatives(tangents, orient_forward(find_active_edges(order, tangents)))


def orient_forward[N: Node](edges: Sequence[GraphEdge[N]]) -> list[PassEdge[N]]:
    return [(input, node, local, node) for node, input, local in edges]


def orient_backward[N: Node](edges: Sequence[GraphEdge[N]]) -> list[PassEdge[N]]:
    return [(node, input, local, node) for node, input, local in reversed(edges)]


def has_finite_partials(nodes: Iterable[Node]) -> bool:
    return all(math.isfinite(local) for node in nodes for local in node.locals)


def find_active_edges[N: Node](order: Sequence[N], variables: Container[N]) -> list[GraphEdge[N]]:
    """Return the edges along which a change of one of `variables` can change a node, in `order`."""
    edges = []
    varying_nodes: set[N] = set()
    is_singular = not has_finite_partials(order)  # otherwise no zero can meet an infinity
    for node in order:
        for i, (input, local) in enumerate(zip(node.inputs, node.locals)):
            is_varying = input in varying_nodes or input in variables
            if is_varying and (local or (is_singular and not _is_inactive(node, i, varying_nodes))):
                edges.append((node, input, local))
                varying_nodes.add(node)
    return edges


def _is_inactive[N: Node](node: N, index: int, varying_nodes: set[N]) -> bool:
    """Return whether ∂node/∂inputs[index] is 0 regardless of the computed values that vary."""
    if node.op is None or not node.op.is_builtin:
        return False
    unknown = node.inputs[index]
    xs = [
        math.nan if input is unknown or input in varying_nodes else input.data
        for input in node.inputs
    ]
    return node.op.compute_partials(math.nan, xs)[index] == 0


def accumulate_derivatives[N: Node](
    derivatives: dict[N, float], steps: Iterable[PassEdge[N]]
) -> dict[N, float]:
    """Extend the seeds in `derivatives` by the chain rule. Raise on 0 · ∞ and on ∞ − ∞."""
    origins: dict[N, N] = {}  # of each infinite derivative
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


def _make_undetermined_error(node: Node, cause: str) -> ValueError:
    assert node.op is not None
    call = node.op.format_call([input.data for input in node.inputs])
    return ValueError(
        f"the derivative is undetermined: {call} has an infinite derivative, and the chain rule "
        f"{cause}. Simplify the formula, or add a small constant to that input"
    )
