"""The activations and gradients of a network on a set of samples, summarized for each layer.

Arrays have a row for each unit and a column for each sample, as in `matrix.py`.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

lazy import numpy as np

from ..data import Array
from ..engine import Value
from ..losses import Objective
from ..matrix import Batch, MatrixMLP
from ..network import BIAS, Network, compute_forward_pass
from ..network.activations import to_logit
from ..nn import MLP
from ..ops import Op
from ..primitives import ARRAYS
from ..tracing.batch import BatchFunction

# A unit is dead (if σ is unbounded) or saturated (if it is bounded) when |σ′| is small on a
# fraction of the samples.
DEAD_SLOPE, DEAD_SAMPLE_FRACTION = 1e-3, 0.95
SATURATED_SLOPE_RATIO, SATURATED_SAMPLE_FRACTION = 0.05, 0.6  # the ratio is to the largest |σ′|
SATURATED_SAMPLE_FRACTION_IF_TRAINED = 0.9  # |ξ| also grows while the loss falls
TRAINED_ERROR_RATIO = 0.9  # of the squared error to that of the best constant output
DUPLICATE_DIGITS = 6  # rounding errors make equal weights differ during training


class LayerStatistics(NamedTuple):
    """A root mean square is over the layer's units and the samples."""

    activation: str
    unit_count: int
    activation_rms: float
    gradient_rms: float  # of δ = ∂E_k/∂ξ
    dead_count: int
    saturated_count: int
    duplicate_count: int  # of units with the same weights, in and out, as an earlier one


class UnitGroup(NamedTuple):
    """The units of one layer that have the same activation, predecessors and successors."""

    neurons: Sequence[int]
    σ: Op
    xi: Array
    y: Array
    δ: Array
    weights: Array  # each unit's incoming weights, then its outgoing ones


def compute_layer_statistics(
    net: Network, X: Array, D: Array, objective: Objective
) -> tuple[list[LayerStatistics], Array]:
    """Return the statistics of each layer that has weights, and the squared errors (y − d)²."""
    graph = net.graph
    if isinstance(net, (MLP, MatrixMLP)) and not net.get_unsupported_reason():
        *hidden_layers, output_layer = _run_matrix_passes(net, X, D, objective)
    else:
        *hidden_layers, output_layer = _run_traced_passes(net, X, D, objective)
    targets = dict(zip(graph.outputs, D))
    errors = [np.square(group.y - [targets[j] for j in group.neurons]) for group in output_layer]
    is_trained = np.vstack(errors).mean() < TRAINED_ERROR_RATIO * D.var(axis=1).mean()
    min_fraction = SATURATED_SAMPLE_FRACTION_IF_TRAINED if is_trained else SATURATED_SAMPLE_FRACTION
    count_saturated = partial(_count_saturated_units, min_fraction)

    layers = [
        _summarize_layer(groups, sum(map(count_saturated, groups))) for groups in hidden_layers
    ]
    # A saturated output matters only where it is wrong, and only if the loss does not cancel σ′.
    is_cancelled = objective.has_canonical_link
    count = 0 if is_cancelled else sum(map(count_saturated, output_layer, errors))
    last = _summarize_layer(output_layer, count)._replace(duplicate_count=0)  # targets differ
    layers.append(last._replace(activation="softmax") if graph.softmax else last)
    return layers, np.vstack(errors)


def _run_matrix_passes(
    net: MLP | MatrixMLP, X: Array, D: Array, objective: Objective
) -> Iterator[list[UnitGroup]]:
    matrices = [W.astype(float) for W in net.weights()]
    batch = Batch(net.architecture, matrices, [np.empty_like(W) for W in matrices], X.shape[1])
    inputs = np.vstack([np.ones(X.shape[1]), X])
    batch.forward(inputs)
    batch.backward(inputs, batch.compute_output_delta(D, objective, 1))
    for i, (layer, neurons) in enumerate(zip(batch.layers, net.graph.layers[1:])):
        weights = np.column_stack([layer.W, *(W[:, 1:].T for W in matrices[i + 1 : i + 2])])
        yield [UnitGroup(neurons, layer.σ, layer.xi, layer.y, layer.δ, weights)]


