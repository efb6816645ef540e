"""`diagnose_gradient`: name the mistake in a hand-written backpropagation."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...data import to_real_array
from ...losses import LossChoice, Objective, Reduction
from ...matrix import LayeredNetwork
from ...network import BIAS, Edge, Network, require_network
from ...network.graph import format_neurons
from ...primitives import Array
from ...symbolic.style import Style
from ...utils.validation import validate_boolean, validate_positive
from .array_replay import (
    ArrayReplay,
    NeuronBlock,
    WeightGradients,
    build_layer_blocks,
    build_neuron_blocks,
)
from .mistakes import CHANGES, format_general_equation, get_form_rank
from .precision import Precision
from .recurrence import WeightUpdate
from .report import Diagnosis, LayerResult, MistakeInstance, MistakeSet
from .search import Hypothesis, MistakeSearch, Occurrence

type WeightArrays = Sequence[ArrayLike] | Mapping[Edge, float]

MAX_PRODUCTS = 2_000_000_000  # weights times samples
MAX_ACTIVATIONS = 20_000_000  # neurons times samples


def diagnose_gradient(
    net: Network,
    X: ArrayLike,
    D: ArrayLike,
    grads: WeightArrays,
    loss: LossChoice = None,
    reduction: Reduction | None = None,
    *,
    learning_rate: float | None = None,
    new_weights: WeightArrays | None = None,
    bias: bool = True,
    weight_decay: float = 0,
    lang: str = "en",
) -> Diagnosis:
    """Compare `grads` with the network's gradient, and name the mistakes that reproduce it.

    `grads` has the form of `net.weights()` (see `pack_weights`), and may be rounded to four digits.
    `X`, `D`, `loss` and `reduction` are those of `MatrixMLP.gradient`. `bias=False` ignores the
    biases, which must be 0. `weight_decay` adds that multiple of w to each gradient, with or
    without the biases. With the `learning_rate` of a program that also updates the weights, the
    mistake `updated_weights` is tried too, and its `new_weights` can be checked.

    >>> from micrograd_cz import MatrixMLP
    >>> net = MatrixMLP(2, [3, 1], activation="tanh", seed=0)
    >>> X, D = [[1, 2], [0, 1], [3, 1]], [1, 0, 1]
    >>> _, grads = net.gradient(X, D)
    >>> report = diagnose_gradient(net, X, D, [-grad for grad in grads])
    >>> report.status, report.mistakes
    ('fail', ['flipped_sign'])
    """
    graph, style = require_network(net).graph, Style(lang)
    objective = Objective(loss, reduction, graph.output, len(graph.outputs))
    data = net.validate_dataset(X, D, objective)
    max_samples = min(MAX_PRODUCTS // graph.weight_count, MAX_ACTIVATIONS // graph.neuron_count)
    if len(data) > max_samples:
        raise ValueError(
            f"X must have at most {max_samples:,} samples for this network; got {len(data):,}. "
            "A few samples are enough to identify a mistake"
        )
    if learning_rate is not None or new_weights is not None:
        learning_rate = validate_positive("learning_rate", learning_rate)
    weight_decay = validate_positive("weight_decay", weight_decay, allow_zero=True)
    layers = _build_blocks(net, grads, "grads", validate_boolean("bias", bias))
    has_nonzero_bias = any(block.weights[:, 0].any() for layer in layers for block in layer)
    if has_nonzero_bias and not bias:
        raise ValueError("bias=False needs every bias of the network to be 0")
    names = [f"grads[{index}]" for index in range(len(layers))]
    if not isinstance(net, LayeredNetwork):
        names = [*map(format_neurons, graph.layers[1:])]
    replay = ArrayReplay(layers, graph.softmax, data, objective, learning_rate, weight_decay)
    report = _diagnose_conventions(replay, names, style)

    alternatives = {}  # arguments that the caller may have meant
    if loss is None and objective.from_logits:  # `backprop` and the course use squared error
        squared_error = Objective("squared_error", reduction, graph.output, len(graph.outputs))
        alternatives["loss='squared_error'"] = replace(replay, objective=squared_error)
    if weight_decay:
        alternatives["weight_decay=0"] = replace(replay, weight_decay=0)
    notes = [style.translate("diagnosis.reference", objective.name, objective.reduction)]
    for argument, alternative in alternatives.items() if not report else ():
        if other := _diagnose_conventions(alternative, names, style):
            notes.append(style.translate("diagnosis.correct with", argument))
            if "extra_output_derivative" in report.mistakes:
                notes.append(style.translate("diagnosis.under entropy"))
            report = replace(report, explanations=[], notes=[], has_known_cause=True)
        elif other.mistakes and not report.mistakes:
            notes.append(style.translate("diagnosis.cause with", argument, other.format_causes()))
    has_bias_gradient = any(block.actual[:, 0].any() for layer in layers for block in layer)
    if bias and not (report or has_nonzero_bias or has_bias_gradient):
        notes.append(style.translate("diagnosis.pass bias"))
    if not (report or report.has_known_cause or learning_rate) and report.last_correct_layer:
        notes.append(style.translate("diagnosis.pass learning rate"))
    report = replace(report, notes=report.notes + notes)
    if new_weights is None:
        return report
    return _diagnose_update(report, replay, _build_blocks(net, new_weights, "new_weights", bias))


def _build_blocks(net: Network, numbers: Any, name: str, bias: bool) -> list[list[NeuronBlock]]:
    """Return the network's blocks, with `numbers` as their `actual` arrays."""
    if isinstance(numbers, Mapping) and not bias:
        numbers = {(j, BIAS): 0.0 for j in net.graph.order if net.graph.has_bias(j)} | dict(numbers)
    is_by_edge = isinstance(numbers, Mapping) and all(isinstance(key, tuple) for key in numbers)
    if is_by_edge or not isinstance(net, LayeredNetwork):
        net.graph.require_edges(numbers, name)
        by_edge = {edge: float(to_real_array(x, name).item()) for edge, x in numbers.items()}
        if not isinstance(net, LayeredNetwork):
            graph = net.graph if bias else net.graph.without_biases()
            return build_neuron_blocks(graph, net.get_edge_weights(), by_edge)
        numbers = net.graph.to_matrices(by_edge)
    weights = [W.astype(float) for W in net.weights()]
    arrays = _validate_arrays(numbers, name, [W.shape for W in weights], bias)
    return build_layer_blocks(net.architecture.ops, weights, arrays, bias)


