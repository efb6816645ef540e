"""The activations and gradients of a network on a set of samples, summarized for each layer.

Arrays have a row for each unit and a column for each sample, as in `matrix.py`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

lazy import numpy as np

from ..data import Array
from ..losses import Objective
from ..network import BIAS, Network, NeuronGraph
from ..ops import Op
from ..primitives import ARRAYS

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
    *hidden_layers, output_layer = _propagate_groups(net, X, D, objective)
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


def _group_neurons(graph: NeuronGraph, layer: Sequence[int]) -> Iterable[list[int]]:
    groups = defaultdict(list)
    for j in layer:
        groups[graph.get_activation(j), graph.get_sources(j), graph.get_successors(j)].append(j)
    return groups.values()


def _propagate_groups(
    net: Network, X: Array, D: Array, objective: Objective
) -> list[list[UnitGroup]]:
    """Run both passes with a matrix for each group, and return the groups of each layer."""
    graph, w = net.graph, net.get_edge_weights()
    xi, y, dE_dy = np.zeros((3, 1 + graph.neuron_count, X.shape[1]))  # row j is for neuron j
    y[BIAS], y[list(graph.inputs)] = 1, X
    steps = []
    for depth, layer in enumerate(graph.layers[1:]):
        for neurons in _group_neurons(graph, layer):
            σ, sources = graph.get_activation(neurons[0]), list(graph.get_sources(neurons[0]))
            W = np.array([[w[j, i] for i in sources] for j in neurons])
            xi[neurons] = W @ y[sources]
            y[neurons] = σ.kernel(xi[neurons])
            steps.append((depth, neurons, σ, sources, W))

    outputs = list(graph.outputs)
    if graph.softmax:
        y[outputs] = np.exp(xi[outputs] - np.logaddexp.reduce(xi[outputs]))
    if objective.has_canonical_link:  # the loss cancels σ′, so δ = λ (y − d)
        dE_dy[outputs] = y[outputs] - D
    else:
        g = objective.compute_output_gradient(y[outputs], D)
        dE_dy[outputs] = y[outputs] * (g - (g * y[outputs]).sum(axis=0)) if graph.softmax else g

    layers: list[list[UnitGroup]] = [[] for _ in graph.layers[1:]]
    for depth, neurons, σ, sources, W in reversed(steps):
        successors = graph.get_successors(neurons[0])
        is_cancelled = objective.has_canonical_link and not successors
        slopes = σ.steepness if is_cancelled else σ.derivative(ARRAYS, y[neurons], xi[neurons])[0]
        δ = dE_dy[neurons] * slopes
        if depth:
            dE_dy[sources] += W.T @ δ
        weights = np.hstack([W, [[w[r, j] for r in successors] for j in neurons]])
        layers[depth].insert(0, UnitGroup(neurons, σ, xi[neurons], y[neurons], δ, weights))
    return layers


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
