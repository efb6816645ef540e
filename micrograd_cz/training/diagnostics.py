"""Why a network does not learn: the findings that follow from its data, layers and history."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

lazy import numpy as np

from ..data import SUM_TOLERANCE, Array, ArrayLike, to_real_array
from ..losses import LOSSES, Objective
from ..network import Network, NeuronGraph, require_network
from ..utils.formatting import Printable, format_number, format_table
from .history import History
from .layer_statistics import LayerStatistics, compute_layer_statistics, estimate_range

type FindingName = Literal[
    "dead_units",
    "saturated_units",
    "symmetric_units",
    "vanishing_gradient",
    "unscaled_inputs",
    "unreachable_targets",
    "diverged",
    "stalled",
]

MAX_SAMPLES = 5000  # of a larger set, a random subset is analyzed

# Of the network's squared error to that of the best constant output:
FITTED_ERROR_RATIO, LEARNING_ERROR_RATIO = 0.1, 0.6
# Of a layer's units, for a finding of dead or saturated ones. A network can learn with half.
AFFECTED_SHARE, AFFECTED_SHARE_WHILE_LEARNING = 0.5, 0.75
# Of δ in the first layer to δ in the last; the second applies if a stall has no other cause.
VANISHING_RATIO, VANISHING_RATIO_IF_STALLED = 1e-3, 0.03

MAX_INPUT_RMS, MAX_INPUT_MEAN_TO_DEVIATION = 10, 10
MIN_WIDEST_INPUT_RANGE, MIN_INPUT_RANGE = 0.1, 0.01
EXPLODED_WEIGHT, EXPLODED_LOSS_RATIO = 1e6, 1e3


class Finding(NamedTuple):
    name: FindingName
    cause: str
    remedy: str


@dataclass(frozen=True, repr=False)
class TrainingDiagnosis(Printable):
    """The result of `diagnose_training`. `plots.layer_statistics` plots its `layers`."""

    layers: list[LayerStatistics]
    details: list[Finding]

    @property
    def findings(self) -> list[FindingName]:
        return list(dict.fromkeys(finding.name for finding in self.details))

    def to_text(self) -> str:
        rows = [["layer", "activation", "units", "rms y", "rms δ", "dead", "saturated"]]
        for number, layer in enumerate(self.layers, 1):
            sizes = (format_number(x, 2) for x in (layer.activation_rms, layer.gradient_rms))
            counts = map(str, (layer.dead_count, layer.saturated_count))
            rows.append([str(number), layer.activation, str(layer.unit_count), *sizes, *counts])
        paragraphs = [
            textwrap.fill(f"{name}: {cause}. Remedy: {remedy}.", 80, subsequent_indent="  ")
            for name, cause, remedy in self.details
        ]
        title = f"training diagnosis: {', '.join(self.findings) or 'no finding'}"
        return "\n".join([title, format_table(rows, "<<>>>>>"), *paragraphs])


def diagnose_training(
    net: Network, X: ArrayLike, D: ArrayLike, history: History | None = None
) -> TrainingDiagnosis:
    """Report why `net` does not learn these samples, with a remedy. The network is not changed.

    `history`, the result of `train`, supplies the loss, and whether the run diverged or stalled.
    The layers of a `DAGNetwork` are its neurons by depth.

    >>> from micrograd_cz import MLP
    >>> diagnose_training(MLP(1, [1], output="sigmoid", seed=0), [0, 1], [2, 5]).findings
    ['unreachable_targets']
    """
    graph = require_network(net).graph
    if not isinstance(history, History | None):
        raise TypeError(f"history must be a result of train, or None; got {history!r:.60}")
    output, m = graph.output, len(graph.outputs)
    # A target that is out of range must be a finding and not an error, so only shapes are checked.
    has_class_indices = graph.softmax and to_real_array(D, "D").shape[1:] != (m,)
    any_targets = Objective("squared_error", None, output if has_class_indices else None, m)
    data = net.validate_dataset(X, D, any_targets)
    rows = np.random.default_rng(0).permutation(len(data))[:MAX_SAMPLES]
    inputs, targets = (array.T.astype(float) for array in data.get_batch(rows))

    with np.errstate(all="ignore"):
        findings = [*_check_targets(graph, data.get_targets().T)]
        loss = history.loss_name if history and history.loss_name in LOSSES else None
        objective = Objective("squared_error" if findings else loss, None, output, m)
        layers, squared_errors = compute_layer_statistics(net, inputs, targets, objective)
        error, constant_error = squared_errors.mean(), targets.var(axis=1).mean()
        is_learning = error < LEARNING_ERROR_RATIO * constant_error
        is_stalled = history is not None and history.stalled
        if not error <= max(FITTED_ERROR_RATIO * constant_error, 1e-6 * np.square(targets).mean()):
            findings += _check_inputs(inputs, data.feature_names)
            findings += _check_units(layers, is_learning)
            findings += _check_gradient(layers, is_unexplained_stall=is_stalled and not findings)
    findings += _check_divergence(net, history, is_learning, is_finite=bool(np.isfinite(error)))
    if is_stalled:
        cause = "the loss stopped falling, near the level that a constant output reaches"
        remedy = (
            'fix any other finding; then try a higher learning_rate or optimizer="adam", more '
            "hidden units, or another seed"
        )
        findings.append(Finding("stalled", cause, remedy))
    return TrainingDiagnosis(layers, findings)


def _check_targets(graph: NeuronGraph, D: Array) -> Iterator[Finding]:
    for j, targets in zip(graph.outputs, D):
        σ = graph.get_activation(j)
        name, (low, high) = ("softmax", (0, 1)) if graph.softmax else (σ.name, estimate_range(σ))
        smallest, largest = float(targets.min()), float(targets.max())
        if smallest < low or largest > high:
            cause = (
                f"the {name} output stays within {_format_interval(low, high)}, but the targets "
                f"span {_format_interval(smallest, largest)}"
            )
            remedy = 'rescale D, or build the network with output="identity"'
            yield Finding("unreachable_targets", cause, remedy)
            return
    sums = D.sum(axis=0, dtype=float)
    if graph.softmax and (errors := abs(sums - 1)).max() > SUM_TOLERANCE:
        yield Finding(
            "unreachable_targets",
            f"softmax outputs sum to 1, but a row of D sums to {sums[errors.argmax()]:g}",
            'for several labels of one sample, build the network with output="sigmoid"',
        )


def _format_interval(low: float, high: float) -> str:
    return f"[{format_number(low, 3)}, {format_number(high, 3)}]"


def _check_inputs(X: Array, names: Sequence[str] | None) -> Iterator[Finding]:
    means, deviations, ranges = X.mean(axis=1), X.std(axis=1), np.ptp(X, axis=1)
    is_dense = np.ptp(np.percentile(X, [25, 75], axis=1), axis=0) > 0  # unlike a corner pixel
    is_large = np.hypot(means, deviations) > MAX_INPUT_RMS
    is_offset = is_dense & (abs(means) > MAX_INPUT_MEAN_TO_DEVIATION * deviations)
    is_small = is_dense & ((ranges < MIN_INPUT_RANGE) | (ranges.max() < MIN_WIDEST_INPUT_RANGE))
    if len(indices := np.flatnonzero(is_large | is_offset | is_small)):
        i = int(indices[0])
        others = f" (and {len(indices) - 1} more like it)" if len(indices) > 1 else ""
        yield Finding(
            "unscaled_inputs",
            f"feature {repr(names[i]) if names else i + 1}{others} has the mean "
            f"{format_number(means[i], 3)} and the standard deviation "
            f"{format_number(deviations[i], 3)}, but initial weights and learning rates assume "
            "about 0 and 1",
            "standardize the inputs, as in (X - X.mean(axis=0)) / X.std(axis=0)",
        )


def _check_units(layers: Sequence[LayerStatistics], is_learning: bool) -> Iterator[Finding]:
    min_share = AFFECTED_SHARE_WHILE_LEARNING if is_learning else AFFECTED_SHARE
    for number, layer in enumerate(layers, 1):
        units = f"of the {layer.unit_count} {layer.activation} units in layer {number}"
        if layer.dead_count >= min_share * layer.unit_count:
            yield Finding(
                "dead_units",
                f"σ′ is 0 on almost every sample for {layer.dead_count} {units}, so their weights "
                "get no gradient",
                'use more units, activation="tanh" or "leaky_relu", or a lower learning_rate',
            )
        # The few wrong outputs of a good classifier are often saturated.
        is_output = number == len(layers)
        is_saturated = layer.saturated_count >= min_share * layer.unit_count
        if is_saturated and not (is_output and is_learning):
            yield Finding(
                "saturated_units",
                f"|ξ| is so large that σ′ is almost 0 for {layer.saturated_count} {units}",
                "use binary_cross_entropy under a sigmoid output, or start from smaller weights"
                if is_output
                else 'standardize the inputs, start from smaller weights (init="glorot"), or lower '
                "the learning_rate",
            )
        if layer.duplicate_count:
            yield Finding(
                "symmetric_units",
                f"{layer.duplicate_count} {units} duplicate another one; equal weights get equal "
                "gradients, so they stay equal",
                "start from random weights, not from a constant",
            )


def _check_gradient(
    layers: Sequence[LayerStatistics], is_unexplained_stall: bool
) -> Iterator[Finding]:
    first_norm, last_norm = (
        layer.gradient_rms * layer.unit_count**0.5 for layer in (layers[0], layers[-1])
    )
    max_ratio = VANISHING_RATIO_IF_STALLED if is_unexplained_stall else VANISHING_RATIO
    if (len(layers) > 2 or is_unexplained_stall) and 0 < first_norm < max_ratio * last_norm:
        yield Finding(
            "vanishing_gradient",
            f"δ in layer 1 is {format_number(first_norm / last_norm, 2)} times δ in layer "
            f"{len(layers)}, since each layer multiplies it by σ′ and by its weights",
            'use fewer layers, activation="relu" or "tanh" with init="auto", or optimizer="adam"',
        )


def _check_divergence(
    net: Network, history: History | None, is_learning: bool, is_finite: bool
) -> Iterator[Finding]:
    """Recognize a divergence by the weights too, since a run that overflows returns no history."""
    weights = net.weights()
    arrays = [list(weights.values())] if isinstance(weights, dict) else weights
    largest_weight = max(float(np.abs(W).max()) for W in arrays)
    losses = history.loss if history else []
    has_spike = bool(losses) and 0 < EXPLODED_LOSS_RATIO * losses[0] < max(losses)
    if (history and history.diverged) or (has_spike and not is_learning):
        cause = f"the loss rose to {format_number(max(losses), 3)} during training"
    elif largest_weight > EXPLODED_WEIGHT and not is_learning:
        cause = f"a weight has reached {format_number(largest_weight, 3)} in absolute value"
    elif not is_finite:
        cause = "an output is inf or nan: a number overflowed, or left an activation's domain"
    else:
        return
    remedy = "lower the learning_rate by a factor of 10, and start from new weights"
    yield Finding("diverged", cause, remedy)
