"""Why a network does not learn: the findings that follow from its data, layers and history."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

lazy import numpy as np

from ..data import SUM_TOLERANCE, Array, ArrayLike, to_real_array
from ..locales import LANGUAGES, translate
from ..losses import LOSSES, Objective
from ..network import Network, NeuronGraph, require_network
from ..utils.formatting import Printable, format_number, format_table
from ..utils.validation import validate_choice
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
AFFECTED_FRACTION, AFFECTED_FRACTION_WHILE_LEARNING = 0.5, 0.75
# Of δ in the first layer to δ in the last; the second applies if a stall has no other cause.
VANISHING_RATIO, VANISHING_RATIO_IF_STALLED = 1e-3, 0.03

MAX_INPUT_RMS, MAX_INPUT_MEAN_TO_DEVIATION = 10, 10
MIN_WIDEST_INPUT_RANGE, MIN_INPUT_RANGE = 0.1, 0.01
EXPLODED_WEIGHT, EXPLODED_LOSS_RATIO = 1e6, 1e3


class Finding(NamedTuple):
    name: FindingName
    phrase: str  # the name of its cause and remedy in the catalog
    arguments: tuple[object, ...] = ()


@dataclass(frozen=True, repr=False)
class TrainingDiagnosis(Printable):
    """The result of `diagnose_training`. `plots.layer_statistics` plots its `layers`."""

    layers: list[LayerStatistics]
    details: list[Finding]
    lang: str = "en"

    @property
    def findings(self) -> list[FindingName]:
        return list(dict.fromkeys(finding.name for finding in self.details))

    def to_text(self) -> str:
        rows = [translate(self.lang, "training_diagnosis.columns").split(", ")]
        for number, layer in enumerate(self.layers, 1):
            sizes = (format_number(x, 2) for x in (layer.activation_rms, layer.gradient_rms))
            counts = map(str, (layer.dead_count, layer.saturated_count))
            rows.append([str(number), layer.activation, str(layer.unit_count), *sizes, *counts])
        paragraphs = []
        for name, phrase, arguments in self.details:
            text = translate(self.lang, f"training_diagnosis.{phrase}", *arguments)
            paragraphs.append(textwrap.fill(f"{name}: {text}", 80, subsequent_indent="  "))
        names = ", ".join(self.findings) or translate(self.lang, "training_diagnosis.no_finding")
        title = translate(self.lang, "training_diagnosis.title", names)
        return "\n".join([title, format_table(rows, "<<>>>>>"), *paragraphs])


def diagnose_training(
    net: Network, X: ArrayLike, D: ArrayLike, history: History | None = None, lang: str = "en"
) -> TrainingDiagnosis:
    """Report why `net` does not learn these samples, with a remedy. The network is not changed.

    `history`, the result of `train`, supplies the loss, and whether the run diverged or stalled.
    The layers of a `DAGNetwork` are its neurons by depth.

    >>> from micrograd_cz import MLP
    >>> diagnose_training(MLP(1, [1], output="sigmoid", seed=0), [0, 1], [2, 5]).findings
    ['unreachable_targets']
    """
    graph = require_network(net).graph
    validate_choice("lang", lang, LANGUAGES)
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
        findings.append(Finding("stalled", "stalled"))
    return TrainingDiagnosis(layers, findings, lang)


def _check_targets(graph: NeuronGraph, D: Array) -> Iterator[Finding]:
    for j, targets in zip(graph.outputs, D):
        σ = graph.get_activation(j)
        name, (low, high) = ("softmax", (0, 1)) if graph.softmax else (σ.name, estimate_range(σ))
        smallest, largest = float(targets.min()), float(targets.max())
        if smallest < low or largest > high:
            intervals = _format_interval(low, high), _format_interval(smallest, largest)
            yield Finding("unreachable_targets", "target_range", (name, *intervals))
            return
    sums = D.sum(axis=0, dtype=float)
    if graph.softmax and (errors := abs(sums - 1)).max() > SUM_TOLERANCE:
        yield Finding("unreachable_targets", "target_sum", (f"{sums[errors.argmax()]:g}",))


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
        moments = format_number(means[i], 3), format_number(deviations[i], 3)
        arguments = repr(names[i]) if names else i + 1, *moments, len(indices) - 1
        phrase = "unscaled_inputs" if len(indices) > 1 else "unscaled_input"
        yield Finding("unscaled_inputs", phrase, arguments)


def _check_units(layers: Sequence[LayerStatistics], is_learning: bool) -> Iterator[Finding]:
    min_fraction = AFFECTED_FRACTION_WHILE_LEARNING if is_learning else AFFECTED_FRACTION
    for number, layer in enumerate(layers, 1):
        units = layer.unit_count, layer.activation, number
        if layer.dead_count >= min_fraction * layer.unit_count:
            yield Finding("dead_units", "dead_units", (layer.dead_count, *units))
        # The few wrong outputs of a good classifier are often saturated.
        is_output = number == len(layers)
        is_saturated = layer.saturated_count >= min_fraction * layer.unit_count
        if is_saturated and not (is_output and is_learning):
            phrase = "saturated_outputs" if is_output else "saturated_units"
            yield Finding("saturated_units", phrase, (layer.saturated_count, *units))
        if layer.duplicate_count:
            yield Finding("symmetric_units", "symmetric_units", (layer.duplicate_count, *units))


def _check_gradient(
    layers: Sequence[LayerStatistics], is_unexplained_stall: bool
) -> Iterator[Finding]:
    first, last = layers[0], layers[-1]
    max_ratio = VANISHING_RATIO_IF_STALLED if is_unexplained_stall else VANISHING_RATIO
    max_ratio *= min((last.unit_count / first.unit_count) ** 0.5, 1)  # a wide layer shares its δ
    is_vanishing = 0 < first.gradient_rms < max_ratio * last.gradient_rms
    if is_vanishing and (len(layers) > 2 or is_unexplained_stall):
        ratio = format_number(first.gradient_rms / last.gradient_rms, 2)
        yield Finding("vanishing_gradient", "vanishing_gradient", (ratio, len(layers)))


def _check_divergence(
    net: Network, history: History | None, is_learning: bool, is_finite: bool
) -> Iterator[Finding]:
    """Recognize a divergence by the weights too, since a run that overflows returns no history."""
    weights = net.weights()
    arrays = [list(weights.values())] if isinstance(weights, dict) else weights
    largest_weight = max(float(np.abs(W).max()) for W in arrays)
    losses = history.measured_losses if history else []
    has_spike = bool(losses) and 0 < EXPLODED_LOSS_RATIO * losses[0] < max(losses)
    if (history and history.diverged) or (has_spike and not is_learning):
        yield Finding("diverged", "exploded_loss", (format_number(max(losses), 3),))
    elif largest_weight > EXPLODED_WEIGHT and not is_learning:
        yield Finding("diverged", "exploded_weight", (format_number(largest_weight, 3),))
    elif not is_finite:
        yield Finding("diverged", "non_finite_output")
