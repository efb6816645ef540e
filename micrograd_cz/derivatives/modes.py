"""Derivatives as numbers, by forward mode or by reverse mode."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import SupportsFloat, overload

lazy import numpy as np

from ..engine import Value, to_value
from ..primitives import Array
from ..protocols import to_float
from ..singularities import (
    PassEdge,
    accumulate_derivatives,
    find_active_edges,
    orient_backward,
    orient_forward,
)
from .gradient import build_cotangents
from .subgraph import Values, find_dependent_nodes, validate_values

MAX_MATRIX_ENTRIES = 100_000_000  # 800 MB

type Tangents = SupportsFloat | Iterable[SupportsFloat]


def compute_tangents(ys: Sequence[Value], seeds: dict[Value, float]) -> dict[Value, float]:
    """Run forward mode, ẏ_j = Σ_i ∂y_j/∂y_i · ẏ_i. A node that is missing has the tangent 0."""
    tangents = {x: tangent for x, tangent in seeds.items() if tangent}
    edges = find_active_edges(find_dependent_nodes(ys, list(tangents)), tangents)
    return accumulate_derivatives(tangents, orient_forward(edges))


@overload
def compute_jvp(ys: Value, xs: Values, tangents: Tangents) -> float: ...
@overload
def compute_jvp(ys: Iterable[Value], xs: Values, tangents: Tangents) -> list[float]: ...
def compute_jvp(ys: Values, xs: Values, tangents: Tangents) -> float | list[float]:
    """Return the derivative of each y along the direction `tangents` of `xs`, in one forward pass.

    >>> a, b = Value(2), Value(3)
    >>> compute_jvp([a * b, a + b], [a, b], [1, 0])
    [3.0, 1.0]
    """
    outputs, variables = validate_values("ys", ys), validate_values("xs", xs)
    direction = list(tangents) if isinstance(tangents, Iterable) else [tangents]
    if len(direction) != len(variables):
        raise ValueError(
            f"tangents must have one number for each of the {len(variables)} xs; "
            f"got {len(direction)}"
        )
    seeds = dict.fromkeys(variables, 0.0)
    for x, tangent in zip(variables, direction):
        seeds[x] += to_float(tangent)
    node_tangents = compute_tangents(outputs, seeds)
    results = [node_tangents.get(y, 0.0) for y in outputs]
    return results[0] if isinstance(ys, Value) else results


def compute_jacobian(ys: Values, xs: Values) -> Array:
    """Return the array of ∂yᵢ/∂xⱼ, with a row for each y.

    Forward mode takes a pass for each x, and reverse mode one for each y. This takes the fewer.

    >>> a, b = Value(2), Value(3)
    >>> compute_jacobian([a * b, a + b], [a, b]).tolist()
    [[3.0, 2.0], [1.0, 1.0]]
    """
    outputs, variables = validate_values("ys", ys), validate_values("xs", xs)
    _validate_shape(len(outputs), len(variables))
    edges = find_active_edges(find_dependent_nodes(outputs, variables), set(variables))
    if len(variables) < len(outputs):
        return _run_passes(variables, outputs, orient_forward(edges)).T
    return _run_passes(outputs, variables, orient_backward(edges))


def _run_passes(
    starts: Sequence[Value], ends: Sequence[Value], steps: Sequence[PassEdge[Value]]
) -> Array:
    """Return a row for each start: the derivatives that one pass from it accumulates at `ends`."""
    outgoing = defaultdict(list)
    for index, (source, target, _, _) in enumerate(steps):
        outgoing[source].append((index, target))
    columns = {end: index for index, end in enumerate(ends)}
    matrix = np.zeros((len(starts), len(ends)))
    for row, start in zip(matrix, starts):
        # A pass takes only the steps that its start reaches, so a sparse matrix is cheap.
        indices, nodes, visited = [], [start], {start}
        for node in nodes:
            for index, target in outgoing[node]:
                indices.append(index)
                if target not in visited:
                    visited.add(target)
                    nodes.append(target)
        derivatives = accumulate_derivatives({start: 1.0}, map(steps.__getitem__, sorted(indices)))
        for end in visited & columns.keys():
            row[columns[end]] = derivatives[end]
    return matrix[:, [columns[end] for end in ends]] if len(columns) < len(ends) else matrix


def compute_hessian(y: Value, xs: Values) -> Array:
    """Return the array of ∂²y/∂xᵢ∂xⱼ: the Jacobian of the gradient.

    >>> a, b = Value(1), Value(2)
    >>> compute_hessian(a**2 * b, [a, b]).tolist()
    [[4.0, 2.0], [2.0, 0.0]]
    """
    variables = validate_values("xs", xs)
    _validate_shape(len(variables), len(variables))
    cotangents = build_cotangents(y, variables)
    return compute_jacobian([to_value(cotangents[x]) for x in variables], variables)


def _validate_shape(row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_MATRIX_ENTRIES:
        raise ValueError(
            f"the result may have at most {MAX_MATRIX_ENTRIES:,} entries; got {row_count:,} × "
            f"{column_count:,}. compute_jvp gives its product with a vector"
        )