def _run_traced_passes(
    net: Network, X: Array, D: Array, objective: Objective
) -> Iterator[list[UnitGroup]]:
    """Differentiate E_k with respect to the biases, since δ_j = ∂E_k/∂ξ_j = ∂E_k/∂w_j0."""
    graph, weights = net.graph, net.get_edge_weights()
    bias_edges = [(j, BIAS) for j in graph.order]
    n = len(bias_edges)

    def compute_signals(column: list[Value]) -> list[Value]:
        w = {edge: Value(number) for edge, number in weights.items()}
        xi, y = compute_forward_pass(graph, w | dict(zip(bias_edges, column)), column[n : -len(D)])
        outputs = [
            to_logit(xi[j], graph.get_activation(j)) if objective.from_logits else y[j]
            for j in graph.outputs
        ]
        loss = objective.compute_sample_loss(outputs, column[-len(D) :])
        return [loss, *(xi[j] for j in graph.order), *(y[j] for j in graph.order)]

    biases = np.outer([weights.get(edge, 0) for edge in bias_edges], np.ones(X.shape[1]))
    columns, function = np.vstack([biases, X, D]), BatchFunction(compute_signals, variable_count=n)
    try:
        outputs, δ = function.compute_row_gradients(columns)
        xi, y = np.split(outputs[1:], 2)
    except OverflowError:
        xi = y = δ = np.full_like(biases, np.inf)

    row_indices = {j: index for index, j in enumerate(graph.order)}
    for layer in graph.layers[1:]:
        neurons_by_key: dict[tuple[Op, Sequence[int], Sequence[int]], list[int]] = {}
        for j in layer:
            key = graph.get_activation(j), graph.get_sources(j), graph.get_successors(j)
            neurons_by_key.setdefault(key, []).append(j)
        groups = []
        for (σ, sources, successors), neurons in neurons_by_key.items():
            rows = [row_indices[j] for j in neurons]
            incoming = [[weights[j, i] for i in sources] for j in neurons]
            outgoing = [[weights[r, j] for r in successors] for j in neurons]
            unit_weights = np.hstack([incoming, outgoing])
            groups.append(UnitGroup(neurons, σ, xi[rows], y[rows], δ[rows], unit_weights))
        yield groups


def _summarize_layer(groups: Sequence[UnitGroup], saturated_count: int) -> LayerStatistics:
    return LayerStatistics(
        "/".join(dict.fromkeys(group.σ.name for group in groups)),
        sum(len(group.neurons) for group in groups),
        _compute_rms([group.y for group in groups]),
        _compute_rms([group.δ for group in groups]),
        sum(map(_count_dead_units, groups)),
        saturated_count,
        sum(map(_count_duplicate_units, groups)),
    )


def _compute_rms(arrays: Sequence[Array]) -> float:
    return float(np.sqrt(np.square(np.vstack(arrays)).mean()))


def _compute_slopes(σ: Op, xi: Array, y: Array) -> Array:
    return np.abs(np.broadcast_to(σ.derivative(ARRAYS, y, xi)[0], y.shape))


def _count_dead_units(group: UnitGroup) -> int:
    if _is_bounded(group.σ):
        return 0
    is_flat = _compute_slopes(group.σ, group.xi, group.y) < DEAD_SLOPE
    return int((is_flat.mean(axis=1) >= DEAD_SAMPLE_FRACTION).sum())


def _count_saturated_units(
    min_fraction: float, group: UnitGroup, sample_weights: Array | None = None
) -> int:
    if not _is_bounded(group.σ):
        return 0
    largest_slope = np.nanmax(_compute_slopes(group.σ, *_tabulate_activation(group.σ)))
    is_flat = _compute_slopes(group.σ, group.xi, group.y) < SATURATED_SLOPE_RATIO * largest_slope
    weights = np.ones_like(group.y) if sample_weights is None else sample_weights
    fractions = (is_flat * weights).sum(axis=1) / weights.sum(axis=1)
    return int((fractions >= min_fraction).sum())


def _count_duplicate_units(group: UnitGroup) -> int:
    scales = abs(group.weights).max(axis=1, keepdims=True) + np.finfo(float).tiny
    signatures = np.hstack([group.weights / scales, np.log(scales)]).round(DUPLICATE_DIGITS)
    return len(signatures) - len(np.unique(signatures, axis=0))


@lru_cache(maxsize=32)
def _tabulate_activation(σ: Op) -> tuple[Array, Array]:
    """Return points ξ of all magnitudes at which σ is defined, and σ(ξ)."""
    magnitudes = np.concatenate([np.linspace(0, 10, 1001), np.geomspace(10, 1e100, 100)])
    xi = np.concatenate([-magnitudes, magnitudes])
    y = σ.kernel(xi)
    return xi[~np.isnan(y)], y[~np.isnan(y)]


def estimate_range(σ: Op) -> tuple[float, float]:
    """Return the bounds of σ(ξ), found numerically so that any activation has them."""
    y = _tabulate_activation(σ)[1]
    low, high = round(float(y.min()), 3), round(float(y.max()), 3)
    return -np.inf if low < -100 else low, np.inf if high > 100 else high


def _is_bounded(σ: Op) -> bool:
    return bool(np.isfinite(estimate_range(σ)).all())