def _validate_arrays(
    numbers: object, name: str, expected_shapes: list[tuple[int, ...]], bias: bool
) -> list[Array]:
    expected_form = (
        f"{name} must be a list of arrays with the shapes {expected_shapes} of net.weights(), "
        "in which each row is [bias, w1, ..., wn], as pack_weights(dW, db) returns them"
    )
    if not isinstance(numbers, Sequence | np.ndarray):
        raise TypeError(f"{expected_form}; got {numbers!r:.60}")
    try:  # a single neuron's row may be a vector
        arrays = [np.atleast_2d(to_real_array(x, name).astype(float)) for x in numbers]
    except ValueError as error:
        raise ValueError(f"{expected_form}; {error}") from None
    if (shapes := [array.shape for array in arrays]) == expected_shapes:
        return arrays
    if shapes == [(rows, columns - 1) for rows, columns in expected_shapes]:
        if not bias:
            return [np.insert(array, 0, 0, axis=1) for array in arrays]
        hint = ". For a network without biases, pass bias=False"
    elif shapes == expected_shapes[::-1]:
        hint = ". The layers are in reverse order"
    else:
        pairs = enumerate(zip(shapes, expected_shapes))
        hint = "".join(
            f". The gradient of layer {i} is transposed" for i, (a, b) in pairs if a != b == a[::-1]
        )
    raise ValueError(f"{expected_form}; got the shapes {shapes!r:.200}{hint}")


def _flatten_blocks(layers: list[list[NeuronBlock]], attribute: str = "actual") -> Array:
    blocks = [*layer for layer in layers]
    return np.concatenate([getattr(b, attribute)[:, 1 - b.has_bias :].ravel() for b in blocks])


@np.errstate(all="ignore")
def _diagnose_conventions(replay: ArrayReplay, names: Sequence[str], style: Style) -> Diagnosis:
    """Return the best report among the valid conventions: a pass, or else the fewest mistakes."""
    if report := _diagnose_layers(replay, names, style):
        return report
    replays = [replay]
    if any(b.op.name.endswith("relu") and not v.xi.all() for b, v in replay.values.items()):
        replays.append(replace(replay, is_active_at_kink=True))
    if replay.weight_decay:
        replays += [replace(each, decays_biases=False) for each in replays]
    reports = [report, *(_diagnose_layers(each, names, style) for each in replays[1:])]
    return min(reports, key=lambda r: 0 if r else min(map(len, r.explanations), default=math.inf))


def _diagnose_layers(replay: ArrayReplay, names: Sequence[str], style: Style) -> Diagnosis:
    precision = Precision.from_values(_flatten_blocks(replay.layers))
    search = MistakeSearch(replay, precision)
    results = [
        _compare_layer(name, search.correct_gradients[index], precision, style)
        for index, name in enumerate(names)
    ]
    explanations, notes = _select_explanations(search.find_hypotheses(), style), []
    parts = [*parts for parts in search.correct_gradients.values()]
    actual = np.concatenate([part.actual.ravel() for part in parts])
    factor = _find_factor(actual, np.concatenate([part.expected.ravel() for part in parts]))
    if explanations and factor and not math.isclose(abs(factor), 1, rel_tol=0.01):
        notes.append(style.translate("diagnosis.common factor", style.format_number(factor, 3)))
    return Diagnosis(results, explanations, notes, style, has_known_cause=bool(explanations))


