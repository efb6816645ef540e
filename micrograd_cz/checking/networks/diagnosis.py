"""`diagnose_gradient`: name the mistake in a hand-written backpropagation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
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
from .array_replay import ArrayReplay, NeuronBlock, build_layer_blocks, build_neuron_blocks
from .mistakes import CHANGES, format_general_equation, get_form_rank
from .precision import Precision
from .recurrence import WeightUpdate
from .report import Diagnosis, LayerResult, MistakeInstance, MistakeSet, format_explanations
from .search import Hypothesis, MistakeSearch, Occurrence, find_fewest_mistakes, make_searches
lazy from ...stepping.network.backprop import remove_biases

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
    if not validate_boolean("bias", bias):
        remove_biases(net.get_edge_weights())  # raises unless each is 0
    layers = _build_blocks(net, grads, "grads", bias)
    names = [f"grads[{index}]" for index in range(len(layers))]
    if not isinstance(net, LayeredNetwork):
        names = [*map(format_neurons, graph.layers[1:])]
    replay = ArrayReplay(layers, graph.softmax, data, objective, learning_rate, weight_decay)
    alternatives = {}  # arguments that the caller may have meant
    if loss is None and objective.from_logits:  # `backprop` and the course use squared error
        squared_error = Objective("squared_error", reduction, graph.output, len(graph.outputs))
        alternatives["loss='squared_error'"] = replace(replay, objective=squared_error)
    if weight_decay:
        alternatives["weight_decay=0"] = replace(replay, weight_decay=0)
    report = _diagnose_gradient(replay, alternatives, names, style)
    report.notes.append(style.translate("diagnosis.reference", objective.name, objective.reduction))
    blocks = [*layer for layer in layers]
    if bias and not (report or any(b.weights[:, 0].any() or b.actual[:, 0].any() for b in blocks)):
        report.notes.append(style.translate("diagnosis.pass bias"))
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
def _diagnose_gradient(
    replay: ArrayReplay, alternatives: dict[str, ArrayReplay], names: list[str], style: Style
) -> Diagnosis:
    """The cause of a wrong gradient is another argument, or else the fewest known mistakes."""
    precision = Precision.from_values(_flatten_blocks(replay.layers))
    searches = make_searches(replay, precision)
    layers = [
        LayerResult.from_parts(name, parts, precision)
        for name, parts in zip(names, searches[0].correct_gradients)
    ]
    notes: list[str] = []
    report = Diagnosis(layers, [], notes, style)
    if report:
        notes += report.describe_untested_layers(precision.absolute_tolerance)
        return report
    alternatives |= _fit_weight_decay(searches[0])
    other_searches = {key: make_searches(each, precision) for key, each in alternatives.items()}
    for argument, (closest, *_) in other_searches.items():
        if not closest.wrong_layers:
            notes.append(style.translate("diagnosis.correct with", argument))
            if closest.replay.objective is not replay.objective and not replay.softmax:
                notes.append(style.translate("diagnosis.under entropy"))
            return replace(report, missing_argument=argument)
    if explanations := _select_explanations(find_fewest_mistakes(searches), style):
        notes += report.describe_common_factor()
        return replace(report, explanations=explanations)
    notes += report.describe_unknown_mistake()
    for argument, others in other_searches.items():
        if explanations := _select_explanations(find_fewest_mistakes(others), style):
            causes = format_explanations(explanations, style)
            notes.append(style.translate("diagnosis.cause with", argument, causes))
    if report.last_correct_layer and not replay.learning_rate:
        notes.append(style.translate("diagnosis.pass learning rate"))
    return report


def _fit_weight_decay(search: MistakeSearch) -> dict[str, ArrayReplay]:
    """Return the replay with another `weight_decay`, if the error is a multiple of the weights."""
    replay, parts = search.replay, [*parts for parts in search.correct_gradients]
    errors = np.concatenate([(p.actual - p.expected).ravel() for p in parts if not p.is_bias])
    w = np.concatenate([*(b.weights[:, 1:].ravel() for b in layer) for layer in replay.layers])
    difference = float(errors @ w / (w @ w))
    weight_decay = replay.weight_decay + difference
    is_multiple = len(w) > 2 and abs(errors - difference * w).max() < 0.01 * abs(errors).max()
    if not is_multiple or weight_decay < 0.01 * abs(difference):
        return {}
    return {f"weight_decay={weight_decay:.6g}": replace(replay, weight_decay=weight_decay)}


@np.errstate(all="ignore")
def _diagnose_update(
    report: Diagnosis, replay: ArrayReplay, new: list[list[NeuronBlock]]
) -> Diagnosis:
    """Add the mistake, if any, in the step from the program's own gradient to its `new` weights."""
    w, gradient = _flatten_blocks(replay.layers, "weights"), _flatten_blocks(replay.layers)
    update, actual = WeightUpdate(w, replay.learning_rate, gradient), _flatten_blocks(new)

    def is_reproduced(record: WeightUpdate) -> bool:
        expected = record.compute_value()
        tolerance = Precision.from_values(actual).compute_tolerance(expected, abs(w))
        return bool((abs(actual - expected) <= tolerance + 1e-3 * abs(expected - w)).all())

    if is_reproduced(update):
        return report
    changes = [c for c in CHANGES if c.applies_to(update) and is_reproduced(c.apply_to(update))]
    found = _select_explanations([(Occurrence(c, update),) for c in changes], report.style)
    explanations = [a + b for a in report.explanations or [()] for b in found or [()] if a + b]
    return replace(report, explanations=explanations, is_update_wrong=True)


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
                for change, record, scope, _ in hypothesis
            )
    return list(explanations.values())