@np.errstate(all="ignore")
def _diagnose_update(
    report: Diagnosis, replay: ArrayReplay, new: list[list[NeuronBlock]]
) -> Diagnosis:
    """Add the mistake, if any, in the step from the program's own gradient to its `new` weights."""
    w, gradient = _flatten_blocks(replay.layers, "weights"), _flatten_blocks(replay.layers)
    update, actual = WeightUpdate(w, replay.learning_rate, gradient), _flatten_blocks(new)

    def is_reproduced(record: WeightUpdate) -> bool:
        expected = record.compute_value()
        matches = Precision.from_values(actual).compare_entries(actual, expected, abs(w))
        return bool((matches | np.isclose(actual - w, expected - w, 1e-3, 0)).all())

    if is_reproduced(update):
        return report
    changes = [c for c in CHANGES if c.applies_to(update) and is_reproduced(c.apply_to(update))]
    found = _select_explanations([(Occurrence(c, None, update),) for c in changes], report.style)
    explanations = [a + b for a in report.explanations or [()] for b in found or [()] if a + b]
    return replace(report, explanations=explanations, is_update_wrong=True)


def _compare_layer(
    name: str, parts: Sequence[WeightGradients], precision: Precision, style: Style
) -> LayerResult:
    is_bias, expected, actual, term_sizes = (
        np.hstack(arrays) for arrays in zip(*starmap(np.broadcast_arrays, parts))
    )
    if not np.isfinite(expected).all():
        raise ValueError(
            f"the true gradient of {name} is inf or nan; scale X and the weights down, "
            "or check the domain of the activation and the loss"
        )

    def is_equal(candidate: Array) -> bool:
        return bool(precision.compare_entries(candidate, expected, term_sizes).all())

    is_wrong = ~precision.compare_entries(actual, expected, term_sizes)
    if is_wrong.any():
        fact = next(_find_facts(actual, expected, is_equal), "")
    else:
        fact = "untested" if abs(expected).max() <= precision.absolute_tolerance else ""
    factor = style.format_number(_find_factor(actual, expected) or 1, 4) if fact else ""
    return LayerResult(
        name,
        wrong_weights=(int((is_wrong & ~is_bias).sum()), int((~is_bias).sum())),
        wrong_biases=(int((is_wrong & is_bias).sum()), int(is_bias.sum())),
        max_error=float(abs(actual - expected).max()),
        note=fact and style.translate(f"diagnosis.{fact}", name, factor),
    )


def _find_facts(actual: Array, expected: Array, is_equal: Callable[[Array], bool]) -> Iterator[str]:
    """Yield the keys of facts about a wrong layer, the most specific first. None is a cause."""
    if not np.isfinite(actual).all():
        yield "not finite"
    if np.array_equal(actual, expected.round(4)):
        yield "too small"
    if not actual.any():
        yield "zero"
    if actual.shape == actual.T.shape and is_equal(actual.T):
        yield "transposed"
    if actual.shape[1] == len(actual) + 1 and is_equal(np.c_[actual[:, 0], actual[:, 1:].T]):
        yield "transposed weights"
    if is_equal(np.roll(actual, 1, axis=1)):
        yield "biases last"
    if abs(actual - expected).max() <= 0.01 * abs(expected).max():
        yield "nearly correct"
    if _find_factor(actual, expected):
        yield "factor"


def _find_factor(actual: Array, expected: Array) -> float | None:
    """Return c if `actual` is c times `expected`, in more than one entry."""
    index = abs(expected).argmax()
    factor = float(actual.flat[index] / expected.flat[index])
    is_multiple = np.count_nonzero(expected) > 1 and np.allclose(actual, factor * expected, 2e-3, 0)
    return factor if is_multiple else None


def _select_explanations(hypotheses: Iterable[Hypothesis], style: Style) -> list[MistakeSet]:
    """Return one explanation for each set of names. The usual form of a mistake is preferred."""

    def rank_hypothesis(hypothesis: Hypothesis) -> tuple[int, int]:
        form_rank = sum(get_form_rank(o.change) for o in hypothesis)
        return form_rank, sum(o.scope is not None for o in hypothesis)

    explanations: dict[frozenset[str], MistakeSet] = {}
    for hypothesis in sorted(hypotheses, key=rank_hypothesis):
        if (names := frozenset(CHANGES[o.change] for o in hypothesis)) not in explanations:
            explanations[names] = tuple(
                MistakeInstance(
                    CHANGES[change],
                    scope,
                    format_general_equation(record, style),
                    format_general_equation(record, style, change),
                )
                for change, scope, record in hypothesis
            )
    return list(explanations.values())
